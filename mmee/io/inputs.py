"""The entry point of the readers: dispatches a file, a directory, a URL or standard input by its format."""

import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from mmee.document import Document, Photo
from mmee.errors import InputError
from mmee.io.amr import extract_penman_text
from mmee.io.conllu import extract_conllu_text
from mmee.io.directories import is_inside, resolve_path, walk_directory
from mmee.io.feeds import read_feed
from mmee.io.image_access import ImageAccessPolicy
from mmee.io.input_formats import (
    InputFormat,
    detect_format,
    detect_signature,
    get_suffix_format,
    is_blank,
    is_random_access,
    peek_stream,
    read_file_head,
)
from mmee.io.jsonl import DocumentReadFailure
from mmee.io.markdown import read_markdown
from mmee.io.mhtml import read_mhtml
from mmee.io.page import read_page
from mmee.io.records import RecordKind, read_records
from mmee.io.responses import guard_reader, read_response
from mmee.io.text_files import MAX_BYTES, check_byte_count, decode_text, open_input, wrap_input_errors
from mmee.io.warc import read_warc
from mmee.io.web import download_url, is_url

type _Items = Iterator[Document | DocumentReadFailure]

_GRAPH_TEXT_EXTRACTORS = {"conllu": extract_conllu_text, "amr": extract_penman_text}
_ARTICLE_FORMATS = ("text", "markdown", "html", "mhtml", *_GRAPH_TEXT_EXTRACTORS)
_UNSUPPORTED_FORMAT_MESSAGE = (
    "this kind of file is not read; the formats are HTML, MHTML, WARC, RSS, Atom, Markdown, text, CSV, TSV, Parquet,"
    " JSON, JSON Lines, CoNLL-U, PENMAN and images"
)
_MAX_LOGGED_PATHS = 5


def read_documents(
    source: str | Path, images: Sequence[Path] = (), *, fetch_images: bool = False, encoding: str | None = None
) -> Iterator[Document | DocumentReadFailure]:
    """Yield the documents of `source` (a file, a directory, a URL or "-") lazily and in a fixed order. Never raises.

    `images` are added to a source for which `accepts_images` is true. Remote images are downloaded when the extractor
    reaches their document, and for a local source only if `fetch_images` is true. `encoding` is that of text without
    a byte order mark, by default UTF-8.
    """
    reader = _SourceReader(images, fetch_images, encoding)
    if is_url(source):
        name = re.sub(r"(?<=://)[^/?#]*@", "", str(source), count=1)  # keeps a password out of the results
        return guard_reader(reader.read_url(str(source), name), name)
    if str(source) == "-":
        return guard_reader(reader.read_standard_input(), "stdin")
    path = Path(source)
    if os.path.isdir(path):
        return reader.read_directory(path)
    return guard_reader(reader.read_file(path, path.name), path.name)


def iter_input_files(source: str | Path) -> Iterator[Path]:
    """Yield the local files that `read_documents` would read for `source`."""
    if is_url(source) or str(source) == "-":
        return
    if not os.path.isdir(source):
        yield Path(source)
        return
    for path in walk_directory(Path(source)):
        if is_inside(path, Path(source)) and (get_suffix_format(path) or detect_signature(read_file_head(path))):
            yield path


def accepts_images(source: str | Path) -> bool:
    """Return whether `source` is a single article, to which images can be added."""
    if is_url(source) or os.path.isdir(source):
        return False
    return detect_format(Path(source), read_file_head(Path(source))) in _ARTICLE_FORMATS


