"""The database's routes, and the whole service against its OpenAPI schema."""

import json
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import product

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.specs.openapi import checks

from mmee.store import IncidentStore
from mmee.store.exports import EXPORT_FORMATS
from mmee.store.schema import incidents
from tests.render.incident_samples import build_arrest_report
from tests.service.helpers import TIMEOUT_SECONDS, GatedPipe, encode_image, get_metric, run_service, wait_until

TOKEN = "0123456789abcdef"
AUTHORIZATION = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def article(protest_image_path):
    result = build_arrest_report(protest_image_path)
    image = encode_image(protest_image_path.read_bytes()) | {"id": "p1", "caption": result.images[0].caption}
    return result.model_dump(include={"id", "title", "date", "text"}) | {"images": [image]}


@pytest.fixture(scope="module")
def client(tmp_path_factory, protest_image_path, article):
    """A service with a token, whose database holds `article`."""
    with (
        IncidentStore.open(tmp_path_factory.mktemp("service") / "news.db", create=True) as store,
        run_service(GatedPipe(build_arrest_report(protest_image_path)), TOKEN, store=store) as client,
    ):
        client.headers.update(AUTHORIZATION)
        assert client.post("/ingest", json=article).json()["status"] == "added"
        yield client


def test_repeated_ingest_runs_no_model(client, article):
    article_count = get_metric(client, "mmee_articles_total")
    assert client.post("/ingest", json=article).json()["status"] == "unchanged"
    assert get_metric(client, "mmee_articles_total") == article_count


def test_concurrent_articles_without_an_id_are_all_stored(client):
    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(lambda index: client.post("/ingest", json={"text": f"Item {index}."}), range(8)))
    assert {response.json()["status"] for response in responses} == {"added"}
    assert len({response.json()["document"] for response in responses}) == 8


def test_query_filters_and_links_to_incidents_and_entities(client):
    [incident, *_] = client.get("/query", params={"entity": "ruiz", "near": "45.7,4.8,20"}).json()["incidents"]
    assert client.get(f"/incidents/{incident['id']}").json() == incident
    entity_id = next(item["entity"] for item in incident["participants"] if item["name"] == "Ana Ruiz")
    assert client.get(f"/entities/{entity_id}").json()["name"] == "Ana Ruiz"
    assert client.get("/query?country=DE").json() == {"incidents": [], "has_more": False}
    assert client.get("/query?limit=0").json() == {"incidents": [], "has_more": True}
    assert client.get("/incidents/999").status_code == 404
    for name in ("near", "since", "contry"):
        response = client.get("/query", params={name: "2026"})
        assert response.status_code == 422
        assert response.json()["detail"].startswith(name)


def test_every_export_format_is_served(client):
    responses = {name: client.get(f"/export/{name}").raise_for_status() for name in EXPORT_FORMATS}
    assert list(map(json.loads, responses["jsonl"].iter_lines())) == client.get("/query").json()["incidents"]
    assert "data:image/webp" in responses["html"].text


def test_unreadable_database_gives_503(tmp_path):
    with (
        IncidentStore.open(tmp_path / "news.db", create=True) as store,
        run_service(GatedPipe(), store=store) as client,
    ):
        with closing(sqlite3.connect(tmp_path / "news.db")) as connection:
            connection.execute(f"DROP TABLE {incidents.name}")
        assert client.get("/query").status_code == 503
        assert client.get("/health").json() == {"detail": "the database cannot be read"}


def test_responses_conform_to_the_schema(client):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    schema.validate()
    conformance_checks = [
        schemathesis.checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) == 8
    for operation, mode in product(operations, schemathesis.GenerationMode):
        is_negative = mode == schemathesis.GenerationMode.NEGATIVE
        if is_negative and operation.path in ("/health", "/metrics"):  # they have no input
            continue

        @settings(max_examples=12, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def check_response(case):
            case.call_and_validate(base_url=str(client.base_url), headers=AUTHORIZATION, checks=conformance_checks)

        check_response()


def test_sigterm_finishes_an_ingest_in_flight(tmp_path):
    command = [sys.executable, "-m", "mmee", "serve", "--port", "0", "--preset", "fast", "--db", tmp_path / "news.db"]
    body = json.dumps({"id": "a1", "text": "Police arrested two men in Lyon on Monday."}).encode()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            [url] = [word for word in server.stdout.readline().split() if word.startswith("http://127.0.0.1:")]
            with httpx.Client(base_url=url, timeout=TIMEOUT_SECONDS, trust_env=False) as client:

                def iter_body_around_signal():
                    yield body[:5]
                    wait_until(lambda: get_metric(client, "mmee_pending_articles") == 1)
                    server.send_signal(signal.SIGTERM)
                    yield body[5:]

                headers = {"Content-Type": "application/json"}
                outcome = client.post("/ingest", content=iter_body_around_signal(), headers=headers).json()
            assert server.wait(TIMEOUT_SECONDS) == 0
        finally:
            server.kill()
    with IncidentStore.open(tmp_path / "news.db") as store:
        assert [(incident.id, incident.type) for incident in store.query()] == [
            (outcome["incidents"][0], "Justice.Arrest-Jail")
        ]
