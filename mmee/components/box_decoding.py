"""Predicts the role boxes of each image that has an event. No other image reaches the detector."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import NamedTuple

import torch
from PIL.Image import Image
from torch import Tensor

from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState
from mmee.runtime import BatchExecutor, Lazy
from mmee.vision.attention_graph import SituationGraphBatch
from mmee.vision.crops import Crop, crop_image, map_box_from_crop
from mmee.vision.decoding import RoleFiller, decode_role_fillers
from mmee.vision.features import ImageFeatures


class _ImageEvents(NamedTuple):
    """One image, with the types of its events."""

    type_names: list[str]
    pixels: Image
    crop: Crop
    features: ImageFeatures
    graph: SituationGraphBatch


def _iter_inputs(state: DocumentState) -> Iterator[_ImageEvents]:
    """Yield one item for each run of candidates in one image, so that the detector sees it once."""
    images = list(state.images.values())
    for index, candidates in groupby(state.image_event_candidates, key=attrgetter("image_index")):
        assert state.image_features is not None
        assert state.situation_graphs is not None
        row = slice(index, index + 1)
        crop = state.image_crops[index]
        type_names = [candidate.type_name for candidate in candidates]
        pixels = crop_image(images[index].pixels, crop)
        yield _ImageEvents(type_names, pixels, crop, state.image_features[row], state.situation_graphs[row])


class BoxDecoder(Component):
    requires = frozenset({"images", "image_crops", "image_features", "situation_graphs", "image_event_candidates"})
    assigns = frozenset({"role_fillers"})

    def __init__(self, context: PipelineContext) -> None:
        self._context = context
        self._role_queries = Lazy(lambda: context.model.embed_role_queries(context.scored_ontology, context.labels))

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        images = [image for state in states for image in _iter_inputs(state)]
        if not images:
            return
        batch_size = self._context.encoders.runtime.get_batch_size(len(images))
        executor = BatchExecutor(partial(self._decode_batch, self._role_queries.get()), batch_size)
        executor.extend(images)
        fillers = chain.from_iterable(executor.collect_results())
        for state in states:
            state.role_fillers = list(islice(fillers, len(state.image_event_candidates)))

    def _list_extra_queries(self, type_name: str) -> list[str]:
        """The default queries cover the trained types. Any other type adds its roles' descriptions."""
        context = self._context
        if type_name in context.model.trained_types["image"]:
            return []
        descriptions = context.scored_ontology.types[type_name].roles
        return [descriptions[role] for role in context.ontology.get_roles("image", type_name)]

    def _decode_batch(self, role_queries: Tensor, images: Sequence[_ImageEvents]) -> list[list[list[RoleFiller]]]:
        """Return the fillers of each event of each of `images`."""
        context = self._context
        model = context.model
        labels = context.labels
        rows = [row for row, image in enumerate(images) for _ in image.type_names]
        type_indices = [labels.type_names.index(name) for image in images for name in image.type_names]
        types = torch.tensor(type_indices, device=model.device)
        graphs = SituationGraphBatch.concatenate([images[row].graph for row in rows])
        candidates = []
        if model.config.vision.graph != "attention":
            extra_queries = [[*chain.from_iterable(map(self._list_extra_queries, item.type_names))] for item in images]
            detections = context.encoders.detect_objects([image.pixels for image in images], extra_queries)[rows]
            features = ImageFeatures.concatenate([images[row].features for row in rows])
            candidates.append(model.classify_detections(detections, features, graphs, types, labels, role_queries))
        if model.config.vision.uses_graph("attention"):
            candidates.append(model.attention_graph.predict_boxes(graphs, types, model.classifier, labels))
        candidates = [batch.map_tensors(Tensor.cpu) for batch in candidates]
        threshold = context.decoding.image_argument_threshold
        results: list[list[list[RoleFiller]]] = [[] for _ in images]
        for event_index, row in enumerate(rows):
            fillers = decode_role_fillers([batch[event_index] for batch in candidates], threshold)
            results[row].append([replace(item, box=map_box_from_crop(item.box, images[row].crop)) for item in fillers])
        return results
