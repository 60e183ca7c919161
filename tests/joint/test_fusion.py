"""Classification, pairing and fusion on plain tensors. Type 0 is "no event"."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmee.config import FusionConfig, PairingConfig, RetrievalConfig
from mmee.joint.classification import combine_zero_shot_probabilities, compute_type_compatibility, select_best_types
from mmee.joint.fusion import (
    apply_text_evidence,
    extract_text_evidence,
    fuse_words_into_event_node,
    keep_confirmed_triggers,
    weigh_text_evidence,
)
from mmee.joint.pairing import PairLogits, combine_pair_logits, select_top_k_sentences
from mmee.joint.type_groups import build_type_groups, compute_group_softmax, mask_most_probable_types

FUSION = FusionConfig()
PLAIN_WORD = [1 - 2e-6, 1e-6, 1e-6]
TRIGGER = [0.1, 0.9 - 1e-6, 1e-6]
ONE_GROUP = torch.ones(1, 3, dtype=torch.bool)
TWO_GROUPS = build_type_groups([["Flood", "Fire"]], ["", "Flood", "Rescue", "Fire"], torch.device("cpu"))


def compute_text_evidence(words, similarity, is_caption, config):
    return weigh_text_evidence(extract_text_evidence(words, similarity, is_caption, config), config)[0]


def test_types_compete_only_within_their_group():
    probabilities = compute_group_softmax(torch.tensor([[1.0, 6, 4, 3]]).log(), TWO_GROUPS)
    assert probabilities.tolist() == [pytest.approx([0.2, 0.6, 0.8, 0.3])]
    assert mask_most_probable_types(probabilities, TWO_GROUPS).tolist() == [[False, True, True, False]]
    assert not mask_most_probable_types(torch.tensor([[0.9, 0.3, 0.1, 0.2]]), TWO_GROUPS).any()


@given(st.integers(0, 1000))
def test_a_caption_with_no_trigger_lowers_no_type_of_any_group(seed):
    unimodal = compute_group_softmax(torch.randn(1, 4, generator=torch.Generator().manual_seed(seed)), TWO_GROUPS)
    config = FusionConfig(eventless_caption_weight=0, min_image_probability=0)
    evidence = extract_text_evidence(torch.tensor([[1, 1e-6, 1e-6, 1e-6]] * 5), 1, True, config)
    fused = apply_text_evidence(unimodal, unimodal, evidence, TWO_GROUPS, config)
    torch.testing.assert_close(fused, unimodal, atol=1e-4, rtol=0)


def test_trained_types_divide_the_probability_that_zero_shot_types_leave():
    is_zero_shot = torch.tensor([False, False, True])
    logits = torch.tensor([[0.5, 0.5, 9]]).log()
    probabilities = combine_zero_shot_probabilities(torch.tensor([[4.0]]).log(), is_zero_shot, logits)
    assert probabilities.tolist() == [pytest.approx([0.1, 0.1, 0.8])]


def test_a_row_is_selected_only_for_its_best_type():
    probabilities = torch.tensor([[0.25, 0.75, 0], [0.75, 0.25, 0], [0, 0.45, 0.55]])
    assert list(select_best_types(probabilities, 0.4, [False, True, False])) == [(0, 1, 0.75)]


def test_compatibility_counts_only_the_types_that_are_plausible_for_the_image():
    sentences = [torch.tensor([PLAIN_WORD, TRIGGER])]
    images = torch.tensor([[0.8, 0.2, 0], [0.1, 0.1, 0.8]])
    assert compute_type_compatibility(sentences, images, 0.15).tolist() == [pytest.approx([0.9, 0], abs=1e-5)]


def test_reranking_takes_each_images_top_candidates():
    logits = torch.tensor([[9.0, 0], [2, 0], [1, 0], [0, 5]])
    candidate_mask = torch.tensor([[False, False], [True, False], [True, False], [False, True]])
    assert select_top_k_sentences(logits, candidate_mask, 1).tolist() == [False, True, False, True]


def test_pair_logits_combine_both_scores_and_penalize_the_weaker_image():
    config = PairingConfig(alignment_weight=0.5, text_tower_weight=2, mean_image_weight=1, bias=4, competition_weight=1)
    logits = PairLogits(
        alignment=torch.tensor([[2.0, 0], [1, 1]]),
        projection=torch.tensor([[9.0, 9, 9], [2, 2, 1]]),
        text_tower=torch.tensor([[0.5, 0, 3], [0, 0, 0]]),
        has_text_tower=torch.tensor([[True], [False]]),
    )
    assert combine_pair_logits(logits, config).tolist() == [[3, -1], [1, 1]]
    retrieval = RetrievalConfig(alignment_weight=0, projection_weight=2, mean_image_weight=1, bias=-1)
    assert combine_pair_logits(logits, config.model_copy(update={"retrieval": retrieval}))[1].tolist() == [2, 2]


def test_an_event_node_moves_towards_the_word_that_triggers_its_type():
    words = torch.tensor([[0.0, 1], [0, -1]])
    fused = fuse_words_into_event_node(torch.tensor([1.0, 0]), words, torch.zeros(2), torch.tensor([1.0, 0]), 1, FUSION)
    assert fused.tolist() == pytest.approx([0.5, 0.5], abs=0.02)


def test_a_caption_counts_against_omitted_types_and_a_body_sentence_does_not():
    words = torch.tensor([TRIGGER, PLAIN_WORD])
    caption = compute_text_evidence(words, 1, True, FUSION)
    body = compute_text_evidence(words, 0.5, False, FUSION)
    assert caption.sign().tolist() == [0, 1, -1]
    assert body.tolist() == pytest.approx([0, float(caption[1]) / 4, 0])


def test_an_early_trigger_is_stronger_evidence_than_a_late_one():
    words = torch.tensor([TRIGGER, *[PLAIN_WORD] * 30])
    assert compute_text_evidence(words, 1, True, FUSION)[1] > compute_text_evidence(words.flip(0), 1, True, FUSION)[1]


def test_text_cannot_give_an_image_a_type_that_it_rules_out():
    unimodal = torch.tensor([[0.945, 0.005, 0.05]])
    evidence = extract_text_evidence(torch.tensor([[0.0, 1, 0], [0, 0, 1]]), 1, True, FUSION)
    probabilities = apply_text_evidence(unimodal, unimodal, evidence, ONE_GROUP, FUSION)
    assert probabilities[0, 1] == 0
    assert probabilities.argmax() == 2


@given(st.integers(0, 1000), st.integers(0, 3))
def test_an_image_never_weakens_a_trigger_and_raises_only_its_own_type(seed, image_type):
    unimodal, fused = torch.randn(2, 6, 4, generator=torch.Generator().manual_seed(seed)).softmax(-1)
    result = keep_confirmed_triggers(fused, unimodal, torch.arange(4) == image_type)
    best_types = 1 + unimodal[:, 1:].argmax(1)
    assert (result[range(6), best_types] >= unimodal[range(6), best_types]).all()
    assert result[best_types != image_type].equal(unimodal[best_types != image_type])
