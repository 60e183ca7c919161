"""The documents of a run, each with a key that changes when its content does."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mmee.batch.digests import digest_file, digest_json
from mmee.document import Document, Photo
from mmee.errors import InputError
from mmee.io.input_formats import detect_format, read_file_head
from mmee.io.inputs import iter_input_files, read_documents
from mmee.io.jsonl import DocumentReadFailure
from mmee.io.text_files import read_lines
from mmee.io.web import is_url

type Item = Document | DocumentReadFailure
type DocumentId = str | int | None

_UNCOUNTED_FORMATS = ("csv", "tsv", "json", "parquet", "warc", "feed")


class Job(NamedTuple):
    """One input document."""

    key: str  # a content digest, because ids may repeat and need not change with the text
    item: Item
    uses_network: bool = False  # whether the document or one of its images is downloaded


def read_jobs(
    sources: Sequence[str], images: Sequence[Path], fetch_images: bool, encoding: str | None
) -> Iterator[Job]:
    """Yield a job for each document of `sources`. The other parameters are those of `read_documents`."""
    for source in sources:
        generated_id_pattern = _compile_generated_id_pattern(source)
        for item in read_documents(source, images, fetch_images=fetch_images, encoding=encoding):
            if is_url(source) and not generated_id_pattern.fullmatch(str(item.id)):
                # A live page or feed entry differs between requests, so only its URL or id identifies it.
                yield Job(digest_json(item.id), item, uses_network=True)
            elif isinstance(item, DocumentReadFailure):
                yield Job(digest_json([item.id, item.problem]), item)
            else:
                downloads_images = any(callable(image.data) and is_url(image.url) for image in item.images)
                yield Job(_digest_document(item, generated_id_pattern), item, downloads_images)


def _compile_generated_id_pattern(source: str) -> re.Pattern[str]:
    """Match the `NAME:LINE` ids that the readers give to rows of `source`, with NAME as group 1."""
    name = source if is_url(source) else os.path.basename(os.path.abspath(source))
    if source == "-":
        name = "stdin"
    return re.compile(rf"({re.escape(name)}(?:/.+)?):\d+", re.DOTALL)


def _digest_document(document: Document, generated_id_pattern: re.Pattern[str]) -> str:
    fields = document.model_dump()
    if match := generated_id_pattern.fullmatch(str(document.id)):
        fields["id"] = match[1]  # the line number shifts when a row is inserted above
    return digest_json([fields, *map(_digest_image, document.images)])


def _digest_image(image: Photo) -> str | None:
    if isinstance(image.data, bytes):
        return hashlib.sha256(image.data).hexdigest()
    if image.path and os.path.isfile(image.path):
        with suppress(OSError):  # the extractor reports an unreadable image
            return digest_file(Path(image.path))
    return None


def estimate_document_count(sources: Sequence[str]) -> int | None:
    """Estimate the number of documents in `sources` without parsing them, or return None if that is impossible."""
    if any(source == "-" or is_url(source) for source in sources):  # a URL may be a feed
        return None
    count = 0
    for path in (path for source in sources for path in iter_input_files(source)):
        input_format = detect_format(path, read_file_head(path))
        if not os.path.isfile(path) or input_format in _UNCOUNTED_FORMATS:
            return None
        with suppress(InputError):
            count += sum(bool(line.strip()) for _, line in read_lines(path)) if input_format == "jsonl" else 1
    return count
