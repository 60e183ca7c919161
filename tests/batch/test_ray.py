"""Runs on a real, private Ray that is started as the product starts it."""

import json
import logging
import os
import signal
import sys
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from mmee import Document, MmeeError, ModelError, Result, UsageError
from mmee.batch import ray_cluster
from mmee.batch.engine import ExtractionFailure, ExtractorInfo
from mmee.batch.jobs import Job
from mmee.batch.journal import Journal
from mmee.cli import main
from mmee.store import IncidentStore

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:ray")


@pytest.fixture
def isolated_ray(monkeypatch):
    """Imports Ray in loopback mode, and makes the start of its API server fail even if mmee's guard is broken."""
    if not find_spec("ray"):
        pytest.skip("Ray is not installed; it has no build for Python 3.15")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    with ray_cluster._override_environment(ray_cluster._PRIVATE_ENVIRONMENT):
        from ray._private import ray_constants, services
    assert not ray_constants.ENABLE_RAY_CLUSTER
    monkeypatch.setattr(services, "start_api_server", lambda *_, **__: pytest.fail("the API server must not start"))


@pytest.fixture
def ray_data(isolated_ray):
    with ray_cluster.connect_to_ray():
        from mmee.batch import ray_data

        yield ray_data


def read_without_scores(path):
    """Scores can differ in their last digits with the number of threads."""
    return [json.loads(line, parse_float=lambda _: None) for line in Path(path).read_text().splitlines()]


def get_ray_log_levels():
    return [logging.getLogger(name).level for name in ("", "ray", "ray.data")]


@pytest.mark.usefixtures("isolated_ray", "small_batches")
def test_ray_matches_local_results_after_a_worker_is_killed_and_stays_on_loopback(
    tmp_path, monkeypatch, capfd, example_document
):
    monkeypatch.chdir(tmp_path)
    lines = [json.dumps({"id": count % 3, "text": f"Police detained {count} men in Lyon."}) for count in range(2, 12)]
    Path("in.jsonl").write_text("\n".join([*lines[:3], "{oops", *lines[3:], example_document.model_dump_json()]))
    assert main(["extract", "in.jsonl", "-o", "local.jsonl"]) == 1
    local_messages = capfd.readouterr().err.splitlines()
    append = Journal.append
    commands = []
    addresses = set()
    unrelated_children = set(psutil.Process().children(recursive=True))

    def kill_worker_and_append(journal, lines):
        if not commands:
            os.environ["MMEE_SET_DURING_RUN"] = "after"
            for child in set(psutil.Process().children(recursive=True)) - unrelated_children:
                with suppress(psutil.NoSuchProcess):
                    commands.append(" ".join(child.cmdline()))
                    for connection in child.net_connections():
                        addresses.update(endpoint.ip for endpoint in (connection.laddr, connection.raddr) if endpoint)
                    if commands[-1].startswith("ray::MapWorker"):
                        child.kill()
        append(journal, lines)

    monkeypatch.setattr(Journal, "append", kill_worker_and_append)
    monkeypatch.setenv("MMEE_SET_DURING_RUN", "before")
    expected_environment = dict(os.environ) | {"MMEE_SET_DURING_RUN": "after"}
    log_levels = get_ray_log_levels()
    assert main(["extract", "in.jsonl", "-o", "ray.jsonl", "--engine", "ray", "--workers", "1"]) == 1
    assert sum(command.startswith("ray::MapWorker") for command in commands) == 1
    assert read_without_scores("ray.jsonl") == read_without_scores("local.jsonl")
    assert addresses
    assert all(ip_address(address.removeprefix("::ffff:")).is_loopback for address in addresses), addresses
    assert not [command for command in commands if "dashboard/dashboard.py" in command]
    assert {name for name, _ in set(os.environ.items()) ^ set(expected_environment.items())} == set()
    assert get_ray_log_levels() == log_levels
    assert [line for line in capfd.readouterr().err.splitlines() if not line.startswith("[")] == local_messages


def test_engine_reports_worker_precision_and_isolates_a_fatal_document(ray_data, monkeypatch):
    driver_pid = os.getpid()

    def iter_states(items):
        for item in items:
            if item.text == "fatal":
                os.kill(os.getpid(), signal.SIGKILL)
            if item.text == "no backbone":
                raise ModelError("cannot download")
            yield SimpleNamespace(document=item, problems=[], exception=None if item.text else IndexError())

    def build_result(state):
        return Result.from_document(state.document)

    def load_mock_extractor():
        precision = "int8" if os.getpid() == driver_pid else "bf16"
        return SimpleNamespace(
            iter_states=iter_states, build_result=build_result, name="mock", precision=precision, ontology=None
        )

    def iter_outcome_types(*batches):
        jobs = ([Job(text, Document(text=text)) for text in batch] for batch in batches)
        return ((job.key, type(outcome)) for batch in engine.process_batches(jobs) for job, outcome in batch)

    engine = ray_data.RayEngine(load_mock_extractor, 2, None)
    assert engine.extractor_info.precision == "bf16"
    # None is not a batch, so reading past the idle marker before yielding results would raise.
    assert next(iter_outcome_types([], ["a"], [], None)) == ("a", Result)

    monkeypatch.setattr(ray_data, "_DATASET_BATCHES_PER_WORKER", 1)
    outcome_types = list(iter_outcome_types(["a", "fatal", "b"], ["", "c"], ["d"]))
    failures = {"fatal": ExtractionFailure, "": ExtractionFailure}
    assert outcome_types == [(key, failures.get(key, Result)) for key in ["a", "fatal", "b", "", "c", "d"]]
    with pytest.raises(ModelError, match=r"^cannot download$"):
        list(iter_outcome_types(["no backbone"]))

    worker = ray_data._Worker(load_mock_extractor, ExtractorInfo("mock", "bf16", None), None)
    with pytest.raises(ModelError, match="mock in int8, and another has mock in bf16"):
        _ = worker._extractor
    monkeypatch.setattr(worker, "_attempt_task", lambda *_: [])
    with pytest.raises(MmeeError, match="die on every document"):
        worker._process_batch(0, [Document(text="")] * 5)

    resources = {"CPU": 16, "memory": 64 * 2**30}
    assert ray_data._plan_workers(resources, None, None) == (8, {"num_cpus": 2, "num_gpus": 0})
    assert ray_data._plan_workers(resources | {"memory": 7 * 2**30}, None, None)[0] == 2
    assert ray_data._plan_workers(resources | {"GPU": 3}, None, None) == (3, {"num_cpus": 2, "num_gpus": 1})
    assert ray_data._plan_workers(resources | {"GPU": 3}, 16, "cpu") == (16, {"num_cpus": 1, "num_gpus": 0})
    with pytest.raises(UsageError, match="can run 0 workers, not 1"):
        ray_data._plan_workers(resources, None, "cuda")


def test_missing_ray_is_reported_with_its_remedy(monkeypatch, capsys):
    monkeypatch.setattr(ray_cluster, "find_spec", lambda _: None)
    assert main(["extract", "a.txt", "--engine", "ray"]) == 2
    message = capsys.readouterr().err
    assert "its ray extra" in message
    assert ("use Python 3.14" in message) == (sys.version_info >= (3, 15))


@pytest.mark.usefixtures("isolated_ray")
def test_ray_ingests_documents(tmp_path, repository_root):
    source = repository_root / "demo" / "example" / "article.jsonl"
    assert main(["ingest", str(source), "--db", str(tmp_path / "db"), "--engine", "ray", "--workers", "1"]) == 0
    with IncidentStore.open(tmp_path / "db") as store:
        assert any(incident.images for incident in store.query())
