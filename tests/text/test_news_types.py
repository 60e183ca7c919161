"""The types that `news` adds to `ace`, with the shipped weights."""

from pathlib import Path

import pytest

from mmee import Ontology
from mmee.render.role_labels import ROLE_LABELS, get_role_label
from tests.helpers import summarize_mentions
from text.labels import read_label_file
from text.markup import read_written

NEWS = Ontology.load("news")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A cargo plane crashed near Goma on Friday.", {("Accident.Crash", "crashed")}),
        ("A fire destroyed a warehouse in Leeds.", {("Disaster.Fire", "fire")}),
        ("The gunman opened fire on a bus.", {("Conflict.Attack", "fire")}),
        ("A gas explosion damaged a bakery in Turin.", {("Accident.Explosion", "explosion")}),
        ("The bomb exploded outside the embassy.", {("Conflict.Attack", "exploded")}),
        ("The Supreme Court overturned the decision.", {("Justice.Rule", "overturned")}),
        ("Divers rescued two boys from the floods.", {("Disaster.Rescue", "rescued"), ("Disaster.Flood", "floods")}),
        pytest.param(
            "Gunmen kidnapped a priest.",
            {("Crime.Kidnap", "kidnapped")},
            marks=pytest.mark.xfail(strict=True, reason="the ACE training labels type a kidnapping as Attack"),
        ),
        ("The fire department has a new logo.", set()),
    ],
)
def test_the_default_finds_news_types_and_leaves_ace_its_triggers(extractor, text, expected):
    assert {(name, trigger) for name, trigger, _ in summarize_mentions(extractor({"text": text}))} == expected


def test_the_ace_ontology_reports_only_its_types(extractor):
    result = extractor.with_ontology("ace")({"text": "An earthquake killed four people in Izmir."})
    assert [event.type for event in result.events] == ["Life.Die"]


def test_a_death_is_part_of_the_disaster_that_caused_it(extractor):
    events = {event.type: event for event in extractor({"text": "A landslide killed four people in Izmir."}).events}
    assert events["Life.Die"].part_of == events["Disaster.Landslide"].id


def test_a_suspected_kidnapper_is_alleged(extractor):
    result = extractor({"text": "Police say Tom Hale abducted a girl in Leeds."})
    [mention] = [mention for name, mention in result.iter_text_mentions() if name == "Crime.Kidnap"]
    assert [item.attribution for item in mention.arguments if item.role == "Agent"] == ["alleged"]


def test_no_role_is_shown_under_a_technical_name():
    labels = {get_role_label(name, role) for name, event_type in NEWS.types.items() for role in event_type.roles}
    assert labels.isdisjoint({"Artifact", "Entity", "Org", "Agent"})
    assert all(roles.keys() <= NEWS.types[name].roles.keys() for name, roles in ROLE_LABELS.items())


def test_the_label_files_use_the_types_and_roles_of_the_ontology(repository_root):
    directory = repository_root / "text/labels"
    types = NEWS.types | Ontology.load("open").types
    names = [path.relative_to(directory).with_suffix("") for path in directory.rglob("*.jsonl")]
    for name in set(names) - {Path("main-events")}:
        events = [event for events in read_label_file(str(name)).values() for event in events]
        assert events, name
        for event in events:
            roles = {argument["role"] for argument in event["text_mentions"][0]["arguments"]}
            assert roles <= types[event["type"]].roles.keys(), name


def test_the_written_sentences_cover_every_added_type_in_every_language(repository_root):
    added_types = NEWS.types.keys() - Ontology.load("ace").types.keys()
    paths = list((repository_root / "text/written/news").glob("*.txt"))
    assert len(paths) == 11
    for path in paths:
        assert {event.type for document in read_written(path).documents for event in document.events} >= added_types
