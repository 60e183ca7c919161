"""The engine that runs one extractor per worker on Ray Data. Import it only inside `connect_to_ray`."""

import pickle
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import ray
import ray.data
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from mmee.batch.engine import ExtractionFailure, ExtractorInfo, Outcome, extract_batch, load_extractor
from mmee.batch.jobs import Item, Job
from mmee.errors import MmeeError, ModelError, UsageError
from mmee.io.batching import iter_batches

if TYPE_CHECKING:
    from mmee.pipeline import Extractor

type ExtractorLoader = Callable[[], Extractor]

# Ray Data cannot read a stream, so the input is split into datasets. Each restarts the workers, so they are large.
_DATASET_BATCHES_PER_WORKER = 128
_MAX_DATASET_BYTES = 2**27
_WORKER_CORES = 2
_WORKER_MEMORY_BYTES = 3 * 2**30
_MAX_ATTEMPTS = 2  # for a batch, and then for each of its documents
_MAX_INITIAL_FAILURES = 3  # this many fatal documents at the start of a batch indicate a fault of the machine


class _SerializedBatch(NamedTuple):
    jobs: list[Job]
    payload: bytes  # the pickled items of the jobs


class _AttemptCounter:
    """Counts unfinished attempts. Ray reruns the task of a dead worker without limit and does not report it."""

    def __init__(self) -> None:
        self._counts: Counter[Hashable] = Counter()

    def start_attempt(self, task_id: Hashable) -> int:
        self._counts[task_id] += 1
        return self._counts[task_id]

    def finish_attempt(self, task_id: Hashable) -> None:
        del self._counts[task_id]


class _Worker:
    def __init__(self, loader: ExtractorLoader, expected_info: ExtractorInfo, attempt_counter: Any) -> None:
        self._loader = loader
        self._expected_info = expected_info
        self._attempt_counter = attempt_counter

    @cached_property
    def _extractor(self) -> Extractor:
        """Loaded during the first attempt, so that a death while loading is counted."""
        extractor = self._loader()
        expected = self._expected_info
        if (extractor.name, extractor.precision) != (expected.name, expected.precision):
            raise ModelError(
                f"one worker has the model {extractor.name} in {extractor.precision}, and another has "
                f"{expected.name} in {expected.precision}; all nodes need the same model and kind of device"
            )
        return extractor

    def __call__(self, row: dict[str, Any]) -> dict[str, bytes]:
        return {"reply": _serialize_reply(self._process_batch, int(row["index"]), pickle.loads(row["payload"]))}

    def _process_batch(self, batch_index: int, items: list[Item]) -> list[Outcome]:
        if outcomes := self._attempt_task(batch_index, items):
            return outcomes
        failure = ExtractionFailure(f"its worker died on it {_MAX_ATTEMPTS} times, perhaps for lack of memory")
        for item_index, item in enumerate(items):
            outcomes += self._attempt_task((batch_index, item_index), [item]) or [failure]
            if outcomes == [failure] * _MAX_INITIAL_FAILURES:
                raise MmeeError("Ray's workers die on every document, perhaps for lack of memory; try fewer --workers")
        return outcomes

    def _attempt_task(self, task_id: Hashable, items: list[Item]) -> list[Outcome]:
        """Return the outcomes of `items`, or an empty list if `task_id` has used all its attempts."""
        if ray.get(self._attempt_counter.start_attempt.remote(task_id)) > _MAX_ATTEMPTS:
            return []
        outcomes = extract_batch(self._extractor, items)
        ray.get(self._attempt_counter.finish_attempt.remote(task_id))
        return outcomes


def _serialize_reply(function: Callable[..., Any], *args: Any) -> bytes:
    """Pickle `function(*args)`, or its MmeeError, which Ray would otherwise wrap in a traceback."""
    try:
        return pickle.dumps(function(*args))
    except MmeeError as error:
        return pickle.dumps(error)


def _deserialize_reply(reply: bytes) -> Any:
    value = pickle.loads(reply)
    if isinstance(value, MmeeError):
        raise value
    return value


