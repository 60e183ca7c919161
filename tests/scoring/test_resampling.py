from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import bootstrap

from mmee import InputError, Ontology, Result
from mmee.scoring import evaluate
from mmee.scoring.resampling import compare, intervals

ACE = Ontology.load("ace")


def make_document(number, starts, **fields):
    mentions = [{"trigger": {"start": start, "end": start + 1}} for start in starts]
    return Result(id=number, events=[{"type": "Life.Die", "text_mentions": mentions}], **fields)


def evaluate_tallies(tallies, **fields):
    """Each document has three gold triggers, and the numbers of correct and incorrect predictions in its tally."""
    gold = [make_document(number, range(3), **fields) for number in range(len(tallies))]
    predicted = [
        make_document(index, [*range(correct), *range(5, 5 + incorrect)])
        for index, (correct, incorrect) in enumerate(tallies)
    ]
    return evaluate(gold, predicted, ACE)


def compute_f1(correct, incorrect):
    return 200 * sum(correct) / (sum(correct) + sum(incorrect) + 3 * len(correct))


def test_interval_matches_scipy_bootstrap():
    tallies = np.random.default_rng(1).integers(4, size=(40, 2))
    expected = bootstrap(
        tuple(tallies.T), compute_f1, paired=True, method="percentile", random_state=1, n_resamples=4000
    )
    actual = intervals(evaluate_tallies(tallies.tolist()), 4000)
    assert actual["text_event"] == pytest.approx(tuple(expected.confidence_interval), abs=0.7)
    assert "image_event" not in actual
    assert actual == intervals(evaluate_tallies(tallies.tolist()), 4000)


def test_windows_of_one_source_are_one_sample():
    assert intervals(evaluate_tallies([(3, 0), (0, 3)]), 500)["text_event"] == (0, 100)
    assert intervals(evaluate_tallies([(3, 0), (0, 3)], doc_id="same"), 500) == {}


tally = st.tuples(st.integers(0, 3), st.integers(0, 3))


@settings(max_examples=30)
@given(st.lists(st.tuples(tally, tally), min_size=1, max_size=7))
def test_p_matches_the_exact_permutation_test(pairs):
    def compute_difference(swaps):
        sides = zip(*(pair[::-1] if swap else pair for pair, swap in zip(pairs, swaps, strict=True)), strict=True)
        first, second = (compute_f1(*zip(*side, strict=True)) for side in sides)
        return first - second

    observed = compute_difference([0] * len(pairs))
    exact = np.mean(
        [abs(compute_difference(swaps)) >= abs(observed) - 1e-9 for swaps in product((0, 1), repeat=len(pairs))]
    )
    actual = compare(*map(evaluate_tallies, zip(*pairs, strict=True)), 5000)["text_event"]
    assert actual.difference == pytest.approx(observed, abs=1e-9)
    assert actual.p == pytest.approx(exact, abs=0.025)


def test_the_difference_is_paired():
    tallies = [(0, 3), (2, 0)] * 10
    worse = evaluate_tallies(tallies)
    better = evaluate_tallies([(correct + 1, incorrect) for correct, incorrect in tallies])
    assert intervals(better, 2000)["text_event"][0] < intervals(worse, 2000)["text_event"][1]
    actual = compare(better, worse, 2000)["text_event"]
    assert actual.interval[0] > 15
    assert actual.p < 0.001


def test_two_settings_are_not_compared():
    gold = [make_document(1, [0])]
    with pytest.raises(InputError, match="only one of the two"):
        compare(evaluate(gold, [make_document(1, [0], given="mentions")], ACE), evaluate(gold, gold, ACE), 10)
