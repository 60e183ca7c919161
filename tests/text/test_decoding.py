"""Decoding from plain tensors."""

import pytest
import torch

from mmee.text.argument_head import ENTITY_TYPES, ArgumentLogits
from mmee.text.decoding import TriggerWord, decode_argument_spans, merge_adjacent_triggers


def decode_spans(role_probabilities, bounds, relations=None, threshold=0.4):
    """`bounds` has the (first word, last word) that each word points to."""
    length = len(bounds)
    starts, ends = (20 * torch.eye(length)[list(indices)] for indices in zip(*bounds, strict=True))
    entity_types = torch.eye(len(ENTITY_TYPES))[[ENTITY_TYPES.index("PER")] * length]
    roles = torch.tensor(role_probabilities).log()
    logits = ArgumentLogits(torch.zeros(1, 3), roles[None], entity_types[None], starts[None], ends[None])
    [spans] = decode_argument_spans(logits, [relations or ["dep"] * length], threshold)
    return [(span.first_word, span.last_word, span.role_index, span.entity_type, span.probability) for span in spans]


def test_a_span_has_the_mean_probability_of_its_words():
    spans = decode_spans([[0.1, 0.9, 0], [0.3, 0.7, 0], [1, 0, 0], [0.4, 0, 0.6]], [(0, 1), (0, 1), (2, 2), (3, 3)])
    assert spans == [(0, 1, 1, "PER", pytest.approx(0.8)), (3, 3, 2, "PER", pytest.approx(0.6))]


def test_a_span_under_the_threshold_is_dropped():
    assert decode_spans([[0.5, 0.5], [0.9, 0.1]], [(0, 1), (0, 1)]) == []


def test_the_better_supported_of_two_overlapping_spans_is_kept():
    spans = decode_spans([[0.1, 0.9]] * 3, [(0, 1), (0, 1), (1, 2)])
    assert [span[:2] for span in spans] == [(0, 1)]


def test_a_span_includes_all_syllables_of_its_word():
    spans = decode_spans([[0.1, 0.9], [1, 0], [1, 0]], [(0, 0), (1, 1), (2, 2)], ["nsubj", "goeswith", "root"])
    assert [span[:2] for span in spans] == [(0, 1)]


def test_adjacent_triggers_merge_only_within_a_type_or_a_word():
    triggers = [TriggerWord(0, 1, 0.6), TriggerWord(1, 1, 0.9), TriggerWord(2, 2, 0.7), TriggerWord(3, 3, 0.8)]
    assert merge_adjacent_triggers(triggers, ["dep"] * 4) == triggers[1:]
    assert merge_adjacent_triggers(triggers, ["dep", "dep", "dep", "goeswith"]) == [triggers[1], triggers[3]]
