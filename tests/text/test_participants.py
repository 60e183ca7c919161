from datetime import date

import pytest

from mmee.entities import Entity, EntityMention, Quantity, TimeRange
from mmee.events import Event, TextArgument, TextMention
from mmee.spans import Span
from mmee.text.convictions import reconcile_attributions
from mmee.text.participants import merge_participants

ENTITIES = {
    name: Entity(id=name, type="PER", mentions=[EntityMention(start=0, end=1, kind="name" if name.istitle() else None)])
    for name in ("Ana", "Omar", "people", "victims", "children", "man")
} | {"Lyon": Entity(id="Lyon", type="GPE")}


def build_argument(entity, value=None, qualifier="exact", role="Victim", attribution=None, coordination=0):
    quantity = Quantity(value=value, qualifier=qualifier) if value or qualifier != "exact" else None
    return TextArgument(start=coordination, end=9, role=role, entity=entity, quantity=quantity, attribution=attribution)


def build_mention(*arguments, sentence_start=0, realis="actual"):
    span = Span(start=sentence_start, end=sentence_start + 1)
    return TextMention(trigger=span, sentence=span, realis=realis, arguments=list(arguments))


def merge_mentions(*mentions):
    return merge_participants(mentions, ENTITIES, lambda _, argument: argument.start)


def build_event(event_type, *mentions, day=None, **fields):
    time = day and TimeRange(earliest=day, latest=day)
    fields = {"id": event_type, "participants": merge_mentions(*mentions), "time": time} | fields
    return Event(type=event_type, text_mentions=list(mentions), **fields)


@pytest.mark.parametrize(
    ("mentions", "expected"),
    [
        ([[("people", 14, "at_least")], [("victims", 87)]], {"victims": 87}),
        ([[("people", 87)], [("people", 14, "at_least")]], {"people": 87}),
        ([[("people", 100, "about")], [("victims", 97)]], {"victims": 97}),
        ([[("people", None, "about")], [("victims", 30)]], {"victims": 30}),
        ([[("man", 1)], [("Omar", 1)]], {"Omar": 1}),
        ([[("man", 1), ("children", 2)], [("people", 2)]], {"man": 1, "children": 2}),
        ([[("people", 2)], [("Ana", 1)], [("Omar", 1)]], {"Ana": 1, "Omar": 1}),
        ([[("people", 5)], [("Ana", 1)]], {"people": 5, "Ana": None}),
        ([[("people",)], [("Ana",)]], {"people": None, "Ana": None}),
    ],
)
def test_counts_of_the_same_victims_are_not_summed(mentions, expected):
    participants = merge_mentions(*(build_mention(*(build_argument(*item) for item in items)) for items in mentions))
    assert {item.entity: item.quantity and item.quantity.value for item in participants} == expected


def test_a_subset_in_the_same_mention_is_not_added():
    mention = build_mention(build_argument("people", 12), build_argument("children", 2, coordination=1))
    assert [participant.quantity.value for participant in merge_mentions(mention)] == [12]


def test_places_and_values_are_no_participants_and_an_allegation_wins():
    first = build_mention(
        build_argument("Ana", role="Agent", attribution="asserted"), build_argument(None, role="Time")
    )
    second = build_mention(
        build_argument("Ana", role="Agent", attribution="alleged"), build_argument("Lyon", role="Place")
    )
    [participant] = merge_mentions(first, second)
    assert (participant.role, participant.entity, participant.attribution) == ("Agent", "Ana", "alleged")


@pytest.mark.parametrize(
    ("sentence_start", "day", "realis", "expected"),
    [
        (20, None, "actual", "asserted"),
        (40, "2026-03-03", "actual", "asserted"),
        (40, "2019-05-01", "actual", "alleged"),
        (40, None, "actual", "alleged"),
        (20, None, "possible", "alleged"),
    ],
)
@pytest.mark.parametrize("attack_day", [None, "2025-06-01"])
def test_only_a_conviction_for_the_act_ends_an_allegation(sentence_start, day, realis, expected, attack_day):
    accusation = build_mention(build_argument("Ana", role="Attacker", attribution="alleged"))
    killing = build_mention(build_argument("Ana", role="Agent", attribution="asserted"), sentence_start=20)
    conviction = build_mention(build_argument("Ana", role="Defendant"), sentence_start=sentence_start, realis=realis)
    act = [
        build_event("Conflict.Attack", accusation, day=attack_day),
        build_event("Life.Die", killing, part_of="Conflict.Attack"),
    ]
    reconcile_attributions([*act, build_event("Justice.Convict", conviction, day=day)], date(2026, 3, 4))
    assert [event.participants[0].attribution for event in act] == [expected, expected]


def test_nouns_that_resolve_to_different_names_are_not_added():
    mentions = [build_mention(build_argument(name, 1, coordination=5)) for name in ("Ana", "Omar")]
    assert [item.quantity for item in merge_mentions(*mentions)] == [Quantity(value=1), None]
