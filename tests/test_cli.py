import json
import os
import re
import subprocess
import sys

import pytest

from mmee import Extractor
from mmee.cli import main
from mmee.io import read_results

ARREST_TEXT = "Police detained two men."


@pytest.fixture
def working_directory(tmp_path, monkeypatch, extractor):
    """Holds a.txt. Commands that run in it use the session's extractor."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Extractor, "load", lambda **_: extractor)
    (tmp_path / "a.txt").write_text(ARREST_TEXT)
    return tmp_path


def read_event_types(path):
    [result] = read_results(path)
    return [event.type for event in result.events]


def run_python(code, **environment):
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment)
    assert process.returncode == 0, process.stderr
    return process


def test_stdout_is_json_lines_on_a_pipe_and_a_summary_on_a_terminal(working_directory, capsys, monkeypatch):
    assert main(["extract", "a.txt"]) == 0
    assert json.loads(capsys.readouterr().out)["events"][0]["type"] == "Justice.Arrest-Jail"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(["extract", "a.txt"]) == 0
    assert "Person: two men" in capsys.readouterr().out


def test_extract_accepts_an_image_as_an_option_or_as_the_input(working_directory, protest_image_path):
    assert main(["extract", "a.txt", "--image", str(protest_image_path), "-o", "multimedia.jsonl"]) == 0
    assert main(["extract", str(protest_image_path), "-o", "image.jsonl.gz"]) == 0
    assert read_event_types("multimedia.jsonl") == ["Justice.Arrest-Jail", "Conflict.Demonstrate"]
    assert read_event_types("image.jsonl.gz") == ["Conflict.Demonstrate"]


def test_failed_documents_are_reported_and_the_others_are_written_and_scored(working_directory, capsys):
    lines = [
        json.dumps({"text": ARREST_TEXT, "images": ["missing.jpg"]}),
        "{oops",
        json.dumps({"text": ARREST_TEXT, "events": 5}),
    ]
    (working_directory / "in.jsonl").write_text("\n".join(lines))
    assert main(["extract", "in.jsonl", "-o", "out.jsonl"]) == 1
    error_output = capsys.readouterr().err
    assert "in.jsonl:2: not valid JSON" in error_output
    assert "missing.jpg): no such file" in error_output
    assert error_output.endswith("1 ok, 1 partial, 1 failed\n")
    assert main(["evaluate", "out.jsonl", "out.jsonl", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["scores"]["text_event"]["correct"], report["incomplete"]) == (2, 2)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("extract a.txt -o old.jsonl", "already exists"),
        ("extract old.jsonl -o ./old.jsonl --overwrite", "an input is never overwritten"),
        ("extract a.txt -o out.xml", "must end in .jsonl"),
        ("extract a.txt -o missing/out.jsonl", "does not exist"),
        ("extract old.jsonl --image p.jpg", "--image goes with exactly one text file"),
        ("extract a.txt --ontology a.txt -o old.jsonl --overwrite", "a.txt: "),
        ("extract a.txt --resume", "--resume needs -o"),
        ("extract a.txt --workers 2", "goes with --engine ray"),
        ("extract a.txt --engine ray --workers 0", "--workers must be at least 1"),
        ("convert m2e2 a.txt -o old.jsonl", "already exists"),
        ("train a.txt", "a.txt: "),
    ],
)
def test_usage_error_exits_with_2_and_keeps_existing_files(working_directory, capsys, arguments, expected_message):
    (working_directory / "old.jsonl").write_text("kept")
    assert main(arguments.split()) == 2
    assert expected_message in capsys.readouterr().err
    assert (working_directory / "old.jsonl").read_text() == "kept"


def test_evaluate_does_not_import_torch(repository_root):
    results_path = str(repository_root / "tests" / "io" / "format-1.jsonl")
    arguments = ["evaluate", results_path, results_path]
    process = run_python(f"import sys, mmee.cli; mmee.cli.main({arguments!r}); print('torch' in sys.modules)")
    assert re.search(r"multimedia event +100.0 +100.0 +100.0 +1 +1 +1\n", process.stdout)
    assert process.stdout.endswith("False\n")


@pytest.mark.parametrize("medium", ["text", "image"])
def test_one_medium_runs_offline_with_only_its_backbones_and_no_warnings(
    extractor, example_document, protest_image_path, tmp_path, medium
):
    from huggingface_hub.constants import HF_HUB_CACHE

    extractor(example_document)  # downloads every backbone
    config = extractor.model.config
    backbones = {"text": [config.text.encoder], "image": [config.vision.encoder, config.vision.detector]}
    for backbone in backbones[medium]:
        directory_name = "models--" + backbone.name.replace("/", "--")
        (tmp_path / directory_name).symlink_to(os.path.join(HF_HUB_CACHE, directory_name))
    (tmp_path / "a.txt").write_text(ARREST_TEXT)
    source = str(tmp_path / "a.txt" if medium == "text" else protest_image_path)
    code = f"import mmee.cli; raise SystemExit(mmee.cli.main(['extract', {source!r}]))"
    process = run_python(code, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")
    assert len(json.loads(process.stdout)["events"]) == 1
    assert process.stderr == "1 ok, 0 partial, 0 failed\n"
