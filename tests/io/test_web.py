"""Downloads from loopback servers that the tests start. A mock resolver returns no other address."""

import gzip
import json
import pickle
import socket
import ssl
import time
import zlib
from contextlib import ExitStack
from email.utils import formatdate
from types import SimpleNamespace

import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st

from mmee import InputError, Result
from mmee.io import read_documents, validation, web
from mmee.io.images import decode_image
from mmee.io.jsonl import serialize_result
from mmee.io.validation import load_document
from tests.io.loopback import ARTICLE_TEXT, make_markup, make_page_route, pop_unless_last, run_server

BODY = ARTICLE_TEXT.encode()


@pytest.fixture(autouse=True)
def dns_records(monkeypatch):
    """Maps a host name to its successive answers, of which the last repeats."""
    records = {"127.0.0.1": ["127.0.0.1"], "127.0.0.2": ["127.0.0.2"]}

    def resolve_host(host, port, *_, **__):
        if host not in records:
            raise socket.gaierror("Name or service not known")
        addresses = pop_unless_last(records[host]).split()
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", resolve_host)
    return records


@pytest.fixture
def start_server(protest_image_path):
    with ExitStack() as stack:

        def start_image_server(*args, **keywords):
            server = stack.enter_context(run_server(*args, **keywords))
            server.routes["/a.png"] = (200, {"Content-Type": "image/png"}, protest_image_path.read_bytes())
            return server

        yield start_image_server


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def public_server(monkeypatch, server):
    """A loopback server whose address counts as public."""
    monkeypatch.setattr(web, "is_public", lambda address: address == "127.0.0.1")
    return server


@pytest.fixture
def retry_delays(monkeypatch):
    """Records the sleeps between retries, which only advance a mock clock."""
    delays = []
    monkeypatch.setattr(web, "time", SimpleNamespace(sleep=delays.append, monotonic=lambda: sum(delays)))
    return delays


def make_redirect_route(url):
    return 302, {"Location": url}, b""


def load_source(source, **options):
    [item] = read_documents(source, **options)
    return load_document(pickle.loads(pickle.dumps(item)), 1)


def download_route(server, route):
    server.routes["/"] = route
    return web.download_url(f"{server.url}/", None).body


def test_typed_url_is_read_and_its_images_are_fetched_lazily(server):
    server.routes |= {"/old": make_redirect_route("/news/1"), "/news/1": make_page_route("../a.png")}
    [document] = read_documents(f"{server.url}/old")
    assert (document.id, document.url, document.text) == (f"{server.url}/old", f"{server.url}/news/1", ARTICLE_TEXT)
    assert server.requests == ["/old", "/news/1"]
    loaded = load_document(pickle.loads(pickle.dumps(document)), 1)
    assert (list(loaded.images), loaded.problems) == (["image-1"], [])

    images = [loaded.with_image_metadata(image) for image in document.images]
    line = serialize_result(Result.from_document(document, images=images))
    [stored_image] = Result.model_validate_json(line).images
    assert decode_image(stored_image).width == min(720, stored_image.width)
    assert server.requests == ["/old", "/news/1", "/a.png"]


def test_image_url_is_read_as_a_document(server):
    assert list(load_source(f"{server.url}/a.png").images) == ["image-1"]


@pytest.mark.parametrize("name", ["a.html", "a.md", "a.jsonl", "a.csv"])
def test_local_file_downloads_only_with_fetch_images(tmp_path, public_server, name):
    url = f"{public_server.url}/a.png"
    contents = {
        "a.html": make_markup(url),
        "a.md": f"![A march]({url})",
        "a.jsonl": json.dumps({"images": [{"url": url}]}),
        "a.csv": f"text,image\nx,{url}",
    }
    (tmp_path / name).write_text(contents[name])
    assert "--fetch-images" in load_source(tmp_path / name).problems[0]
    assert public_server.requests == []
    assert list(load_source(tmp_path / name, fetch_images=True).images) == ["image-1"]


