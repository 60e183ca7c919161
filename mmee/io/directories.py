"""Deterministic traversal of an input directory."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

# The localised suffixes that browsers append to a saved page's name for the directory of its resources.
_RESOURCE_DIRECTORY = re.compile(
    r"(.+)[_.-](files?|dateien|archivos|fichiers|arquivos|ficheiros|bestanden|filer|pliki|soubory|tiedostot|dosyalar)",
    re.IGNORECASE,
)
_PAGE_FILE = re.compile(r"(.+)\.x?html?(\.gz)?", re.IGNORECASE)
_IGNORED_FILE_NAMES = ("thumbs.db", "desktop.ini", "__macosx")


def walk_directory(directory: Path) -> Iterator[Path]:
    """Yield the files below `directory` in sorted order, except hidden files and the resources of saved pages.

    Symbolic links to directories are not followed. A directory that cannot be listed and a broken link are yielded,
    so that the attempt to read them reports the cause.
    """
    try:
        names = sorted(os.listdir(directory))
    except OSError:
        yield directory
        return
    page_stems = {match[1] for match in map(_PAGE_FILE.fullmatch, names) if match}
    for name in names:
        path = directory / name
        if name.startswith((".", "~$")) or name.lower() in _IGNORED_FILE_NAMES:
            continue
        if os.path.isdir(path):
            resource_match = _RESOURCE_DIRECTORY.fullmatch(name)
            if not path.is_symlink() and not (resource_match and resource_match[1] in page_stems):
                yield from walk_directory(path)
        elif os.path.isfile(path) or not os.path.exists(path):  # reading a named pipe would block
            yield path


def resolve_path(path: str | Path) -> Path:
    """Return `path` with symbolic links resolved."""
    return Path(os.path.realpath(path))


def is_inside(path: str | Path, directory: Path) -> bool:
    """Return whether `path` is below `directory` once symbolic links are resolved."""
    return "\0" not in str(path) and resolve_path(path).is_relative_to(resolve_path(directory))
