"""Reads the formats that hold one document in each record: JSON Lines, JSON, CSV, TSV and Parquet."""

from collections.abc import Iterable, Iterator
from io import BufferedIOBase, StringIO
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from mmee.document import Document
from mmee.errors import InputError
from mmee.events import find_outcome_fields
from mmee.io.embedded_markup import remove_markup
from mmee.io.field_names import (
    FIELD_COLUMNS,
    TEXT_NAMES,
    TITLE_NAMES,
    find_name,
    find_text_key,
    map_record,
    map_row,
    name_columns,
)
from mmee.io.json_values import MAX_FILE_VALUES, MAX_LINE_VALUES, parse_json_line, parse_json_values
from mmee.io.jsonl import DocumentReadFailure, RecordSource, build_document
from mmee.io.parquet import read_parquet
from mmee.io.spreadsheet import read_table
from mmee.io.text_files import LineReader, check_byte_count
from mmee.io.validation import check_size

type RecordKind = Literal["jsonl", "json", "csv", "tsv", "parquet"]
type _Items = Iterator[Document | DocumentReadFailure]

_MAX_DETECTION_LINES = 10
_WRAPPER_KEYS = ("articles", "documents", "results", "stories")


def read_records(file: BufferedIOBase, kind: RecordKind, name: str, path: Path, encoding: str | None = None) -> _Items:
    """Yield a document or a failure for each record of `file`, whose format is `kind`, as soon as it is read.

    `name` is the prefix of generated ids. `path` names the file in messages, and relative image paths start from its
    directory. `encoding` applies as in `decode_text`. Raises InputError if the rest of the file cannot be read.
    """
    source = RecordSource(name, str(path), path.parent)
    if kind == "parquet":
        yield from _read_parquet(file, source)
    elif kind in ("csv", "tsv"):
        yield from _read_spreadsheet(file, source, encoding)
    elif kind == "jsonl":
        line_reader = LineReader(file, encoding)
        yield from _read_json_lines(line_reader, line_reader, source)
    else:
        yield from _read_json(LineReader(file, encoding), source, is_regular_file=path.is_file())


def _read_spreadsheet(file: BufferedIOBase, source: RecordSource, encoding: str | None) -> _Items:
    table = read_table(file, [TEXT_NAMES], (*FIELD_COLUMNS, *TITLE_NAMES), encoding)
    columns = name_columns(table.header)
    text_column = find_name(columns, TEXT_NAMES)
    if text_column is None:
        raise InputError(f"no column is named text; the header is {', '.join(table.header)[:100]!r}")
    text_index = columns.index(text_column)
    for row in table.rows:
        row_source = source.locate_record(row.line_number)
        cells = {
            column: cell if column == text_column else cell.strip()
            for column, cell in zip(columns, row.cells, strict=False)
            if cell.strip()
        }
        if row.error:
            yield row_source.build_failure(row.error)
        elif len(row.cells) <= text_index and cells.keys().isdisjoint(("image", "images")):
            yield row_source.build_failure(f"the row ends before column {text_index + 1}, {text_column!r}")
        else:
            yield _convert_row(cells, text_column, row_source)


def _read_parquet(file: BufferedIOBase, source: RecordSource) -> _Items:
    columns, rows = read_parquet(file)
    text_column = find_name(columns, TEXT_NAMES)
    if text_column is None and "images" not in columns:
        raise InputError(f"no column is named text or images; the columns are {', '.join(columns)[:100]!r}")
    for row_number, row in enumerate(rows, 1):
        cells = {column: cell for column, cell in row.items() if cell != ""}
        yield _convert_row(cells, text_column, source.locate_record(row_number))


def _convert_row(
    cells: dict[str, Any], text_column: str | None, source: RecordSource
) -> Document | DocumentReadFailure:
    try:
        if isinstance(cells.get(text_column or ""), list | dict):
            raise InputError(f"{text_column!r} holds a list or a struct, not a string")
        return _remove_field_markup(_build_input_document(map_row(cells, text_column), source))
    except InputError as error:
        return source.build_failure(str(error), cells)


def _convert_object(record: Any, source: RecordSource) -> Document | DocumentReadFailure:
    try:
        if not isinstance(record, dict):
            raise InputError("a document must be a JSON object")
        return _build_input_document(map_record(record, find_text_key(record)), source)
    except InputError as error:
        return source.build_failure(str(error), record)


def _build_input_document(fields: dict[str, Any], source: RecordSource) -> Document:
    if isinstance(fields.get("images"), list):  # before validation, which allocates a model for each image
        check_size(images=len(fields["images"]))
    return build_document(fields, Document, source)