@dataclass
class _SourceReader:
    extra_images: Sequence[Path]
    fetch_images: bool
    encoding: str | None
    referenced_images: set[Path] = field(default_factory=set)  # the image files that belong to an article

    def read_directory(self, directory: Path) -> _Items:
        directory_name = Path(os.path.abspath(directory)).name
        is_empty = True
        for path in self._iter_directory_inputs(directory):
            name = (directory_name / path.relative_to(directory)).as_posix()
            if is_inside(path, directory):
                items = guard_reader(self.read_file(path, name), name)
            else:
                problem = f"{path}: the symbolic link leads outside {directory}; name it as an input to read it"
                items = iter([DocumentReadFailure(name, problem)])
            for item in items:
                is_empty = False
                image_paths = [image.path for image in item.images if image.path] if isinstance(item, Document) else []
                self.referenced_images.update(
                    resolve_path(image_path) for image_path in image_paths if is_inside(image_path, directory)
                )
                yield item
        if is_empty:
            yield DocumentReadFailure(directory_name, f"{directory}: the directory contains no readable document")

    def _iter_directory_inputs(self, directory: Path) -> Iterator[Path]:
        """Yield the articles, and then the images that none of them has referenced."""
        image_paths = []
        skipped_paths = []
        for path in walk_directory(directory):
            head = read_file_head(path) if is_inside(path, directory) else b""
            input_format = detect_signature(head, self.encoding) or get_suffix_format(path)
            if input_format == "image":
                image_paths.append(path)
            elif input_format is None and os.path.isfile(path):
                skipped_paths.append(repr(str(path)))
            else:
                yield path
        yield from [path for path in image_paths if resolve_path(path) not in self.referenced_images]
        if skipped_paths:
            listing = ", ".join(skipped_paths[:_MAX_LOGGED_PATHS]) + ", ..." * (len(skipped_paths) > _MAX_LOGGED_PATHS)
            logging.getLogger("mmee").warning(
                "skipped files of unsupported format (%d): %s", len(skipped_paths), listing
            )

    def read_file(self, path: Path, name: str) -> _Items:
        policy = ImageAccessPolicy(path.parent, self.fetch_images, referenced_paths=self.referenced_images)
        with open_input(path) as file:
            head, stream = peek_stream(file, self.encoding)
            input_format = detect_format(path, head, self.encoding)
            if input_format == "image" and is_random_access(path):
                yield Document(id=name, images=_create_images([path]))
                return
            if input_format == "parquet" and is_random_access(path):
                file.seek(0)  # its metadata is at the end, so it needs a seekable stream
                stream = file
            yield from self._read_stream(stream, input_format, name, path, policy)

    def read_standard_input(self) -> _Items:
        with wrap_input_errors("stdin"):
            head, stream = peek_stream(cast(BufferedIOBase, sys.stdin.buffer), self.encoding)
            if is_blank(head) and not self.extra_images:
                raise InputError("it is empty")
            input_format = detect_format(Path("stdin"), head, self.encoding)
            policy = ImageAccessPolicy(fetch=self.fetch_images)  # a piped page has no directory to read images from
            yield from self._read_stream(stream, input_format, "stdin", Path("stdin"), policy)

    def read_url(self, url: str, name: str) -> _Items:
        with wrap_input_errors(name):
            download = download_url(url, trusted=None)
            policy = ImageAccessPolicy(fetch=True, trusted=download.trusted)
            yield from read_response(download.body, download.content_type, download.url, name, policy, self.encoding)

    def _read_stream(
        self, stream: BufferedIOBase, input_format: InputFormat | None, name: str, path: Path, policy: ImageAccessPolicy
    ) -> _Items:
        if input_format is None:
            raise InputError(_UNSUPPORTED_FORMAT_MESSAGE)
        if input_format in (*_ARTICLE_FORMATS, "image"):
            document = self._read_article(_read_all(stream), input_format, name, policy)
            if self.extra_images:
                images = [*document.images, *_create_images(self.extra_images)]
                document = Document.model_validate({**dict(document), "images": images})
            yield document
        elif self.extra_images:
            raise InputError("its documents list their images, so --image cannot be used with it")
        elif input_format == "feed":
            remote_policy = ImageAccessPolicy(fetch=self.fetch_images)
            yield from read_feed(_read_all(stream), name, None, remote_policy, self.encoding)
        elif input_format == "warc":
            archive_path = path if policy.directory and path.is_file() else None
            yield from read_warc(stream, archive_path, self.fetch_images, self.encoding)
        else:
            for item in read_records(stream, cast(RecordKind, input_format), name, path, self.encoding):
                for image in item.images if isinstance(item, Document) else ():
                    policy.attach_download(image)
                yield item

    def _read_article(self, raw: bytes, input_format: InputFormat, name: str, policy: ImageAccessPolicy) -> Document:
        if input_format == "image":
            return Document(id=name, images=[raw])
        if input_format == "html":
            return read_page(raw, name, None, policy, self.encoding)
        if input_format == "mhtml":
            return read_mhtml(raw, name, self.fetch_images, self.encoding)
        text = decode_text(raw, self.encoding)
        if input_format == "markdown":
            return read_markdown(text, name, policy)
        if input_format == "text":
            return Document(id=name, text=text)
        graph_text = _GRAPH_TEXT_EXTRACTORS[input_format](text, input_format)
        return Document.model_validate({"id": name, "text": graph_text, input_format: text})


def _read_all(stream: BufferedIOBase) -> bytes:
    raw = stream.read(MAX_BYTES + 1)
    check_byte_count(len(raw))
    return raw


def _create_images(paths: Sequence[Path]) -> list[Photo]:
    """Return an image for each of `paths`. Its id is the file name, prefixed by its position if two names are equal."""
    has_unique_names = len({path.name for path in paths}) == len(paths)
    return [
        Photo(id=path.name if has_unique_names else f"{position}-{path.name}", path=str(path.absolute()))
        for position, path in enumerate(paths, 1)
    ]
