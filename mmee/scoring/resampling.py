"""Bootstrap confidence intervals, and a paired significance test of two systems."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mmee.errors import InputError
from mmee.scoring.counts import Counts
from mmee.scoring.evaluation import EvaluationResult

type Interval = tuple[float, float]
type _Array = NDArray[np.floating[Any]]

_BATCH_SIZE = 100
_NO_COUNTS = Counts()


class Difference(NamedTuple):
    other_f1: float
    difference: float
    interval: Interval | None
    p: float


def _stack_ratios(report: EvaluationResult, metric_names: Sequence[str]) -> _Array:
    """Return [sources, metrics, 2, 4]: the two `Ratios` of each metric, summed over each source document.

    Windows of one source document, which share a `doc_id`, are not independent, so they are sampled together.
    """
    source_indices: dict[tuple[bool, str], int] = {}
    rows = []
    ratios = []
    for scores in report.document_scores:
        source_id = (scores.gold.model_extra or {}).get("doc_id")
        key = source_id is None, str(scores.gold.id if source_id is None else source_id)
        rows.append(source_indices.setdefault(key, len(source_indices)))
        ratios.append([scores.counts.get(name, _NO_COUNTS).get_components() for name in metric_names])
    stacked = np.zeros((len(source_indices), len(metric_names), 2, 4))
    np.add.at(stacked, np.array(rows, dtype=int), np.reshape(ratios, (len(rows), *stacked.shape[1:])))
    return stacked


def _compute_f1(ratios: _Array) -> _Array:
    """`Counts.f1` for [..., 2, 4] `ratios`, as [...]. It is NaN where there is neither a prediction nor a label."""
    precision_numerator, precision_denominator, recall_numerator, recall_denominator = np.moveaxis(ratios, -1, 0)
    numerator = 100 * 2 * precision_numerator * recall_numerator
    denominator = precision_numerator * recall_denominator + recall_numerator * precision_denominator
    f1 = np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)
    mean_f1: _Array = np.where(ratios.any((-2, -1)), f1.mean(-1), np.nan)
    return mean_f1


def _iter_batch_sizes(resamples: int) -> Iterator[int]:
    return (min(_BATCH_SIZE, resamples - start) for start in range(0, resamples, _BATCH_SIZE))


def _bootstrap_f1(ratios: _Array, resamples: int) -> _Array:
    """Return [resamples, metrics]. The seed is fixed, so two systems get the same samples, and a run is repeatable."""
    generator = np.random.default_rng(0)
    size = len(ratios)
    totals = []
    for batch_size in _iter_batch_sizes(resamples):
        weights = [np.bincount(generator.integers(size, size=size), minlength=size) for _ in range(batch_size)]
        totals.append(np.tensordot(np.array(weights, dtype=float), ratios, 1))
    return _compute_f1(np.concatenate(totals))


def _compute_percentile_interval(samples: _Array) -> Interval | None:
    defined = samples[~np.isnan(samples)]
    if not len(defined):
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def intervals(report: EvaluationResult, resamples: int) -> dict[str, Interval]:
    """Return the 95% percentile bootstrap interval (Efron 1979) of each F1 in `report`, from `resamples` samples.

    A single source document has no interval.
    """
    names = report.get_reported_names()
    if not resamples or len(ratios := _stack_ratios(report, list(names.values()))) < 2:
        return {}
    bounds = map(_compute_percentile_interval, _bootstrap_f1(ratios, resamples).T)
    return {name: interval for name, interval in zip(names, bounds, strict=True) if interval}


def _run_randomization_test(first: _Array, second: _Array, resamples: int) -> tuple[_Array, _Array]:
    """Return each metric's F1 difference and two-sided p, from random swaps of the systems' ratios on a source."""

    def compute_difference(swapped: _Array) -> _Array:
        return np.nan_to_num(_compute_f1(first.sum(0) - swapped)) - np.nan_to_num(_compute_f1(second.sum(0) + swapped))

    generator = np.random.default_rng(0)
    observed = compute_difference(np.zeros(first.shape[1:]))
    extreme_counts = np.zeros(len(observed))
    for batch_size in _iter_batch_sizes(resamples):
        swaps = generator.integers(2, size=(batch_size, len(first))).astype(float)
        differences = compute_difference(np.tensordot(swaps, first - second, 1))
        extreme_counts += (abs(differences) >= abs(observed) - 1e-9).sum(0)
    return observed, (extreme_counts + 1) / (resamples + 1)


def compare(report: EvaluationResult, other: EvaluationResult, resamples: int) -> dict[str, Difference]:
    """Return each F1 of `report` minus that of `other`, with a p by approximate randomisation (Noreen 1989).

    `resamples` is the number of samples of both the interval and the test.
    """
    if report.given != other.given:
        raise InputError("only one of the two prediction files was given the gold mentions, so they cannot be compared")
    ids, other_ids = ([scores.gold.id for scores in result.document_scores] for result in (report, other))
    if report.rules != other.rules or ids != other_ids:
        raise ValueError("a paired test needs the same documents and rules in report and other")
    if not ids:
        return {}
    names = {name: key for name, key in report.get_reported_names().items() if key in other.scores}
    first = _stack_ratios(report, list(names.values()))
    second = _stack_ratios(other, list(names.values()))
    observed, p_values = _run_randomization_test(first, second, resamples)
    first_f1 = _bootstrap_f1(first, resamples)
    second_f1 = _bootstrap_f1(second, resamples)
    is_undefined = np.isnan(first_f1) & np.isnan(second_f1)
    differences = np.where(is_undefined, np.nan, np.nan_to_num(first_f1) - np.nan_to_num(second_f1))
    return {
        name: Difference(
            other.scores[key].f1,
            float(observed[index]),
            _compute_percentile_interval(differences[:, index]) if len(first) > 1 else None,
            float(p_values[index]),
        )
        for index, (name, key) in enumerate(names.items())
        if first[:, index].any() or second[:, index].any()
    }
