"""The reliability of predicted scores: how often predictions of each score are correct."""

from statistics import fmean

from mmee.scoring import EvaluationResult
from mmee.training.calibration import collect_outcomes, fit_platt_scaling

_SCORE_BINS = ((0.0, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01))


def format_reliability(evaluation: EvaluationResult, metric_name: str) -> str:
    """Return a line with the precision of `metric_name` in each score bin of `evaluation`."""
    outcomes = collect_outcomes(evaluation, metric_name)
    cells = []
    for low, high in _SCORE_BINS:
        if binned := [outcome for outcome in outcomes if low <= outcome[0] < high]:
            scores, is_correct = zip(*binned, strict=True)
            cells.append(f"{fmean(scores):.2f}: {fmean(is_correct):.0%} of {len(binned)}")
    return f"{metric_name}, correct at a mean score of {', '.join(cells)}; {fit_platt_scaling(outcomes)}"
