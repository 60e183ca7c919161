"""Platt scaling, fitted on the scored predictions of an evaluation."""

from typing import Any

import torch

from mmee.config import PlattScaling
from mmee.joint.model import Model
from mmee.scoring import EvaluationResult
from mmee.scoring.items import LinkItem
from mmee.training.regression import fit_logistic_regression

_MIN_SCALE = 0.05  # scores that do not predict correctness must still keep their order


def collect_outcomes(evaluation: EvaluationResult, metric_name: str) -> list[tuple[float, bool]]:
    """Return the score of each prediction of `metric_name` in `evaluation`, and whether it is correct."""
    outcomes = []
    for matches in (scores.matches[metric_name] for scores in evaluation.document_scores):
        correct = {item for item, _ in matches.correct}
        for item in matches.predicted:
            score = item.score if isinstance(item, LinkItem) else item.record.score
            outcomes.append((score or 0, item in correct))
    return outcomes


def fit_platt_scaling(outcomes: list[tuple[float, bool]]) -> PlattScaling:
    """Return the scaling that calibrates `outcomes`. It is near the identity if they are calibrated."""
    scores, is_correct = torch.tensor(outcomes).T
    layer = fit_logistic_regression(torch.logit(scores, 1e-5)[:, None], is_correct, 0.1)
    return PlattScaling(scale=max(round(layer.weight.item(), 2), _MIN_SCALE), bias=round(layer.bias.item(), 2))


def update_decoding(model: Model, scalings: dict[str, PlattScaling] | None = None, **fields: Any) -> None:
    """Replace the `scalings` and the other `fields` of the decoding settings of `model`."""
    decoding = model.config.decoding
    calibration = decoding.calibration.model_copy(update=scalings)
    decoding = decoding.model_copy(update=fields | {"calibration": calibration})
    model.config = model.config.model_copy(update={"decoding": decoding})
