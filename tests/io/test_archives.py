"""The WARC and MHTML readers."""

import gzip
import pickle
from email.message import EmailMessage
from io import BytesIO

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from mmee.io.validation import load_document
from tests.io.samples import CAPTION, SITE, TEXT, get_texts, make_figure, make_page, make_png

PAGE = make_page(make_figure("/a.png").replace("<img", '<img srcset="/unsaved.png 1200w"'))
HTML = ("Content-Type", "text/html")
RESPONSES = [
    ("/robots.txt", "200 OK", [("Content-Type", "text/plain")], b"User-agent: *"),
    ("/old", "301 Moved", [HTML], b"<p>Moved.</p>"),
    ("/1", "200 OK", [HTML, ("Content-Encoding", "gzip")], gzip.compress(PAGE.encode())),
    ("/a.png", "200 OK", [("Content-Type", "image/png")], make_png()),
    ("/gone", "404 Not Found", [HTML], b"<p>Nothing.</p>"),
    ("/2", "200 OK", [("Content-Type", "text/html; charset=cp1252")], make_page().encode("cp1252")),
]


def make_warc(responses, is_gzipped=False):
    buffer = BytesIO()
    writer = WARCWriter(buffer, gzip=is_gzipped)
    writer.write_record(writer.create_warcinfo_record("a.warc", {"software": "test"}))
    for path, status, headers, body in responses:
        http_headers = StatusAndHeaders(status, headers, protocol="HTTP/1.1")
        writer.write_record(
            writer.create_warc_record(SITE + path, "response", BytesIO(body), len(body), http_headers=http_headers)
        )
    return buffer.getvalue()


def get_image_widths(document):
    loaded = load_document(pickle.loads(pickle.dumps(document)), 1)
    assert not loaded.problems
    return [image.width for image in loaded.images.values()]


@pytest.mark.parametrize(("name", "is_gzipped"), [("a.warc", False), ("a.warc.gz", True), ("crawl", True)])
def test_warc_gives_each_page_with_its_archived_images(read_content, name, is_gzipped):
    first, failure, second = read_content(name, make_warc(RESPONSES, is_gzipped))
    assert [item.id for item in (first, failure, second)] == [f"{SITE}/1", f"{SITE}/gone", f"{SITE}/2"]
    assert (first.title, first.text, second.text) == ("Ferry protest", TEXT, TEXT)
    assert "status 404" in failure.problem
    assert [(image.url, image.caption) for image in first.images] == [(f"{SITE}/a.png", CAPTION)]
    assert get_image_widths(first) == [300]


def test_warc_gzipped_as_a_whole_gives_its_pages(read_content):
    assert get_texts(read_content("a.warc.gz", gzip.compress(make_warc(RESPONSES))))[::2] == [TEXT, TEXT]


@pytest.mark.parametrize(("name", "is_gzipped"), [("a.warc", False), ("a.warc.gz", True)])
def test_truncated_warc_never_looks_complete(read_content, name, is_gzipped):
    raw = make_warc([RESPONSES[2], RESPONSES[5]], is_gzipped)
    start = len(make_warc([RESPONSES[2]], is_gzipped)) + 30
    for length in range(start, len(raw) - 10, 41):
        first, *rest = read_content(name, raw[:length])
        assert first.text == TEXT
        assert any(hasattr(item, "problem") for item in rest), length
        assert all(getattr(item, "text", TEXT) == TEXT for item in rest)


def test_warc_without_pages_fails(read_content):
    assert "contains no page" in get_texts(read_content("a.warc", make_warc(RESPONSES[:2])))[0]


def make_mhtml(page, image_header):
    message = EmailMessage()
    message.set_content(page, "html", "cp1252", "quoted-printable", headers=[f"Content-Location: {SITE}/1"])
    message.add_related(make_png(), "image", "png", headers=[image_header])
    message.add_related("<p>An advert in a frame.</p>", "html")
    return message.as_bytes()


@pytest.mark.parametrize("name", ["a.mhtml", "a.html", "saved"])
@pytest.mark.parametrize(
    ("page", "image_header"),
    [(PAGE, f"Content-Location: {SITE}/a.png"), (make_page(make_figure("cid:a@b")), "Content-ID: <a@b>")],
    ids=["location", "id"],
)
def test_mhtml_gives_its_page_with_embedded_images(read_content, name, page, image_header):
    [document] = read_content(name, make_mhtml(page, image_header))
    assert (document.title, document.url, document.text) == ("Ferry protest", f"{SITE}/1", TEXT)
    assert get_image_widths(document) == [300]


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b"  \n"])
def test_mhtml_is_independent_of_line_ends(read_content, line_end):
    assert get_texts(read_content("a.mht", make_mhtml(PAGE, "Content-ID: <a@b>").replace(b"\n", line_end))) == [TEXT]


def test_truncated_mhtml_fails(read_content):
    assert "truncated" in get_texts(read_content("a.mht", make_mhtml(PAGE, "Content-ID: <a@b>")[:900]))[0]
