import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee import Result
from mmee.entities import Quantity, TimeRange
from mmee.events import TextMention
from mmee.render.clause import extract_clause
from mmee.render.records import format_quantity, format_time_range
from mmee.render.summary import format_summary
from tests.render.samples import build_arrest_result, build_mention, build_resolved_result, build_span


def test_mentions_are_quoted_with_their_roles():
    assert format_summary(build_arrest_result("p1.jpg")).splitlines() == [
        "a1: 3 events",
        "  Justice.Arrest-Jail, in text and photo",
        "    Police [held] two men in Lyon (0.90)",
        "      Arrested by: Police | Person: two men | Place: Lyon",
        "    caption of p1: [detain] a man (0.80)",
        "      Person: man",
        "    photo: p1 (0.70)",
        "      Arrested by: 1 box | Person: 1 box",
        "  Conflict.Attack",
        "    two men in Lyon after they [attacked] (0.60)",
        "      Attacker: two men",
        "  Personnel.End-Position",
        "    negated: The mayor will not [resign] (0.40)",
        "      Person: The mayor",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "On Monday, Ames, who had run the harbour board for nearly twenty years, did not resign.",
            ["Ames … years, did not [resign]", "Person: Ames | Time: Monday"],
        ),
        ("Ames will\r\nresign on Monday.", ["Ames will [resign] on Monday", "Person: Ames | Time: Monday"]),
    ],
)
def test_long_gaps_are_elided_and_the_time_is_last(text, expected):
    mention = build_mention(
        "resign", build_span("Monday", text, role="Time"), build_span("Ames", text, role="Person"), passage=text
    )
    result = Result(text=text, events=[{"type": "Quit", "text_mentions": [mention]}])
    assert [line.strip() for line in format_summary(result).splitlines()[2:]] == expected


def test_results_without_text_use_the_span_texts():
    assert format_summary(build_arrest_result("p1.jpg", text="")).splitlines()[2:4] == [
        "    [held] (0.90)",
        "      Arrested by: Police | Person: two men | Place: Lyon",
    ]


@given(st.text("ab ", min_size=1, max_size=200), st.data())
def test_a_clause_quotes_its_passage_in_order_with_every_participant(text, data):
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    (start, end), *others = data.draw(st.lists(edges, min_size=1, max_size=5))
    arguments = [{"start": first, "end": last, "role": "Agent"} for first, last in others]
    parts = extract_clause(TextMention(trigger={"start": start, "end": end}, arguments=arguments), text)
    assert parts.trigger == text[start:end]
    assert all(text[first:last] in "".join(parts) for first, last in others)
    position = 0
    for part in "".join(parts).split(" … "):
        position = text.index(part, position) + len(part)


def test_control_characters_are_escaped():
    assert format_summary(Result(id="a\x1b[2J\nb", status="failed")) == "a\ufffd[2J b: no events (failed)\n"


def test_an_event_starts_with_its_record_which_its_mentions_do_not_repeat():
    assert format_summary(build_resolved_result("p1.jpg")).splitlines() == [
        "a2: 2 events",
        "  Justice.Arrest-Jail, in text and photo",
        "    Person: Ana Ruiz",
        "    Location: Lyon, FR | Date: 2026-03-02",
        "    title: Ruiz [held] (0.80)",
        "    Ana Ruiz was [arrested] in Lyon on Monday (0.90)",
        "      Time: Monday",
        "    photo: p1",
        "      Person: 1 box",
        "  Life.Injure",
        "    Perpetrator: Ana Ruiz (alleged) | Victim: passengers (at least 14)",
        "    Date: 2026-02-23 to 2026-03-01",
        "    She is accused of [injuring] at least 14 passengers, according to prosecutors",
    ]


def test_arguments_keep_their_attribution_and_quantity_without_a_record():
    result = build_resolved_result("p1.jpg")
    result.events[1].participants = None
    assert format_summary(result).endswith("      Perpetrator: She (alleged) | Victim: passengers (at least 14)\n")


def test_a_record_is_marked_if_no_mention_is_actual():
    result = build_resolved_result("p1.jpg")
    for event in result.events:
        event.text_mentions[0].realis = "negated"
    lines = format_summary(result).splitlines()
    assert "  Justice.Arrest-Jail, in text and photo" in lines
    assert "  Life.Injure (negated)" in lines


@pytest.mark.parametrize(
    ("value", "qualifier", "expected"),
    [
        (1, "exact", None),
        (None, "about", None),
        (0, "exact", "0"),
        (1, "at_least", "at least 1"),
        (1200.0, "about", "about 1,200"),
        (2.5, "at_most", "at most 2.5"),
    ],
)
def test_quantity_format(value, qualifier, expected):
    assert format_quantity(Quantity(value=value, qualifier=qualifier)) == expected


@pytest.mark.parametrize(
    ("earliest", "latest", "expected"),
    [(None, None, None), ("2026-03-02", None, "2026-03-02 or later"), (None, "2026-03-02", "2026-03-02 or earlier")],
)
def test_open_time_range_format(earliest, latest, expected):
    assert format_time_range(TimeRange(earliest=earliest, latest=latest)) == expected
