import os
from datetime import date
from itertools import pairwise
from pathlib import Path

import pytest

from mmee import Ontology
from text.articles import build_gold_document, read_article_labels, read_corpus_documents, read_label_rows

ROWS = read_label_rows("train") + read_label_rows("measure")


@pytest.fixture
def data_directory(repository_root):
    directory = Path(os.environ.get("MMEE_DATA", repository_root / "../shared/data"))
    if not (directory / "corpora").is_dir():
        pytest.skip("no corpora in MMEE_DATA")
    return directory


def test_each_article_is_labelled_once_over_all_splits():
    keys = [(row["corpus"], row["id"]) for row in ROWS]
    assert keys
    assert len(keys) == len(set(keys))


def test_entity_mentions_do_not_overlap():
    for row in ROWS:
        offsets = sorted((start, end) for _, mentions in row["entities"] for start, end, _ in mentions)
        assert all(first[1] <= second[0] for first, second in pairwise(offsets)), row["id"]


def test_references_resolve_and_roles_belong_to_the_event_type():
    ontology = Ontology.load("ace")
    for row in ROWS:
        result = build_gold_document(row, {"text": ""})
        entities = {entity.id: entity for entity in result.entities}
        event_types = {event.id: event.type for event in result.events}
        assert all({relation.head, relation.tail} <= entities.keys() for relation in result.relations)
        for event in result.events:
            roles = ontology.types[event.type].roles
            assert event.text_mentions
            assert all(item.role in roles and item.entity in entities for item in event.participants)
            assert event.location is None or entities[event.location].type in {"GPE", "LOC", "FAC"}
            if event.time:
                assert date.fromisoformat(event.time.earliest) <= date.fromisoformat(event.time.latest)
            if event.part_of:
                assert event.type in {"Life.Die", "Life.Injure"}
                assert event_types[event.part_of] == "Conflict.Attack"
            for mention in event.text_mentions:
                assert mention.source is None or mention.source in entities
                for argument in mention.arguments:
                    assert argument.role in roles
                    if argument.entity:
                        offsets = {(span.start, span.end) for span in entities[argument.entity].mentions}
                        assert (argument.start, argument.end) in offsets


def test_gvc_headline_becomes_the_title_with_separate_offsets():
    mention = {"trigger": [13, 17], "realis": "actual", "arguments": [["Victim", 9, 12, 0, False, [1, "exact"]]]}
    row = {
        "corpus": "gvc",
        "id": "a",
        "entities": [["PER", [[0, 3, "nominal"], [9, 12, "name"]]]],
        "relations": [],
        "events": [{"type": "Life.Die", "mentions": [mention], "participants": []}],
    }
    result = build_gold_document(row, {"text": "Man dies\nIvo died.", "date": "2020-01-02"})
    assert (result.title, result.text, result.date) == ("Man dies", "Ivo died.", "2020-01-02")
    [entity] = result.entities
    assert entity.name == "Ivo"
    assert [(span.start, span.end, span.in_title) for span in entity.mentions] == [(0, 3, True), (0, 3, False)]
    [argument] = result.events[0].text_mentions[0].arguments
    assert (argument.start, argument.entity, argument.quantity.value) == (0, entity.id, 1)


@pytest.mark.parametrize("split", ["train", "measure"])
def test_offsets_select_whole_words_of_their_passage(data_directory, split):
    for result in read_article_labels(data_directory, split):
        passages = result.get_passages()
        spans = [(mention.passage_key, mention) for entity in result.entities for mention in entity.mentions]
        for _, mention in result.iter_text_mentions():
            spans += [(mention.passage_key, span) for span in [mention.trigger, *mention.arguments]]
        for key, span in spans:
            passage = passages[key]
            assert span.text
            assert passage[span.start : span.end] == span.text
            assert not (span.text[0].isalnum() and passage[span.start - 1 : span.start].isalnum())
            assert not (span.text[-1].isalnum() and passage[span.end : span.end + 1].isalnum())


@pytest.mark.parametrize(("corpus", "field"), [("gvc", "subtopic"), ("ecbplus", "topic")])
def test_splits_share_no_incident_or_topic(data_directory, corpus, field):
    documents = read_corpus_documents(data_directory, corpus)
    train_groups, measure_groups = (
        {documents[row["id"]][field] for row in read_label_rows(split) if row["corpus"] == corpus}
        for split in ("train", "measure")
    )
    assert measure_groups
    assert train_groups.isdisjoint(measure_groups)
