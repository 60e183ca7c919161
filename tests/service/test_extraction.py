"""The /extract route: its limits, its queue and its shutdown."""

import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from mmee.service.articles import MAX_BODY_BYTES, MAX_IMAGES
from tests.service.helpers import GatedPipe, create_png, encode_image, get_metric, run_service, wait_until

JSON_HEADERS = {"Content-Type": "application/json"}


def post_text(client, text):
    return client.post("/extract", json={"text": text})


def test_result_equals_that_of_the_extractor(extractor, example_document, protest_image_path):
    images = [
        encode_image(protest_image_path.read_bytes()) | {"id": "march", "caption": example_document.images[0].caption}
    ]
    with run_service(extractor.pipe) as client:
        response = client.post("/extract", json=example_document.model_dump() | {"images": images})
        failed_response = client.post("/extract", json={"images": [encode_image(b"not an image")]})
    assert response.json()["events"] == extractor(example_document).model_dump(mode="json")["events"]
    assert any(event["links"] for event in response.json()["events"])
    assert failed_response.status_code == 422
    assert "not an image" in failed_response.json()["detail"]


def test_user_fields_and_lone_surrogates_are_returned(client):
    body = '\ufeff{"text": "a \\ud83d", "desk": {"size": NaN}}'.encode()
    result = client.post("/extract", content=body, headers=JSON_HEADERS).json()
    assert (result["text"], result["desk"]) == ("a \ud83d", {"size": None})
    assert "id" not in result


def test_request_cannot_name_a_local_file(client, protest_image_path):
    data_uri = encode_image(create_png(8, 8))["url"]
    for image in (
        str(protest_image_path),
        {"path": str(protest_image_path)},
        {"url": protest_image_path.as_uri()},
        {"url": data_uri, "path": str(protest_image_path)},
    ):
        response = client.post("/extract", json={"images": [image]})
        assert response.status_code == 422
        assert "reads no local file" in response.json()["detail"]
    paragraphs = "<p>Police arrested two men outside the town hall on Monday, after a long day of unrest.</p>" * 3
    image = f'<img src="{protest_image_path}" width="900" height="600">'
    figure = f"<figure>{image}<figcaption>Workers protest.</figcaption></figure>"
    result = client.post("/extract", json={"html": f"<article><h1>Unrest</h1>{figure}{paragraphs}</article>"}).json()
    assert (result["title"], result["status"]) == ("Unrest", "partial")
    assert [image.keys() & {"path", "width"} for image in result["images"]] == [set()]


@pytest.mark.parametrize(("fetch_images", "expected_problem"), [(False, "--fetch-images"), (True, "private address")])
def test_request_causes_no_fetch_from_a_private_address(http_server, fetch_images, expected_problem):
    article = {"text": "A fire.", "url": f"{http_server.url}/page", "images": [{"url": f"{http_server.url}/a.png"}]}
    with run_service(GatedPipe(), fetch_images=fetch_images) as client:
        [problem] = client.post("/extract", json=article).json()["problems"]
    assert expected_problem in problem
    assert http_server.requested_paths == []


def test_allowed_fetch_downloads_each_image_once(http_server, monkeypatch):
    monkeypatch.setattr("mmee.io.web.is_public", lambda address: address == "127.0.0.1")
    http_server.files["/a.png"] = create_png(40, 30)
    with run_service(GatedPipe(), fetch_images=True) as client:
        [image] = client.post("/extract", json={"images": [{"url": f"{http_server.url}/a.png"}]}).json()["images"]
    assert (image["width"], image["height"]) == (40, 30)
    assert http_server.requested_paths == ["/a.png"]


@pytest.mark.parametrize(
    ("article", "expected_message"),
    [
        ({}, "needs 'text' or 'images'"),
        ({"text": 5}, "text: "),
        ({"text": "a" * 1_000_001}, "limit of 1,000,000"),
        ({"images": [{"url": "data:,"}] * (MAX_IMAGES + 1)}, f"at most {MAX_IMAGES}"),
        ({"images": [encode_image(create_png(9000, 8000))]}, "72,000,000 pixels"),
        ({"text": "a", "numbers": [0] * 2_000_001}, "JSON values"),
        ([{"text": "a"}], "one JSON object"),
    ],
)
def test_invalid_article_gets_422_with_the_cause(client, article, expected_message):
    response = client.post("/extract", json=article)
    assert response.status_code == 422
    assert expected_message in response.json()["detail"]


