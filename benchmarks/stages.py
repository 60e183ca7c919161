"""Attributes an extractor's CPU time to its components. They run concurrently, so each thread's own clock is used."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from mmee import Extractor
from mmee.runtime import BatchExecutor

_MIN_REPORTED_FRACTION = 0.002


class _StageTimer(threading.local):
    """Charges each interval of a thread's CPU time to the stage that the thread is running."""

    stage: str | None = None
    start = 0.0

    def __init__(self, intervals: list[tuple[str, float]]) -> None:
        self._intervals = intervals

    def _switch_stage(self, stage: str | None) -> None:
        now = time.thread_time()
        if self.stage:
            self._intervals.append((self.stage, now - self.start))
        self.stage = stage
        self.start = now

    def wrap_function(self, stage: str | None, function: Callable[..., Any]) -> Callable[..., Any]:
        def run_timed(*args: Any) -> Any:
            previous_stage = self.stage
            self._switch_stage(stage)
            try:
                return function(*args)
            finally:
                self._switch_stage(previous_stage)

        return run_timed


@contextmanager
def profile_stages(extractor: Extractor) -> Iterator[Counter[str]]:
    """Yield a counter that, on exit, holds the CPU milliseconds of each component, its workers' included."""
    intervals: list[tuple[str, float]] = []
    timer = _StageTimer(intervals)
    milliseconds: Counter[str] = Counter()
    initialize_executor = BatchExecutor.__init__

    def initialize_timed_executor(executor: Any, process_batch: Callable[..., Any], *args: Any, **options: Any) -> None:
        timed = timer.wrap_function(timer.stage, lambda batch: list(process_batch(batch)))
        initialize_executor(executor, timed, *args, **options)

    with ExitStack() as patches:
        patches.enter_context(patch.object(BatchExecutor, "__init__", initialize_timed_executor))
        for component in extractor.components:
            timed = timer.wrap_function(type(component).__name__, component.annotate_batch)
            patches.enter_context(patch.object(component, "annotate_batch", timed))
        start = time.process_time()
        yield milliseconds
    total_seconds = time.process_time() - start
    for component in extractor.components:
        name = type(component).__name__
        seconds = sum(duration for stage, duration in intervals if stage == name)
        if seconds >= _MIN_REPORTED_FRACTION * total_seconds:
            milliseconds[name] = round(1000 * seconds)
    milliseconds["all else"] = round(1000 * total_seconds) - milliseconds.total()