def _remove_field_markup(item: Document | DocumentReadFailure) -> Document | DocumentReadFailure:
    """Convert HTML in the passages of `item` to plain text, unless labels or graphs refer to their offsets.

    JSON Lines is exempt: its format guarantees offsets into `text` exactly as it came.
    """
    if isinstance(item, DocumentReadFailure) or find_outcome_fields(item):
        return item
    if any(graphs.conllu or graphs.amr for graphs in (item, *item.images)):
        return item
    item.text = remove_markup(item.text)
    item.title = item.title and remove_markup(item.title)
    for image in item.images:
        image.caption = image.caption and remove_markup(image.caption)
    return item


def _read_json_lines(
    lines: Iterable[str], line_reader: LineReader, source: RecordSource, first_line_number: int = 1
) -> _Items:
    for line_number, line in enumerate(lines, first_line_number):
        if line.isspace() or not line:
            continue
        line_source = source.locate_record(line_number)
        try:
            line_reader.check_line(line)
            record = parse_json_line(line, MAX_LINE_VALUES)
        except InputError as error:
            yield line_source.build_failure(str(error))
        else:
            yield _convert_object(record, line_source)


def _read_json(line_reader: LineReader, source: RecordSource, is_regular_file: bool) -> _Items:
    """Read one document, a list of documents, an object around such a list, or JSON Lines."""
    lines = iter(line_reader)
    head, is_json_lines = _detect_json_lines(lines, is_regular_file)
    if is_json_lines:
        yield from _read_json_lines(chain(head, lines), line_reader, source)
        return
    content = StringIO(newline="")
    for line_number, line in enumerate(chain(head, lines), 1):
        try:
            line_reader.check_line(line)
        except InputError as error:
            raise InputError(f"line {line_number}: {error}") from error
        try:
            check_byte_count(content.tell() + len(line))
        except InputError as error:
            raise InputError(f"{error}; save it as JSON Lines, where the limit is for each line") from error
        content.write(line)
    values = parse_json_values(content.getvalue(), MAX_FILE_VALUES)
    content.close()
    if len(values) == 1 and _find_records(values[0]) is None:
        yield _remove_field_markup(_convert_object(values[0], source))
        return
    item_number = 0
    for value in values:
        records = _find_records(value)
        for record in [value] if records is None else records:
            item_number += 1
            yield _remove_field_markup(_convert_object(record, source.locate_record(item_number, ": item ")))


def _detect_json_lines(lines: Iterator[str], is_regular_file: bool) -> tuple[list[str], bool]:
    """Return the lines consumed from `lines`, and whether they start JSON Lines, whose first line may be invalid."""
    head: list[str] = []
    nonblank_count = 0
    for line in lines:
        head.append(line)
        if not (stripped := line.rstrip()):
            continue
        nonblank_count += 1
        is_object = stripped.startswith("{") and stripped.endswith("}")
        if nonblank_count == 1:
            if stripped.lstrip().startswith("[") or stripped.endswith(("[", "{", ",")):
                break
            # A pipe's second line may be long in coming. In a file, it distinguishes a single document.
            if is_object and not is_regular_file and _is_document(line):
                return head, True
        elif is_object or (head[0].startswith("{") and head[0].rstrip().endswith("}")):
            return head, True
        if nonblank_count == _MAX_DETECTION_LINES:
            break
    return head, False


def _is_document(line: str) -> bool:
    try:
        return _find_records(parse_json_line(line, MAX_LINE_VALUES)) is None
    except InputError:
        return False


def _find_records(value: Any) -> list[Any] | None:
    """Return `value` if it is a list, else the one list of documents inside it, or None if it is a document itself."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    if _has_content(value):
        return None
    lists = list(_iter_object_lists(value))
    document_lists = [items for items in lists if _has_content(items[0])]
    return next((candidates[0] for candidates in (document_lists, lists) if len(candidates) == 1), None)


def _has_content(record: dict[str, Any]) -> bool:
    """Whether `record` is a document. A wrapper's `content` or `body` may describe the response instead."""
    if "text" in record or "images" in record:
        return True
    return bool(find_text_key(record)) and not any(isinstance(record.get(key), list) for key in _WRAPPER_KEYS)


def _iter_object_lists(value: dict[str, Any]) -> Iterator[list[Any]]:
    for item in value.values():
        if isinstance(item, dict) and not _has_content(item):
            yield from _iter_object_lists(item)
        elif isinstance(item, list) and item and isinstance(item[0], dict):
            yield item
