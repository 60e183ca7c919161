"""Destinations of a run's results: standard output, a JSON Lines file, or a file exported from a journal."""

import gzip
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from mmee.batch.digests import digest_file, digest_json
from mmee.batch.guards import InputFiles
from mmee.batch.jobs import DocumentId, Job
from mmee.batch.journal import Journal
from mmee.batch.settings import RESTART_HINT, Settings, check_settings
from mmee.errors import UsageError
from mmee.events import Result
from mmee.io.jsonl import read_results, serialize_result
from mmee.io.output import check_output, get_sidecar_path, remove_temporary_files, wrap_os_errors, write_atomically
from mmee.io.tables import write_csv, write_parquet
from mmee.render.summary import format_summary

type OutputMode = Literal["new", "resume", "overwrite"]
type ResultWriter = Callable[[Iterable[Result], BinaryIO], None]


def _write_gzip(results: Iterable[Result], file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", 6, file, mtime=0) as compressed_file:
        compressed_file.writelines(map(serialize_result, results))


def _write_report(results: Iterable[Result], file: BinaryIO) -> None:
    from mmee.render.report import write_report

    write_report(results, file)


_WRITERS: dict[str, ResultWriter] = {
    ".jsonl.gz": _write_gzip,
    ".csv": write_csv,
    ".parquet": write_parquet,
    ".html": _write_report,
}
OUTPUT_SUFFIXES = (".jsonl", *_WRITERS)


class ResultSink:
    """Receives a run's results. A run calls `select_pending`, `write_results` for each batch, and `finish_output`."""

    def __init__(self) -> None:
        self.status_counts: Counter[str] = Counter()  # includes the results of the run that is resumed
        self.is_terminal = False
        self.is_resumable = False

    def select_pending(self, jobs: Iterable[Job], settings: Settings) -> Iterable[Job]:
        """Return the `jobs` that have no result yet. Raise UsageError if stored results have other `settings`."""
        return jobs

    def write_results(self, results: Sequence[Result]) -> None:
        """Store `results` durably."""
        raise NotImplementedError

    def finish_output(self) -> None:
        """Complete the output after the last batch."""


class _StandardOutputSink(ResultSink):
    def __init__(self) -> None:
        super().__init__()
        self.is_terminal = sys.stdout.isatty()

    def write_results(self, results: Sequence[Result]) -> None:
        with wrap_os_errors("standard output"):
            for result in results:
                if self.is_terminal:
                    sys.stdout.buffer.write(format_summary(result).encode(sys.stdout.encoding, "replace"))
                else:
                    sys.stdout.buffer.write(serialize_result(result))
            sys.stdout.buffer.flush()


class _JournalSink(ResultSink):
    def __init__(self, path: Path, mode: OutputMode) -> None:
        super().__init__()
        self._journal = Journal(path)
        self._mode = mode
        if mode == "new" and path.exists():
            raise UsageError(f"{path}: already exists; give --resume to continue it, or --overwrite to replace it")

    def select_pending(self, jobs: Iterable[Job], settings: Settings) -> Iterable[Job]:
        if self._mode == "resume" and self._journal.path.exists():
            jobs = self._journal.resume(jobs, settings)
            self.is_resumable = True
            self.status_counts.update(entry.status for entry in self._journal.iter_entries())
        return jobs

    def write_results(self, results: Sequence[Result]) -> None:
        if not self.is_resumable:  # deferred until here, so that a model that fails to load replaces nothing
            self._create_journal()
            self.is_resumable = True
        self._journal.append(b"".join(map(serialize_result, results)))

    def _create_journal(self) -> None:
        if self._mode != "overwrite" and self._journal.path.exists():
            raise UsageError(f"{self._journal.path}: another program created this file during the run")
        self._journal.clear()

    def finish_output(self) -> None:
        self.write_results([])
        remove_temporary_files(self._journal.path)


class ExportManifest(BaseModel):
    """The provenance of a table, a report or an archive, stored beside it."""

    format: Literal[1] = 1
    replaces: str | None = None  # digest of the file that --overwrite was given for
    output: str | None = None  # digest of the finished file
    inputs: int = 0  # checksum of the documents
    settings: dict[str, Any] = {}
    statuses: dict[str, int] = {}


def _compute_input_checksum(keys_and_ids: Iterable[tuple[str, DocumentId]]) -> int:
    """Combine the documents' keys and ids, independently of their order."""
    return sum(int(digest_json(key_and_id), 16) for key_and_id in keys_and_ids)


class _ExportSink(_JournalSink):
    """Collects results in a journal, and converts it atomically to `path` with `writer` at the end."""

    def __init__(self, path: Path, mode: OutputMode, writer: ResultWriter) -> None:
        super().__init__(_get_journal_path(path), mode)
        self._path = path
        self._writer = writer
        self._is_finished = False
        self._settings: Settings = {}
        self._manifest_path = get_sidecar_path(path, "mmee")
        self._manifest = ExportManifest()
        if mode == "resume":
            with suppress(FileNotFoundError, ValidationError):
                self._manifest = ExportManifest.model_validate_json(self._manifest_path.read_bytes())
        elif mode == "overwrite":
            self._manifest.replaces = self._digest_output()
        self._check_replaceable()

    def _digest_output(self) -> str | None:
        return digest_file(self._path) if self._path.exists() else None

    def _check_replaceable(self) -> None:
        if self._digest_output() not in (None, self._manifest.replaces, self._manifest.output):
            raise UsageError(
                f"{self._path}: already exists, and is not this run's output; move it away, or give --overwrite"
            )

    def select_pending(self, jobs: Iterable[Job], settings: Settings) -> Iterable[Job]:
        self._settings = settings
        manifest = self._manifest
        if self._journal.path.exists() or not manifest.output or manifest.output != self._digest_output():
            return super().select_pending(jobs, settings)
        check_settings(self._path, manifest.settings, settings)
        if _compute_input_checksum((job.key, job.item.id) for job in jobs) != manifest.inputs:
            raise UsageError(f"{self._path}: is finished, from other inputs, and only .jsonl can grow; {RESTART_HINT}")
        self._is_finished = True
        self.status_counts.update(manifest.statuses)
        return []

    def _create_journal(self) -> None:
        self._save_manifest()
        super()._create_journal()

    def _save_manifest(self) -> None:
        with write_atomically(self._manifest_path) as temporary_path:
            temporary_path.write_text(self._manifest.model_dump_json(), encoding="utf-8")

    def finish_output(self) -> None:
        if self._is_finished:
            return
        super().finish_output()
        remove_temporary_files(self._path)
        remove_temporary_files(self._manifest_path)
        with write_atomically(self._path) as temporary_path:
            with temporary_path.open("wb") as file:
                self._writer(read_results(self._journal.path), file)
            self._check_replaceable()
            self._manifest = ExportManifest(
                replaces=self._digest_output(),
                output=digest_file(temporary_path),
                inputs=_compute_input_checksum(
                    (entry.provenance.input, entry.id) for entry in self._journal.iter_entries()
                ),
                settings=dict(self._settings),
                statuses=self.status_counts,
            )
            self._save_manifest()
        # An export cannot be read back, so a retry needs the journal.
        if not any(entry.provenance.retry for entry in self._journal.iter_entries()):
            with wrap_os_errors(self._journal.path):
                self._journal.path.unlink()


def _get_journal_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.partial.jsonl")


@contextmanager
def _lock_output(path: Path) -> Iterator[None]:
    """The operating system releases the lock when its process dies, so a killed run does not block its resume."""
    lock_path = get_sidecar_path(path, "lock")
    lock = FileLock(lock_path, blocking=False)
    with wrap_os_errors(path):
        try:
            lock.acquire()
        except Timeout as error:
            raise UsageError(f"{path}: another run is writing it") from error
    try:
        yield
    finally:
        with suppress(OSError):
            lock_path.unlink()
        lock.release()


@contextmanager
def open_sink(path: Path | None, mode: OutputMode, input_files: InputFiles) -> Iterator[ResultSink]:
    """Lock `path` and yield its sink, or that of standard output if `path` is None.

    Raise UsageError at once if writing would destroy one of `input_files`, or an output that `mode` protects.
    Nothing is replaced before there is a result.
    """
    input_files.check_no_overlap(path)
    if path is None:
        yield _StandardOutputSink()
        return
    writer = next((writer for suffix, writer in _WRITERS.items() if path.name.lower().endswith(suffix)), None)
    check_output(path, input_files, mode != "new" or writer is None, OUTPUT_SUFFIXES)
    if writer:
        check_output(_get_journal_path(path), input_files, overwrite=True)
    with _lock_output(path):
        with wrap_os_errors(path):
            sink = _ExportSink(path, mode, writer) if writer else _JournalSink(path, mode)
        yield sink
