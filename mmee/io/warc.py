"""The streaming reader of WARC web archives. Each archived page is a document."""

import gzip
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import Any

from mmee.document import Document
from mmee.errors import InputError
from mmee.io.archived_images import ArchiveImagePolicy, ImageData, normalize_url
from mmee.io.jsonl import DocumentReadFailure
from mmee.io.responses import get_media_type, guard_reader, read_response
from mmee.io.text_files import MAX_BYTES, check_byte_count, wrap_input_errors

type _Record = Any  # warcio has no type annotations

_CONTENT_RECORD_TYPES = ("response", "resource", "conversion")
_TRUNCATED_MESSAGE = "the archive is truncated"


class _CountingStream:
    """Records the position in `file` and a premature end of its gzip stream, which warcio would not report."""

    def __init__(self, file: BufferedIOBase) -> None:
        self._file = file
        self._position = 0
        self.is_truncated = False

    def read(self, size: int) -> bytes:
        try:
            chunk = self._file.read1(size)
        except EOFError:
            self.is_truncated = True
            return b""
        self._position += len(chunk)
        return chunk

    def tell(self) -> int:
        return self._position


def read_warc(
    file: BufferedIOBase, path: Path | None, fetch_images: bool, encoding: str | None
) -> Iterator[Document | DocumentReadFailure]:
    """Yield a document, with its URL as id, for each page of the decompressed WARC stream `file`.

    If `path` is the archive's file, its images are read from it. Other images are downloaded only if `fetch_images`
    is true. `encoding` applies as in `read_page`. Raise InputError if the rest of the archive cannot be read.
    """
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    policy = ArchiveImagePolicy(fetch=fetch_images, resources=_index_images(path) if path else {})
    page_count = 0
    stream = _CountingStream(file)
    records = ArchiveIterator(stream)
    try:
        for record in records:
            url = _get_url(record)
            if not record.length and not record.rec_headers.get_header("Content-Length"):
                raise InputError(_TRUNCATED_MESSAGE)
            if _is_page(record):
                page_count += 1
                yield from guard_reader(_read_page_record(record, url, policy, encoding), url)
            elif not _skip_record(record):
                raise InputError(_TRUNCATED_MESSAGE)
    except (ArchiveLoadFailed, AttributeError) as error:  # warcio raises the latter for a record without a URL
        raise InputError(f"the archive has an invalid or truncated record after {page_count} pages") from error
    if stream.is_truncated or records.offset < stream.tell():
        raise InputError(_TRUNCATED_MESSAGE)
    if not page_count:
        raise InputError("the archive contains no page")


def _get_url(record: _Record) -> str:
    return str(record.rec_headers.get_header("WARC-Target-URI", ""))


def _get_content_type(record: _Record) -> str:
    return str((record.http_headers or record.rec_headers).get_header("Content-Type", ""))


def _get_status(record: _Record) -> str:
    return str(record.http_headers.get_statuscode()) if record.http_headers else "200"


def _is_page(record: _Record) -> bool:
    """Return whether `record` is HTML or the extracted text of a page. Redirects and a site's assets are not."""
    if record.rec_type not in _CONTENT_RECORD_TYPES or _get_status(record).startswith(("1", "3")):
        return False
    media_type = get_media_type(_get_content_type(record))
    if media_type == "text/plain":
        return _get_url(record).startswith("http") and not _get_url(record).endswith("/robots.txt")
    return "html" in media_type


def _skip_record(record: _Record) -> bool:
    """Consume the rest of `record`, and return whether it had its declared length."""
    while record.raw_stream.read(1 << 20):
        pass
    return not getattr(record.raw_stream, "limit", 0)


def _read_page_record(
    record: _Record, url: str, policy: ArchiveImagePolicy, encoding: str | None
) -> Iterator[Document | DocumentReadFailure]:
    with wrap_input_errors(url):
        if _get_status(record) != "200":
            raise InputError(f"the archived response has the status {_get_status(record)}")
        yield from read_response(_read_body(record), _get_content_type(record), url, url, policy, encoding)


def _read_body(record: _Record) -> bytes:
    content_encoding = "identity"
    if record.http_headers:
        content_encoding = record.http_headers.get_header("Content-Encoding", "identity").lower()
    if content_encoding in ("gzip", "x-gzip"):
        record.http_headers.remove_header("Content-Encoding")  # warcio would return a truncated body as complete
    elif content_encoding not in ("identity", "deflate", "none", ""):
        raise InputError(f"its Content-Encoding {content_encoding} is not supported")
    body: bytes = record.content_stream().read(MAX_BYTES + 1)
    check_byte_count(len(body))
    if not _skip_record(record) or record.rec_headers.get_header("WARC-Truncated"):
        raise InputError("its record in the archive is truncated")
    if "gzip" in content_encoding and body.startswith(b"\x1f\x8b"):
        body = gzip.GzipFile(fileobj=BytesIO(body)).read(MAX_BYTES + 1)
        check_byte_count(len(body))
    return body


def _index_images(path: Path) -> dict[str, ImageData]:
    """Return a loader for each image of the archive `path`, by its URL."""
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    loaders: dict[str, ImageData] = {}
    # An archive that is gzipped as a whole, not record by record, has no offsets. The main pass reports corruption.
    with suppress(ArchiveLoadFailed, AttributeError), path.open("rb") as file:
        records = ArchiveIterator(file)
        for record in records:
            is_image = get_media_type(_get_content_type(record)).startswith("image/")
            if is_image and record.rec_type in _CONTENT_RECORD_TYPES and _get_status(record) == "200":
                url = normalize_url(_get_url(record))
                loaders[url] = partial(_load_image, path.absolute(), records.get_record_offset())
    return loaders


def _load_image(path: Path, offset: int) -> bytes:
    from warcio.archiveiterator import ArchiveIterator

    with wrap_input_errors(path), path.open("rb") as file:
        file.seek(offset)
        return _read_body(next(ArchiveIterator(file)))
