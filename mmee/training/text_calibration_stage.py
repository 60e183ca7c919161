"""Fits the thresholds and the Platt scaling of triggers and text arguments on held-out documents."""

from mmee.components.resources import Encoders
from mmee.config import MIN_CANDIDATE_PROBABILITY, PlattScaling
from mmee.events import Event, Result
from mmee.joint.model import Model
from mmee.pipeline import Extractor
from mmee.scoring import evaluate
from mmee.training.calibration import collect_outcomes, fit_platt_scaling, update_decoding
from mmee.training.labeled_documents import remove_image_data

MIN_GOLD_COUNT = 100  # with fewer labels, the fitted values would be worse than the inherited ones
_THRESHOLDS = [percent / 100 for percent in range(30, 71, 5)]


def _apply_thresholds(result: Result, trigger_threshold: float, argument_threshold: float) -> Result:
    """Filter `result`, whose scores are uncalibrated. An argument's score includes its trigger's."""
    events = []
    for name, mention in result.iter_text_mentions():
        score = mention.score or 0
        if score >= trigger_threshold:
            arguments = [item for item in mention.arguments if (item.score or 0) >= argument_threshold * score]
            events.append(Event(type=name, text_mentions=[mention.model_copy(update={"arguments": arguments})]))
    return result.model_copy(update={"events": events})


def fit_text_calibration(model: Model, documents: list[Result], encoders: Encoders) -> None:
    """Set the thresholds that maximise F1 on `documents`, and the scalings that calibrate the scores there.

    Triggers and arguments each keep their settings if `documents` have fewer than MIN_GOLD_COUNT of them.
    """
    mentions = [(name, mention) for document in documents for name, mention in document.iter_text_mentions()]
    if len(mentions) < MIN_GOLD_COUNT:
        return
    has_arguments = sum(len(mention.arguments) for _, mention in mentions) >= MIN_GOLD_COUNT
    # A type with no label may be one that the documents are not labelled for.
    types = {name: model.output_ontology.types[name] for name, _ in mentions if name in model.output_ontology.types}
    ontology = model.output_ontology.model_copy(update={"types": types, "media": ["text"]})
    gold = [remove_image_data(document) for document in documents]

    config = model.config
    heads = model.heads
    model.heads = type(heads)()  # the thresholds apply before the article-level heads
    update_decoding(model, {"trigger": PlattScaling(), "text_argument": PlattScaling()})
    extractor = Extractor(model, encoders, ontology=ontology, min_score=MIN_CANDIDATE_PROBABILITY)
    candidates = list(extractor.pipe(gold))
    model.config = config
    model.heads = heads

    def compute_f1(metric_name: str, *thresholds: float) -> float:
        predicted = [_apply_thresholds(result, *thresholds) for result in candidates]
        return evaluate(gold, predicted, ontology).scores[metric_name].f1

    trigger_threshold = max(_THRESHOLDS, key=lambda value: compute_f1("text_event", value, 1))
    evaluation = evaluate(gold, candidates, ontology)
    scalings = {"trigger": fit_platt_scaling(collect_outcomes(evaluation, "text_event"))}
    thresholds = {"trigger_threshold": trigger_threshold}
    if has_arguments:
        thresholds["text_argument_threshold"] = max(
            _THRESHOLDS, key=lambda value: compute_f1("text_argument", trigger_threshold, value)
        )
        # In extraction, an argument's probability is multiplied by its trigger's calibrated score.
        for _, mention in (pair for result in candidates for pair in result.iter_text_mentions()):
            score = mention.score or 1
            for argument in mention.arguments:
                argument.score = (argument.score or 0) * scalings["trigger"](score) / score
        scalings["text_argument"] = fit_platt_scaling(collect_outcomes(evaluation, "text_argument"))
    update_decoding(model, scalings, **thresholds)
