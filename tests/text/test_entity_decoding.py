from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee.text.candidates import ALL_ENTITY_TYPES, MENTION_KINDS, MENTION_TYPES
from mmee.text.entity_decoding import ArgumentConstraint, MentionDecoder, TagScores, find_best_tags, merge_constraints

DECODER = MentionDecoder(span_weight=4, type_weight=2)
PLACES = frozenset({"GPE", "LOC", "FAC"})
AGENTS = frozenset({"PER", "ORG", "GPE"})


def build_scores(tags, confidence=0.9):
    """`tags` are such as "B-PER", "I-PER" and "O"."""
    types = np.full((len(tags), len(MENTION_TYPES)), (1 - confidence) / (len(MENTION_TYPES) - 1), np.float32)
    for index, tag in enumerate(tags):
        types[index, MENTION_TYPES.index(tag[2:] or "OBJ")] = confidence
    continuation = np.array([confidence if tag[0] == "I" else 1 - confidence for tag in tags], np.float32)
    kinds = np.zeros((len(tags), len(MENTION_KINDS)), np.float32)
    return TagScores(np.log(types), kinds, np.log(np.stack([1 - continuation, continuation], 1)))


def decode_spans(scores, constraints=()):
    mentions = DECODER.decode_mentions(0, scores, [0] * len(scores.types), constraints)
    return [(mention.first_word, mention.last_word, mention.entity_type) for mention in mentions]


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_equals_brute_force(seed):
    emissions = np.random.default_rng(seed).normal(size=(3, 17)).astype(np.float32)

    def is_valid(tags):
        return all(tag not in range(8, 16) or previous in (tag, tag - 8) for previous, tag in pairwise((16, *tags)))

    expected = max(filter(is_valid, product(range(17), repeat=3)), key=lambda tags: emissions[range(3), tags].sum())
    assert find_best_tags(emissions) == list(expected)


def test_adjacent_mentions_stay_separate():
    assert decode_spans(build_scores(["B-PER", "B-PER", "I-PER", "O"])) == [(0, 0, "PER"), (1, 2, "PER")]


def test_an_object_is_a_mention_only_as_an_argument():
    scores = build_scores(["O", "O", "O"])
    assert decode_spans(scores) == []
    assert decode_spans(scores, [ArgumentConstraint(1, 1, 1, "OBJ", ALL_ENTITY_TYPES)]) == [(1, 1, "OBJ")]


def test_a_role_overrides_a_tagger_type_that_does_not_fit():
    constraint = ArgumentConstraint(0, 1, 0, "FAC", PLACES)
    assert decode_spans(build_scores(["B-ORG", "I-ORG"]), [constraint]) == [(0, 1, "FAC")]


@pytest.mark.parametrize(("confidence", "expected"), [(0.6, (0, 0, "PER")), (0.999, (0, 1, "PER"))])
def test_only_a_confident_tagger_changes_an_argument_span(confidence, expected):
    constraint = ArgumentConstraint(0, 0, 0, "PER", AGENTS)
    assert decode_spans(build_scores(["B-PER", "I-PER"], confidence), [constraint])[0] == expected


def test_overlapping_arguments_share_the_first_span_and_the_common_types():
    first, second, third = merge_constraints(
        [
            ArgumentConstraint(2, 3, 2, "ORG", AGENTS),
            ArgumentConstraint(3, 3, 3, "GPE", PLACES),
            ArgumentConstraint(2, 2, 2, "WEA", frozenset({"WEA"})),
        ]
    )
    assert first is second
    assert (first.first_word, first.last_word, first.allowed_types) == (2, 3, {"GPE"})
    assert third is None


@given(
    st.integers(0, 1000),
    st.lists(
        st.tuples(st.integers(0, 7), st.integers(0, 2), st.frozensets(st.sampled_from(MENTION_TYPES), min_size=1))
    ),
)
def test_mentions_are_disjoint_and_cover_each_argument_with_an_allowed_type(seed, arguments):
    rng = np.random.default_rng(seed)
    scores = TagScores(*(-rng.exponential(5, (10, width)).astype(np.float32) for width in (8, 3, 2)))
    constraints = [ArgumentConstraint(first, first + extra, first, None, types) for first, extra, types in arguments]
    merged = merge_constraints(constraints)
    spans = decode_spans(scores, list({id(item): item for item in merged if item}.values()))
    assert all(earlier[1] < later[0] for earlier, later in pairwise(spans))
    for constraint, shared in zip(constraints, merged, strict=True):
        if shared:
            [entity_type] = [name for first, last, name in spans if first <= shared.head_word <= last]
            assert entity_type in constraint.allowed_types
