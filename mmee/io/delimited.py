"""Splits delimited text into rows of cells.

The `csv` module cannot do this: its cell size limit is global to the process, and it cannot resume at the line after an
unclosed quote.
"""

import re
from collections import deque
from dataclasses import dataclass, field

from mmee.errors import InputError
from mmee.io.text_files import LineReader, check_byte_count

MAX_CELLS = 1_000_000  # of one row
MAX_ROW_LINES = 1_000_000
NO_DELIMITER = "\0"  # of a table with one column; it cannot occur in text

_OPENING_QUOTE = re.compile(' *"')
_QUOTED_CONTENT = re.compile('(?:[^"]++|"")*+')
_CLOSING_QUOTE = re.compile('" *')
_NUMBERED_CELL = re.compile(r"[^\t\d]*+\d")
_REQUIRES_QUOTING = re.compile('["\t\r\n,;]')


@dataclass
class TableRow:
    """The `cells` of the row that starts at `line_number`, or else the `error` that makes it unreadable."""

    line_number: int
    cells: list[str] = field(default_factory=list)
    error: str | None = None


class _QuotingError(InputError):
    """A quote that opens a cell is not closed at the end of a cell."""


def split_unquoted(line: str, delimiter: str) -> list[str]:
    """Split `line` at each `delimiter`, with quotes as ordinary characters. The excess over MAX_CELLS is one cell."""
    return line.rstrip("\r\n").split(delimiter, MAX_CELLS)


class RowParser:
    """Reads rows from `line_reader`, with the lookahead that recovery from a quoting error needs."""

    def __init__(self, line_reader: LineReader) -> None:
        self._check_line = line_reader.check_line
        self._lines = iter(line_reader)
        self._lookahead: deque[str] = deque()
        self._line_number = 1  # of the next line to consume
        # A quote that is open at the start of a line up to this one is known to be invalid, so no line is rescanned.
        self._last_invalid_line_number = 0
        self._is_recovering = False

    def peek_lines(self, max_lines: int, max_characters: int) -> list[str]:
        """Return the next lines without consuming them: `max_lines`, or fewer once they exceed `max_characters`."""
        while len(self._lookahead) < max_lines and sum(map(len, self._lookahead)) <= max_characters:
            if (line := next(self._lines, None)) is None:
                break
            self._lookahead.append(line)
        return list(self._lookahead)

    def skip_lines(self, line_count: int) -> None:
        """Consume `line_count` lines that `peek_lines` returned."""
        for _ in range(line_count):
            self._lookahead.popleft()
        self._line_number += line_count

    def read_row(self, delimiter: str, column_count: int = 0, keep_needless_quotes: bool = False) -> TableRow | None:
        """Consume one row, or return None at the end of the input.

        If `delimiter` is a tab or NO_DELIMITER, quotes are text unless they are valid CSV quoting that agrees with
        `column_count`. With `keep_needless_quotes`, so are quotes around a cell that no writer would have to quote.
        """
        first_line = self._pop_line()
        if first_line is None:
            return None
        row = TableRow(self._line_number)
        lines = [first_line]
        try:
            row.cells = self._split_row(lines, delimiter, column_count, keep_needless_quotes)
            for line in lines:
                self._check_line(line)
            if len(row.cells) > MAX_CELLS:
                raise InputError(f"the row exceeds the limit of {MAX_CELLS:,} cells")
        except InputError as error:
            row = TableRow(self._line_number, error=str(error))
        self._line_number += len(lines)
        return row

    def _pop_line(self) -> str | None:
        return self._lookahead.popleft() if self._lookahead else next(self._lines, None)

    def _split_row(self, lines: list[str], delimiter: str, column_count: int, keep_needless_quotes: bool) -> list[str]:
        """Return the cells of the row that starts with `lines[0]`, and append its other lines to `lines`."""
        quoting_is_optional = delimiter in ("\t", NO_DELIMITER)
        try:
            cells = self._split_quoted(lines, delimiter, keep_needless_quotes)
            if delimiter == "\t" and _has_unquoted_shape(lines, len(cells), column_count):
                raise _QuotingError
        except _QuotingError:
            self._last_invalid_line_number = max(self._last_invalid_line_number, self._line_number + len(lines) - 1)
            self._lookahead.extendleft(reversed(lines[1:]))
            del lines[1:]
            if quoting_is_optional:
                return split_unquoted(lines[0], delimiter)
            self._is_recovering = True
            raise InputError(
                'not valid CSV: a quote is not closed at the end of its cell; write a quote inside a cell as ""'
            ) from None
        if self._is_recovering and lines[0].strip():
            if len(cells) < column_count:
                raise InputError("not valid CSV: the line may continue the cell with the unclosed quote above it")
            self._is_recovering = False
        return cells

    def _split_quoted(self, lines: list[str], delimiter: str, keep_needless_quotes: bool) -> list[str]:
        """Split by RFC 4180, appending each continuation line to `lines`."""
        line = lines[0]
        if '"' not in line:
            return split_unquoted(line, delimiter)
        cells: list[str] = []
        position = 0
        character_count = len(line)
        while len(cells) <= MAX_CELLS:
            if opening := _OPENING_QUOTE.match(line, position):
                parts = [_match_quoted_content(line, opening.end())]
                position = opening.end() + len(parts[0])
                while not (closing := _CLOSING_QUOTE.match(line, position)):
                    line = self._continue_row(lines, character_count)
                    character_count += len(line)
                    parts.append(_match_quoted_content(line, 0))
                    position = len(parts[-1])
                content = "".join(parts).replace('""', '"')
                is_literal = keep_needless_quotes and content and not _REQUIRES_QUOTING.search(content)
                cells.append(f'"{content}"' if is_literal else content)
                end = closing.end()
            else:
                end = line.find(delimiter, position)
                end = end if end >= 0 else len(line.rstrip("\r\n"))
                cells.append(line[position:end])
            if line[end : end + 1] in ("", "\r", "\n"):
                break
            if line[end] != delimiter:
                raise _QuotingError
            position = end + 1
        return cells

    def _continue_row(self, lines: list[str], character_count: int) -> str:
        try:
            check_byte_count(character_count)
        except InputError as error:
            raise _QuotingError from error
        if len(lines) >= MAX_ROW_LINES or self._line_number + len(lines) <= self._last_invalid_line_number:
            raise _QuotingError
        line = self._pop_line()
        if line is None:
            raise _QuotingError
        lines.append(line)
        return line


def _match_quoted_content(line: str, start: int) -> str:
    match = _QUOTED_CONTENT.match(line, start)
    return match.group() if match else ""


def _has_unquoted_shape(lines: list[str], cell_count: int, column_count: int) -> bool:
    """Whether tab-separated `lines`, which quoting joins into `cell_count` cells, are complete rows without it."""
    if lines[0].count("\t") + 1 != column_count:
        return False
    if cell_count != column_count:
        return True
    if len(lines) == 1 or lines[-1].count("\t") + 1 != column_count:
        return False
    if column_count > 2 or _OPENING_QUOTE.match(lines[0]):
        return True
    # One tab in a quoted cell has this shape too, so both lines must also start alike: with an id, or without one.
    return bool(_NUMBERED_CELL.match(lines[0])) == bool(_NUMBERED_CELL.match(lines[-1]))
