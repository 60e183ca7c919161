"""An append-only JSON Lines file of results, in which an interruption damages only the last line."""

import json
import os
import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from pydantic import ValidationError

from mmee.batch.jobs import DocumentId, Job
from mmee.batch.settings import RESTART_HINT, Settings, check_settings
from mmee.document import Document
from mmee.errors import UsageError
from mmee.io.json_values import serialize_json
from mmee.io.output import wrap_os_errors, write_atomically
from mmee.io.schema import Provenance

_RESULT_PREFIXES = (b'{"format": ', b'{"conllu": ', b'{"amr": ')


class JournalEntry(NamedTuple):
    """One complete result line."""

    line: bytes
    end_offset: int
    id: DocumentId
    status: str
    provenance: Provenance


class _EntrySummary(NamedTuple):
    end_offset: int  # identifies the entry
    id: DocumentId
    status: str
    retry: bool


@dataclass
class _ResumePlan:
    """The changes that a resume makes to a journal. Entries are identified by their end offsets."""

    end_offset: int = 0  # of the last complete entry
    lacks_final_newline: bool = False
    dropped: set[int] = field(default_factory=set)
    updated_ids: dict[int, DocumentId] = field(default_factory=dict)


class Journal:
    """The results at `path`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def append(self, lines: bytes) -> None:
        """Append `lines` and synchronise them to disk."""
        with wrap_os_errors(self.path), self.path.open("ab") as file:
            file.write(lines)
            file.flush()
            os.fsync(file.fileno())

    def clear(self) -> None:
        """Create or truncate the file."""
        with wrap_os_errors(self.path):
            self.path.write_bytes(b"")

    def iter_entries(self) -> Iterator[JournalEntry]:
        """Yield the complete results. Raise UsageError on any other line, except a truncated result at the end."""
        with wrap_os_errors(self.path), self.path.open("rb") as file:
            for line_number, line in enumerate(file, 1):
                if line.isspace():
                    continue
                try:
                    fields = json.loads(line)
                    provenance = Provenance.model_validate(fields["mmee"])
                    entry = JournalEntry(line, file.tell(), fields["id"], fields["status"], provenance)
                except (ValueError, KeyError, TypeError, RecursionError) as error:
                    is_valid_json = isinstance(error, KeyError | TypeError | ValidationError)
                    if not is_valid_json and _is_truncated_result(line, line_number):
                        return
                    raise UsageError(
                        f"{self.path}:{line_number}: is not a result of mmee extract, so it cannot be resumed; "
                        f"{RESTART_HINT}"
                    ) from error
                yield entry

    def resume(self, jobs: Iterable[Job], settings: Settings) -> Iterator[Job]:
        """Return the `jobs` that need a result, after dropping the entries that they replace.

        If `jobs` or `settings` do not match the entries, raise UsageError and leave the file unchanged.
        """
        jobs = iter(jobs)
        with wrap_os_errors(self.path):
            # The input may be a pipe and is read once, so new jobs that precede old ones are spooled to disk.
            spool = tempfile.TemporaryFile(dir=self.path.parent)  # noqa: SIM115
            try:
                self._apply_plan(self._plan_resume(jobs, settings, spool))
                spool.seek(0)
            except BaseException:
                spool.close()
                raise
        return chain(_iter_spooled_jobs(spool), jobs)

    def _plan_resume(self, jobs: Iterator[Job], settings: Settings, spool: IO[bytes]) -> _ResumePlan:
        """Consume `jobs` until every entry is matched, and pickle those that need a result to `spool`."""
        plan = _ResumePlan()
        unmatched: defaultdict[str, list[_EntrySummary]] = defaultdict(list)
        for entry in self.iter_entries():
            check_settings(self.path, entry.provenance.settings, settings)
            plan.end_offset = entry.end_offset
            plan.lacks_final_newline = not entry.line.endswith(b"\n")
            summary = _EntrySummary(entry.end_offset, entry.id, entry.status, entry.provenance.retry)
            unmatched[entry.provenance.input].append(summary)
        for summaries in unmatched.values():
            summaries.reverse()  # so that pop() matches identical documents in order

        new_ids = set()
        while unmatched and (job := next(jobs, None)):
            if job.key not in unmatched:
                new_ids.add(job.item.id)
                pickle.dump(job, spool)
                continue
            summary = unmatched[job.key].pop()
            if not unmatched[job.key]:
                del unmatched[job.key]
            # A partial result is kept if its page cannot be downloaded this time.
            if summary.retry and (summary.status == "failed" or isinstance(job.item, Document)):
                plan.dropped.add(summary.end_offset)
                pickle.dump(job, spool)
            elif summary.id != job.item.id:
                plan.updated_ids[summary.end_offset] = job.item.id

        for summary in chain.from_iterable(unmatched.values()):
            self._check_droppable(summary, has_new_version=summary.id in new_ids)
            plan.dropped.add(summary.end_offset)
        return plan

    def _check_droppable(self, summary: _EntrySummary, has_new_version: bool) -> None:
        """An entry that matches no input may be dropped only if it failed, or is partial and is replaced."""
        if summary.status == "failed" or (summary.status == "partial" and has_new_version):
            return
        reason = "has changed since, or whose image has" if has_new_version else "is not among the inputs"
        raise UsageError(
            f"{self.path}: holds the result of document {summary.id}, which {reason}. "
            f"Resume with the same inputs, {RESTART_HINT}"
        )

    def _apply_plan(self, plan: _ResumePlan) -> None:
        if not (plan.dropped or plan.updated_ids or plan.lacks_final_newline):
            os.truncate(self.path, plan.end_offset)
            return
        with write_atomically(self.path) as temporary_path, temporary_path.open("wb") as file:
            for entry in self.iter_entries():
                if entry.end_offset in plan.updated_ids:
                    fields = json.loads(entry.line) | {"id": plan.updated_ids[entry.end_offset]}
                    file.write(serialize_json(fields).encode(errors="backslashreplace") + b"\n")
                elif entry.end_offset not in plan.dropped:
                    file.write(entry.line.rstrip() + b"\n")


def _is_truncated_result(line: bytes, line_number: int) -> bool:
    if line.endswith(b"\n") or b"\r" in line:
        return False
    return line_number > 1 or any(line[: len(prefix)] == prefix[: len(line)] for prefix in _RESULT_PREFIXES)


def _iter_spooled_jobs(spool: IO[bytes]) -> Iterator[Job]:
    with spool:
        while True:
            try:
                yield pickle.load(spool)
            except EOFError:
                return
