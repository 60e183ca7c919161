"""Label maps, the written ontology, and exports of format 2 results."""

import json

import pytest

from mmee import Ontology, Result
from mmee.cli import main
from mmee.io.corpora.label_map import WIKIEVENTS_TO_ACE, read_label_map
from mmee.io.corpora.m2e2 import read_m2e2
from mmee.io.corpora.ontologies import fit_labels

ARREST = "Justice.ArrestJailDetain.Unspecified"


@pytest.fixture
def corpus_path(tmp_path):
    arguments = [{"role": "Jailer", "start": 0, "end": 1}, {"role": "Detainee", "start": 2, "end": 3}]
    events = [
        {"event_type": name, "trigger": {"start": 1, "end": 2}, "arguments": arguments}
        for name in (ARREST, "Movement.Transportation.PreventPassage")
    ]
    path = tmp_path / "dev.json"
    path.write_text(json.dumps({"doc_id": "a", "tokens": ["Police", "held", "Ann"], "event_mentions": events}))
    return path


def get_labels(document):
    return [
        (name, [argument.role for argument in mention.arguments]) for name, mention in document.iter_text_mentions()
    ]


def test_wikievents_is_mapped_to_ace_by_default(corpus_path, convert, tmp_path):
    [document] = convert("wikievents", corpus_path, "--ontology", "ace")
    assert get_labels(document) == [("Justice.Arrest-Jail", ["Agent", "Person"])]
    ontology = Ontology.load(tmp_path / "out.ontology.yaml")
    assert set(ontology.get_roles("text", "Justice.Arrest-Jail")) == {"Agent", "Person", "Place"}
    assert "Life.Die" in ontology.types
    assert "Life.Marry" not in ontology.types
    assert get_labels(*convert("wikievents", corpus_path))[0] == (ARREST, ["Jailer", "Detainee"])


def test_the_shipped_map_targets_only_ace_labels():
    ace = Ontology.load("ace")
    for mapping in read_label_map(WIKIEVENTS_TO_ACE).values():
        assert mapping.roles
        assert set(mapping.roles.values()) <= set(ace.get_roles("text", mapping.type))


def test_a_users_map_renames_types_and_roles_of_a_text_corpus(corpus_path, convert, get_refusal, tmp_path):
    map_path = tmp_path / "map.csv"
    map_path.write_text("justice.arrestjaildetain,detainee,Arrest,Suspect\n")
    [document] = convert("textee", corpus_path, "--map", map_path)
    assert get_labels(document)[0] == ("Arrest", ["Jailer", "Suspect"])
    map_path.write_text(f"Arrest,{ARREST}\n")
    assert "none of the corpus's event types" in get_refusal("textee", corpus_path, "--map", map_path)


def test_the_written_ontology_scores_the_output_and_is_not_overwritten_silently(corpus_path, tmp_path, capsys):
    output = tmp_path / "dev.gold.jsonl"
    ontology_path = tmp_path / "dev.gold.ontology.yaml"
    command = ["convert", "textee", str(corpus_path), "-o", str(output)]
    assert main(command) == 0
    assert f"--ontology {ontology_path}" in capsys.readouterr().err
    assert main(["evaluate", str(output), str(output), "--ontology", str(ontology_path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["scores"]["text_argument"]["gold"] == 4

    edited = ontology_path.read_text() + "# edited\n"
    ontology_path.write_text(edited)
    output.unlink()
    assert main(command) == 2
    assert not output.exists()
    assert main([*command, "--ontology", str(ontology_path), "--overwrite"]) == 0
    assert ontology_path.read_text() == edited
    assert main([*command, "--overwrite"]) == 0
    assert f"replaced {ontology_path}" in capsys.readouterr().err


def test_fitting_keeps_the_argument_pairs_of_links_valid():
    arguments = [{"role": role, "start": 0, "end": 1} for role in ("Unknown", "victim")]
    event = {
        "type": "Life:Die",
        "text_mentions": [{"trigger": {"start": 0, "end": 1}, "arguments": arguments}],
        "image_mentions": [{"image": "p", "arguments": [{"role": "Victim", "box": [0, 0, 1, 1]}]}],
        "links": [{"text_mention": 0, "image_mention": 0, "arguments": [[0, 0], [1, 0]]}],
    }
    document = Result(events=[event])
    assert fit_labels([document], Ontology.load("ace")) == {"role Unknown": 1}
    assert document.events[0].links[0].arguments == [(0, 0)]


def test_exports_write_title_mentions_and_each_mention_of_an_event(tmp_path, capsys):
    mentions = [{"trigger": {"start": 4, "end": 8}, "in_title": True}, {"trigger": {"start": 4, "end": 8}}]
    result = {"id": "a", "title": "Man dies", "text": "Ann died.", "times": [{"start": 0, "end": 1}]}
    source = tmp_path / "a.jsonl"
    source.write_text(json.dumps(result | {"events": [{"type": "Life.Die", "text_mentions": mentions}]}))
    assert main(["convert", "to-textee", str(source), "-o", str(tmp_path / "b.json")]) == 0
    rows = map(json.loads, (tmp_path / "b.json").read_text().splitlines())
    triggers = [(row["wnd_id"], event["trigger"]["text"]) for row in rows for event in row["event_mentions"]]
    assert triggers == [("a:title", "dies"), ("a", "died")]
    assert "1 times left out" in capsys.readouterr().err
    assert main(["convert", "to-m2e2", str(source), "-o", str(tmp_path / "m2e2")]) == 0
    [article] = read_m2e2([tmp_path / "m2e2"])
    assert [mention.trigger.text for _, mention in article.iter_text_mentions()] == ["dies", "died"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
@pytest.mark.parametrize("corpus_format", ["textee", "to-textee"])
def test_decoding_error_suggests_no_option_that_convert_lacks(tmp_path, get_refusal, corpus_format, encoding):
    (tmp_path / "a.jsonl").write_text('{"text": "Zoë"}', encoding=encoding)
    message = get_refusal(corpus_format, tmp_path / "a.jsonl")
    assert "save the file as UTF-8" in message
    assert "--encoding" not in message
