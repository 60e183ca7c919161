"""Opening plain or gzipped files, and decoding their bytes as text."""

import codecs
import gzip
import re
import zlib
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader, BytesIO, RawIOBase, TextIOWrapper
from pathlib import Path

from mmee.errors import InputError

MAX_BYTES = 100_000_000  # of a line, a table row, or a file that is read whole, after decompression

# The UTF-32 LE mark starts with the UTF-16 LE mark, so it is tested first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    codecs.BOM_UTF8: "UTF-8",
}
UTF8_ADVICE = "save the file as UTF-8"  # for commands with no --encoding option
_ENCODING_ADVICE = f"{UTF8_ADVICE}, or name its encoding with --encoding, such as --encoding cp1252 or utf-16-le"
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def _select_encoding(head: bytes, encoding: str | None) -> str:
    selected = next((name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), encoding or "UTF-8")
    try:
        "".encode(selected)
    except LookupError as error:
        raise InputError(f"--encoding {selected} is not a known text encoding") from error
    return selected


def _check_no_nul(text: str, advice: str) -> None:
    if "\0" in text:
        raise InputError(f"not text, as it holds NUL bytes, or UTF-16 with no byte order mark; {advice}")


def decode_text(raw: bytes, encoding: str | None = None, advice: str = _ENCODING_ADVICE) -> str:
    """Decode `raw` by its byte order mark, else as `encoding`, else as UTF-8. The mark is not part of the text.

    `advice` ends the message of the InputError for undecodable bytes.
    """
    encoding = _select_encoding(raw, encoding)
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(f"not {encoding} at byte {error.start + 1}; {advice}") from error
    _check_no_nul(text, advice)
    return text.removeprefix("\ufeff")


def check_byte_count(byte_count: int) -> None:
    """Raise InputError if `byte_count` exceeds MAX_BYTES."""
    if byte_count > MAX_BYTES:
        raise InputError(f"it exceeds the limit of {MAX_BYTES:,} bytes")


class _PrefixedStream(RawIOBase):
    def __init__(self, head: bytes, file: BufferedIOBase) -> None:
        self._head = BytesIO(head)
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer, /) -> int:
        return self._head.readinto(buffer) or self._file.readinto1(buffer)


def prepend_bytes(head: bytes, file: BufferedIOBase) -> BufferedReader:
    """Return a stream of `head` and then the rest of `file`. Closing it leaves `file` open."""
    return BufferedReader(_PrefixedStream(head, file))


class LineReader:
    """Iterates over the decoded lines of `file`, each with its LF, CRLF or CR terminator, as they arrive.

    `encoding` and `advice` apply as in `decode_text`. An undecodable or overlong line is still returned, so that it
    fails only its record: pass each line to `check_line` before using it.
    """

    def __init__(self, file: BufferedIOBase, encoding: str | None = None, advice: str = _ENCODING_ADVICE) -> None:
        self._advice = advice
        head = file.read(4)
        self._encoding = _select_encoding(head, encoding)
        self._stream = TextIOWrapper(prepend_bytes(head, file), self._encoding, "surrogateescape", newline="")

    def __iter__(self) -> Iterator[str]:
        try:
            while line := self._stream.readline(MAX_BYTES + 1):
                remainder = line
                while len(remainder) > MAX_BYTES and not remainder.endswith(("\n", "\r")):
                    remainder = self._stream.readline(MAX_BYTES + 1)
                # Concatenated files have a byte order mark at the start of each.
                yield line if len(line) > MAX_BYTES else line.removeprefix("\ufeff")
        except UnicodeError as error:
            raise InputError(f"not {self._encoding}; {self._advice}") from error

    def check_line(self, line: str) -> None:
        """Raise InputError if `line` was truncated at MAX_BYTES or holds bytes that are not text."""
        check_byte_count(len(line))
        if not line.isascii() and (match := _ESCAPED_BYTE.search(line)):
            raise InputError(f"not {self._encoding} at column {match.start() + 1}; {self._advice}")
        _check_no_nul(line, self._advice)


@contextmanager
def wrap_input_errors(location: str | Path) -> Iterator[None]:
    """Re-raise a read failure as an InputError whose message starts with `location`."""
    try:
        yield
    except (InputError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{location}: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def open_input(path: Path) -> Iterator[BufferedIOBase]:
    """Open `path`, decompressing a .gz file. A failure while it is open becomes an InputError that names it."""
    with wrap_input_errors(path), gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        yield file


def read_text(path: Path) -> str:
    """Return the text of the plain or gzipped file `path`, which is UTF-8 or has a byte order mark."""
    with open_input(path) as file:
        return decode_text(file.read(), advice=UTF8_ADVICE)


def read_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, bytes]]:
    """Yield the lines of the plain or gzipped file `path`, numbered from 1 and transcoded from `encoding` to UTF-8.

    Undecodable bytes are passed through, for `decode_text` to report.
    """
    with open_input(path) as file:
        for line_number, line in enumerate(LineReader(file, encoding), 1):
            check_byte_count(len(line))
            yield line_number, line.encode(errors="surrogateescape")
