from mmee.document import BODY, TITLE, PassageKey
from mmee.events import ImageArgument, TextArgument
from mmee.joint.linking import ground_arguments, select_linked_sentences


def list_groundings(words, boxes):
    """words: (role, is plural, entity type); boxes: (role, score)."""
    arguments = [TextArgument(role=role, start=0, end=1, entity_type=entity_type) for role, _, entity_type in words]
    image_arguments = [ImageArgument(role=role, box=(0, 0, 1, 1), score=score) for role, score in boxes]
    return list(ground_arguments(arguments, [is_plural for _, is_plural, _ in words], image_arguments, 0.5))


def test_the_most_similar_body_sentence_is_linked():
    assert select_linked_sentences({1: 0.5, 2: 0.7}, [BODY] * 3, "p", 0.3) == {2}


def test_a_sentence_under_the_threshold_is_not_linked():
    assert select_linked_sentences({0: 0.2}, [BODY], "p", 0.3) == set()


def test_the_title_does_not_displace_the_body_sentence():
    assert select_linked_sentences({0: 0.9, 1: 0.5}, [TITLE, BODY], "p", 0.3) == {0, 1}


def test_only_the_images_own_caption_is_linked():
    keys = [BODY, PassageKey(caption_of="p"), PassageKey(caption_of="q")]
    assert select_linked_sentences({0: 0.5, 1: 1, 2: 0}, keys, "p", 0.3) == {0, 1}


def test_a_plural_is_grounded_in_all_boxes_of_its_role_and_a_singular_in_the_only_one():
    words = [("Agent", True, "PER"), ("Person", False, "PER"), ("Place", False, "FAC")]
    assert list_groundings(words, [("Person", 0.9), ("Agent", 0.8), ("Agent", 0.7)]) == [(0, 1), (0, 2), (1, 0)]


def test_an_ambiguous_role_is_not_grounded():
    assert list_groundings([("Agent", False, "PER")], [("Agent", 0.9), ("Agent", 0.4)]) == []
    assert list_groundings([("Agent", True, "PER"), ("Agent", True, "PER")], [("Agent", 0.9)]) == []


def test_a_country_and_a_low_scoring_box_are_not_grounded():
    assert list_groundings([("Agent", False, "GPE"), ("Person", True, "PER")], [("Agent", 0.9), ("Person", 0.4)]) == []
