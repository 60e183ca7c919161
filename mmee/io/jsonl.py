"""Reading and writing results as JSON Lines, and building a document from a parsed record."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mmee.document import Document
from mmee.errors import InputError, format_validation_error
from mmee.events import Result
from mmee.io.json_values import MAX_FILE_VALUES, parse_json_line, serialize_json
from mmee.io.text_files import UTF8_ADVICE, LineReader, open_input, wrap_input_errors


@dataclass
class DocumentReadFailure:
    """Replaces a document that could not be read, in a stream of documents."""

    id: str | int
    problem: str


@dataclass(frozen=True)
class RecordSource:
    """Where a record comes from."""

    default_id: str
    location: str  # for messages
    directory: Path  # the base of relative image paths

    def locate_record(self, number: int, separator: str = ":") -> RecordSource:
        """Return the source of record `number` of this file. `separator` precedes the number in messages."""
        return RecordSource(f"{self.default_id}:{number}", f"{self.location}{separator}{number}", self.directory)

    def build_failure(self, cause: str, record: Any = None) -> DocumentReadFailure:
        """Return a failure with the message `cause`, and the id of `record` if it has a valid one."""
        return DocumentReadFailure(get_record_id(record, self.default_id), f"{self.location}: {cause}")


def get_record_id(record: Any, default_id: str) -> str | int:
    """Return the id of the unvalidated `record` if it has a valid one, else `default_id`."""
    record_id = record.get("id") if isinstance(record, Mapping) else None
    return record_id if isinstance(record_id, str | int) and not isinstance(record_id, bool) else default_id


def build_document[D: Document](fields: dict[str, Any], document_type: type[D], source: RecordSource) -> D:
    """Validate `fields` as `document_type`, with the default id and image directory of `source`. Raises InputError."""
    try:
        document = document_type.model_validate(fields)
    except ValidationError as error:
        raise InputError(format_validation_error(error)) from error
    if document.id is None:
        document.id = source.default_id
    for image in document.images:
        if image.path:
            image.path = os.path.join(source.directory.absolute(), image.path)
    return document


def read_results(path: str | Path) -> Iterator[Result]:
    """Yield the results or gold labels in `path`. An invalid line raises, as skipping it would change a score."""
    path = Path(path)
    for line_reader, line_number, line in _iter_nonblank_lines(path):
        source = RecordSource(path.name, str(path), path.parent).locate_record(line_number)
        with wrap_input_errors(source.location):
            line_reader.check_line(line)
            result = build_document(parse_json_line(line, MAX_FILE_VALUES), Result, source)
        yield result


def read_extracted_results(path: Path) -> Iterator[Result]:
    """Yield the results in `path`. Raises InputError if no line has `events`: the file was never extracted."""
    has_events: set[bool] = set()
    for result in read_results(path):
        has_events.add("events" in result.model_fields_set)
        yield result
    if has_events == {False}:
        raise InputError(f"{path}: holds articles with no 'events'; run mmee extract on it first")


def _iter_nonblank_lines(path: Path) -> Iterator[tuple[LineReader, int, str]]:
    with open_input(path) as file:
        line_reader = LineReader(file, advice=UTF8_ADVICE)
        for line_number, line in enumerate(line_reader, 1):
            if line.strip():
                yield line_reader, line_number, line


def serialize_result(result: Result) -> bytes:
    """Return `result` as one line, with absolute image paths so that they resolve from any directory."""
    fields = result.model_dump()
    for image in fields["images"]:
        if image.get("path"):
            image["path"] = str(Path(image["path"]).absolute())
    if result.title and not result.has_title_labels and "format" not in result.model_fields_set:
        del fields["format"]  # stating format 2 would declare the title labelled
    return serialize_json(fields).encode(errors="backslashreplace") + b"\n"
