"""`mmee ingest` and `mmee db`. The tests that load the model have `extracted` in their names."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from mmee.cli import main
from mmee.store import IncidentStore
from tests.store.samples import build_flood, build_shooting, get_clusters


@pytest.fixture
def run_command(location, tmp_path, monkeypatch, capsys):
    """Runs a command on the database in `tmp_path`, and returns its last line of output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, expected_status=0):
        assert main([*arguments, "--db", location]) == expected_status
        captured = capsys.readouterr()
        return "".join((captured.err + captured.out).splitlines()[-1:])

    return run


def write_results(name, *results):
    Path(name).write_text("".join(f"{result.model_dump_json()}\n" for result in results))


def format_counts(added=0, replaced=0, unchanged=0, failed=0):
    return f"{added} added, {replaced} replaced, {unchanged} unchanged, {failed} failed"


def test_saved_results_of_both_formats_need_no_torch(tmp_path, repository_root):
    write_results(tmp_path / "results.jsonl", build_flood())
    script = "import sys; from mmee.cli import main; sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
    inputs = [tmp_path / "results.jsonl", repository_root / "tests/io/format-1.jsonl"]
    command = [sys.executable, "-W", "error", "-c", script, "ingest", *inputs, "--db", tmp_path / "incidents.db"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stderr == format_counts(added=2) + "\n"


def test_older_file_does_not_restore_superseded_version(run_command, store):
    write_results("monday.jsonl", build_shooting("a"), build_flood())
    write_results("tuesday.jsonl", build_shooting("a", count=5), build_shooting("flood", 1, count=5))
    assert run_command("ingest", "monday.jsonl", "tuesday.jsonl") == format_counts(added=3, replaced=1)
    assert run_command("ingest", "tuesday.jsonl", "monday.jsonl") == format_counts(unchanged=4)
    assert "killed 5" in store.get_result("a").text


def test_edit_in_place_can_be_reverted(run_command):
    for count, expected in (3, {"added": 1}), (4, {"replaced": 1}), (3, {"replaced": 1}):
        write_results("results.jsonl", build_shooting("a", count=count))
        assert run_command("ingest", "results.jsonl") == format_counts(**expected)


def test_invalid_line_fails_alone(run_command):
    invalid_result = json.dumps({"text": "x", "events": [{"type": "Life.Die", "text_mentions": [{}]}]})
    Path("results.jsonl").write_text(f"{{oops\n{invalid_result}\n{build_flood().model_dump_json()}\n")
    assert run_command("ingest", "results.jsonl", "missing.txt", expected_status=1) == format_counts(added=1, failed=3)


def test_db_commands_edit_database(run_command, store):
    write_results("results.jsonl", build_shooting("a"), build_shooting("b", 1), build_flood())
    run_command("ingest", "results.jsonl")
    assert run_command("db", "split", "1", "b") == "3"
    assert run_command("db", "merge", "3", "2") == "2"
    run_command("db", "remove", "a")
    assert get_clusters(store) == [["b", "flood"]]
    assert run_command("db", "articles") == "flood"
    assert "no article with the key 'a'" in run_command("db", "remove", "a", expected_status=2)


def test_extracted_files_are_identified_by_path_and_extracted_once(run_command, location, extractor, monkeypatch):
    load_calls = []
    monkeypatch.setattr("mmee.Extractor.load", lambda **options: load_calls.append(options) or extractor)
    for name, text in ("a", "Rebels attacked a convoy in Lyon."), ("b", "Rebels attacked a convoy in Suva."):
        Path(name).mkdir()
        Path(name, "story.txt").write_text(text)
    assert run_command("ingest", "a/story.txt") == run_command("ingest", "b/story.txt") == format_counts(added=1)
    assert run_command("ingest", "a", "b/story.txt") == format_counts(unchanged=2)
    assert len(load_calls) == 2
    Path("a/story.txt").write_text("Police arrested two men.")
    assert run_command("ingest", "a", "b") == format_counts(replaced=1, unchanged=1)
    with IncidentStore.open(location) as store:
        assert sorted(incident.type for incident in store.query()) == ["Conflict.Attack", "Justice.Arrest-Jail"]
