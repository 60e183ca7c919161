import datetime
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydantic import ValidationError

from mmee import Document, Result
from mmee.entities import Entity, TimeExpression
from mmee.events import ImageMention, Link, TextMention, group_events
from mmee.io.jsonl import serialize_result
from mmee.spans import Span


def test_an_image_is_a_path_bytes_a_pillow_image_or_fields():
    pillow_image = Image.new("RGB", (2, 2))
    images = Document(images=["a.jpg", Path("b.jpg"), b"raw", pillow_image, {"id": 7, "path": Path("c.jpg")}]).images
    assert [image.id for image in images] == ["image-1", "image-2", "image-3", "image-4", "7"]
    assert [image.path or image.data for image in images] == ["a.jpg", "b.jpg", b"raw", pillow_image, "c.jpg"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"body": "Police came."}, "needs 'text' or 'images'"),
        ({"text": None}, "needs 'text' or 'images'"),
        ({"text": "x", "format": 3}, "reads formats 1 to 2, got 3"),
        ({"images": [{"id": "a"}, {"id": "a"}]}, "2 images have the id 'a'"),
    ],
)
def test_an_invalid_document_is_rejected_with_its_cause(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Document(**fields)


EMPTY_RESULT = {"format": 2, "text": "x", "images": [], "status": "ok", "problems": [], "model": "m", "events": []}
EVENT = {"type": "Life.Die", "text_mentions": [{"trigger": {"start": 0, "end": 1}}]}
ENTITY = {"id": "e1", "mentions": [{"start": 0, "end": 1}]}


def extract_fields(fields, **outcome):
    return Result.from_document(Document.model_validate(fields), model="m", **outcome).model_dump()


@pytest.mark.parametrize("name", ["status", "problems", "model", "events", "entities", "relations", "times", "mmee"])
@pytest.mark.parametrize("value", ["ok", 3, None, ["a"], [{"type": "click"}], {"input": "a"}])
def test_a_user_field_with_an_outcome_name_is_renamed_once(name, value):
    fields = extract_fields({"text": "x", name: value, f"source_{name}": "taken"})
    assert fields == EMPTY_RESULT | {f"source_{name}": "taken", f"source_source_{name}": value}
    assert extract_fields(fields) == fields


def test_a_user_field_named_given_is_renamed_only_if_the_outcome_sets_it():
    assert extract_fields({"text": "x", "given": "Ana"})["given"] == "Ana"
    assert extract_fields({"text": "x", "given": "Ana"}, given="mentions")["source_given"] == "Ana"


@pytest.mark.parametrize(
    "outcome",
    [
        {"events": []},
        {"events": [EVENT], "entities": [ENTITY], "relations": [], "times": [{"start": 0, "end": 1}]},
        {"format": 1, "status": "failed", "problems": ["a"], "model": "old", "events": [], "given": "mentions"},
        {"status": "ok", "problems": [], "events": [EVENT], "mmee": {"input": "a", "settings": {}}},
    ],
)
def test_an_earlier_outcome_or_gold_labels_are_replaced(outcome):
    assert extract_fields({"text": "x"} | outcome) == EMPTY_RESULT


def test_user_fields_beside_gold_labels_are_kept():
    user_fields = {"status": "draft", "model": "Ford", "entities": [{"id": "Q90"}]}
    renamed_fields = {f"source_{name}": value for name, value in user_fields.items()}
    assert extract_fields({"text": "x", "events": [EVENT]} | user_fields) == EMPTY_RESULT | renamed_fields


@pytest.mark.parametrize("name", ["title", "date", "url"])
@pytest.mark.parametrize("value", [1984, 1.5, False, ["a"], {"rendered": "a"}])
def test_a_non_string_title_date_or_url_is_renamed(name, value):
    for model in (Document, Result):
        document = model.model_validate({"text": "x", name: value})
        assert (getattr(document, name), document.model_extra) == (None, {f"source_{name}": value})


def test_a_date_object_becomes_an_iso_string():
    assert Document(text="x", date=datetime.date(2026, 3, 4)).date == "2026-03-04"


def test_nan_is_a_missing_value():
    document = Document(id=math.nan, title=math.nan, images=[{"path": "a.jpg", "caption": math.nan}])
    assert (document.id, document.title, document.images[0].caption, document.model_extra) == (None, None, None, {})


def build_labels(value, prefix=""):
    """Return gold labels that have `value` under each name that format 2 added, with `prefix` before the name."""

    def build_fields(*names):
        return {prefix + name: value for name in names}

    argument = {"role": "Victim", "start": 0, "end": 1} | build_fields("entity", "quantity", "attribution")
    mention = {"trigger": {"start": 0, "end": 1}, "arguments": [argument]} | build_fields("source", "in_title")
    event = {"type": "Life.Die", "text_mentions": [mention]} | build_fields("id", "time", "location", "participants")
    return {"text": "x", "events": [event]} | build_fields("entities", "relations", "times")


@pytest.mark.parametrize("value", ["alleged", 2, True, None, [], [ENTITY], {"value": 2}])
def test_format_1_user_fields_with_format_2_names_are_renamed(value):
    result = Result.model_validate({"format": 1} | build_labels(value))
    assert result.model_dump(exclude_unset=True) == {"format": 1} | build_labels(value, "source_")


@pytest.mark.parametrize("value", [2, 0.5, ["Paris"], {"day": 2}])
def test_without_a_format_invalid_format_2_fields_are_renamed(value):
    for fields in (build_labels(value), dict(Document.model_validate(build_labels(value)))):
        assert (
            Result.model_validate(fields).model_dump()["events"]
            == (Result.model_validate(build_labels(value, "source_")).model_dump()["events"])
        )
        assert Result.model_validate(fields).source_entities == value
    with pytest.raises(ValidationError):
        Result.model_validate({"format": 2} | build_labels(value))


@pytest.mark.parametrize("build_time", [dict, TimeExpression])
@pytest.mark.parametrize("build_entity", [dict, Entity])
def test_without_a_format_valid_format_2_fields_are_kept(build_time, build_entity):
    span = {"start": 0, "end": 1}
    argument = span | {"role": "Victim", "entity": "e1", "quantity": {"qualifier": "about"}, "attribution": None}
    event = {
        "type": "Life.Die",
        "text_mentions": [{"trigger": span, "in_title": True, "source": "e2", "arguments": [argument]}],
        "participants": [{"role": "Victim", "entity": "e1", "quantity": None}],
        "time": {"earliest": None},
    }
    fields = {
        "text": "x",
        "entities": [build_entity(id="e1", name=None, mentions=[span | {"in_title": False}]), {"id": "e2"}],
        "relations": [{"type": "Owns", "head": "e1", "tail": "e2", "score": None}],
        "times": [build_time(**span, value=None), span | {"value": "2026"}],
        "events": [event],
    }
    assert Result(**fields).model_dump() == Result(format=2, **fields).model_dump()


def test_without_a_format_a_reference_must_name_an_entity():
    events = [EVENT | {"id": "v1", "location": "e1"}, EVENT | {"location": "Paris"}]
    first, second = Result(text="x", entities=[ENTITY], events=events).events
    assert (first.id, first.location, second.location, second.source_location) == ("v1", "e1", None, "Paris")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, False),
        ({"format": 1}, False),
        ({"format": 2}, True),
        ({"events": [{"type": "T", "text_mentions": [{"trigger": {"start": 0, "end": 1}, "in_title": True}]}]}, True),
    ],
)
def test_has_title_labels_survives_serialization(fields, expected):
    result = Result(title="Fire", text="x", **fields)
    assert result.has_title_labels is expected
    assert Result.model_validate_json(serialize_result(result)).has_title_labels is expected


@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 3))))
def test_events_are_the_connected_components_of_the_links(pairs):
    texts = [("T", TextMention(trigger=Span(start=index, end=index + 1))) for index in range(5)]
    images = [("T", ImageMention(image=str(index))) for index in range(4)]
    events = group_events(texts, images, [Link(text_mention=t, image_mention=i) for t, i in pairs])

    linked_pairs = {
        (event.text_mentions[link.text_mention].trigger.start, int(event.image_mentions[link.image_mention].image))
        for event in events
        for link in event.links
    }
    assert linked_pairs == pairs
    assert sum(len(event.text_mentions) + len(event.image_mentions) for event in events) == 9
    for event in events:
        reached = {("text", 0)} if event.text_mentions else {("image", 0)}
        for link in event.links * len(event.links):
            endpoints = {("text", link.text_mention), ("image", link.image_mention)}
            reached |= endpoints if endpoints & reached else set()
        assert len(reached) == len(event.text_mentions) + len(event.image_mentions)
