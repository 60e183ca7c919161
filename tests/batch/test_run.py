import os
import shutil
import sys
from pathlib import Path

import pytest

from mmee import InputError
from mmee.batch.jobs import estimate_document_count
from mmee.batch.sinks import OUTPUT_SUFFIXES
from mmee.cli import main
from mmee.io import read_documents, read_results
from tests.batch.helpers import INPUT_IDS, read_files, read_ids, run_extract

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("news -o news/old.jsonl", "inside an input directory"),
        ("news -o news/deep/../new.csv", "inside an input directory"),
        ("news -o link.jsonl", "inside an input directory"),
        ("news -o hard.jsonl", "an input is never overwritten"),
        ("in.jsonl -o image.jsonl", "an input is never overwritten"),
        ("- -o in.jsonl", "an input is never overwritten"),
        ("t.csv.partial.jsonl -o t.csv", "an input is never overwritten"),
        ("in.jsonl -o pipe.jsonl", "is not a file"),
    ],
)
@pytest.mark.parametrize("option", ["--overwrite", "--resume"])
def test_no_option_overwrites_an_input(protest_image_path, capsys, monkeypatch, arguments, message, option):
    Path("news/deep").mkdir(parents=True)
    for destination in ("news/old.jsonl", "t.csv.partial.jsonl"):
        shutil.copy("in.jsonl", destination)
    shutil.copy(protest_image_path, "image.png")
    os.symlink("image.png", "image.jsonl")
    os.symlink("news/old.jsonl", "link.jsonl")
    os.link("news/old.jsonl", "hard.jsonl")
    os.mkfifo("pipe.jsonl")

    def read_tree():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    original_tree = read_tree()
    with open("in.jsonl") as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert main(["extract", *arguments.split(), option]) == 2
    assert message in capsys.readouterr().err
    assert read_tree() == original_tree


def test_standard_output_redirected_to_an_input_is_refused(capsys, monkeypatch):
    with open("in.jsonl", "a") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        assert main(["extract", "."]) == 2
    assert "standard output goes to one of the inputs" in capsys.readouterr().err


def test_results_are_written_before_the_next_batch_is_read_and_before_a_source_error(monkeypatch, capsys):
    written_counts = []

    def read_and_fail(*args, **keywords):
        for item in read_documents(*args, **keywords):
            written_counts.append(read_files().get("out.jsonl", b"").count(b"\n"))
            yield item
        raise InputError("disconnected")

    monkeypatch.setattr("mmee.batch.jobs.read_documents", read_and_fail)
    assert run_extract("out.jsonl") == 1
    assert written_counts == [0, 0, 2, 2, 4, 4, 6]
    assert read_ids("out.jsonl") == INPUT_IDS
    assert capsys.readouterr().err.endswith("mmee: disconnected\n")


def test_terminal_shows_a_progress_bar_with_the_total(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run_extract("out.jsonl")
    assert "/7 [" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "One.\nTwo.", 8),
        ("a.csv", "text\nOne.", None),
        ("feed", "<rss><channel/></rss>", None),
        ("a.wet", "WARC/1.0\r\n", None),
        ("part-0", "PAR1\x15", None),
    ],
)
def test_document_count_is_unknown_for_formats_that_need_parsing(name, content, expected):
    Path(name).write_text(content)
    assert estimate_document_count(["in.jsonl", name]) == expected
    assert estimate_document_count([name, "-"]) is None
    assert estimate_document_count([name, "http://127.0.0.1/"]) is None


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_empty_input_creates_the_output(capsys, suffix):
    Path("empty.jsonl").write_text("\n")
    assert run_extract(f"out{suffix}", source="empty.jsonl") == 0
    assert Path(f"out{suffix}").is_file()
    assert capsys.readouterr().err == "0 ok, 0 partial, 0 failed\n"


def test_encoding_decodes_the_input_and_its_aliases_resume():
    Path("a.txt").write_text("A café burned.", encoding="cp1252")
    for name in ("windows-1252", "CP1252"):
        assert run_extract("out.jsonl", "--resume", "--encoding", name, source="a.txt") == 0
    assert [result.text for result in read_results("out.jsonl")] == ["A café burned."]


@pytest.mark.parametrize("name", ["klingon", "hex", "rot13", "undefined", ""])
def test_unknown_encoding_is_a_usage_error(capsys, name):
    assert run_extract("out.jsonl", "--encoding", name) == 2
    assert "--encoding must name a text encoding" in capsys.readouterr().err
