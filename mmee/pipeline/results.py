"""Builds a result, or an explanation, from a document's final state."""

import math
from typing import Any

import torch
from torch import Tensor

from mmee.components import DocumentState
from mmee.components.resources import PipelineContext
from mmee.events import Result, round_score
from mmee.explanation import Explanation, Grid, PairKind, SentenceGraph, SituationGraph
from mmee.joint.alignment import compute_word_attention_maps
from mmee.vision.crops import Crop, map_box_from_crop
from mmee.vision.geometry import build_region_boxes, compute_region_coverage


def build_result(state: DocumentState, **fields: Any) -> Result:
    """Return the document with its events, its status, the state's `extra_fields` and `fields`."""
    if state.refused or (state.problems and not (state.sentences or state.images)):
        status = "failed"
    else:
        status = "partial" if state.problems else "ok"
    images = [state.with_image_metadata(image) for image in state.document.images]
    outcome = {"images": images, "status": status, "problems": state.problems, "events": state.events}
    annotations = {"entities": state.entities, "relations": state.relations, "times": state.times}
    return Result.from_document(state.document, **state.extra_fields | outcome | annotations | fields)


@torch.no_grad()
def build_explanation(state: DocumentState, result: Result, context: PipelineContext) -> Explanation:
    """Return the graphs, attention maps and similarities in `state`, which produced `result`."""
    sentences = [
        SentenceGraph(
            text=encoded.sentence.get_span(0, -1)[2],
            caption_of=key.caption_of,
            words=encoded.sentence.words,
            arcs=[*encoded.get_arcs()],
            in_title=key.in_title,
        )
        for encoded, key in zip(state.encoded_sentences, state.passage_keys, strict=False)
    ]
    image_ids = list(state.images) if state.situation_graphs else []
    images = [_explain_image(state, index, context) for index in range(len(image_ids))]
    scores = state.pair_scores
    is_scored = scores.is_scored.tolist() if scores else [False] * len(sentences)

    def get_pair_kind(sentence_index: int, image_id: str) -> PairKind:
        if sentences[sentence_index].caption_of == image_id:
            return "caption"
        return "scored" if is_scored[sentence_index] else "not_compared"

    return Explanation(
        result=result,
        sentences=sentences,
        images=images,
        similarity=scores.similarity.tolist() if scores else [[0.0] * len(images) for _ in sentences],
        pair_kinds=[[get_pair_kind(index, image_id) for image_id in image_ids] for index in range(len(sentences))],
        images_analyzed=any(context.build_reported_mask("image")),
    )


def _convert_to_grids(maps: Tensor, crop: Crop) -> list[Grid]:
    """Resample maps [maps, regions] over `crop` to grids over the whole image."""
    region_count = maps.shape[1]
    regions = [map_box_from_crop(box, crop) for box in build_region_boxes(region_count, maps.device).tolist()]
    resampled = maps @ compute_region_coverage(maps.new_tensor(regions), region_count)
    grids: list[Grid] = resampled.unflatten(1, (math.isqrt(region_count), -1)).tolist()
    return grids


def _explain_image(state: DocumentState, image_index: int, context: PipelineContext) -> SituationGraph:
    assert state.situation_graphs is not None
    assert state.image_probabilities is not None
    labels = context.labels
    vision = context.model.config.vision
    crop = state.image_crops[image_index]
    probabilities = zip(labels.type_names, state.image_probabilities[image_index].tolist(), strict=True)
    type_scores = {
        name: round_score(value) for name, value in probabilities if context.ontology.includes_type("image", name)
    }
    graph = SituationGraph(list(state.images)[image_index], type_scores, attention={})

    if vision.uses_graph("attention"):
        best_type = max(type_scores, key=type_scores.__getitem__)
        type_index = labels.type_names.index(best_type)
        image_graph = state.situation_graphs[image_index : image_index + 1]
        [maps] = context.model.attention_graph.compute_attention(image_graph, labels.roles[type_index])
        grids = dict(zip(labels.role_names[type_index], _convert_to_grids(maps, crop), strict=False))
        graph.attention = {role: grids[role] for role in context.ontology.get_roles("image", best_type)}

    scores = state.pair_scores
    if scores and scores.similarity[:, image_index].any():
        sentence_index = int(scores.similarity[:, image_index].argmax())
        word_maps = compute_word_attention_maps(
            scores.word_embeddings[sentence_index],
            scores.image_embeddings.vectors[image_index],
            vision.region_grid_size**2,
        )
        if word_maps is not None:
            graph.words = {sentence_index: _convert_to_grids(word_maps, crop)}
    return graph
