"""Data parallelism over batches, in place of torch's parallelism inside each operator.

An article's operators are too small to split well, and the Python code between them would occupy only one core.
"""

import math
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache

import torch

from mmee.runtime.lazy import ProcessLock

_MAX_WORKERS = 8  # more would contend for the GIL, so further cores go to the operators
_IMPORT_PROCESS_ID = os.getpid()


class _ThreadState(threading.local):
    pool: ThreadPoolExecutor | None = None  # set in worker threads
    cancellation: threading.Event | None = None  # set in the threads of `run_concurrently`


_thread_state = _ThreadState()
_pool_lock = ProcessLock()


def configure_forked_process() -> None:
    """In a forked process, limit torch to one thread: OpenMP deadlocks there if the parent has used it."""
    is_child = multiprocessing.parent_process() is not None
    if os.getpid() != _IMPORT_PROCESS_ID or (is_child and multiprocessing.get_start_method(True) == "fork"):
        torch.set_num_threads(1)


@cache
def _get_pool(core_count: int, process_id: int) -> ThreadPoolExecutor:
    """Return the shared workers. `process_id` is part of the cache key, as a fork inherits no threads."""
    worker_count = core_count // math.ceil(core_count / _MAX_WORKERS)
    pool = ThreadPoolExecutor(worker_count, "mmee")
    barrier = threading.Barrier(worker_count)

    def initialize_worker(_: int) -> None:
        torch.get_num_threads()  # a thread's first call adopts the process's count, which would undo the next line
        torch.set_num_threads(core_count // worker_count)
        _thread_state.pool = pool
        barrier.wait()

    list(pool.map(initialize_worker, range(worker_count)))
    torch.set_num_threads(core_count)  # restores the default of threads that start later
    return pool


def _get_current_pool() -> ThreadPoolExecutor:
    if _thread_state.pool:
        return _thread_state.pool
    with _pool_lock.get():
        return _get_pool(torch.get_num_threads(), os.getpid())


class BatchExecutor[T, R]:
    """Runs `process_batch` without gradients in a worker thread, as soon as `batch_size` items have been added.

    `process_batch` returns one result for each item.
    """

    def __init__(self, process_batch: Callable[[Sequence[T]], Iterable[R]], batch_size: int = 1) -> None:
        cancellation = _thread_state.cancellation

        @torch.no_grad()
        def run_batch(items: list[T]) -> list[R]:
            if cancellation and cancellation.is_set():
                raise CancelledError
            return list(process_batch(items))

        self._run_batch = run_batch
        self._batch_size = batch_size
        self._pending_items: list[T] = []
        self._submitted: list[tuple[Future[list[R]], list[T]]] = []

    def extend(self, items: Iterable[T]) -> None:
        for item in items:
            self._pending_items.append(item)
            if len(self._pending_items) == self._batch_size:
                self._submit_pending()

    def _submit_pending(self) -> None:
        if not self._pending_items:
            return
        try:
            future = _get_current_pool().submit(self._run_batch, self._pending_items)
        except RuntimeError:  # pools reject work once the main thread has ended, though other threads continue
            future = Future()
            future.set_result(self._run_batch(self._pending_items))
        self._submitted.append((future, self._pending_items))
        self._pending_items = []

    def collect_results(self, run_pending_inline: bool = False) -> list[R]:
        """Wait for all results, and return them in the order of their items.

        If `run_pending_inline` is true, run unstarted batches in the calling thread. A worker always does so, since
        workers that all wait would deadlock.
        """
        self._submit_pending()
        run_pending_inline = run_pending_inline or _thread_state.pool is not None
        batches = [
            self._run_batch(items) if run_pending_inline and future.cancel() else future
            for future, items in self._submitted
        ]
        return [result for batch in batches for result in (batch.result() if isinstance(batch, Future) else batch)]

    def __del__(self) -> None:
        """Cancel the batches that an exception or Ctrl-C has left unstarted."""
        for future, _ in self._submitted:
            future.cancel()


def map_parallel[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Apply `function` to each item in the worker threads, without gradients."""
    executor = BatchExecutor[T, R](lambda batch: map(function, batch))
    executor.extend(items)
    return executor.collect_results()


def map_batches[T, R](
    process_batch: Callable[[list[T]], Iterable[R]], items: Sequence[T], index_batches: Sequence[Sequence[int]]
) -> list[R]:
    """Process `items` in the given batches of indices, and return the results in the order of `items`.

    Batches start in reverse order: if they are sorted by length, the shortest finishes last and idles the least.
    """

    def process_indices(indices: Sequence[int]) -> list[tuple[int, R]]:
        return list(zip(indices, process_batch([items[index] for index in indices]), strict=True))

    results = dict(pair for batch in map_parallel(process_indices, reversed(index_batches)) for pair in batch)
    return [results[index] for index in range(len(items))]


def run_concurrently(tasks: Sequence[Callable[[], None]]) -> None:
    """Run the last task in the calling thread and each other in its own, all without gradients, and wait for them.

    The tasks share the workers, and so keep them occupied. If one raises, the others' remaining batches are cancelled.
    """
    with suppress(RuntimeError):
        _get_current_pool()  # now, since a thread that starts while workers initialise adopts their thread count
    cancellation = threading.Event()
    errors: list[BaseException] = []

    def run_task(task: Callable[[], None]) -> None:
        _thread_state.cancellation = cancellation
        try:
            with torch.no_grad():
                task()
        except BaseException as error:
            errors.append(error)
            cancellation.set()
        finally:
            _thread_state.cancellation = None

    threads = [threading.Thread(target=run_task, args=(task,), name="mmee-component") for task in tasks[:-1]]
    try:
        for thread in threads:
            thread.start()
        run_task(tasks[-1])
        for thread in threads:
            thread.join()
    finally:
        cancellation.set()
    if errors:
        raise next((error for error in errors if not isinstance(error, Exception)), errors[0])
