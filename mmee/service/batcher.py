"""Runs the documents of concurrent requests through one extractor, in shared batches."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, Queue, ShutDown
from threading import Thread
from typing import Self

from mmee.document import Document
from mmee.events import Result
from mmee.service.metrics import Metrics

type Pipe = Callable[[Iterable[Document]], Iterator[Result]]
type _Job = tuple[Document, Future[Result]]

# Clients that got their results from one batch send their next requests at nearly the same time.
_ARRIVAL_TIMEOUT_SECONDS = 0.01


class Batcher:
    """A context manager with one worker thread that calls `pipe`. Leaving it finishes every submitted document.

    It updates the batch size and the queue length in `metrics`.
    """

    def __init__(self, pipe: Pipe, metrics: Metrics) -> None:
        self._pipe = pipe
        self._metrics = metrics
        self._queue: Queue[_Job] = Queue()
        self._thread = Thread(target=self._run_batches, name="mmee-batcher", daemon=True)
        metrics.queued_articles.set_function(self._queue.qsize)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._queue.shutdown()
        self._thread.join()

    def submit_document(self, document: Document) -> Future[Result]:
        """Queue `document`, and return the future of its result. The caller limits how many are pending."""
        future: Future[Result] = Future()
        self._queue.put((document, future))
        return future

    def _run_batches(self) -> None:
        with suppress(ShutDown):
            while True:
                self._run_batch(self._collect_batch())

    def _collect_batch(self) -> list[_Job]:
        jobs = [self._queue.get()]
        with suppress(Empty, ShutDown):
            while True:
                jobs.append(self._queue.get(timeout=_ARRIVAL_TIMEOUT_SECONDS))
        return [(document, future) for document, future in jobs if future.set_running_or_notify_cancel()]

    def _run_batch(self, jobs: list[_Job]) -> None:
        self._metrics.batch_size.observe(len(jobs))
        try:
            for (_, future), result in zip(jobs, self._pipe(document for document, _ in jobs), strict=True):
                future.set_result(result)
        except Exception as error:
            unfinished_jobs = [(document, future) for document, future in jobs if not future.done()]
            if len(jobs) == 1:
                jobs[0][1].set_exception(error)
                return
            # Only the request that causes the exception may fail.
            for job in unfinished_jobs:
                self._run_batch([job])
