import pytest

from mmee import Extractor
from mmee.entities import Quantity, TimeRange

DATE = "2026-03-04"  # a Wednesday
ONE_SHOOTING = {
    "date": DATE,
    "title": "Man killed in Dayton shooting",
    "text": "DAYTON, Ohio - A man was shot and killed on Monday night, police said. The shooting happened outside a "
    "bar. Marcus Bell, 34, died at the scene. No one else was shot.",
}
TWO_SHOOTINGS = {
    "date": DATE,
    "text": "Marcus Bell was shot and killed in Dayton on Monday, police said. In another shooting on Saturday, "
    "Teresa Lund was shot and wounded in Toledo.",
}


@pytest.fixture(scope="module", params=["default", "fast"])
def preset_extractor(request, extractor):
    return extractor if request.param == "default" else Extractor.load(preset=request.param)


def select_events(result, event_type, realis="actual"):
    return [event for event in result.events if event.type == event_type and event.text_mentions[0].realis == realis]


def get_name(result, entity_id):
    return next(entity.name for entity in result.entities if entity.id == entity_id)


def build_day(day):
    return TimeRange(earliest=day, latest=day)


def test_the_mentions_of_one_shooting_are_one_event_with_a_record(preset_extractor):
    result = preset_extractor(ONE_SHOOTING)
    [attack] = select_events(result, "Conflict.Attack")
    [death] = select_events(result, "Life.Die")
    assert [event.id for event in result.events] == [f"v{index + 1}" for index in range(len(result.events))]
    assert [mention.trigger.text for mention in attack.text_mentions] == ["shooting", "shot", "shooting"]
    assert death.part_of == attack.id
    assert attack.time == death.time == build_day("2026-03-02")
    assert get_name(result, attack.location).title() == "Dayton"
    victims = [(get_name(result, item.entity), item.quantity) for item in death.participants if item.role == "Victim"]
    assert victims == [("Marcus Bell", Quantity(value=1))]


def test_two_shootings_are_two_events_with_different_records(preset_extractor):
    result = preset_extractor(TWO_SHOOTINGS)
    attacks = select_events(result, "Conflict.Attack")
    records = [(attack.time, get_name(result, attack.location)) for attack in attacks]
    assert records == [(build_day("2026-03-02"), "Dayton"), (build_day("2026-02-28"), "Toledo")]
    causes = [event.part_of for name in ("Life.Die", "Life.Injure") for event in select_events(result, name)]
    assert causes == [attack.id for attack in attacks]


def test_an_unsupported_time_and_location_are_null(preset_extractor):
    text = "The mayor opened a library on Tuesday. Her father was arrested for fraud many years ago."
    [arrest] = select_events(preset_extractor({"date": DATE, "text": text}), "Justice.Arrest-Jail")
    assert arrest.model_dump(include={"time", "location"}) == {"time": None, "location": None}


def test_a_rising_toll_is_one_event_with_the_latest_count(preset_extractor):
    text = "A bomb killed at least 14 people in Kabul on Monday. Officials later said that the blast killed 87 people."
    [death] = select_events(preset_extractor({"date": DATE, "text": text}), "Life.Die")
    assert [item.quantity for item in death.participants if item.role == "Victim"] == [Quantity(value=87)]


@pytest.mark.parametrize(
    "text",
    [
        "AKRON, Ohio - A man was shot on Copley Road on Monday, police said.",
        "A man was shot on Copley Road on Monday, according to the Akron Police Department.",
    ],
)
def test_a_site_is_in_the_city_of_the_dateline_or_the_police(preset_extractor, text):
    result = preset_extractor({"text": text})
    [attack] = select_events(result, "Conflict.Attack")
    assert get_name(result, attack.location) == "Copley Road"
    relations = [item for item in result.relations if (item.type, item.head) == ("Located-In", attack.location)]
    assert "Akron" in {get_name(result, relation.tail).title() for relation in relations}
