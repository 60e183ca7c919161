"""Scores on types that were never trained on: python -m benchmarks.new_types DATA

With --baseline, the NLI and QA baseline is scored and timed on a sample, beside mmee on the same sample.
"""

import argparse
import random
import time
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path

from benchmarks.new_types import compute_f1_scores, read_held_out_corpora
from mmee import Extractor, Result
from text.corpora import Corpus

_SAMPLE_SIZES = {"GENEVA": 50, "CASIE": 120}  # the baseline takes seconds for each sentence
_TRIGGER_THRESHOLDS = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98)
_ARGUMENT_THRESHOLDS = (0, 0.1, *_TRIGGER_THRESHOLDS)


def _apply_thresholds(document: Result, trigger_threshold: float, argument_threshold: float) -> Result:
    filtered = document.model_copy(deep=True)
    filtered.events = [event for event in filtered.events if (event.text_mentions[0].score or 0) >= trigger_threshold]
    for _, mention in filtered.iter_text_mentions():
        mention.arguments = [argument for argument in mention.arguments if (argument.score or 0) >= argument_threshold]
    return filtered


def _compute_oracle_f1_scores(corpus: Corpus, predicted: list[Result]) -> list[float]:
    """Return each score at its best thresholds on `corpus` itself, which favours the baseline."""
    rows = [
        compute_f1_scores(corpus, [_apply_thresholds(document, *thresholds) for document in predicted])
        for thresholds in product(_TRIGGER_THRESHOLDS, _ARGUMENT_THRESHOLDS)
    ]
    return [max(column) for column in zip(*rows, strict=True)]


def _print_row(
    label: str,
    corpus: Corpus,
    predict: Callable[[list[Result]], Iterable[Result]],
    compute_scores: Callable[[Corpus, list[Result]], list[float]] = compute_f1_scores,
) -> None:
    list(predict(corpus.documents[:1]))  # loads the backbones
    start_time = time.perf_counter()
    predicted = list(predict(corpus.documents))
    sentences_per_second = len(predicted) / (time.perf_counter() - start_time)
    event_count = sum(len(document.events) for document in corpus.documents)
    cells = "".join(f"{score:9.1f}" for score in compute_scores(corpus, predicted))
    print(f"{label:26}{len(predicted):10}{event_count:7}{cells}{sentences_per_second:13.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--baseline", action="store_true")
    args = parser.parse_args()
    print(f"{'':43}{'strict F1':>18}{'F1 by overlap':>18}")
    print(f"{'':26} sentences events{'  trigger argument' * 2}  sentences/s")
    base_extractor = Extractor.load(model=args.model)
    for name, corpus in read_held_out_corpora(args.data).items():
        extractor = base_extractor.with_ontology(corpus.ontology)
        _print_row(name, corpus, extractor.pipe)
        if args.baseline and name in _SAMPLE_SIZES:
            from benchmarks.baseline import Baseline  # slow to import

            sample = Corpus(corpus.ontology, random.Random(1).sample(corpus.documents, _SAMPLE_SIZES[name]))
            baseline = Baseline(corpus.ontology, min(_TRIGGER_THRESHOLDS))
            _print_row("  sample, mmee", sample, extractor.pipe)
            _print_row("  sample, baseline", sample, baseline.pipe, _compute_oracle_f1_scores)


if __name__ == "__main__":
    main()
