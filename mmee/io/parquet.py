"""Reads the rows of a Parquet file as JSON values."""

from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase, BytesIO
from typing import Any

from mmee.document import is_missing
from mmee.errors import InputError
from mmee.io.field_names import name_columns
from mmee.io.json_values import convert_to_json_value
from mmee.io.text_files import MAX_BYTES, check_byte_count

_BATCH_ROW_COUNT = 32


def read_parquet(file: BufferedIOBase) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """Return the column names of the Parquet `file`, as `name_columns` gives them, and its rows without null cells."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    if not file.seekable():  # the schema is at the end of the file
        content = file.read(MAX_BYTES + 1)
        check_byte_count(len(content))
        file = BytesIO(content)
    try:
        parquet_file = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    except pyarrow.ArrowException as error:
        raise InputError(f"not a valid Parquet file: {error}") from error
    columns = name_columns([name.strip() for name in parquet_file.schema_arrow.names])

    def iter_rows() -> Iterator[dict[str, Any]]:
        try:
            for batch in parquet_file.iter_batches(_BATCH_ROW_COUNT, use_threads=False):
                for row in batch.rename_columns(columns).to_pylist():
                    yield _convert_cell(row)
        except (pyarrow.ArrowException, ValueError, OverflowError) as error:
            raise InputError(f"not a valid Parquet file: {error}") from error

    return columns, iter_rows()


def _convert_cell(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _convert_cell(item) for key, item in value.items() if not is_missing(item)}
    if isinstance(value, list | tuple):
        return [_convert_cell(item) for item in value]
    if isinstance(value, bytes):  # some writers store strings as binary columns
        with suppress(UnicodeDecodeError):
            return value.decode()
    return convert_to_json_value(value)
