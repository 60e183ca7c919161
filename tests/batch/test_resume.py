"""--resume after the inputs, the settings or the output have changed."""

import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from mmee import Ontology
from mmee.batch.engine import ExtractorInfo
from mmee.batch.settings import build_settings
from mmee.cli import main
from mmee.io import read_results
from tests.batch.helpers import edit_input, read_files, read_ids, run_extract, run_until_interrupt, spy_on_extractor
from tests.io.loopback import make_page_route, run_server

pytestmark = pytest.mark.usefixtures("working_directory")


def assert_resume_is_refused(capsys, message, output="out.jsonl", options=(), source="in.jsonl"):
    original_files = read_files()
    assert run_extract(output, "--resume", *options, source=source) == 2
    assert message in capsys.readouterr().err
    assert read_files() == original_files


@pytest.fixture
def server():
    with run_server() as server:
        yield server


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("is_finished", [False, True])
def test_changed_settings_are_refused(extractor, capsys, monkeypatch, output, is_finished):
    run_extract(output) if is_finished else run_until_interrupt(extractor, output)
    text_ontology = extractor.ontology.model_copy(update={"media": ["text"]})
    for options, attributes, message in [
        (["--graph", "none"], {}, "graph ud, not none"),
        (["--fetch-images"], {}, "fetch_images unset, not True"),
        (["--encoding", "windows-1252"], {}, "encoding unset, not cp1252"),
        ([], {"name": "mine-123"}, f"model {extractor.name}, not mine-123"),
        ([], {"precision": "fp16"}, f"precision {extractor.precision}, not fp16"),
        ([], {"ontology": text_ontology}, f"made with ontology {extractor.ontology.name}-"),
    ]:
        with monkeypatch.context() as patch:
            for name, value in attributes.items():
                patch.setattr(extractor, name, value)
            assert_resume_is_refused(capsys, message, output, options)
    assert run_extract(output, "--resume", "--device", "cpu", "--ontology", "ace") == 1


def test_settings_include_every_option_and_digest_a_directory_by_content(tmp_path):
    def build_with_options(**options):
        return build_settings(options, ExtractorInfo("default-1", "int8", Ontology.load("ace")))

    assert build_with_options(min_score=0.0) != build_with_options(min_score=None) == build_with_options()
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "weights").write_text("1")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert build_with_options(amr_model=tmp_path / "a") == build_with_options(amr_model=tmp_path / "b")
    (tmp_path / "b" / "weights").write_text("2")
    assert build_with_options(amr_model=tmp_path / "a") != build_with_options(amr_model=tmp_path / "b")


@pytest.mark.parametrize("output", ["out.jsonl", "partial.csv", "finished.csv"])
def test_output_of_release_0_1_is_refused_and_unchanged(capsys, repository_root, output):
    shutil.copytree(repository_root / "tests" / "batch" / "release_0_1", ".", dirs_exist_ok=True)
    assert_resume_is_refused(capsys, "written by an earlier release", output, source="input.jsonl")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("quiet", "loud", "document b, which has changed"), ('"b"', '"z"', "document b, which is not among the inputs")],
)
def test_changed_or_missing_document_is_refused(extractor, capsys, old, new, message):
    run_until_interrupt(extractor, "out.jsonl")
    edit_input(old, new)
    assert_resume_is_refused(capsys, message)


def test_image_changed_at_equal_size_and_time_is_refused(capsys):
    Image.new("RGB", (32, 32), "red").save("a.bmp")
    original_status = os.stat("a.bmp")
    Path("in.jsonl").write_text('{"id": "a", "images": ["a.bmp"]}\n')
    assert run_extract("out.jsonl") == 0
    os.utime("a.bmp", (0, 0))
    assert run_extract("out.jsonl", "--resume") == 0
    Image.new("RGB", (32, 32), "blue").save("a.bmp")
    os.utime("a.bmp", ns=(original_status.st_atime_ns, original_status.st_mtime_ns))
    assert os.path.getsize("a.bmp") == original_status.st_size
    assert_resume_is_refused(capsys, "document a, which has changed")


def test_new_documents_are_appended_and_corrected_ones_replaced(protest_image_path):
    edit_input('"id": "c"', '"id": "c", "images": ["late.png"]')
    run_extract("out.jsonl")
    assert [result.status for result in read_results("out.jsonl")][3:5] == ["failed", "partial"]
    shutil.copy(protest_image_path, "late.png")
    edit_input("{oops", '{"id": "corrected", "text": "Hello."}')
    edit_input('{"id": "b"', '{"id": "new", "text": "Hi."}\n{"id": "b"')
    for _ in range(2):
        assert run_extract("out.jsonl", "--resume") == 0
        assert read_ids("out.jsonl") == ["a", "a", "b", "d", "a", "new", "corrected", "c"]


