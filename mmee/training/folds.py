"""Out-of-fold prediction: each document is read with image heads that did not train on its story."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from torch import Tensor

from mmee.components import Component, DocumentState
from mmee.components.resources import Encoders, PipelineContext
from mmee.components.segmentation import Segmenter
from mmee.config import DecodingConfig
from mmee.errors import InputError
from mmee.events import Result
from mmee.joint.model import Model
from mmee.pipeline.runner import PipelineRunner
from mmee.training.image_data import get_story
from mmee.training.initialization import IMAGE_HEAD_PREFIXES

type ComponentBuilder = Callable[[PipelineContext, Segmenter], Sequence[Component]]


def split_by_story(stories: Sequence[str], fold_count: int) -> list[set[str]]:
    """`stories` has each image's story. Return `fold_count` sets, assigned greedily to balance the image counts."""
    image_counts = Counter(stories)
    if len(image_counts) < fold_count:
        raise InputError(f"images: {fold_count} folds need as many stories or document ids, got {len(image_counts)}")
    folds: list[set[str]] = [set() for _ in range(fold_count)]
    sizes = [0] * fold_count
    for story, image_count in image_counts.most_common():
        index = sizes.index(min(sizes))
        folds[index].add(story)
        sizes[index] += image_count
    return folds


class Folds:
    """Holds each fold's image heads, and loads them into `model` in turn."""

    def __init__(self, model: Model, encoders: Encoders) -> None:
        self.model = model
        self.encoders = encoders
        self._folds: list[tuple[set[str], dict[str, Tensor]]] = []

    def copy_weights(self) -> dict[str, Tensor]:
        """Return the current weights of the model's image heads."""
        weights = self.model.state_dict()
        return {name: tensor.clone() for name, tensor in weights.items() if name.startswith(IMAGE_HEAD_PREFIXES)}

    def add_fold(self, held_out_stories: set[str]) -> None:
        """Store the current image heads, which were trained without `held_out_stories`."""
        self._folds.append((held_out_stories, self.copy_weights()))

    def iter_held_out(self, documents: Sequence[Result]) -> Iterator[list[Result]]:
        """Yield each fold's `documents` while its heads are loaded. Those of no fold have the model's own heads."""
        model_weights = self.copy_weights()
        remaining = list(documents)
        try:
            for stories, weights in self._folds:
                self.model.load_state_dict(weights, strict=False)
                yield [document for document in remaining if get_story(document) in stories]
                remaining = [document for document in remaining if get_story(document) not in stories]
        finally:
            self.model.load_state_dict(model_weights, strict=False)
        yield remaining

    def create_context(self, decoding: DecodingConfig) -> PipelineContext:
        return PipelineContext(self.model, self.encoders, self.model.output_ontology, decoding)

    def iter_states(
        self, documents: Sequence[Result], context: PipelineContext, build_components: ComponentBuilder
    ) -> Iterator[tuple[Result, DocumentState]]:
        """Yield each of `documents` with its state after the components, while its fold's heads are loaded."""
        for held_out in self.iter_held_out(documents):
            components = build_components(context, Segmenter(self.encoders.score_word))
            states = PipelineRunner(components, self.encoders.runtime).iter_states(held_out)
            yield from zip(held_out, states, strict=True)