def test_local_page_cannot_reach_a_private_address(tmp_path, server):
    (tmp_path / "a.html").write_text(make_markup(f"{server.url}/a.png"))
    assert "private address" in load_source(tmp_path / "a.html", fetch_images=True).problems[0]
    assert server.requests == []


def test_typed_private_url_grants_no_access_to_another_server(server, start_server, dns_records, protest_image_path):
    other_server = start_server()
    dns_records["other.test"] = ["127.0.0.1"]
    alias_url = f"http://other.test:{server.server_port}/a.png"
    server.routes["/hop"] = make_redirect_route(f"{other_server.url}/a.png")
    server.routes["/file"] = make_redirect_route(protest_image_path.as_uri())
    server.routes["/"] = make_page_route(
        f"{other_server.url}/a.png", "/hop", alias_url, "/file", protest_image_path.as_uri(), str(protest_image_path)
    )
    loaded = load_source(f"{server.url}/")
    assert not loaded.images
    assert ["private address" in problem for problem in loaded.problems] == [True] * 3 + [False] * 3
    assert "private address" in load_source(f"{server.url}/hop").problems[0]
    assert other_server.requests == []


@pytest.mark.parametrize("second_answer", ["127.0.0.2", "127.0.0.1 127.0.0.2"])
def test_host_that_rebinds_to_a_private_address_is_refused(public_server, start_server, dns_records, second_answer):
    port = public_server.server_port
    private_server = start_server("127.0.0.2", port)
    dns_records["news.test"] = ["127.0.0.1", second_answer]
    public_server.routes["/"] = make_page_route("/a.png")
    loaded = load_source(f"http://news.test:{port}/")
    assert (loaded.document.text, public_server.host_header) == (ARTICLE_TEXT, f"news.test:{port}")
    assert "private address" in loaded.problems[0]
    assert private_server.requests == []


def test_is_public_classifies_address_strings():
    private = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1 fe80::1"
    embedded = "fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::"
    assert list(filter(web.is_public, f"{private} {embedded}".split())) == []
    assert all(map(web.is_public, ["11.0.0.1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1", "2a00::1"]))


def test_https_verifies_the_certificate_and_host_name(start_server, dns_records, tmp_path, monkeypatch):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("news.test").configure_cert(context)
    port = start_server(tls_context=context).server_port
    dns_records["news.test"] = dns_records["other.test"] = ["127.0.0.1"]
    assert "certificate verify failed" in load_source(f"https://news.test:{port}/a.png").problems[0]
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert load_source(f"https://news.test:{port}/a.png").images
    assert "mismatch" in load_source(f"https://other.test:{port}/a.png").problems[0]


def stream_slowly():
    yield b"HTTP/1.0 200 OK\r\nX: "
    while True:
        time.sleep(0.02)
        yield b"a"


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ((404, {}, b""), "answered 404"),
        (make_redirect_route("/"), "over 10 redirects"),
        ((None, {}, stream_slowly), "took over 1 seconds"),
        ((200, {}, stream_slowly), "took over 1 seconds"),
        ((200, {}, lambda: iter(lambda: b"a" * 9999, None)), "exceeds the limit"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 2_000_000)), "exceeds the limit"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 600_000) * 2), "exceeds the limit"),
        ((200, {"Content-Encoding": "gzip"}, b"<html><body>Not compressed."), "not fetched"),
        ((200, {"Content-Length": "999"}, b"<html>"), "IncompleteRead"),
        ((200, {"Content-Type": "application/json"}, b'{"images": ["a.png"]}'), "sent application/json"),
    ],
    ids=range(10),
)
def test_failed_download_names_the_url_and_the_cause(server, monkeypatch, route, cause):
    monkeypatch.setattr(web, "TIMEOUT_SECONDS", 1 if route[2] is stream_slowly else 30)
    monkeypatch.setattr(web, "MAX_BODY_BYTES", 1_000_000)
    server.routes["/"] = route
    [item] = read_documents(f"{server.url}/")
    assert item.problem.startswith(f"{server.url}/: ")
    assert cause in item.problem


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("headers", "expected_delays"),
    [
        ({"Retry-After": "7"}, [7, 7]),
        ({"Retry-After": "0"}, [0, 0]),
        ({"Retry-After": formatdate(0, usegmt=True)}, [0, 0]),
        ({"Retry-After": "soon"}, [1, 2]),
        ({}, [1, 2]),
    ],
)
def test_retry_waits_for_retry_after_or_backs_off(server, retry_delays, status, headers, expected_delays):
    assert download_route(server, [(status, headers, b"busy")] * 2 + [(200, {}, BODY)]) == BODY
    assert retry_delays == expected_delays


