from collections import Counter

import pytest

from mmee import Ontology
from text.attribution import read_attribution_sentences
from text.attribution.parser import parse_sentence

ONTOLOGY = Ontology.load("ace")
PERPETRATOR_ROLES = {"Agent", "Attacker", "Buyer", "Seller", "Giver", "Recipient"}


@pytest.fixture(scope="module")
def documents_by_split():
    return {split: read_attribution_sentences(split) for split in ("train", "measure")}


@pytest.fixture(scope="module")
def documents(documents_by_split):
    return documents_by_split["train"] + documents_by_split["measure"]


def test_splits_have_expected_sizes(documents_by_split):
    kind_counts = Counter(document.kind for document in documents_by_split["measure"])
    assert kind_counts == {"alleged": 60, "cleared": 30, "bystander": 40, "plain": 70}
    assert len(documents_by_split["train"]) >= 1100


def test_sentences_are_unique_within_and_across_splits(documents):
    text_counts = Counter(document.text.casefold() for document in documents)
    assert [text for text, count in text_counts.items() if count > 1] == []


def test_labels_match_ontology_and_text(documents):
    for document in documents:
        source_spans = [mention for entity in document.entities for mention in entity.mentions]
        for type_name, mention in document.iter_text_mentions():
            assert {argument.role for argument in mention.arguments} <= set(ONTOLOGY.types[type_name].roles)
            assert mention.source in {None, *(entity.id for entity in document.entities)}
            for span in [mention.trigger, *mention.arguments, *source_spans]:
                assert document.text[span.start : span.end] == span.text


def test_only_perpetrators_in_alleged_sentences_are_alleged(documents):
    for document in documents:
        for type_name, mention in document.iter_text_mentions():
            for argument in mention.arguments:
                if argument.attribution == "alleged":
                    assert document.kind == "alleged", document.id
                    assert argument.role in PERPETRATOR_ROLES, document.id
                    assert type_name.startswith(("Life.", "Conflict.", "Transaction.")), document.id


def test_parser_resolves_nested_spans_event_numbers_and_sources():
    line = "[Ada|Person Agent2~] was {held|Arrest} [today|Time1] for [plotting to {kill|Die?}|Crime], [police|@2] said."
    document = parse_sentence(line, ONTOLOGY)
    (arrest_type, arrest), (death_type, death) = document.iter_text_mentions()
    assert document.text == "Ada was held today for plotting to kill, police said."
    assert (arrest_type, arrest.realis, arrest.source) == ("Justice.Arrest-Jail", "actual", None)
    assert [(argument.role, argument.text, argument.attribution) for argument in arrest.arguments] == [
        ("Person", "Ada", "asserted"),
        ("Time", "today", "asserted"),
        ("Crime", "plotting to kill", "asserted"),
    ]
    assert (death_type, death.realis, death.source) == ("Life.Die", "possible", "e1")
    assert [(argument.role, argument.attribution) for argument in death.arguments] == [("Agent", "alleged")]
    assert [(entity.id, entity.mentions[0].text) for entity in document.entities] == [("e1", "police")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("[Ada {died|Die}.", "unbalanced brackets"),
        ("Ada [died|Die}.", "mismatched brackets"),
        ("Ada {passed away|Die}.", "one-word trigger"),
        ("Ada {left|Position}.", "exactly one event type"),
        ("[Ada|Target] {died|Die}.", "no event accepts"),
        ("[Ada|Victim2] {died|Die}.", "no event accepts"),
        ("[Ada|Victim?] {died|Die}.", "invalid argument label"),
        ("Ada {died|Die}, [police|@] and [medics|@] said.", "more than one source"),
    ],
)
def test_parser_rejects_invalid_markup(line, message):
    with pytest.raises(ValueError, match=message):
        parse_sentence(line, ONTOLOGY)
