"""Cluster metrics against published worked examples, and against their definitions."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee.scoring.clusters import score_clusters


def score_partitions(gold, predicted):
    """Each argument is a string of clusters, with one character for each mention."""
    sides = ({mention: cluster for cluster in side.split() for mention in cluster} for side in (gold, predicted))
    return score_clusters(*sides)


def test_example_of_pradhan_2014():
    counts = score_partitions("abc defg", "ab cd fghi")
    assert (counts.muc.precision, counts.muc.recall) == (40, 40)
    assert (counts.b_cubed.precision, counts.b_cubed.recall) == pytest.approx((50, 100 * 35 / 84))
    assert (counts.ceaf_e.precision, counts.ceaf_e.recall, counts.ceaf_e.f1) == pytest.approx((130 / 3, 65, 52))
    assert counts.f1 == pytest.approx((40 + 500 / 11) / 2)
    assert counts.conll_f1 == pytest.approx((40 + 500 / 11 + 52) / 3)


@pytest.mark.parametrize(
    ("predicted", "expected_f1"),
    [
        ("12345 6789ABC", (94.7, 86.5, 73.3)),
        ("1234589ABC 67", (94.7, 73.7, 66.7)),
        ("123456789ABC", (90.0, 54.5, 29.4)),
        ("1 2 3 4 5 6 7 8 9 A B C", (0, 40.0, 17.8)),
    ],
)
def test_examples_of_luo_2005(predicted, expected_f1):
    counts = score_partitions("12345 67 89ABC", predicted)
    assert (counts.muc.f1, counts.b_cubed.f1, counts.ceaf_e.f1) == pytest.approx(expected_f1, abs=0.05)


labelings = st.dictionaries(st.integers(0, 7), st.integers(0, 3), min_size=1)


def get_clusters(labeling):
    return [{mention for mention in labeling if labeling[mention] == label} for label in set(labeling.values())]


@given(labelings, labelings)
def test_recall_matches_the_definitions(gold, predicted):
    keys = get_clusters(gold)
    responses = get_clusters(predicted)
    counts = score_clusters(gold, predicted)
    partition_sizes = [len({predicted.get(mention, (mention,)) for mention in key}) for key in keys]
    assert counts.correct == len(gold) - sum(partition_sizes)
    b_cubed = sum(len(key & response) / len(key) for key in keys for response in responses for _ in key & response)
    assert counts.b_cubed.recall == pytest.approx(100 * b_cubed / len(gold))
    best_similarity = max(
        sum(2 * len(key & response) / (len(key) + len(response)) for key, response in zip(keys, order, strict=False))
        for order in permutations(responses + [set()] * (len(keys) - len(responses)))
    )
    assert counts.ceaf_e.recall == pytest.approx(100 * best_similarity / len(keys))


@given(labelings, labelings)
def test_swapping_the_sides_swaps_precision_and_recall(first, second):
    forward = score_clusters(first, second)
    backward = score_clusters(second, first)
    for name in ("muc", "b_cubed", "ceaf_e"):
        assert getattr(forward, name).precision == pytest.approx(getattr(backward, name).recall)


@given(labelings, labelings, labelings, labelings)
def test_the_sum_over_documents_equals_the_score_of_their_union(gold, predicted, other_gold, other_predicted):
    def concatenate_documents(*documents):
        return {(index, key): (index, label) for index, items in enumerate(documents) for key, label in items.items()}

    total = score_clusters(gold, predicted) + score_clusters(other_gold, other_predicted)
    union = score_clusters(concatenate_documents(gold, other_gold), concatenate_documents(predicted, other_predicted))
    assert (total.f1, total.conll_f1) == pytest.approx((union.f1, union.conll_f1))
