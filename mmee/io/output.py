"""Validation and writing of output files."""

import glob
import gzip
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from mmee.errors import MmeeError, UsageError

_JSON_LINES_SUFFIXES = (".jsonl", ".jsonl.gz")
_TOKEN_BYTES = 6  # of the random part of a temporary file's name


def check_output(
    path: Path, inputs: Iterable[Path], overwrite: bool, suffixes: Sequence[str] = _JSON_LINES_SUFFIXES
) -> None:
    """Raise UsageError unless `path` has a suffix in `suffixes` and can be written without destroying data.

    `path` may never be one of `inputs`, and may exist only if `overwrite` is true.
    """
    if not path.name.lower().endswith(tuple(suffixes)):
        raise UsageError(f"{path}: the output's name must end in {' or '.join(suffixes)}")
    with wrap_os_errors(path):
        if not path.parent.is_dir():
            raise UsageError(f"{path}: the directory {path.parent} does not exist")
        if not path.exists():
            return
    if not path.is_file():
        raise UsageError(f"{path}: is {'a directory' if path.is_dir() else 'not a file'}")
    if any(os.path.exists(source) and path.samefile(source) for source in inputs):
        raise UsageError(f"{path}: is also an input, and an input is never overwritten")
    if not overwrite:
        raise UsageError(f"{path}: already exists; give --overwrite to replace it")


@contextmanager
def wrap_os_errors(path: Path | str) -> Iterator[None]:
    """Convert an OSError, other than BrokenPipeError, to an MmeeError that names `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MmeeError(f"{path}: {error.strerror or error}") from error


@contextmanager
def open_output(path: Path, overwrite: bool) -> Iterator[BinaryIO]:
    """Open `path` for writing, compressed if its suffix is .gz. It may exist only if `overwrite` is true."""
    mode = "wb" if overwrite else "xb"
    with wrap_os_errors(path), gzip.GzipFile(path, mode) if path.suffix.lower() == ".gz" else path.open(mode) as file:
        yield cast(BinaryIO, file)


def get_sidecar_path(path: Path, suffix: str) -> Path:
    """Return the hidden file `.NAME.suffix` beside `path`, after resolving symbolic links."""
    resolved_path = path.resolve()
    return resolved_path.with_name(f".{resolved_path.name}.{suffix}")


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, which replaces `path` if the block succeeds and is deleted otherwise.

    Each call has a unique temporary path, so concurrent writers are safe and the last to finish wins. An existing
    file keeps its permissions, and a symbolic link is followed. An OSError is raised as MmeeError.
    """
    temporary_path = get_sidecar_path(path, f"{os.urandom(_TOKEN_BYTES).hex()}.tmp")
    with wrap_os_errors(path):
        try:
            yield temporary_path
            with temporary_path.open("ab") as file:
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(path, temporary_path)
            temporary_path.replace(path.resolve())
        finally:
            with suppress(OSError):
                temporary_path.unlink()


def remove_temporary_files(path: Path) -> None:
    """Delete what killed processes left in `write_atomically(path)`. The caller must be the only writer of `path`."""
    prefix = get_sidecar_path(path, "")
    for temporary_path in prefix.parent.glob(f"{glob.escape(prefix.name)}{'[0-9a-f]' * 2 * _TOKEN_BYTES}.tmp"):
        with suppress(OSError):
            temporary_path.unlink()
