"""Detection of an input's format from its suffix and its first bytes."""

import gzip
import mimetypes
import os
import re
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import Literal

from w3lib.encoding import read_bom

from mmee.errors import InputError
from mmee.io.images import has_image_suffix, is_image_content
from mmee.io.records import RecordKind
from mmee.io.text_files import open_input, prepend_bytes

type InputFormat = RecordKind | Literal["html", "mhtml", "markdown", "text", "conllu", "amr", "image", "feed", "warc"]

_SUFFIXES: dict[InputFormat, tuple[str, ...]] = {
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "csv": (".csv",),
    "tsv": (".tsv",),
    "parquet": (".parquet",),
    "html": (".html", ".htm", ".xhtml", ".shtml"),
    "mhtml": (".mhtml", ".mht"),
    "markdown": (".md", ".markdown"),
    "text": (".txt", ".text"),
    "conllu": (".conllu",),
    "amr": (".amr",),
    "feed": (".rss", ".atom"),
    "warc": (".warc", ".wet"),
}
_HEAD_SIZE = 16_384
_GZIP_SIGNATURE = b"\x1f\x8b"
_JSON_LINES_LOOKAHEAD = 3  # lines that must be objects for an invalid first line to count as JSON Lines

_MARKUP_PROLOG = r"(?:\s+|<\?.*?>|<!--.*?-->|<!doctype (?!html)(?:[^\[>]|\[.*?\])*+>)*+"
# Signatures that override a file's suffix.
_SIGNATURES: dict[InputFormat, re.Pattern[str]] = {
    "warc": re.compile(r"WARC/\d\.\d+\r?\n"),
    "parquet": re.compile(r"PAR1[\x00-\x1f]"),
    "mhtml": re.compile(r"(?=[\w-]+:)(?:[\w\t -][^\r\n]*\r?\n)*?content-type:\s*multipart/related", re.IGNORECASE),
    "feed": re.compile(rf"{_MARKUP_PROLOG}<(rss|(\w+:)?feed|rdf:RDF(?=[^>]*/rss/))[\s>]", re.IGNORECASE | re.DOTALL),
    "html": re.compile(rf"{_MARKUP_PROLOG}<(!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE | re.DOTALL),
}
_HTML_FRAGMENT = re.compile(
    r"\s*<(!--|(meta|title|link|base|script|style|article|main|section|header|nav|figure|div|table|ul|p|h\d|span|img)"
    r"[\s/>])",
    re.IGNORECASE,
)
_JSON_START = re.compile(r"\s*(\{[^{]|\[\s*[{\]])")


def get_suffix_format(path: Path) -> InputFormat | None:
    """Return the format that the suffix of `path` declares, disregarding a final .gz."""
    path = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    if has_image_suffix(path):
        return "image"
    return next((name for name, suffixes in _SUFFIXES.items() if path.suffix.lower() in suffixes), None)


def detect_signature(head: bytes, encoding: str | None = None) -> InputFormat | None:
    """Return the format that the first bytes `head` identify unambiguously. `encoding` is that of `decode_text`."""
    if is_image_content(head):
        return "image"
    text = _decode_head(head, encoding)
    return next((name for name, signature in _SIGNATURES.items() if signature.match(text)), None)


def is_html_fragment(head: bytes, encoding: str | None = None) -> bool:
    """Return whether the first bytes `head` start with a common HTML tag."""
    return bool(_HTML_FRAGMENT.match(_decode_head(head, encoding)))


def detect_format(path: Path, head: bytes, encoding: str | None = None) -> InputFormat | None:
    """Return the format of the input named `path` that starts with `head`, or None if it is not supported.

    A signature decides, then the suffix, then the first characters. The default is text, unless the suffix declares
    another media type.
    """
    input_format = detect_signature(head, encoding) or get_suffix_format(path)
    if input_format:
        return input_format
    if is_html_fragment(head, encoding):
        return "html"
    media_type, compression = mimetypes.guess_file_type(path.name.lower())
    if media_type not in (None, "text/plain") or compression not in (None, "gzip"):
        return None
    text = _decode_head(head, encoding)
    if text.lstrip().startswith(("<?xml", "<!")):
        return "html"
    return "json" if _JSON_START.match(text) or _has_invalid_first_json_line(text) else "text"


def read_file_head(path: Path) -> bytes:
    """Return the first decompressed bytes of `path`, or none if it is unreadable or is not a regular file."""
    with suppress(InputError):
        if os.path.isfile(path):
            with open_input(path) as file:
                return peek_stream(file)[0]
    return b""


def is_random_access(path: Path) -> bool:
    """Return whether `path` is a regular file that is not gzipped."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_GZIP_SIGNATURE)) != _GZIP_SIGNATURE


def is_blank(head: bytes) -> bool:
    """Return whether the stream for which `peek_stream` returned `head` contains only whitespace."""
    return len(head) < _HEAD_SIZE and not _decode_head(head, None).strip()


def peek_stream(file: BufferedIOBase, encoding: str | None = None) -> tuple[bytes, BufferedIOBase]:
    """Return enough of the start of `file` for `detect_format`, and a stream of all of it. Gzip is decompressed.

    On a pipe, this returns as soon as the content is known to be JSON, so that its first line is not delayed.
    """
    head = _read_head(file, encoding)
    if head.startswith(_GZIP_SIGNATURE):
        file = gzip.GzipFile(fileobj=prepend_bytes(head, file).detach())
        head = _read_head(file, encoding)
    return head, prepend_bytes(head, file)


def _read_head(file: BufferedIOBase, encoding: str | None) -> bytes:
    head = b""
    while len(head) < _HEAD_SIZE and (chunk := file.read1(_HEAD_SIZE)):
        head += chunk
        text = _decode_head(head, encoding)
        is_json_lines = text.count("\n") > _JSON_LINES_LOOKAHEAD and _has_invalid_first_json_line(text)
        if (
            head.startswith((_GZIP_SIGNATURE, b"WARC/1.0\r\n", b"WARC/1.1\r\n"))
            or _JSON_START.match(text)
            or is_json_lines
        ):
            break
    return head


def _decode_head(head: bytes, encoding: str | None) -> str:
    """Decode enough for the signatures, which are ASCII. Only an `encoding` that is not ASCII-compatible matters."""
    bom_encoding, bom = read_bom(head)
    with suppress(LookupError):
        return head[len(bom or b"") : _HEAD_SIZE].decode(bom_encoding or encoding or "latin-1", "ignore")
    return head.decode("latin-1")


def _has_invalid_first_json_line(text: str) -> bool:
    first_line, *lines = [line for line in text.splitlines() if line.strip()] or [""]
    lines = lines[:_JSON_LINES_LOOKAHEAD]
    return bool(lines) and "<" not in first_line and all(line.startswith('{"') for line in lines)
