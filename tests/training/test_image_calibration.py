import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee import InputError, Result
from mmee.config import PairingConfig
from mmee.training.folds import split_by_story
from mmee.training.fusion_fitting import fit_settings
from mmee.training.image_calibration_stage import compute_min_threshold, list_best_thresholds, select_precise_threshold
from mmee.training.image_transforms import detach_captions, iter_unrelated_documents


def build_document(story, caption):
    event = {
        "type": "Conflict.Demonstrate",
        "text_mentions": [{"caption_of": "p", "trigger": {"start": caption.index("protest"), "end": len(caption) - 1}}],
        "image_mentions": [{"image": "p"}],
        "links": [{"text_mention": 0, "image_mention": 0}],
    }
    return Result(id=story, text="A title.", images=[{"id": "p", "path": "p.jpg", "caption": caption}], events=[event])


def test_detached_captions_keep_their_triggers_and_unrelated_texts_have_no_links():
    detached = [detach_captions(build_document(*item)) for item in [("a", "Nurses protest."), ("b", "We protest.")]]
    unrelated = list(iter_unrelated_documents(detached, 0))
    assert [document.text for document in unrelated] == ["A title.\n\nWe protest.", "A title.\n\nNurses protest."]
    for document in (*detached, *unrelated):
        [(_, mention)] = document.iter_text_mentions()
        assert (mention.caption_of, document.text[mention.trigger.start : mention.trigger.end]) == (None, "protest")
    assert not any(event.links for document in unrelated for event in document.events)


def test_folds_partition_the_stories_and_balance_the_images():
    assert split_by_story([*"aaaabbcd"], 2) == [{"a"}, {"b", "c", "d"}]
    with pytest.raises(InputError, match="3 folds need as many stories or document ids, got 2"):
        split_by_story([*"aab"], 3)


def test_fitted_settings_minimize_the_loss_within_their_bounds():
    def compute_loss(config):
        return 1000 * ((config.bias - 3) ** 2 + (config.alignment_weight + 1) ** 2)

    fitted = fit_settings(PairingConfig(), {"bias": (-9, None), "alignment_weight": (0, None)}, compute_loss)
    assert (fitted.bias, fitted.alignment_weight) == (pytest.approx(3, abs=0.01), 0)


def test_the_threshold_maximizes_f1_above_its_minimum():
    outcomes = [(0.9, True), (0.6, True), (0.305, False), (0.2, False)]
    assert list_best_thresholds(outcomes, 2) == [percent / 100 for percent in range(31, 61)]
    assert list_best_thresholds(outcomes, 2, min_threshold=0.7)[0] == 0.7


@given(st.lists(st.floats(0, 1)), st.floats(0, 1))
def test_at_most_the_given_rate_of_negatives_exceeds_the_minimum_threshold(scores, rate):
    threshold = compute_min_threshold(scores, rate)
    assert sum(score > threshold for score in scores) <= rate * len(scores)


def test_a_role_is_reported_only_above_a_score_at_which_it_was_precise():
    errors = [(0.595, False)] * 9
    assert select_precise_threshold([(0.9, True)] * 9 + errors, 0.85) == 0.6
    assert select_precise_threshold([(0.9, True)] * 2 + errors, 0.85) == 1
