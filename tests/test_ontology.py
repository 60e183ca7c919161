import pytest

from mmee import Ontology, OntologyError
from mmee.cli import main

VALID_YAML = """name: mine
types:
  Disaster.Rescue:
    description: People are saved.
    roles:
      Victim: who is saved
"""


def test_the_default_has_33_types_of_which_8_are_in_images():
    ace = Ontology.load("ace")
    assert len(ace.types) == 33
    assert {name for name in ace.types if ace.includes_type("image", name)} == set(Ontology.load("m2e2").types)
    assert ace.get_roles("image", "Contact.Meet") == ["Entity"]
    assert ace.get_roles("text", "Contact.Meet") == ["Entity", "Place", "Time"]


@pytest.mark.parametrize(
    "content", [VALID_YAML.encode("utf-8-sig"), VALID_YAML.replace("\n", "\r\n").encode(), VALID_YAML.encode("utf-16")]
)
def test_encodings_and_line_terminators_give_the_same_ontology(tmp_path, content):
    (tmp_path / "o.yaml").write_bytes(content)
    ontology = Ontology.load(tmp_path / "o.yaml")
    assert ontology.get_roles("text", "Disaster.Rescue") == ["Victim"]
    assert not ontology.includes_type("image", "Disaster.Rescue")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            VALID_YAML.replace("description", "descripton"),
            r"o.yaml: .*types.Disaster.Rescue.descripton: unknown key; write description",
        ),
        (VALID_YAML + "      Victim: again\n", r"o.yaml:7: .*duplicate key \"Victim\""),
        (VALID_YAML + "\tx: y\n", r"o.yaml:7: not valid YAML"),
        (VALID_YAML + "    image_roles: [Hero]\n", "types.Disaster.Rescue: image_roles has Hero"),
        ("name: mine\ntypes: {}\n", "o.yaml: types: "),
        ("format: 2\n" + VALID_YAML, "o.yaml: format: "),
        ("", "o.yaml: write keys and values"),
        ("extends: ace", "name: missing; write one line"),
        ("name: a\nextends: other.yaml", "extends: write the name of a built-in ontology"),
        ("name: a\npick: Life.Die", "pick: write a list of type names"),
        ("name: a\ntypes: [Flood]", "types: write each type's name on an indented line"),
        ("name: a\ntypes:\n  Flood: Water rises.", "types.Flood: write each type's name on an indented line"),
        ("name: a\ntypes:\n  Flood: {description: b, roles: [Place]}", "roles: write each role on an indented line"),
        (VALID_YAML + "      Place:\n", "roles.Place: write each role on an indented line with its description"),
        (VALID_YAML + "    triggers: save, rescue\n", "triggers: write a list of words"),
        (VALID_YAML + "    triggers: [911]\n", "triggers.0: 911 is not read as text; put it in quotes"),
        (VALID_YAML + "2: x\n", "2: unknown key; the keys here are name, "),
    ],
)
def test_a_bad_file_names_the_location_and_the_cause(tmp_path, text, message):
    (tmp_path / "o.yaml").write_text(text)
    with pytest.raises(OntologyError, match=message):
        Ontology.load(tmp_path / "o.yaml")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(OntologyError, match=r"acee: no such file.*\(ace, m2e2"):
        Ontology.load("acee")


def test_a_file_extends_the_default_or_picks_from_it(tmp_path):
    def load_type_names(text):
        (tmp_path / "o.yaml").write_text(text)
        return list(Ontology.load(tmp_path / "o.yaml").types)

    assert load_type_names("extends: ace\n" + VALID_YAML) == [*Ontology.load("ace").types, "Disaster.Rescue"]
    assert load_type_names("pick: [Life.Die]\n" + VALID_YAML) == ["Life.Die", "Disaster.Rescue"]
    assert load_type_names("name: deaths\npick: [Life.Die]") == ["Life.Die"]
    with pytest.raises(OntologyError, match=r"pick: news has no type Attack; did you mean Conflict.Attack\?"):
        load_type_names("name: war\npick: [Attack]")


def test_mmee_ontology_lists_a_file_or_says_what_is_wrong_with_it(tmp_path, capsys):
    path = tmp_path / "o.yaml"
    path.write_text(VALID_YAML)
    assert main(["ontology", str(path)]) == 0
    assert capsys.readouterr().out == (
        "mine: 1 type\n\nDisaster.Rescue (text)\n  People are saved.\n  - Victim: who is saved\n"
    )
    assert main(["ontology"]) == 0
    assert capsys.readouterr().out.startswith("news: 67 types\n")
    path.write_text(VALID_YAML.replace("roles", "role"))
    assert main(["ontology", str(path)]) == 2
    assert "types.Disaster.Rescue.role: unknown key" in capsys.readouterr().err


def parse_types(types_yaml):
    return Ontology.parse_yaml(f"name: mine\ntypes: {types_yaml}")


def test_a_reworded_trained_type_keeps_its_definition_and_is_logged(caplog):
    trained = Ontology.load("ace")
    ontology = parse_types("{Life.Die: {description: A pet dies., triggers: [put down], roles: {Victim: the pet}}}")
    assert ontology.merge_with_training_ontology(trained).types["Life.Die"] == trained.types["Life.Die"]
    [message] = caplog.messages
    assert message.startswith("Life.Die: your wording of description, triggers, roles.Victim is not used")
    assert "rename the type, as in Life.Die-Custom" in message


def test_a_renamed_type_is_scored_with_the_users_wording(caplog):
    ontology = parse_types("{Life.Die-Custom: {description: A pet dies.}}")
    merged = ontology.merge_with_training_ontology(Ontology.load("ace"))
    assert merged.types["Life.Die-Custom"].description == "A pet dies."
    assert not caplog.messages


@pytest.mark.parametrize(
    "content",
    [
        "extends: m2e2",
        "extends: ace",
        "pick: [Life.Die]",
        "types: {Life.Marry: {description: People marry., pictures: [a wedding], roles: {Guest: who attends}}}",
    ],
)
def test_built_in_wording_and_additions_are_not_logged(caplog, content):
    Ontology.parse_yaml(f"name: mine\n{content}").merge_with_training_ontology(Ontology.load("ace"))
    assert not caplog.messages


def test_mmee_ontology_reports_unused_wording(tmp_path, capsys):
    path = tmp_path / "o.yaml"
    path.write_text(VALID_YAML.replace("Disaster.Rescue", "Life.Die"))
    assert main(["ontology", str(path)]) == 0
    assert capsys.readouterr().err.startswith("mmee: Life.Die: your wording of description, roles.Victim is not used")
