from itertools import pairwise

import pytest

from mmee import Extractor
from mmee.entities import RELATION_SIGNATURES

REPORT = {
    "title": "Ruiz held after shooting in Lyon",
    "text": "Police arrested Ana Ruiz in Lyon on Monday. She is accused of killing two guards with a rifle.\n\n"
    "Her brother, Carlos Ruiz, said he was shocked. The World Health Organization condemned the attack. "
    "Mark Diaz, a spokesman for the WHO, lives in Geneva, Switzerland.",
    "images": [{"id": "portrait", "caption": "Carlos Ruiz speaks to reporters."}],
}


@pytest.fixture(scope="module", params=["default", "fast"])
def entity_extractor(request, extractor):
    return extractor if request.param == "default" else Extractor.load(preset=request.param)


@pytest.fixture(scope="module")
def result(entity_extractor):
    return entity_extractor(REPORT)


def get_entity(result, text):
    [entity] = [entity for entity in result.entities if any(mention.text == text for mention in entity.mentions)]
    return entity


def check_invariants(result):
    passages = result.get_passages()
    entities = {entity.id: entity for entity in result.entities}
    spans = {}
    for entity in result.entities:
        for mention in entity.mentions:
            assert passages[mention.passage_key][mention.start : mention.end] == mention.text
            assert spans.setdefault((str(mention.passage_key), mention.start, mention.end), entity) is entity
    assert all(first[0] != second[0] or first[2] <= second[1] for first, second in pairwise(sorted(spans)))
    for _, mention in result.iter_text_mentions():
        for argument in mention.arguments:
            assert (argument.entity is None) == (argument.entity_type is None)
            if argument.entity:
                entity = spans[str(mention.passage_key), argument.start, argument.end]
                assert (entity.id, entity.type) == (argument.entity, argument.entity_type)
    for relation in result.relations:
        head_types, tail_types = RELATION_SIGNATURES[relation.type]
        assert relation.head != relation.tail
        assert entities[relation.head].type in head_types
        assert entities[relation.tail].type in tail_types


def test_mentions_have_types_and_kinds(result):
    mentions = {(item.text, entity.type, item.kind) for entity in result.entities for item in entity.mentions}
    assert mentions >= {
        ("Ana Ruiz", "PER", "name"),
        ("She", "PER", "pronoun"),
        ("guards", "PER", "nominal"),
        ("rifle", "WEA", "nominal"),
        ("Lyon", "GPE", "name"),
        ("World Health Organization", "ORG", "name"),
    }
    check_invariants(result)


def test_people_who_share_a_surname_are_different_entities(result):
    assert get_entity(result, "She") is get_entity(result, "Ana Ruiz")
    assert get_entity(result, "he") is get_entity(result, "Carlos Ruiz")
    assert get_entity(result, "Ana Ruiz") is not get_entity(result, "Carlos Ruiz")


def test_entities_span_the_title_the_text_and_the_captions(result):
    assert [mention.in_title for mention in get_entity(result, "Lyon").mentions] == [True, False]
    assert get_entity(result, "Carlos Ruiz").mentions[-1].caption_of == "portrait"


def test_an_entity_is_named_by_its_fullest_name_or_its_noun_phrase(result):
    assert get_entity(result, "WHO").name == "World Health Organization"
    assert get_entity(result, "guards").name == "two guards"


def test_only_entity_valued_arguments_have_an_entity(result):
    entities = {item.text: item.entity for _, mention in result.iter_text_mentions() for item in mention.arguments}
    assert entities["guards"] == get_entity(result, "guards").id
    assert entities["Monday"] is None


@pytest.mark.parametrize(
    "expected",
    [
        ("Works-For", "Mark Diaz", "World Health Organization"),
        ("Lives-In", "Mark Diaz", "Geneva"),
        ("Located-In", "Geneva", "Switzerland"),
        ("Family-Of", "Ana Ruiz", "Carlos Ruiz"),
    ],
    ids=lambda relation: relation[0],
)
def test_relations_join_entities(result, expected, request):
    if result.model.startswith("fast") and expected[0] == "Works-For":
        request.applymarker(pytest.mark.xfail(strict=True, reason='the fast preset misses "spokesman for the WHO"'))
    names = {entity.id: entity.name for entity in result.entities}
    assert expected in {(relation.type, names[relation.head], names[relation.tail]) for relation in result.relations}


@pytest.mark.parametrize(
    "text",
    [
        "He",
        "...",
        "警方在北京逮捕了李明。他被指控杀害两名警卫。",
        "Полиция задержала Ивана Петрова в Москве. Он обвиняется в убийстве.",
        "Police arrested " + "Ana Ruiz and Mark Diaz of Lyon, " * 40,
        "Police arrested Ana Ruiz in Lyon. She shot two guards. " * 190,
    ],
    ids=["pronoun", "punctuation", "chinese", "russian", "long_sentence", "several_chunks"],
)
def test_invariants_hold_for_unusual_texts(entity_extractor, text):
    check_invariants(entity_extractor({"text": text}))


def test_invariants_hold_with_improbable_arguments():
    check_invariants(Extractor.load(preset="fast", min_score=0)(REPORT))
