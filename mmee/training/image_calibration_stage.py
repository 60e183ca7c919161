"""Fits pairing and fusion, then the thresholds and the Platt scaling of image events, boxes and links."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from mmee.components import Component
from mmee.components.calibration import MentionCalibrator
from mmee.components.event_grouping import EventGrouper
from mmee.components.linking import CrossModalLinker
from mmee.components.resources import PipelineContext
from mmee.components.segmentation import Segmenter
from mmee.config import MIN_CANDIDATE_PROBABILITY, PlattScaling
from mmee.errors import InputError
from mmee.events import Result
from mmee.joint.classification import select_best_types
from mmee.joint.model import Model
from mmee.ontology import Ontology
from mmee.pipeline.builder import build_candidate_components
from mmee.pipeline.results import build_result
from mmee.scoring import evaluate
from mmee.scoring.items import ArgumentItem, LinkItem
from mmee.training.calibration import fit_platt_scaling, update_decoding
from mmee.training.config import ImageCalibration
from mmee.training.folds import Folds
from mmee.training.fusion_fitting import FusionExamples, collect_fusion_examples, fit_fusion, fit_pairing
from mmee.training.image_data import has_box_labels
from mmee.training.image_transforms import detach_captions, iter_link_scores, iter_unrelated_documents

type Outcome = tuple[float, bool]  # a prediction's probability, and whether it is correct

_THRESHOLDS = [percent / 100 for percent in range(5, 100)]
_F1_TOLERANCE = 0.005  # within the noise of a few hundred labels
_MIN_BOX_PROBABILITY = 0.2
_UNRELATED_TEXT_COUNT = 4  # for each document


def list_best_thresholds(outcomes: Sequence[Outcome], gold_count: int, min_threshold: float = 0) -> list[float]:
    """Return the thresholds from `min_threshold` up at which the F1 of `outcomes` is about its best, in order."""
    scores = {}
    for threshold in (value for value in _THRESHOLDS if value >= min(min_threshold, _THRESHOLDS[-1])):
        selected = [is_correct for probability, is_correct in outcomes if probability >= threshold]
        scores[threshold] = 2 * sum(selected) / max(len(selected) + gold_count, 1)
    best_score = max(scores.values())
    return [threshold for threshold, score in scores.items() if score >= best_score - _F1_TOLERANCE]


def compute_min_threshold(negative_scores: Sequence[float], max_rate: float) -> float:
    """Return the threshold that at most a fraction `max_rate` of `negative_scores` exceed."""
    ranked = [*sorted(negative_scores, reverse=True), 0]
    return ranked[int(max_rate * len(negative_scores))]


def select_precise_threshold(outcomes: Sequence[Outcome], min_precision: float) -> float:
    """Return the lowest score above which `outcomes` reach `min_precision`, or 1 if there is none.

    One more error is counted, so that a few correct predictions are not enough.
    """
    for threshold in _THRESHOLDS:
        selected = [is_correct for score, is_correct in outcomes if score > threshold]
        if sum(selected) >= min_precision * (len(selected) + 1):
            return threshold
    return 1


def _calibrate_events(model: Model, examples: FusionExamples, max_false_event_rate: float) -> None:
    probabilities = examples.compute_probabilities(model.config.decoding.fusion)
    group_count, type_count = examples.type_groups.shape
    by_group = (probabilities[:, None] * examples.type_groups).flatten(0, 1)
    outcomes = [
        (probability, bool(examples.targets[row // group_count, type_index]))
        for row, type_index, probability in select_best_types(by_group, MIN_CANDIDATE_PROBABILITY, [True] * type_count)
    ]
    negative_scores = probabilities[examples.targets.sum(1) == 0, 1:].amax(1).tolist()
    min_threshold = compute_min_threshold(negative_scores, max_false_event_rate)
    threshold = list_best_thresholds(outcomes, int(examples.targets.sum()), min_threshold)[0]
    update_decoding(model, {"image_event": fit_platt_scaling(outcomes)}, image_event_threshold=threshold)


def build_mention_components(context: PipelineContext, segmenter: Segmenter) -> list[Component]:
    """Return the pipeline without its article-level components."""
    components = build_candidate_components(context, segmenter)
    return [*components, MentionCalibrator(context, 0), CrossModalLinker(context, 0), EventGrouper()]


def _iter_items(
    gold: Sequence[Result], predicted: Sequence[Result], ontology: Ontology, metric_name: str
) -> Iterator[tuple[Result, Any, bool]]:
    """Yield each predicted item of `metric_name`, with its gold document and whether it is correct."""
    for scores in evaluate(gold, predicted, ontology).document_scores:
        matches = scores.matches[metric_name]
        correct = {item for item, _ in matches.correct}
        yield from ((scores.gold, item, item in correct) for item in matches.predicted)


def _calibrate_boxes(
    model: Model, gold: Sequence[Result], predicted: Sequence[Result], settings: ImageCalibration
) -> None:
    boxes: list[tuple[ArgumentItem, float, bool]] = []  # with its probability given its event
    for document, item, is_correct in _iter_items(gold, predicted, model.output_ontology, "image_argument"):
        unlabeled = {
            (name, mention.image)
            for name, mention in document.iter_image_mentions()
            if not has_box_labels(document, mention)
        }
        if item.mention.key not in unlabeled:
            boxes.append((item, item.record.score / item.mention.record.score, is_correct))
    if not boxes:
        return
    gold_count = sum(len(mention.arguments) for document in gold for _, mention in document.iter_image_mentions())
    # F1 is nearly flat in this threshold, and the highest one gives the fewest wrong boxes.
    threshold = list_best_thresholds([outcome[1:] for outcome in boxes], gold_count, _MIN_BOX_PROBABILITY)[-1]
    scaling = fit_platt_scaling([(item.record.score or 0, is_correct) for item, _, is_correct in boxes])

    def select_role_threshold(type_name: str, role: str) -> float:
        outcomes = [
            (scaling(item.record.score or 0), is_correct)
            for item, probability, is_correct in boxes
            if (item.type, item.record.role) == (type_name, role) and probability >= threshold
        ]
        return select_precise_threshold(outcomes, settings.min_accusatory_precision)

    role_thresholds = {
        type_name: {role: select_role_threshold(type_name, role) for role in roles}
        for type_name, roles in settings.accusatory_roles.items()
    }
    update_decoding(
        model,
        {"image_argument": scaling},
        image_argument_threshold=threshold,
        accusatory_role_thresholds=role_thresholds,
    )


def _convert_to_similarities(result: Result) -> Result:
    """Return `result` with each link's uncalibrated score divided by those of its mentions."""
    converted = result.model_copy(deep=True)
    for event in converted.events:
        for link in event.links:
            mentions = (event.text_mentions[link.text_mention], event.image_mentions[link.image_mention])
            link.score = (link.score or 0) / (mentions[0].score or 1) / (mentions[1].score or 1)
    return converted


