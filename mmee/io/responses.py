"""The reader of HTTP response bodies, downloaded or archived. None is read in a format that can name local files."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from w3lib.encoding import http_content_type_encoding

from mmee.document import Document, Photo
from mmee.errors import InputError
from mmee.io.feeds import read_feed
from mmee.io.image_access import ImageAccessPolicy
from mmee.io.input_formats import InputFormat, detect_signature, get_suffix_format, is_html_fragment
from mmee.io.jsonl import DocumentReadFailure
from mmee.io.markdown import read_markdown
from mmee.io.mhtml import read_mhtml
from mmee.io.page import read_page
from mmee.io.text_files import decode_text

_MEDIA_TYPE_FORMATS: dict[str, InputFormat] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/plain": "text",
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "application/rss+xml": "feed",
    "application/atom+xml": "feed",
}


def get_media_type(content_type: str) -> str:
    """Return the Content-Type header value `content_type` in lowercase and without parameters."""
    return content_type.partition(";")[0].strip().lower()


def detect_response_format(body: bytes, content_type: str, url: str) -> InputFormat | None:
    """Return the format of `body` by its signature, else by `content_type`, else by the suffix of `url`."""
    media_type = get_media_type(content_type)
    declared_format = "image" if media_type.startswith("image/") else _MEDIA_TYPE_FORMATS.get(media_type)
    signature_format = detect_signature(body)
    if signature_format or declared_format not in (None, "text"):
        return signature_format or declared_format
    # Servers commonly send Markdown as plain text or as an untyped download.
    is_generic = media_type in ("", "text/plain", "application/octet-stream")
    if is_generic and get_suffix_format(Path(urlsplit(url).path)) == "markdown":
        return "markdown"
    return "html" if is_html_fragment(body) else declared_format


def read_response(
    body: bytes, content_type: str, url: str, name: str, policy: ImageAccessPolicy, encoding: str | None
) -> Iterator[Document | DocumentReadFailure]:
    """Yield the documents of the `body` that `url` returned, with the id `name` unless they have ids.

    `policy` decides which images may be read. `encoding` applies to text if `content_type` has no charset.
    """
    response_format = detect_response_format(body, content_type, url)
    if response_format == "image":
        yield Document(id=name, url=url, images=[Photo(url=url, data=body)])
    elif response_format == "html":
        yield read_page(body, name, url, policy, encoding, content_type)
    elif response_format == "mhtml":
        yield read_mhtml(body, name, policy.fetch, encoding)
    elif response_format == "feed":
        yield from read_feed(body, name, url, policy, encoding, content_type)
    elif response_format in ("text", "markdown"):
        text = decode_text(body, http_content_type_encoding(content_type) or encoding)
        is_markdown = response_format == "markdown"
        yield read_markdown(text, name, policy, url) if is_markdown else Document(id=name, url=url, text=text)
    else:
        media_type = get_media_type(content_type) or "no media type"
        raise InputError(f"the server sent {media_type}, not a page, a feed, text or an image")


def guard_reader(
    items: Iterator[Document | DocumentReadFailure], name: str
) -> Iterator[Document | DocumentReadFailure]:
    """Yield `items`. If the reader raises, yield a failure with the id `name`, so that only this input is lost."""
    try:
        yield from items
    except InputError as error:
        yield DocumentReadFailure(name, str(error))
    except Exception as error:  # a third-party parser may raise anything on malformed input
        yield DocumentReadFailure(name, f"{name}: {type(error).__name__}: {error}")
