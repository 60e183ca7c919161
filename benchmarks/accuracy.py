"""The dev scores, from raw text and image files: python -m benchmarks.accuracy DATA

With --check, it scores a slice and fails if a score is below its minimum.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import get_args

from benchmarks.calibration import format_reliability
from mmee import Extractor, Ontology, Result
from mmee.config import Precision
from mmee.io import read_results
from mmee.io.corpora.m2e2 import read_m2e2
from mmee.scoring import evaluate
from mmee.scoring.counts import Counts
from mmee.scoring.spans import by_realis


@dataclass
class _Measurement:
    datasets: tuple[str, ...]
    metric_name: str
    min_value: float  # on the slice; slightly below the shipped weights' value, because precision varies by CPU
    statistic: str = "f1"


_SENTENCES = "news-sentences/dev.jsonl.gz"
_M2E2 = "m2e2-dev"
_CAPTIONED = "news-photos/captioned.dev.jsonl"
_UNCAPTIONED = "news-photos/uncaptioned.dev.jsonl"
_DETACHED = "news-photos/detached.dev.jsonl"
_SLICE_STRIDES = {_SENTENCES: 2, _M2E2: 2}
_MEASUREMENTS = [
    _Measurement((_SENTENCES,), "text_event", 86),
    _Measurement((_SENTENCES,), "text_argument", 71),
    _Measurement((_SENTENCES,), "realis", 76, "macro F1"),
    _Measurement((_CAPTIONED,), "text_event", 83),
    _Measurement((_CAPTIONED,), "text_argument", 63),
    _Measurement((_M2E2,), "text_event", 76, "recall"),
    _Measurement((_CAPTIONED, _UNCAPTIONED), "image_event", 63),
    _Measurement((_CAPTIONED, _UNCAPTIONED), "image_argument", 48),
    _Measurement((_CAPTIONED,), "multimedia_event", 49),
    _Measurement((_DETACHED,), "multimedia_event", 38),
]


def _read_gold(data_directory: Path, dataset: str, is_slice: bool) -> list[Result]:
    path = data_directory / dataset
    documents = read_m2e2([path]) if dataset == _M2E2 else list(read_results(path))
    return documents[:: _SLICE_STRIDES.get(dataset, 1)] if is_slice else documents


def _compute_value(measurement: _Measurement, gold: list[Result], predicted: list[Result]) -> tuple[float, Counts]:
    if measurement.metric_name == "realis":
        class_counts = by_realis(zip(gold, predicted, strict=True)).values()
        return fmean(counts.f1 for counts in class_counts), sum(class_counts, Counts())
    ontology = Ontology.load("m2e2" if _M2E2 in measurement.datasets else "ace")
    counts = evaluate(gold, predicted, ontology).scores[measurement.metric_name]
    return getattr(counts, measurement.statistic), counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with the dev sets")
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--precision", choices=get_args(Precision))
    args = parser.parse_args()
    extractor = Extractor.load(preset=args.preset, model=args.model, precision=args.precision)
    datasets = dict.fromkeys(dataset for measurement in _MEASUREMENTS for dataset in measurement.datasets)
    gold = {dataset: _read_gold(args.data, dataset, args.check) for dataset in datasets}
    predicted = {dataset: list(extractor.pipe(documents)) for dataset, documents in gold.items()}

    print(f"{extractor.name}, {extractor.precision}")
    has_regression = False
    for measurement in _MEASUREMENTS:
        value, counts = _compute_value(
            measurement,
            [document for dataset in measurement.datasets for document in gold[dataset]],
            [document for dataset in measurement.datasets for document in predicted[dataset]],
        )
        line = f"  {measurement.metric_name} {measurement.statistic} {value:.1f}"
        line += f" ({counts.correct} correct, {counts.predicted} predicted, {counts.gold} gold)"
        if args.check:
            is_below = value < measurement.min_value
            has_regression |= is_below
            line += f"  {'BELOW' if is_below else 'above'} the minimum of {measurement.min_value}"
        print(" + ".join(measurement.datasets), line, sep="\n")
    if not args.check:
        evaluation = evaluate(gold[_SENTENCES], predicted[_SENTENCES], Ontology.load("ace"))
        for metric_name in ("text_event", "text_argument"):
            print(format_reliability(evaluation, metric_name))
    return int(has_regression)


if __name__ == "__main__":
    raise SystemExit(main())
