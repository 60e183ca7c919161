import pytest

from mmee import Document

TEXT = (
    "AKRON, Ohio (AP) — A man was shot at 10 p.m. Sunday, police said. "
    "Dozens of people were killed and hundreds of others were wounded. "
    "Eleven of the officers were sentenced and eight were arrested."
)


@pytest.fixture(scope="module")
def result(extractor):
    return extractor(Document(title="Police arrest suspect Monday", date="March 4, 2026", text=TEXT))


def test_times_are_resolved_in_each_passage(result):
    times = [(time.in_title, time.text, time.value) for time in result.times]
    assert times == [(True, "Monday", "2026-03-02"), (False, "10 p.m. Sunday", "2026-03-01T22:00")]
    assert result.date == "March 4, 2026"


def test_phrase_keeps_its_quantity(result):
    arguments = [argument for _, mention in result.iter_text_mentions() for argument in mention.arguments]
    quantities = {argument.phrase: argument.quantity.value for argument in arguments if argument.quantity}
    expected = {"A man": 1, "Dozens of people": None, "hundreds of others": None, "Eleven of the officers": 11}
    assert (expected | {"eight": 8}).items() <= quantities.items()


def test_dateline_is_geocoded(result):
    assert [entity.location.name for entity in result.entities if entity.location] == ["Akron", "Ohio"]


def test_ambiguous_date_is_a_problem(extractor):
    result = extractor(Document(date="01/02/2024", text="He died on Monday."))
    [problem] = result.problems
    assert "'01/02/2024' is ambiguous" in problem
    assert [time.value for time in result.times] == [None]


def test_fictional_place_has_no_location(extractor, example_document):
    result = extractor(Document(text=example_document.text))
    assert "Port Averly" in {entity.name for entity in result.entities}
    assert not any(entity.location for entity in result.entities)