@contextmanager
def _wrap_ray_errors() -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayError as error:
        raise MmeeError(f"Ray failed: {str(error).strip().splitlines()[-1]}") from error


def _plan_workers(
    resources: Mapping[str, float], worker_count: int | None, device: str | None
) -> tuple[int, dict[str, Any]]:
    """Return the number of workers and each one's reservation. Ray gives torch one thread per reserved core."""
    core_count = int(resources.get("CPU", 0))
    gpu_count = int(resources.get("GPU", 0))
    uses_gpu = device.startswith("cuda") if device else gpu_count > 0
    capacity = min(core_count, gpu_count) if uses_gpu else core_count
    memory_capacity = int(resources.get("memory", 0) // _WORKER_MEMORY_BYTES)
    default_count = capacity if uses_gpu else min(core_count // _WORKER_CORES, memory_capacity)
    worker_count = worker_count or max(1, default_count)
    if worker_count > capacity:
        requirement = "a core and a GPU" if uses_gpu else "a core"
        raise UsageError(f"each worker needs {requirement}, so this Ray can run {capacity} workers, not {worker_count}")
    return worker_count, {"num_cpus": min(_WORKER_CORES, core_count // worker_count), "num_gpus": int(uses_gpu)}


class RayEngine:
    """Runs `worker_count` extractors from `loader` on `device`. None selects the count or device automatically."""

    flush_timeout = 10.0  # longer than the local engine's, because each flush restarts the workers

    def __init__(self, loader: ExtractorLoader, worker_count: int | None, device: str | None) -> None:
        self._loader = loader
        self._worker_count, self._reservation = _plan_workers(ray.cluster_resources(), worker_count, device)
        # The precision depends on a worker's hardware, so a task with a worker's reservation reports it. max_calls
        # ends that task's process, which frees its memory.
        probe = ray.remote(max_calls=1, max_retries=_MAX_ATTEMPTS - 1, **self._reservation)(_serialize_reply)
        with _wrap_ray_errors():
            reply = ray.get(probe.remote(lambda: ExtractorInfo.from_extractor(loader())))
        self.extractor_info: ExtractorInfo = _deserialize_reply(reply)

    def process_batches(self, batches: Iterable[list[Job]]) -> Iterator[Iterable[tuple[Job, Outcome]]]:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = False
        serialized = (_SerializedBatch(jobs, pickle.dumps([job.item for job in jobs])) for jobs in batches)
        limits = (self._worker_count * _DATASET_BATCHES_PER_WORKER, _MAX_DATASET_BYTES, 1)
        # The third size ends a dataset at an empty batch, which means that the source is idle.
        for group in iter_batches(serialized, lambda batch: (1, len(batch.payload), not batch.jobs), limits):
            if non_empty_batches := [batch for batch in group if batch.jobs]:
                with _wrap_ray_errors():
                    yield from self._process_dataset(non_empty_batches)

    def _process_dataset(self, batches: list[_SerializedBatch]) -> Iterator[Iterable[tuple[Job, Outcome]]]:
        driver_node = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
        counter_class = ray.remote(_AttemptCounter).options(
            num_cpus=0, max_restarts=-1, max_task_retries=-1, scheduling_strategy=driver_node
        )
        rows = [{"index": index, "payload": batch.payload} for index, batch in enumerate(batches)]
        replies = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
            _Worker,
            fn_constructor_args=(self._loader, self.extractor_info, counter_class.remote()),
            compute=ray.data.ActorPoolStrategy(size=min(self._worker_count, len(rows))),
            **self._reservation,
        )
        for batch, row in zip(batches, replies.iter_rows(), strict=True):
            yield zip(batch.jobs, _deserialize_reply(row["reply"]), strict=True)


def create_ray_engine(model_options: Mapping[str, Any], worker_count: int | None) -> RayEngine:
    """Create an engine whose `worker_count` workers call `Extractor.load` with `model_options`."""
    # A cluster's workers have another working directory.
    options = {name: value.absolute() if isinstance(value, Path) else value for name, value in model_options.items()}
    return RayEngine(partial(load_extractor, options), worker_count, model_options.get("device"))
