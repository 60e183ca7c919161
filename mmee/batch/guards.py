"""Checks that a run does not write to its inputs."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from mmee.document import Photo
from mmee.errors import InputError, UsageError
from mmee.io.images import decode_image
from mmee.io.inputs import iter_input_files


@dataclass
class InputFiles:
    """Iterates over every local file that a run's arguments name."""

    sources: Sequence[str]
    auxiliary_paths: Sequence[Path]  # images and the ontology

    def __iter__(self) -> Iterator[Path]:
        yield from self.auxiliary_paths
        for source in self.sources:
            yield from iter_input_files(source)

    def check_no_overlap(self, output_path: Path | None) -> None:
        """Refuse the overlaps with `output_path` (None for standard output) that comparing two paths misses."""
        if output_path is None:
            if _is_redirected_to(sys.stdout, self):
                raise UsageError("standard output goes to one of the inputs; send it elsewhere")
            return
        resolved_paths = [Path(os.path.realpath(path)) for path in (output_path, output_path.parent)]
        directories = [Path(source).resolve() for source in self.sources if os.path.isdir(source)]
        if any(path.is_relative_to(directory) for directory in directories for path in resolved_paths):
            raise UsageError(
                f"{output_path}: is inside an input directory, where it would be read as an input; put it outside"
            )
        if ("-" in self.sources and _is_redirected_to(sys.stdin, [output_path])) or _is_image(output_path):
            raise UsageError(f"{output_path}: is also an input, and an input is never overwritten")


def stat_stream(stream: IO[Any]) -> os.stat_result | None:
    """Return the status of the file descriptor of `stream`, or None if it has none."""
    try:
        return os.fstat(stream.fileno())
    except OSError, AttributeError:
        return None


def _is_redirected_to(stream: IO[Any], paths: Iterable[Path]) -> bool:
    status = stat_stream(stream)
    if status is None or not stat.S_ISREG(status.st_mode):
        return False
    return any(os.path.samestat(status, path.stat()) for path in paths if os.path.isfile(path))


def _is_image(path: Path) -> bool:
    # A document may name any file as its image, and may be read only after the output has been replaced.
    with suppress(InputError):
        return bool(decode_image(Photo(path=str(path))))
    return False
