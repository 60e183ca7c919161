import pytest

from mmee import Extractor
from mmee.text.allegations import PERPETRATOR_ROLES


@pytest.fixture(scope="module", params=["default", "fast"])
def preset_extractor(request, extractor):
    return extractor if request.param == "default" else Extractor.load(preset=request.param)


def list_perpetrators(result):
    return [
        (argument.text, argument.attribution)
        for type_name, mention in result.iter_text_mentions()
        for argument in mention.arguments
        if (type_name, argument.role) in PERPETRATOR_ROLES
    ]


def find_mention(result, type_name):
    [mention] = [mention for name, mention in result.iter_text_mentions() if name == type_name]
    return mention


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Nora Vance stabbed a waiter in Leeds.", [("Nora Vance", "asserted")]),
        ("Nora Vance was convicted of stabbing a waiter.", [("Nora Vance", "asserted")]),
        ("Gunmen killed four herders, police said.", [("Gunmen", "asserted")]),
        ("Nora Vance is accused of stabbing a waiter.", [("Nora Vance", "alleged")]),
        ("Nora Vance allegedly stabbed a waiter.", [("Nora Vance", "alleged")]),
        ("Nora Vance was wrongly accused of stabbing a waiter.", []),
        ("Nora Vance was acquitted of killing a waiter.", []),
        ("A steward was stabbed at a rally organised by Fair Rents.", []),
    ],
)
def test_perpetrator_is_asserted_alleged_or_removed(preset_extractor, text, expected):
    assert list_perpetrators(preset_extractor({"text": text})) == expected


def test_denied_killing_is_an_actual_death_with_an_alleged_agent(preset_extractor):
    death = find_mention(preset_extractor({"text": "Nora Vance denied that she killed her tenant."}), "Life.Die")
    assert death.realis == "actual"
    assert {argument.role: argument.attribution for argument in death.arguments} == {
        "Agent": "alleged",
        "Victim": "asserted",
    }


def test_negated_death_stays_negated(preset_extractor):
    assert find_mention(preset_extractor({"text": "Nobody was killed."}), "Life.Die").realis == "negated"


def test_office_holder_is_the_person_who_resigns(preset_extractor):
    result = preset_extractor({"text": "The interior minister has resigned."})
    [argument] = find_mention(result, "Personnel.End-Position").arguments
    assert (argument.role, argument.text) == ("Person", "minister")
    assert argument.entity in {entity.id for entity in result.entities}


def test_source_is_the_credited_entity(preset_extractor):
    text = "Two hikers died on Sunday, Sheriff Dana Holt said. Rebels shelled the port."
    result = preset_extractor({"text": text})
    names = {entity.id: entity.name for entity in result.entities}
    assert names[find_mention(result, "Life.Die").source] == "Dana Holt"
    assert find_mention(result, "Conflict.Attack").source is None


@pytest.mark.parametrize(
    ("first_sentence", "expected"),
    [
        ("Owen Marsh is accused of killing a courier.", "alleged"),
        ("Owen Marsh admitted killing a courier.", "asserted"),
    ],
)
def test_narrative_follows_an_earlier_accusation_or_admission(preset_extractor, first_sentence, expected):
    result = preset_extractor({"text": f"{first_sentence} Marsh shot the courier twice and drove away."})
    assert list_perpetrators(result) == [("Owen Marsh", expected), ("Marsh", expected)]


def test_mention_in_a_sentence_longer_than_the_window_is_attributed(extractor):
    goods = "apples, pears, bread, " * 20
    result = extractor({"text": f"Shoppers bought {goods}and milk before Nora Vance allegedly stabbed a waiter."})
    assert list_perpetrators(result) == [("Nora Vance", "alleged")]


def test_reported_self_harm_is_asserted(preset_extractor):
    result = preset_extractor({"text": "Police said Owen Marsh accidentally shot himself in the leg."})
    assert list_perpetrators(result) == [("Owen Marsh", "asserted")]


def test_police_claim_about_a_named_person_is_alleged(preset_extractor):
    result = preset_extractor({"text": "Police said Owen Marsh shot a courier."})
    assert list_perpetrators(result) == [("Owen Marsh", "alleged")]
