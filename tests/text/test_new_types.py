import pytest

from mmee import Document, Extractor, Ontology

ONTOLOGY = """name: hazards
extends: ace
types:
  Flood:
    description: Water covers land that is normally dry.
    triggers: [flood]
    roles: {Place: what is flooded, Time: when it happens}
  Product-Recall:
    description: A company takes a faulty product back.
    triggers: [recall]
    roles: {Company: who recalls it, Product: what is recalled}
  Evacuation:
    description: People are moved away from danger.
    triggers: [evacuate]
"""


@pytest.fixture(scope="module")
def extended_extractor(tmp_path_factory):
    (path := tmp_path_factory.mktemp("ontology") / "hazards.yaml").write_text(ONTOLOGY)
    return Extractor.load(ontology=path)


def list_events(extractor, text):
    mentions = extractor(Document(text=text)).iter_text_mentions()
    return [
        (name, mention.trigger.text, {argument.role: argument.text for argument in mention.arguments})
        for name, mention in mentions
    ]


def test_types_and_roles_are_extracted_from_their_descriptions(extended_extractor):
    assert list_events(extended_extractor, "Norvale Motors recalled 40,000 trucks.") == [
        ("Product-Recall", "recalled", {"Company": "Norvale Motors", "Product": "trucks"})
    ]
    assert list_events(extended_extractor, "The council approved a new budget.") == []


def test_new_and_trained_types_share_a_sentence(extended_extractor):
    mentions = list_events(extended_extractor, "Floods hit Dhaka on Monday, and police arrested two looters.")
    assert [event[:2] for event in mentions] == [("Flood", "Floods"), ("Justice.Arrest-Jail", "arrested")]
    assert mentions[0][2] == {"Place": "Dhaka", "Time": "Monday"}


def test_the_users_narrower_type_wins_over_a_trained_one(extended_extractor, extractor):
    text = "Soldiers evacuated 200 villagers."
    assert [list_events(candidate, text)[0][0] for candidate in (extractor, extended_extractor)] == [
        "Movement.Transport",
        "Evacuation",
    ]


def test_unlisted_types_are_neither_reported_nor_passed_off_as_listed_ones(extended_extractor):
    types = {name: extended_extractor.ontology.types[name] for name in ("Life.Die", "Flood")}
    narrow = Extractor.load(ontology=Ontology(name="narrow", types=types))
    assert [name for name, *_ in list_events(narrow, "Two men died and five were injured in the floods.")] == [
        "Life.Die",
        "Flood",
    ]
