"""Runs components over a stream of documents: batching, concurrency and error isolation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from functools import partial

from mmee.components import Component, DocumentState
from mmee.errors import MmeeError, UsageError
from mmee.io.batching import iter_batches
from mmee.io.validation import DocumentInput, ValidatedDocument, validate_input
from mmee.runtime import Runtime, run_concurrently
from mmee.runtime.memory import release_free_memory
from mmee.runtime.threads import configure_forked_process

_INITIAL_FIELDS = frozenset({"document", "problems", "extra_fields"})
_BATCH_LIMITS = (512, 32, 64_000)  # documents, images and characters
_GPU_BATCH_FACTOR = 4


def check_field_dependencies(components: Sequence[Component]) -> None:
    """Raise UsageError unless each component's `requires` are assigned before it, and its `assigns` exist."""
    known_fields = {field.name for field in fields(DocumentState)}
    assigned = set(_INITIAL_FIELDS)
    for component in components:
        name = type(component).__name__
        if unknown := sorted((component.requires | component.assigns) - known_fields):
            raise UsageError(f"component {name}: DocumentState has no field {', '.join(unknown)}")
        if missing := sorted(component.requires - assigned):
            raise UsageError(f"component {name} requires {', '.join(missing)}, which no earlier component assigns")
        assigned |= component.assigns


def group_independent_components(components: Sequence[Component]) -> list[list[Component]]:
    """Split `components` into consecutive stages, within which none touches a field that another assigns."""

    def are_independent(first: Component, second: Component) -> bool:
        return not (first.assigns & (second.requires | second.assigns) or second.assigns & first.requires)

    stages: list[list[Component]] = []
    for component in components:
        if not stages or not all(are_independent(other, component) for other in stages[-1]):
            stages.append([])
        stages[-1].append(component)
    return stages


def _measure_document(validated: ValidatedDocument) -> tuple[int, int, int]:
    document = validated.document
    return 1, len(document.images), sum(map(len, document.get_passages().values()))


def _create_state(validated: ValidatedDocument) -> DocumentState:
    return DocumentState(validated.document, list(validated.problems), refused=validated.refused)


class PipelineRunner:
    def __init__(self, components: Sequence[Component], runtime: Runtime) -> None:
        check_field_dependencies(components)
        self._stages = group_independent_components(components)
        factor = 1 if runtime.device.type == "cpu" else _GPU_BATCH_FACTOR
        self._batch_limits = [factor * limit for limit in _BATCH_LIMITS]

    def iter_states(self, documents: Iterable[DocumentInput]) -> Iterator[DocumentState]:
        """Yield each document's final state, in order. If `documents` raises, the earlier states are yielded first."""
        configure_forked_process()
        validated = (validate_input(item, number) for number, item in enumerate(documents, 1))
        for batch_index, batch in enumerate(iter_batches(validated, _measure_document, self._batch_limits)):
            if batch_index:
                release_free_memory()
            yield from self._run_with_isolation(batch)

    def _run_with_isolation(self, batch: Sequence[ValidatedDocument]) -> list[DocumentState]:
        """If a component raises, run each document alone, so that only the one that causes it fails."""
        try:
            return self._run_stages([_create_state(validated) for validated in batch])
        except MmeeError:  # such as a missing backbone, which no document causes
            raise
        except Exception as error:
            if len(batch) == 1:
                state = _create_state(batch[0])
                state.refuse(f"the model failed on it with {type(error).__name__}: {error}")
                state.exception = error
                return [state]
        return [state for validated in batch for state in self._run_with_isolation([validated])]

    def _run_stages(self, states: list[DocumentState]) -> list[DocumentState]:
        for stage in self._stages:
            if active := [state for state in states if not state.refused]:
                run_concurrently([partial(component.annotate_batch, active) for component in stage])
        return states
