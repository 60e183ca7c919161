"""Builds each image's attention graph, and classifies its event type from the image alone."""

from collections.abc import Sequence

from torch import Tensor

from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState
from mmee.runtime import Lazy, map_parallel
from mmee.vision.attention_graph import SituationGraphBatch
from mmee.vision.features import ImageFeatures


class ImageClassifier(Component):
    requires = frozenset({"image_features"})
    assigns = frozenset({"situation_graphs", "image_probabilities"})

    def __init__(self, context: PipelineContext) -> None:
        self._attention_graph = context.model.attention_graph
        self._classifier = context.type_classifier
        self._roles = context.model.compute_situation_roles()
        # Lazy, since new prompts load the text tower, which a run without images does not need.
        self._prompts = Lazy(lambda: context.model.embed_prompts(context.scored_ontology))

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        map_parallel(self._classify_document, [state for state in states if state.image_features])

    def _classify_document(self, state: DocumentState) -> None:
        assert state.image_features is not None
        state.situation_graphs, state.image_probabilities = self.classify_features(state.image_features)

    def classify_features(self, features: ImageFeatures) -> tuple[SituationGraphBatch, Tensor]:
        """Return the images' graphs, and their [images, types] probabilities."""
        graphs = self._attention_graph(features, self._roles, self._prompts.get())
        return graphs, self._classifier.classify_images(graphs.event_nodes, graphs)
