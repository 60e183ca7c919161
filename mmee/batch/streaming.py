"""Groups jobs into batches, and flushes an incomplete batch when a live source is idle."""

import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from queue import Empty, Queue, ShutDown
from threading import Thread

from mmee.batch.guards import stat_stream
from mmee.batch.jobs import Job
from mmee.document import Document
from mmee.io.batching import iter_batches

# A batch is the unit of durability and of Ray's scheduling. Both engines use these limits, so their scores are equal.
_BATCH_LIMITS = (256, 16, 40_000)  # documents, images, characters
_MAX_PREFETCHED_JOBS = 8


def is_live_source(source: str) -> bool:
    """Return whether `source` is a pipe, a socket or a terminal, whose reads can block indefinitely."""
    try:
        status = stat_stream(sys.stdin) if source == "-" else os.stat(source)
    except OSError, ValueError:
        return False
    return status is not None and stat.S_IFMT(status.st_mode) not in (stat.S_IFREG, stat.S_IFDIR)


def iter_job_batches(jobs: Iterable[Job], flush_timeout: float | None = None) -> Iterator[list[Job]]:
    """Yield consecutive `jobs` in batches of bounded size.

    With `flush_timeout`, a batch that is not full after that many seconds is yielded as it is, and an empty batch
    follows it to tell the consumer that the source is idle.
    """
    if flush_timeout is None:
        yield from iter_batches(jobs, _measure_job, _BATCH_LIMITS)
        return
    prefetcher = _Prefetcher(jobs)
    try:
        while not prefetcher.exhausted:
            for batch in iter_batches(prefetcher.iter_until_timeout(flush_timeout), _measure_job, _BATCH_LIMITS):
                yield batch
                prefetcher.deadline = time.monotonic() + flush_timeout
            yield []
    finally:
        prefetcher.close()


def _measure_job(job: Job) -> Sequence[int]:
    if not isinstance(job.item, Document):
        return 1, 0, 0
    return 1, len(job.item.images), sum(map(len, job.item.get_passages().values()))


class _Prefetcher:
    """Reads jobs on a daemon thread, so that the consumer can wait for them with a timeout."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self.exhausted = False
        self.deadline = 0.0
        self._queue: Queue[Job | BaseException] = Queue(_MAX_PREFETCHED_JOBS)
        # The thread may still be blocked in a read at exit. Its reference keeps the interpreter from closing stdin,
        # which would abort the process because the read holds the buffer's lock.
        self._stdin = sys.stdin
        Thread(target=self._fill_queue, args=[jobs], daemon=True).start()

    def _fill_queue(self, jobs: Iterable[Job]) -> None:
        try:
            for job in jobs:
                self._queue.put(job)
        except BaseException as error:
            with suppress(ShutDown):
                self._queue.put(error)
        self._queue.shutdown()

    def iter_until_timeout(self, timeout: float) -> Iterator[Job]:
        """Wait for one job, set `deadline` to `timeout` seconds later, and yield jobs until a wait exceeds it."""
        try:
            job = self._queue.get()
            self.deadline = time.monotonic() + timeout
            while not isinstance(job, BaseException):
                yield job
                job = self._queue.get(timeout=max(0, self.deadline - time.monotonic()))
        except Empty:
            return
        except ShutDown:
            self.exhausted = True
            return
        raise job

    def close(self) -> None:
        """Stop the thread at its next job."""
        self._queue.shutdown(immediate=True)
