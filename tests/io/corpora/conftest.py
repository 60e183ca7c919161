import os
from pathlib import Path

import pytest

from mmee.cli import main
from mmee.io import read_results


@pytest.fixture
def data_directory(repository_root):
    if not (directory := Path(os.environ.get("MMEE_DATA", repository_root / "../shared/data")).absolute()).is_dir():
        pytest.skip("the corpora are not available")
    return directory


@pytest.fixture
def convert(tmp_path):
    def convert_corpus(*arguments):
        assert main(["convert", *map(str, arguments), "-o", str(tmp_path / "out.jsonl.gz"), "--overwrite"]) == 0
        documents = list(read_results(tmp_path / "out.jsonl.gz"))
        (tmp_path / "out.jsonl.gz").unlink()
        return documents

    return convert_corpus


@pytest.fixture
def get_refusal(tmp_path, capsys):
    def get_error_output(*arguments):
        assert main(["convert", *map(str, arguments), "-o", str(tmp_path / "refused.jsonl")]) != 0
        assert not (tmp_path / "refused.jsonl").exists()
        return capsys.readouterr().err

    return get_error_output
