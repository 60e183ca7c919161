"""A run that stops for any reason loses no result and damages no file."""

import io
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mmee import Extractor, ModelError
from mmee.batch.sinks import OUTPUT_SUFFIXES
from mmee.cli import main
from mmee.io import read_results
from tests.batch.helpers import (
    INPUT_IDS,
    read_files,
    read_ids,
    run_extract,
    run_until_interrupt,
    spy_on_extractor,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_resume_after_interrupt_gives_the_same_file_and_repeats_no_work(extractor, capsys, suffix):
    output = f"out{suffix}"
    reference = f"reference{suffix}"
    assert run_extract(reference) == 1
    run_until_interrupt(extractor, output)
    assert "Stopped after 3 ok, 0 partial, 1 failed. The same command with --resume" in capsys.readouterr().err
    assert run_extract(output) == 2
    assert "give --resume" in capsys.readouterr().err
    for expected_ids in (INPUT_IDS[4:], []):
        with spy_on_extractor(extractor) as received_ids:
            assert run_extract(output, "--resume") == 1
        assert received_ids == expected_ids
        assert capsys.readouterr().err.endswith("6 ok, 0 partial, 1 failed\n")
        assert read_files()[output] == read_files()[reference]
    assert {name for name in read_files() if not name.endswith(".mmee")} == {"in.jsonl", output, reference}


def test_output_truncated_at_any_byte_resumes():
    run_extract("reference.jsonl")
    reference = read_files()["reference.jsonl"]
    newline_offsets = [offset for offset, byte in enumerate(reference) if byte == ord("\n")]
    edge_lengths = [*newline_offsets, reference.index("ü".encode()) + 1, 1, 12]

    @settings(max_examples=30, suppress_health_check=list(HealthCheck))
    @given(st.integers(0, len(reference)) | st.sampled_from(edge_lengths))
    def check_resume(length):
        Path("out.jsonl").write_bytes(reference[:length])
        assert run_extract("out.jsonl", "--resume") == 1
        assert read_ids("out.jsonl") == INPUT_IDS

    check_resume()


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_export_resumes_from_every_intermediate_directory_state(monkeypatch, options):
    snapshots = []

    def add_snapshots(function):
        def call_between_snapshots(*args, **keywords):
            snapshots.append(read_files())
            function(*args, **keywords)
            snapshots.append(read_files())

        return call_between_snapshots

    if options:
        Path("out.csv").write_text("old")
    with monkeypatch.context() as patch:
        for name in ("fsync", "replace", "unlink"):
            patch.setattr(os, name, add_snapshots(getattr(os, name)))
        run_extract("out.csv", *options)
    reference = read_files()["out.csv"]
    states = {tuple(sorted(snapshot.items())) for snapshot in snapshots}
    assert len(states) > 10
    for state in map(dict, states):
        assert state.get("out.csv") in (reference, b"old" if options else None)
        for name in read_files():
            os.unlink(name)
        for name, content in state.items():
            Path(name).write_bytes(content)
        exit_code = run_extract("out.csv", "--resume")
        if options and ".out.csv.mmee" not in state:  # --overwrite takes effect when the manifest is written
            assert (exit_code, read_files()["out.csv"]) == (2, b"old")
        else:
            assert (exit_code, read_files()["out.csv"]) == (1, reference)
            assert set(read_files()) == {"in.jsonl", "out.csv", ".out.csv.mmee"}


@pytest.mark.parametrize(("output", "max_bytes"), [("out.jsonl", 1500), ("out.csv", 1500), ("out.html", 8000)])
def test_full_disk_is_reported_and_resumable(capsys, output, max_bytes):
    run_extract(f"reference-{output}")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, limits[1]))
    try:
        run_extract(output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    *_, hint, message = capsys.readouterr().err.splitlines()
    assert "--resume" in hint
    assert message.startswith(f"mmee: {output}")
    assert message.endswith("File too large")
    run_extract(output, "--resume")
    assert read_files()[output] == read_files()[f"reference-{output}"]


@pytest.mark.parametrize(("stop_signal", "exit_code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_run_on_an_open_pipe_flushes_results_and_holds_its_lock_until_stopped(
    capsys, monkeypatch, stop_signal, exit_code
):
    lines = [b'{"id": %d, "text": ""}\n' % index for index in range(5)]
    command = [sys.executable, "-m", "mmee", "extract", "-", "-o", "out.jsonl"]
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a child would inherit SIG_IGN
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
        try:
            for count, line in enumerate(lines[:2], 1):
                process.stdin.write(line)
                wait_until(lambda n=count: process.poll() or read_files().get("out.jsonl", b"").count(b"\n") == n)
            os.symlink("out.jsonl", "link.jsonl")
            for output, option in [("out.jsonl", "--resume"), ("out.jsonl", "--overwrite"), ("link.jsonl", "--resume")]:
                assert run_extract(output, option) == 2
                assert "another run is writing it" in capsys.readouterr().err
            process.send_signal(stop_signal)
            assert process.wait(timeout=600) == exit_code
        finally:
            signal.signal(signal.SIGINT, previous_handler)
            process.kill()
    assert read_ids("out.jsonl") == [0, 1]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b"".join(lines)))))
    assert run_extract("out.jsonl", "--resume", source="-") == 0
    assert read_ids("out.jsonl") == list(range(5))


def test_model_error_fails_only_its_document_which_resume_retries(extractor):
    with spy_on_extractor(extractor, IndexError("out of range"), "Rebels"):
        run_extract("out.jsonl")
    results = list(read_results("out.jsonl"))
    assert [result.status for result in results] == ["ok", "failed", "ok", "failed", "ok", "ok", "ok"]
    assert results[1].problems == ["the model failed on it with IndexError: out of range"]
    run_extract("out.jsonl", "--resume")
    *kept_results, retried = read_results("out.jsonl")
    assert (len(kept_results), retried.text, retried.status) == (6, results[1].text, "ok")


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_model_that_cannot_load_replaces_nothing(extractor, output):
    Path(output).write_text("kept")
    original_files = read_files()
    with spy_on_extractor(extractor, ModelError("no backbone"), "Police"):
        assert run_extract(output, "--overwrite") == 1
    assert read_files() == original_files


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_file_created_during_the_run_is_not_replaced(extractor, monkeypatch, output):
    monkeypatch.setattr(Extractor, "load", lambda **_: Path(output).write_text("kept") and extractor)
    assert run_extract(output) == 2
    assert read_files()[output] == b"kept"


@pytest.mark.parametrize("line_separator", ["\n", "\r\n", "\n \n"])
def test_redirected_output_resumes_with_any_line_separator(capsys, line_separator):
    main(["extract", "in.jsonl"])
    lines = capsys.readouterr().out.splitlines()
    Path("out.jsonl").write_text(line_separator.join(lines[:4]) + line_separator)
    run_extract("out.jsonl", "--resume")
    resumed_lines = filter(bytes.strip, read_files()["out.jsonl"].splitlines())
    assert [*map(json.loads, resumed_lines)] == [*map(json.loads, lines)]
