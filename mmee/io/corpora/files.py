"""File discovery for corpus readers, and errors that name the file and the entry."""

import json
import logging
import os
import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from pydantic import ValidationError

from mmee.errors import InputError, format_validation_error
from mmee.io.images import has_image_suffix
from mmee.io.text_files import read_text

Row = dict[str, Any]
type SkipHandler = Callable[[str], None]  # receives the location and cause of each skipped annotation

JSON_SUFFIXES = (".json", ".jsonl")

_ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz")
_NON_SPACE = re.compile(r"\S")
_logger = logging.getLogger(__name__)


def log_skipped(message: str) -> None:
    """The default `SkipHandler`: log `message` as a warning."""
    _logger.warning("skipped %s", message)


def _format_cause(error: Exception) -> str:
    return format_validation_error(error) if isinstance(error, ValidationError) else str(error)


@contextmanager
def skip_inconsistent(location: str, on_skip: SkipHandler) -> Iterator[None]:
    """Pass a `ValueError`, which marks one inconsistent annotation at `location`, to `on_skip`, and continue."""
    try:
        yield
    except ValueError as error:
        on_skip(f"{location}: {_format_cause(error)}")


@contextmanager
def wrap_format_errors(location: str, format_name: str) -> Iterator[None]:
    """Raise an `InputError` that names `location` if the block finds data that is not in the format `format_name`."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{location}: not in the {format_name} format: {error} is missing") from error
    except (InputError, OSError, ValueError, TypeError, AttributeError, IndexError, RecursionError) as error:
        raise InputError(f"{location}: not in the {format_name} format: {_format_cause(error)}") from error


def list_files(paths: Sequence[Path]) -> list[Path]:
    """Return the files in `paths` and, recursively, in its directories. Hidden files are ignored."""
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or directory")
        if not path.is_dir():
            files.append(path)
        for directory, subdirectories, names in os.walk(path, followlinks=True):
            subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
            files += [Path(directory, name) for name in sorted(names) if not name.startswith(".")]
    return list(dict.fromkeys(files))


def has_suffix(path: Path, suffixes: tuple[str, ...]) -> bool:
    """Return whether `path` ends in one of `suffixes`, optionally followed by `.gz`."""
    return path.name.lower().removesuffix(".gz").endswith(suffixes)


def select_label_files(paths: Sequence[Path], files: Sequence[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """Return the non-image files in `paths` or, if there are none, those of `files` with one of `suffixes`."""
    explicit_files = [path for path in paths if not path.is_dir() and not has_image_suffix(path)]
    label_files = explicit_files or [file for file in files if has_suffix(file, suffixes)]
    if not label_files:
        raise InputError(f"{paths[0]}: contains no {' or '.join(suffixes)} file")
    return label_files


def _read_archive(path: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[PurePath, bytes]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and member.name.lower().endswith(suffixes) and (file := archive.extractfile(member)):
                yield path / member.name, file.read()


def _read_matching_files(file: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[PurePath, bytes]]:
    """Yield the members of the archive `file`, or else the group of `file` if that has the first of `suffixes`."""
    if file.name.lower().endswith(_ARCHIVE_SUFFIXES):
        yield from _read_archive(file, suffixes)
    elif file.suffix.lower() in suffixes:
        siblings = {}
        for suffix in suffixes:
            candidates = (file.with_suffix(spelling) for spelling in (file.suffix, suffix, suffix.upper()))
            siblings[suffix] = next(
                (path for path in candidates if path.suffix.lower() == suffix and path.exists()), None
            )
        if siblings[suffixes[0]]:
            yield from ((path, path.read_bytes()) for path in siblings.values() if path)


def read_file_groups(paths: Sequence[Path], suffixes: tuple[str, ...]) -> dict[PurePath, dict[str, bytes]]:
    """Read files that differ only in their suffix, from directories or tar archives.

    Return each file in `paths` that has the first of `suffixes`, with its group's contents by lower-case suffix.
    """
    groups: dict[PurePath, dict[str, bytes]] = defaultdict(dict)
    for file in list_files(paths):
        try:
            for path, content in _read_matching_files(file, suffixes):
                groups[path.with_suffix(suffixes[0])][path.suffix.lower()] = content
        except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
            raise InputError(f"{file}: {getattr(error, 'strerror', None) or 'not a complete tar archive'}") from error
    label_paths = sorted(path for path in groups if suffixes[0] in groups[path] and not path.name.startswith("."))
    if not label_paths:
        raise InputError(f"{paths[0]}: contains no {suffixes[0]} file")
    for path in label_paths:
        if missing := [suffix for suffix in suffixes if suffix not in groups[path]]:
            raise InputError(f"{path}: there is no {path.stem}{missing[0]} beside it")
    return {path: groups[path] for path in label_paths}


class ImageFinder:
    """Resolves an image that a list names by path, by file name or by stem."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._files_by_name: dict[str, list[Path]] = {}
        for file in filter(has_image_suffix, files):
            for name in (file.name, file.stem):
                self._files_by_name.setdefault(name, []).append(file)

    def find_image(self, name: str, list_path: Path) -> str:
        """Return the absolute path of the image `name` or, if it is missing, its path relative to `list_path`."""
        expected_path = list_path.parent / name.replace("\\", "/")
        candidates = [] if expected_path.is_file() else self._files_by_name.get(expected_path.name, [])
        if len(candidates) > 1:
            raise ValueError(f"{name} is both {candidates[0]} and {candidates[1]}; give only one of their directories")
        return str((candidates[0] if candidates else expected_path).absolute())


def load_json(path: Path, expected_type: type, format_name: str) -> Any:
    """Return the JSON value in `path`, which the format `format_name` requires to be an `expected_type`."""
    text = read_text(path)
    with wrap_format_errors(str(path), format_name):
        content = json.loads(text)
        if not isinstance(content, expected_type):
            raise TypeError(f"expected a JSON {expected_type.__name__}")
        return content


def iter_json_rows(path: Path) -> Iterator[tuple[str, Row]]:
    """Yield the location and content of each object in `path`. Corpora name both JSON Lines and arrays `.json`."""
    text = read_text(path)
    decoder = json.JSONDecoder()
    line_number = 1
    start = end = 0
    while match := _NON_SPACE.search(text, end):
        line_number += text.count("\n", start, match.start())
        start = match.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}:{line_number}: not valid JSON: {error}") from error
        for number, row in enumerate(value if isinstance(value, list) else [value], 1):
            location = f"{path}: entry {number}" if isinstance(value, list) else f"{path}:{line_number}"
            if not isinstance(row, dict):
                raise InputError(f"{location}: expected a JSON object")
            yield location, row


def convert_rows[T](paths: Sequence[Path], format_name: str, convert_row: Callable[[Row, str, str], T]) -> list[T]:
    """Apply `convert_row(row, location, default_id)` to each object of the JSON files in `paths`."""
    converted = []
    for path in select_label_files(paths, list_files(paths), JSON_SUFFIXES):
        for number, (location, row) in enumerate(iter_json_rows(path), 1):
            with wrap_format_errors(location, format_name):
                converted.append(convert_row(row, location, f"{path.name}:{number}"))
    return converted