def test_retry_after_date_gives_the_delay(server, retry_delays, monkeypatch):
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(time=lambda: 1_800_000_000))
    headers = {"Retry-After": formatdate(1_800_000_012, usegmt=True)}
    assert download_route(server, [(503, headers, b""), (200, {}, BODY)]) == BODY
    assert retry_delays == [12]


@pytest.mark.parametrize(
    ("status", "retry_after", "request_count", "message"),
    [
        (503, "1", 4, "503 Service Unavailable to 4 requests"),
        (429, "20", 2, "retry after 20 seconds would exceed"),
        (429, "3600", 1, "retry after 3600 seconds would exceed"),
        (500, "1", 1, "answered 500"),
    ],
)
def test_retries_are_bounded(server, retry_delays, status, retry_after, request_count, message):
    with pytest.raises(InputError, match=message):
        download_route(server, (status, {"Retry-After": retry_after}, b""))
    assert len(server.requests) == request_count


@pytest.mark.parametrize(
    ("location", "expected_path"),
    [
        ("/Århus/voilà".encode(), "/%C3%85rhus/voil%C3%A0"),
        ("/a%20b/新?q=é".encode(), "/a%20b/%E6%96%B0?q=%C3%A9"),
        (b"/caf%C3%A9", "/caf%C3%A9"),
        (b"/caf\xe9?a=b%20c", "/caf%E9?a=b%20c"),
    ],
)
def test_redirect_requests_the_bytes_of_its_location(server, location, expected_path):
    server.routes[expected_path] = (200, {}, BODY)
    assert download_route(server, make_redirect_route(location.decode("latin-1"))) == BODY


@pytest.mark.parametrize(
    ("encoding", "compressed"),
    [("gzip", gzip.compress(BODY)), ("deflate", zlib.compress(BODY)), ("deflate", zlib.compress(BODY, wbits=-15))],
    ids=["gzip", "zlib", "raw"],
)
def test_compressed_body_truncated_at_any_byte_fails(server, encoding, compressed):
    headers = {"Content-Encoding": encoding}
    assert download_route(server, (200, headers, compressed)) == BODY

    @settings(max_examples=20)
    @given(st.integers(1, len(compressed)))
    def check_truncation(missing_byte_count):
        with pytest.raises(InputError, match="not fetched"):
            download_route(server, (200, headers, compressed[:-missing_byte_count]))

    check_truncation()


def test_gzip_members_are_concatenated_and_trailing_bytes_ignored(server):
    assert download_route(server, (200, {"Content-Encoding": "GZIP"}, gzip.compress(BODY) * 2 + b"\r\n")) == BODY * 2


def test_images_of_a_page_share_one_timeout(server, monkeypatch):
    monkeypatch.setattr(validation, "MAX_FETCH_SECONDS", -1)
    server.routes["/"] = make_page_route("/a.png")
    assert "not fetched" in load_source(f"{server.url}/").problems[0]
    assert server.requests == ["/"]


def test_url_password_is_removed_from_the_result(server):
    [item] = read_documents(server.url.replace("//", "//me:secret@"))
    assert item.id == server.url
    assert "secret" not in item.problem