def test_body_must_be_utf8_json_within_the_size_limit(client):
    assert client.post("/extract", data={"text": "a"}).status_code == 415
    for body in (b"{", b'{"text": "\xe9"}', b'{"a":' + b"[" * 500_000):
        assert client.post("/extract", content=body, headers=JSON_HEADERS).status_code == 422
    chunks = [b" " * (MAX_BODY_BYTES // 2)] * 2 + [b"{}"]
    for body in (b"".join(chunks), iter(chunks)):  # with and without Content-Length
        assert client.post("/extract", content=body, headers=JSON_HEADERS).status_code == 413
    assert get_metric(client, "mmee_pending_articles") == 0


@pytest.mark.parametrize("depth", [100, 300, 5000])
def test_deeply_nested_user_field_is_no_server_error(client, depth):
    body = '{"text": "a", "desk": ' + "[" * depth + "]" * depth + "}"
    assert client.post("/extract", content=body, headers=JSON_HEADERS).status_code in (200, 422)


def test_stalled_upload_times_out_and_frees_its_slot(client, monkeypatch):
    monkeypatch.setattr("mmee.service.extraction.BODY_TIMEOUT_SECONDS", 0.05)
    head = b"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{"
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        connection.sendall(head)
        assert connection.recv(12) == b"HTTP/1.1 408"
    assert get_metric(client, "mmee_pending_articles") == 0


def start_blocked_requests(client, pipe, pool, texts):
    """Block `pipe` on the first of `texts`, and return the futures of all responses once the others are queued."""
    pipe.is_open.clear()
    futures = [pool.submit(post_text, client, texts[0])]
    wait_until(lambda: pipe.batches)
    futures += [pool.submit(post_text, client, text) for text in texts[1:]]
    wait_until(lambda: get_metric(client, "mmee_queued_articles") == len(texts) - 1)
    return futures


def test_concurrent_requests_share_a_batch_and_a_full_queue_gives_429():
    pipe = GatedPipe()
    texts = list("abcde")
    with run_service(pipe, queue_size=len(texts)) as client, ThreadPoolExecutor(len(texts)) as pool:
        futures = start_blocked_requests(client, pipe, pool, texts)
        refused_response = post_text(client, "f")
        assert (refused_response.status_code, refused_response.headers["Retry-After"]) == (429, "2")
        assert client.get("/health").status_code == 200
        pipe.is_open.set()
        assert [future.result().json()["text"] for future in futures] == texts
        assert list(map(sorted, pipe.batches)) == [texts[:1], texts[1:]]
        assert post_text(client, "f").status_code == 200
        assert get_metric(client, "mmee_requests_total", route="/extract", status_code="429") == 1
        assert get_metric(client, "mmee_articles_total", status="ok") == 6
        assert get_metric(client, "mmee_batch_size_count") == 3


def test_exception_fails_only_the_request_that_causes_it():
    pipe = GatedPipe()
    with run_service(pipe) as client, ThreadPoolExecutor(4) as pool:
        futures = start_blocked_requests(client, pipe, pool, ["a", "b", "raise", "c"])
        pipe.is_open.set()
        assert [future.result().status_code for future in futures] == [200, 200, 500, 200]


def test_stop_refuses_new_connections_and_finishes_requests_in_flight():
    pipe = GatedPipe()
    with run_service(pipe) as client, ThreadPoolExecutor(3) as pool:
        futures = start_blocked_requests(client, pipe, pool, ["a", "b", "c"])
        client.server.should_exit = True
        wait_until(lambda: not client.server.servers[0].is_serving())
        with pytest.raises(httpx.TransportError):
            client.get("/health")
        pipe.is_open.set()
        assert [future.result().json()["text"] for future in futures] == ["a", "b", "c"]


def test_openapi_page_sends_a_request_and_loads_only_from_the_service(client, page):
    page.goto(str(client.base_url))
    page.get_by_role("button", name="post /extract").first.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table .response .response-col_status")).to_have_text("200")
