"""The public entry point: documents in, results out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch

from mmee.components import Component, DocumentState
from mmee.components.geocoding import load_gazetteer
from mmee.components.resources import Encoders, PipelineContext
from mmee.components.segmentation import Segmenter
from mmee.config import GraphKind, Precision
from mmee.document import Document
from mmee.errors import InputError, UsageError
from mmee.events import Result
from mmee.explanation import Explanation
from mmee.io.validation import DocumentInput
from mmee.joint.model import Model
from mmee.ontology import Ontology
from mmee.pipeline.builder import Given, build_components
from mmee.pipeline.checkpoint import get_preset_directory, load_model
from mmee.pipeline.results import build_explanation, build_result
from mmee.pipeline.runner import PipelineRunner
from mmee.runtime import Runtime
from mmee.runtime.threads import configure_forked_process


class Extractor:
    """Finds the events in a document's title, text, captions and images, and links them.

    Threads may share an extractor. One from `load` can be pickled, which sends its options and not its weights.
    """

    def __init__(
        self,
        model: Model,
        encoders: Encoders,
        *,
        name: str = "",
        ontology: Ontology | None = None,
        segmenter: Segmenter | None = None,
        min_score: float | None = None,
        given: Given = None,
        gazetteer: Path | None = None,
    ) -> None:
        """Wrap a model that is already in memory. `name` goes into each result; `load` describes the other options."""
        if min_score is not None and not 0 <= min_score <= 1:
            raise UsageError(f"min_score must be between 0 and 1, got {min_score}")
        if given not in (None, "mentions"):
            raise UsageError(f"given must be 'mentions' or None, got {given!r}")
        self.model = model
        self.encoders = encoders
        self.name = name
        self.precision = encoders.runtime.precision
        self._segmenter = segmenter or Segmenter(encoders.score_word)
        self._min_score = min_score
        self._given = given
        self._gazetteer = load_gazetteer(gazetteer)
        self._load_options: dict[str, Any] | None = None
        self._added_components: tuple[tuple[Component, type | None], ...] = ()
        self._build_pipeline(ontology or model.output_ontology)

    @classmethod
    def load(
        cls,
        *,
        preset: str = "default",
        model: str | Path | None = None,
        ontology: str | Path | Ontology | None = None,
        device: str | torch.device | None = None,
        precision: Precision | None = None,
        graph: GraphKind = "ud",
        amr_model: str | Path | None = None,
        min_score: float | None = None,
        given: Given = None,
        gazetteer: str | Path | None = None,
    ) -> Self:
        """Load trained weights. Each backbone is loaded when a document first needs it.

        preset: the name of shipped weights.
        model: a model directory, which overrides `preset`.
        ontology: the types to report, as a built-in name, a file or an `Ontology`. Defaults to the model's.
        device, precision: default to the fastest available.
        graph, amr_model: the kind of sentence graph, and the directory of an amrlib parser.
        min_score: report everything that scores this much or more, in place of the default thresholds.
        given: "mentions" keeps each document's own triggers and image events.
        gazetteer: a GeoNames dump (.txt or .zip), whose places are added to the packaged ones.
        """
        requested_ontology = None if ontology is None else Ontology.load(ontology)
        runtime = Runtime.create(device, precision)
        amr_directory = None if amr_model is None else Path(amr_model).absolute()
        directory = None if model is None else Path(model).absolute()
        loaded, name = load_model(directory or get_preset_directory(preset), runtime.device)
        options: dict[str, Any] = {"ontology": requested_ontology, "min_score": min_score, "given": given}
        options["gazetteer"] = None if gazetteer is None else Path(gazetteer).absolute()
        encoders = Encoders(loaded, runtime)
        segmenter = Segmenter(encoders.score_word, graph, amr_directory, runtime.device)
        extractor = cls(loaded, encoders, name=name, segmenter=segmenter, **options)
        extractor._load_options = options | {
            "preset": preset,
            "model": directory,
            "device": device,
            "precision": precision,
            "graph": graph,
            "amr_model": amr_directory,
        }
        return extractor

    @torch.no_grad()
    def _build_pipeline(self, ontology: Ontology) -> None:
        configure_forked_process()
        decoding = self.model.config.decoding
        if self._min_score is not None:
            decoding = decoding.lower_thresholds(self._min_score)
        self.ontology = ontology
        self._context = PipelineContext(self.model, self.encoders, ontology, decoding, self._gazetteer)
        components = build_components(self._context, self._segmenter, self._min_score or 0, self._given)
        for component, before in self._added_components:
            indices = [index for index, other in enumerate(components) if before and isinstance(other, before)]
            if before and not indices:
                raise UsageError(f"before must be the class of a component in the pipeline, got {before.__name__}")
            components.insert(indices[0] if indices else len(components), component)
        self.components: Sequence[Component] = tuple(components)
        self._runner = PipelineRunner(components, self.encoders.runtime)

    def with_ontology(self, ontology: str | Path | Ontology) -> Self:
        """Return an extractor for `ontology` that shares this one's weights and loaded backbones."""
        extractor = copy(self)
        extractor._build_pipeline(Ontology.load(ontology))
        return extractor

    def with_component(self, component: Component, *, before: type | None = None) -> Self:
        """Return an extractor that also runs `component`: before the component of class `before`, or else last."""
        extractor = copy(self)
        extractor._added_components += ((component, before),)
        extractor._build_pipeline(self.ontology)
        return extractor

    def __call__(self, document: Document | Mapping[str, Any]) -> Result:
        """Return the document's result. Raise InputError if its status would be "failed"."""
        [state] = self.iter_states([document])
        result = self.build_result(state)
        if result.status == "failed":
            raise InputError("; ".join(result.problems)) from state.exception
        return result

    def pipe(self, documents: Iterable[DocumentInput]) -> Iterator[Result]:
        """Yield one result for each document, in order. A document that cannot be processed gives a failed result."""
        return map(self.build_result, self.iter_states(documents))

    def explain(self, document: Document | Mapping[str, Any]) -> Explanation:
        """Return the result, failed or not, with the graphs, attention maps and similarities that produced it."""
        [state] = self.iter_states([document])
        return build_explanation(state, self.build_result(state), self._context)

    def iter_states(self, documents: Iterable[DocumentInput]) -> Iterator[DocumentState]:
        """Yield the state of each document after the last component, in order."""
        return self._runner.iter_states(documents)

    def build_result(self, state: DocumentState) -> Result:
        return build_result(state, model=self.name, **({"given": self._given} if self._given else {}))

    def __copy__(self) -> Self:
        extractor = object.__new__(type(self))
        vars(extractor).update(vars(self))
        return extractor

    def __reduce__(self) -> tuple[Callable[..., Extractor], tuple[Any, ...]]:
        if self._load_options is None:
            raise UsageError("only an extractor from Extractor.load can be pickled")
        options: dict[str, Any] = self._load_options | {"ontology": self.ontology}
        return _restore_extractor, (partial(type(self).load, **options), self._added_components)


def _restore_extractor(load: Callable[[], Extractor], components: Sequence[tuple[Component, type | None]]) -> Extractor:
    extractor = load()
    for component, before in components:
        extractor = extractor.with_component(component, before=before)
    return extractor