def _calibrate_links(
    model: Model,
    attached: Sequence[Result],
    detached: Sequence[Result],
    unrelated: Sequence[Result],
    results: dict[int | str | None, Result],
    settings: ImageCalibration,
) -> None:
    """The first three sequences are gold documents, and `results` has the prediction for each id."""
    linked_types = {event.type for document in attached for event in document.events if event.links}
    if not linked_types:
        return
    # A type with no gold link may be one that the captions are not labelled for.
    types = {name: event_type for name, event_type in model.output_ontology.types.items() if name in linked_types}
    ontology = model.output_ontology.model_copy(update={"types": types})

    def list_outcomes(gold: Sequence[Result], predicted: Sequence[Result]) -> list[Outcome]:
        items: Iterator[tuple[Result, LinkItem, bool]] = _iter_items(gold, predicted, ontology, "multimedia_event")
        return [(item.score or 0, is_correct) for _, item, is_correct in items]

    similarities = {item.id: _convert_to_similarities(results[item.id]) for item in (*detached, *unrelated)}
    negative_scores = [score for document in unrelated for score in iter_link_scores(similarities[document.id])]
    threshold = list_best_thresholds(
        list_outcomes(detached, [similarities[document.id] for document in detached]),
        sum(len(event.links) for document in detached for event in document.events),
        compute_min_threshold(negative_scores, settings.max_unrelated_link_rate),
    )[0]
    gold = [*attached, *detached]
    outcomes = list_outcomes(gold, [results[document.id] for document in gold])
    errors = torch.rand(len(outcomes), generator=torch.Generator().manual_seed(0)) < settings.text_error_rate
    outcomes = [
        (score, is_correct and not is_error)
        for (score, is_correct), is_error in zip(outcomes, errors.tolist(), strict=True)
    ]
    update_decoding(model, {"link": fit_platt_scaling(outcomes)} if outcomes else None, link_threshold=threshold)


def fit_image_calibration(folds: Folds, documents: Sequence[Result], settings: ImageCalibration) -> None:
    """Set the decoding of `folds.model` from its out-of-fold predictions on `documents`."""
    model = folds.model
    if len({document.id for document in documents}) < len(documents):
        raise InputError("image_calibration.documents: each document needs a distinct id")
    if not any(True for document in documents for _ in document.iter_image_mentions()):
        raise InputError("image_calibration.documents: no image has an event")
    captioned = [document for document in documents if any(image.caption for image in document.images)]
    detached = [detach_captions(document) for document in captioned]
    # A text of several captions has more chances of a wrong link, as an article has.
    articles = [document for document in detached if len(document.images) > 1] or detached
    unrelated = [item for seed in range(_UNRELATED_TEXT_COUNT) for item in iter_unrelated_documents(articles, seed)]

    fusion = model.config.decoding.fusion.model_copy(update={"eventless_caption_weight": 0.0})
    update_decoding(model, pairing=fit_pairing(folds, [*detached, *unrelated]), fusion=fusion)
    examples = collect_fusion_examples(folds, documents, settings.text_error_rate)
    detached_examples = [collect_fusion_examples(folds, detached, settings.text_error_rate)] if detached else []
    update_decoding(model, fusion=fit_fusion([examples, *detached_examples], fusion))
    _calibrate_events(model, examples, settings.max_false_event_rate)

    decoding = model.config.decoding
    uncalibrated = decoding.calibration.model_copy(update=dict.fromkeys(["image_argument", "link"], PlattScaling()))
    candidate_settings = {
        "image_argument_threshold": _MIN_BOX_PROBABILITY,
        "link_threshold": MIN_CANDIDATE_PROBABILITY,
        "accusatory_role_thresholds": {},
        "calibration": uncalibrated,
    }
    context = folds.create_context(decoding.model_copy(update=candidate_settings))
    states = folds.iter_states([*documents, *detached, *unrelated], context, build_mention_components)
    results = {document.id: build_result(state) for document, state in states}
    _calibrate_boxes(model, documents, [results[document.id] for document in documents], settings)
    _calibrate_links(model, captioned, detached, unrelated, results, settings)
