"""The interface between a run and its extractor, and the in-process implementation."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from mmee.batch.jobs import Item, Job
from mmee.events import Result
from mmee.ontology import Ontology

if TYPE_CHECKING:
    from mmee.pipeline import Extractor


class ExtractionFailure(NamedTuple):
    """Replaces the result of a document on which the model raised or a worker died."""

    cause: str


type Outcome = Result | ExtractionFailure


class ExtractorInfo(NamedTuple):
    """The properties of a loaded extractor that determine its results."""

    name: str
    precision: str
    ontology: Ontology

    @classmethod
    def from_extractor(cls, extractor: Extractor) -> Self:
        return cls(extractor.name, extractor.precision, extractor.ontology)


class Engine(Protocol):
    """Runs an extractor over batches of jobs."""

    extractor_info: ExtractorInfo
    flush_timeout: float  # seconds that a batch from a live source may wait to fill

    def process_batches(self, batches: Iterable[list[Job]]) -> Iterator[Iterable[tuple[Job, Outcome]]]:
        """Yield the outcomes of each non-empty batch in order. An empty batch means that the source is idle."""


class LocalEngine:
    """Runs `extractor` in this process."""

    flush_timeout = 0.5

    def __init__(self, extractor: Extractor) -> None:
        self.extractor_info = ExtractorInfo.from_extractor(extractor)
        self._extractor = extractor

    def process_batches(self, batches: Iterable[list[Job]]) -> Iterator[Iterable[tuple[Job, Outcome]]]:
        for batch in filter(None, batches):
            yield zip(batch, extract_batch(self._extractor, [job.item for job in batch]), strict=True)


def load_extractor(model_options: Mapping[str, Any]) -> Extractor:
    """Call `Extractor.load` with `model_options`, in a process that is dedicated to the run."""
    # The objects that torch's import creates live as long as the process. Scanning them would slow its start and exit.
    gc.disable()
    try:
        from mmee.pipeline import Extractor
    finally:
        gc.freeze()
        gc.enable()
    return Extractor.load(**model_options)


def extract_batch(extractor: Extractor, items: Sequence[Item]) -> list[Outcome]:
    """Return one outcome for each of `items`."""
    return [
        ExtractionFailure("; ".join(state.problems)) if state.exception else extractor.build_result(state)
        for state in extractor.iter_states(items)
    ]
