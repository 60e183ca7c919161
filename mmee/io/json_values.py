"""Parses JSON within a memory bound, and writes strictly valid JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from pydantic_core import to_jsonable_python

from mmee.errors import InputError

# A parsed value takes up to 30 times the memory of its text, so a limit on bytes is not enough.
MAX_LINE_VALUES = 2_000_000
MAX_FILE_VALUES = 5_000_000

# Matches up to and including the next comma or opening bracket that is outside a string.
_UP_TO_NEXT_VALUE = re.compile(r'(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+"?)*+(?:[,\[{]|\Z)', re.DOTALL)
_NON_WHITESPACE = re.compile(r"\S")
# Control characters are accepted in strings, as a raw tab has only one meaning there.
_DECODER = json.JSONDecoder(strict=False)


def _check_value_count(text: str, max_values: int) -> None:
    upper_bound = sum(map(text.count, ",[{"))
    if upper_bound > max_values and next(islice(_UP_TO_NEXT_VALUE.finditer(text), max_values, None), None):
        raise InputError(f"it exceeds the limit of {max_values:,} JSON values")


@contextmanager
def _wrap_json_errors(is_multiline: bool) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if is_multiline else ""
        raise InputError(f"not valid JSON at {line}column {error.colno}: {error.msg}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from error


def parse_json_line(line: str, max_values: int) -> dict[str, Any]:
    """Parse `line` as one JSON object of at most `max_values` nested values. Raises InputError otherwise."""
    _check_value_count(line, max_values)
    with _wrap_json_errors(is_multiline=False):
        record = _DECODER.decode(line.strip())
    if not isinstance(record, dict):
        raise InputError("each line must be one JSON object")
    return record


def parse_json_values(text: str, max_values: int) -> list[Any]:
    """Parse `text` as one or more concatenated JSON values, with at most `max_values` nested values in all."""
    _check_value_count(text, max_values)
    values: list[Any] = []
    end = 0
    with _wrap_json_errors(is_multiline="\n" in text):
        while (start := _NON_WHITESPACE.search(text, end)) or not values:
            value, end = _DECODER.raw_decode(text, start.start() if start else end)
            values.append(value)
            if len(values) > max_values:
                raise InputError(f"it exceeds the limit of {max_values:,} JSON values")
    return values


def convert_to_json_value(value: Any) -> Any:
    """Convert `value` to JSON types: a date to ISO 8601, bytes to base64, and an unknown type to its `str`."""
    return to_jsonable_python(value, bytes_mode="base64", fallback=str)


def serialize_json(value: Any) -> str:
    """Return `value` as one line of JSON. NaN and infinities, which JSON lacks, become null."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=convert_to_json_value)
    except ValueError:
        lenient_json = json.dumps(value, default=convert_to_json_value)
        return json.dumps(json.loads(lenient_json, parse_constant=lambda _: None), ensure_ascii=False)
