"""Writes results as CSV or Parquet, with the users' fields as extra columns."""

import csv
import math
import pickle
import re
from codecs import BOM_UTF8, getwriter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import batched
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO

from mmee.document import add_source_field
from mmee.events import Result
from mmee.io.json_values import convert_to_json_value, serialize_json
from mmee.io.table_rows import COLUMNS, Row, build_rows, get_user_fields

MAX_USER_COLUMNS = 1_000  # further fields share OVERFLOW_COLUMN, so that the table's size stays linear
OVERFLOW_COLUMN = "other_fields"

_MAX_ROW_GROUP_CELLS = 400_000
_MAX_SPOOL_MEMORY_BYTES = 16_000_000
_MAX_EXACT_DOUBLE = 2**53
# Where a spreadsheet would start a formula: at the start of a cell, or inside one if it splits the file at semicolons.
_FORMULA = re.compile(r"^(?=[\t\r]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])|(?<=[;\t\r\n])(?=\"?(?:[=+@]|-\S))")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?")
# A whole cell, or a base64 payload inside a cell.
_DATA_URI = re.compile(
    r"\Adata:(?:[\w.+-]+/[\w.+-]+)?(?:;[\w=.+-]+)*,.*|data:[\w./;=+-]{0,100};base64,[\w+/=%-]*",
    re.IGNORECASE | re.DOTALL,
)


def write_csv(results: Iterable[Result], sink: BinaryIO) -> None:
    """Write `results` to `sink` as CSV, with every cell that a spreadsheet would run as a formula escaped."""
    with _build_table(results) as (column_types, rows):
        write_csv_rows(column_types, rows, sink)


def write_csv_rows(column_types: Mapping[str, str], rows: Iterable[Row], sink: BinaryIO) -> None:
    """Write `rows` to `sink` as CSV, with the columns that `column_types` names and with formulas escaped."""
    sink.write(BOM_UTF8)  # or Excel reads the file in the machine's legacy encoding
    writer = csv.writer(getwriter("utf-8")(sink))
    writer.writerow(_FORMULA.sub("'", column) for column in column_types)
    for row in rows:
        writer.writerow(_escape_formula(column, row.get(column)) for column in column_types)


def _escape_formula(column: str, cell: Any) -> Any:
    # A user's column that came from a CSV file has its numbers as strings.
    if not isinstance(cell, str) or (column not in COLUMNS and _NEGATIVE_NUMBER.fullmatch(cell)):
        return cell
    return _FORMULA.sub("'", cell)


def write_parquet(results: Iterable[Result], sink: BinaryIO) -> None:
    """Write `results` to `sink` as Parquet, with typed columns."""
    with _build_table(results) as (column_types, rows):
        write_parquet_rows(column_types, rows, sink)


def write_parquet_rows(column_types: Mapping[str, str], rows: Iterable[Row], sink: BinaryIO) -> None:
    """Write `rows` to `sink` as Parquet. `column_types` gives each column's Arrow type."""
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    schema = pyarrow.schema(column_types.items())
    with ParquetWriter(sink, schema, compression="zstd") as writer:
        for row_group in batched(rows, _MAX_ROW_GROUP_CELLS // len(column_types), strict=False):
            writer.write_table(pyarrow.Table.from_pylist(list(row_group), schema))


@contextmanager
def _build_table(results: Iterable[Result]) -> Iterator[tuple[dict[str, str], Iterator[Row]]]:
    """Yield the Arrow type of each column, and the rows. They are spooled, as the last result may add a column."""
    with SpooledTemporaryFile(_MAX_SPOOL_MEMORY_BYTES) as spool:
        field_types: dict[str, set[str]] = {}
        has_overflow = False
        result_count = 0
        for result_count, result in enumerate(results, 1):
            user_fields = {name: _convert_user_value(value) for name, value in get_user_fields(result).items()}
            for name, value in user_fields.items():
                if name in field_types or len(field_types) < MAX_USER_COLUMNS:
                    field_types.setdefault(name, set()).update(_get_value_types(value))
                else:
                    has_overflow = True
            pickle.dump((build_rows(result, result_count), user_fields), spool)
        reserved_types = COLUMNS | ({OVERFLOW_COLUMN: "string"} if has_overflow else {})
        user_columns = _name_user_columns(field_types, reserved_types)
        user_types = {user_columns[name]: _select_column_type(types) for name, types in field_types.items()}
        column_types = reserved_types | user_types

        def format_cells(cells: Row) -> Row:
            return {column: _format_cell(value, column_types[column]) for column, value in cells.items()}

        def iter_rows() -> Iterator[Row]:
            spool.seek(0)
            for _ in range(result_count):
                rows, user_fields = pickle.load(spool)
                user_cells = {user_columns[name]: value for name, value in user_fields.items() if name in user_columns}
                if overflow := {name: value for name, value in user_fields.items() if name not in user_columns}:
                    user_cells[OVERFLOW_COLUMN] = overflow
                user_cells = format_cells(user_cells)
                yield from (format_cells(row) | user_cells for row in rows)

        yield column_types, iter_rows()


def _name_user_columns(field_names: Iterable[str], reserved_names: Iterable[str]) -> dict[str, str]:
    """Return the column name of each of `field_names`, which is `source_NAME` for one in `reserved_names`."""
    fields_by_column: dict[str, str | None] = dict.fromkeys(reserved_names)
    colliding_names = []
    for name in field_names:
        if fields_by_column.setdefault(_replace_surrogates(name), name) != name:
            colliding_names.append(name)
    for name in colliding_names:
        add_source_field(fields_by_column, _replace_surrogates(name), name)
    return {name: column for column, name in fields_by_column.items() if name is not None}


def _convert_user_value(value: Any) -> Any:
    """Return `value` as None, a boolean, a finite number or a string. A list or an object becomes JSON text."""
    if not isinstance(value, str | int | float | list | dict):
        value = convert_to_json_value(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return serialize_json(value) if isinstance(value, list | dict) else value


def _get_value_types(value: Any) -> set[str]:
    if value is None:
        return set()
    if isinstance(value, bool):
        return {"bool"}
    if isinstance(value, int) and abs(value) < 2**63:
        return {"int64"} if abs(value) <= _MAX_EXACT_DOUBLE else {"large_int64"}
    return {"double"} if isinstance(value, float) else {"string"}


def _select_column_type(value_types: set[str]) -> str:
    """Return the narrowest Arrow type that holds all of `value_types` exactly."""
    if value_types == {"bool"}:
        return "bool"
    if value_types and value_types <= {"int64", "large_int64"}:
        return "int64"
    return "double" if value_types and value_types <= {"int64", "double"} else "string"


def _format_cell(value: Any, column_type: str) -> Any:
    if value is None or column_type != "string":
        return value
    text = value if isinstance(value, str) else serialize_json(value)
    return _replace_surrogates(_DATA_URI.sub("(embedded data)", text))


def _replace_surrogates(text: str) -> str:
    """JSON can hold half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