@pytest.mark.parametrize(("source", "name"), [("t.csv", "t.csv"), ("t.jsonl", "t.jsonl"), ("news/", "news/t (1).csv")])
def test_row_inserted_at_the_top_updates_generated_ids(extractor, source, name):
    def write_table(*texts):
        if name.endswith(".csv"):
            lines = ["text,author", *(f"{text},Ana" if text else "too,many,cells" for text in texts)]
        else:
            lines = [json.dumps({"text": text}) if text else "{oops" for text in texts]
        Path(name).write_text("\n".join(lines))

    def read_rows(path):
        return sorted((result.id, result.text, result.problems) for result in read_results(path))

    Path("news").mkdir()
    texts = ["A café burned.", None, None, "Repeated.", "Repeated."]
    write_table(*texts)
    run_extract("out.jsonl", source=source)
    write_table("Inserted.", *texts)
    with spy_on_extractor(extractor) as received_ids:
        assert run_extract("out.jsonl", "--resume", source=source) == 1
    assert len(received_ids) == 2  # the new row, and the invalid row at a line that was valid before
    run_extract("reference.jsonl", source=source)
    assert read_rows("out.jsonl") == read_rows("reference.jsonl")


def test_page_is_identified_by_url_and_retried_after_a_failed_download(server):
    def set_text(path, text):
        server.routes[path] = (200, {"Content-Type": "text/plain"}, text.encode())

    first_url = f"{server.url}/1"
    second_url = f"{server.url}/2"
    set_text("/2", "Then.")
    assert main(["extract", first_url, second_url, "-o", "out.jsonl"]) == 1
    set_text("/1", "Now.")
    set_text("/2", "Now.")
    assert main(["extract", first_url, second_url, "-o", "out.jsonl", "--resume"]) == 0
    results = read_results("out.jsonl")
    assert [(result.id, result.text) for result in results] == [(second_url, "Then."), (first_url, "Now.")]


@pytest.mark.parametrize("output", ["out.jsonl", "out.jsonl.gz"])
@pytest.mark.parametrize("is_page", [False, True])
def test_failed_image_download_is_retried(server, protest_image_path, capsys, monkeypatch, output, is_page):
    monkeypatch.setattr("mmee.io.web.is_public", lambda address: address == "127.0.0.1")
    server.routes["/"] = make_page_route("/a.png")
    Path("in.jsonl").write_text(json.dumps({"text": "Hello.", "images": [{"url": f"{server.url}/a.png"}]}))
    source = f"{server.url}/" if is_page else "in.jsonl"
    for expected_status in ("partial", "ok", "ok"):
        assert run_extract(output, "--resume", "--fetch-images", source=source) == 0
        assert [result.status for result in read_results(output)] == [expected_status]
        assert ("--resume retries 1 document." in capsys.readouterr().err) == (expected_status == "partial")
        server.routes["/a.png"] = (200, {}, protest_image_path.read_bytes())
    assert server.requests.count("/a.png") == 2
    assert not list(Path().glob("*.partial.jsonl"))


def test_partial_page_is_kept_if_it_is_unavailable_or_not_an_input(server, capsys):
    server.routes["/"] = make_page_route("/a.png")
    run_extract("out.jsonl", source=f"{server.url}/")
    original_files = read_files()
    server.routes.clear()
    assert run_extract("out.jsonl", "--resume", source=f"{server.url}/") == 0
    assert read_files() == original_files
    assert_resume_is_refused(capsys, "is not among the inputs")


def test_finished_export_is_not_replaced_after_a_change_to_it_or_its_inputs(capsys):
    run_extract("out.csv")
    edit_input("{oops", '{"text": "Hello."}')
    assert_resume_is_refused(capsys, "is finished, from other inputs", "out.csv")
    Path("out.csv").write_text("my notes")
    assert_resume_is_refused(capsys, "is not this run's output", "out.csv")


@pytest.mark.parametrize(
    "content", ["kept", '{"text": "mine"}', '{"format": 1, "id": 1}', '{"cut": "sho', '{"format": 1}\r{}', "[1]\n"]
)
def test_file_that_is_not_an_output_is_refused(capsys, content):
    Path("out.jsonl").write_text(content)
    assert_resume_is_refused(capsys, "out.jsonl:1: is not a result of mmee extract")


def test_feed_entries_without_ids_are_identified_by_content(server):
    for texts in (["Old story."], ["New story.", "Old story."]):
        items = "".join(f"<item><description>{text}</description></item>" for text in texts)
        feed = f'<?xml version="1.0"?><rss version="2.0"><channel>{items}</channel></rss>'
        server.routes["/"] = (200, {"Content-Type": "application/rss+xml"}, feed.encode())
        assert run_extract("out.jsonl", "--resume", source=f"{server.url}/") == 0
    assert [result.text for result in read_results("out.jsonl")] == ["Old story.", "New story."]
