"""Reads CSV and TSV files: finds the header and the delimiter, then yields the rows."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from io import BufferedIOBase

from mmee.errors import InputError
from mmee.io.delimited import NO_DELIMITER, RowParser, TableRow, split_unquoted
from mmee.io.text_files import LineReader

# The extent of the header search.
MAX_HEADER_LINE_NUMBER = 30
MAX_HEADER_CHARACTERS = 5_000_000

_DELIMITERS = "\t,;|"
_NUMBER_OR_DATE = re.compile(r"\d[-\d/.: ]*")
_SENTENCE = re.compile(r"(?:\S++\s++){4}.*[.!]", re.DOTALL)


@dataclass
class Table:
    """The column names in `header`, as written, and the non-blank `rows` below it, which are read lazily."""

    header: list[str]
    rows: Iterator[TableRow]


@dataclass
class _HeaderCandidate:
    line_index: int
    delimiter: str
    cells: list[str]  # the non-blank ones
    known_name_count: int


def normalize_name(name: str) -> str:
    """Return the column or key `name` in lower case without separators: "Full Text" and "full_text" are equal."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def read_table(
    file: BufferedIOBase,
    required_columns: Sequence[Sequence[str]],
    optional_columns: Collection[str] = (),
    encoding: str | None = None,
) -> Table:
    """Read the CSV or TSV `file`, whose `encoding` applies as in `decode_text`.

    `required_columns` lists the accepted names of each column that the header must have, and `optional_columns` other
    names that identify a header. Names are compared by `normalize_name`. Raises InputError if there is no header.
    A row that cannot be read has an `error`. Any other row has at most one cell for each column.
    """
    line_reader = LineReader(file, encoding)
    parser = RowParser(line_reader)
    lines = [line[:MAX_HEADER_CHARACTERS] for line in parser.peek_lines(MAX_HEADER_LINE_NUMBER, MAX_HEADER_CHARACTERS)]
    candidate = _find_header(lines, required_columns, optional_columns)
    if candidate is None:
        first_line = next((line.strip() for line in lines if line.strip()), "")
        line_reader.check_line(first_line)
        expected = ", and one named ".join(" or ".join(names[:4]) for names in required_columns)
        raise InputError(f"no column is named {expected} in a header row; the first line is {first_line[:100]!r}")
    header_line = lines[candidate.line_index]
    # A single column is often saved with its commas unquoted.
    delimiter = candidate.delimiter if candidate.delimiter in header_line else NO_DELIMITER
    parser.skip_lines(candidate.line_index)
    header_row = parser.read_row(delimiter) or TableRow(0)
    if header_row.error:
        raise InputError(f"line {header_row.line_number}: {header_row.error}")
    header = [cell.strip() for cell in header_row.cells]
    return Table(header, _iter_rows(parser, header, header_line, delimiter))


def _iter_rows(parser: RowParser, header: list[str], header_line: str, delimiter: str) -> Iterator[TableRow]:
    column_count = len(header)
    # The header shows the writer's conventions.
    keep_needless_quotes = delimiter == "\t" and '"' not in header_line
    padding = " " if f"{delimiter} " in header_line else ""
    while row := parser.read_row(delimiter, column_count, keep_needless_quotes):
        stripped_cells = [cell.strip() for cell in row.cells]
        if any(stripped_cells[column_count:]):
            error = f"the row has {len(row.cells)} cells and the header {column_count}; put its text in double quotes"
            yield TableRow(row.line_number, error=error)
        elif row.error:
            yield row
        # Concatenated exports repeat the header.
        elif any(stripped_cells) and stripped_cells != header:
            yield TableRow(row.line_number, [cell.lstrip(padding) for cell in row.cells[:column_count]])


def _split_names(line: str, delimiter: str) -> list[str]:
    return [name for cell in split_unquoted(line, delimiter) if (name := cell.strip().strip('"').strip())]


def _find_header(
    lines: list[str], required_columns: Sequence[Sequence[str]], optional_columns: Collection[str]
) -> _HeaderCandidate | None:
    """Return the first of `lines` that names the required columns and is neither a title nor a data row."""
    required_names = [set(map(normalize_name, names)) for names in required_columns]
    known_names = set(map(normalize_name, optional_columns)).union(*required_names)
    single_name_candidate = None
    for line_index, line in enumerate(lines):
        candidates = []
        for delimiter in _DELIMITERS:
            cells = _split_names(line, delimiter)
            names = set(map(normalize_name, cells))
            if all(names & alternatives for alternatives in required_names):
                candidates.append(_HeaderCandidate(line_index, delimiter, cells, len(names & known_names)))
        if not candidates:
            continue
        candidate = max(candidates, key=lambda candidate: (candidate.known_name_count, len(candidate.cells)))
        if candidate.known_name_count > 1 and not (line_index and _is_data(candidate.cells)):
            return candidate
        if single_name_candidate is None and not _is_data_row(candidate, lines[:line_index], known_names):
            if len(candidate.cells) > 1:
                return candidate
            single_name_candidate = candidate  # it is a title if a header follows
    return single_name_candidate


def _is_data(cells: list[str]) -> bool:
    return bool(_NUMBER_OR_DATE.fullmatch(cells[0])) or any(map(_SENTENCE.fullmatch, cells))


def _is_data_row(candidate: _HeaderCandidate, previous_lines: list[str], known_names: set[str]) -> bool:
    """Whether `candidate` has a column's name as a value: it holds data, or an earlier line is the table's header."""
    if _is_data(candidate.cells):
        return True
    follows_blank_line = bool(previous_lines) and not previous_lines[-1].strip(_DELIMITERS + " \r\n")
    for line in previous_lines:
        cells = _split_names(line, candidate.delimiter)
        has_known_name = not known_names.isdisjoint(map(normalize_name, cells))
        if len(cells) >= max(2, len(candidate.cells)) and (has_known_name or not follows_blank_line):
            return True
        if len(candidate.cells) == 1 and (has_known_name or line.count('"') % 2):
            return True
    # In a single column, nothing but the name distinguishes a title above the header from a header above a value.
    is_primary_name = normalize_name(candidate.cells[0]) == "text"
    return len(candidate.cells) == 1 and bool(previous_lines) and not (follows_blank_line or is_primary_name)
