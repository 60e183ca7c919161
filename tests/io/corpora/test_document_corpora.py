"""Readers of corpora with entities, coreference, relations, times and locations."""

import json

import pytest

from mmee import Ontology
from mmee.io.corpora.conversion import read_corpus
from mmee.scoring import evaluate

TEXT = "Guard shot\nAna Ruiz of Acme shot a guard in Lyon on Monday. The attack ended."
MEANTIME = """<Document doc_name="a" lang="en">
<token sentence="0" t_id="1">Acme</token><token sentence="0" t_id="2">falls</token>
<token sentence="1" t_id="3">Today</token><token sentence="1" t_id="4">it</token>
<token sentence="1" t_id="5">fell</token>
<Markables>
<ENTITY_MENTION m_id="1" syntactic_type="NAM"><token_anchor t_id="1"/></ENTITY_MENTION>
<ENTITY_MENTION m_id="2" syntactic_type="PRO"><token_anchor t_id="4"/></ENTITY_MENTION>
<EVENT_MENTION m_id="3"><token_anchor t_id="2"/></EVENT_MENTION>
<EVENT_MENTION m_id="4"><token_anchor t_id="5"/></EVENT_MENTION>
<EVENT_MENTION m_id="8"><token_anchor t_id="99"/></EVENT_MENTION>
<TIMEX3 m_id="5" functionInDocument="CREATION_TIME" value="2008-03-01"><token_anchor t_id="3"/></TIMEX3>
<ENTITY m_id="6" ent_type="ORG"/><EVENT m_id="7" class="OTHER"/>
</Markables><Relations>
<REFERS_TO><source m_id="1"/><source m_id="2"/><target m_id="6"/></REFERS_TO>
<REFERS_TO><source m_id="3"/><source m_id="4"/><target m_id="7"/></REFERS_TO>
</Relations></Document>"""
GUM = """# newdoc id = a
# meta::dateCreated = 2017-08-08
1 The _ DET DT _ 3 det _ Entity=(1-person-new(2-place-new
2 United _ VERB NNP _ 3 amod _ _
3-4 States' _ _ _ _ _ _ _ _
3 States _ PROPN NNPS _ 5 nmod _ _
4 ' _ PART POS _ 3 case _ Entity=2)
5 envoy _ NOUN NN _ 6 nsubj _ Entity=1)
6 left _ VERB VBD _ 0 root _ SpaceAfter=No
7 . _ PUNCT . _ 6 punct _ _

1 She _ PRON PRP _ 2 nsubj _ Entity=(1-person-giv)
2 wept _ VERB VBD _ 0 root _ Entity=9)
"""


def find_span(words, start=0, **fields):
    return {"start": TEXT.index(words, start), "end": TEXT.index(words, start) + len(words), **fields}


def get_clusters(document):
    return [(entity.type, [mention.text for mention in entity.mentions]) for entity in document.entities]


def get_relations(document):
    names = {entity.id: entity.name for entity in document.entities}
    return [(relation.type, names[relation.head], names[relation.tail]) for relation in document.relations]


@pytest.fixture
def convert_row(tmp_path, convert):
    def convert_rows(corpus, *options, **fields):
        (tmp_path / "a.jsonl").write_text(json.dumps({"id": "a", "text": TEXT, **fields}))
        [document] = convert(corpus, tmp_path / "a.jsonl", *options)
        return document

    return convert_rows


def test_gvc_has_a_title_and_events_grouped_by_cluster(convert_row):
    events = [
        find_span("attack", type="firing_a_gun", cluster="1"),
        find_span("shot", 11, type="firing_a_gun", cluster="1"),
        find_span("shot", type="firing_a_gun", cluster="1"),
        find_span("ended", type=None, cluster="2"),
    ]
    document = convert_row("gvc", "--ontology", "ace", subtopic="7", date="2016-05-03", events=events)
    assert (document.title, document.text) == tuple(TEXT.split("\n"))
    assert (document.labelled, document.subtopic, document.date) == (["event_coreference"], "7", "2016-05-03")
    assert [event.type for event in document.events] == ["Conflict.Attack", "Event"]
    triggers = [(mention.in_title, mention.trigger.start) for mention in document.events[0].text_mentions]
    assert triggers == [(True, 6), (False, 17), (False, document.text.index("attack"))]
    assert convert_row("gvc", subtopic="7").labelled == []


def test_wikievents_arguments_refer_to_entity_clusters(convert_row):
    entities = [
        find_span("Guard", id="T1", type="PER", cluster="c"),
        find_span("guard", id="T2", type="PER", cluster="c"),
        find_span("Monday", id="T3", type="VAL", cluster="d"),
    ]
    arguments = [find_span("guard", role="Target", entity="T2")]
    events = [find_span("shot", 11, type="Conflict.Attack.Unspecified", arguments=arguments)]
    document = convert_row("wikievents", "--ontology", "ace", entities=entities, events=events)
    assert get_clusters(document) == [("PER", ["Guard", "guard"])]
    [(type_name, mention)] = document.iter_text_mentions()
    assert (type_name, mention.arguments[0].entity) == ("Conflict.Attack", document.entities[0].id)


def test_ecbplus_records_its_labelled_regions(convert_row):
    document = convert_row("ecbplus", entities=[], events=[], validated_sentences=[{"start": 0, "end": 10}])
    assert document.labelled_regions == [{"start": 0, "end": 10}]


def test_relations_are_mapped_and_inconsistent_annotations_skipped(convert_row, capsys):
    entities = [find_span("Ana Ruiz", id=0, type="Peop"), find_span("Acme", id=1, type="ORG ")]
    entities += [find_span("guard", id=2, type="Peop"), {"id": 3, "start": 5, "end": 999, "type": "Loc"}]
    triples = [("Work_For", 0, 1), ("Kill", 0, 2), ("Live_In", 0, 3), ("Live_In", 0, 9)]
    relations = [{"type": type_name, "head": head, "tail": tail} for type_name, head, tail in triples]
    document = convert_row("conll04", entities=entities, relations=relations)
    assert get_relations(document) == [("Works-For", "Ana Ruiz", "Acme")]
    assert document.labelled_types["relations"] == ["Based-In", "Lives-In", "Located-In", "Works-For"]
    messages = capsys.readouterr().err
    assert "a.jsonl:1: entities item 4: offsets 5 to 999" in messages
    assert "a.jsonl:1: relations item 4: no entity has the id 9" in messages


def test_redocred_inverts_containment_and_merges_duplicates(convert_row):
    vertices = [[{"sent_id": 1, "pos": [0, 1], "type": "LOC"}], [{"sent_id": 1, "pos": [2, 4], "type": "LOC"}]]
    labels = [{"r": "P150", "h": 1, "t": 0}, {"r": "P131", "h": 0, "t": 1}]
    sentences = [["Hello", "."], ["Albany", ",", "New", "York"]]
    document = convert_row("redocred", title="Albany", sents=sentences, vertexSet=vertices, labels=labels)
    assert (document.id, get_relations(document)) == ("Albany", [("Located-In", "Albany", "New York")])


def test_toponyms_become_located_entities(convert_row, capsys):
    toponyms = [find_span("Lyon", latitude=45.75, longitude=4.85), find_span("Acme", latitude=120, longitude=4)]
    [entity] = convert_row("toponyms", toponyms=toponyms).entities
    assert (entity.name, entity.location.latitude, entity.location.longitude) == ("Lyon", 45.75, 4.85)
    assert "latitude 120.0" in capsys.readouterr().err


def test_templates_become_events_with_participants(convert_row):
    filler = {"role": "Victim", "mentions": [find_span("Guard"), find_span("guard")]}
    document = convert_row("muc4", templates=[{"type": name, "arguments": [filler]} for name in ("attack", "arson")])
    assert get_clusters(document) == [("PER", ["Guard", "guard"])]
    assert [(event.type, event.participants[0].entity) for event in document.events] == [
        ("attack", "e1"),
        ("arson", "e1"),
    ]
    arguments = [find_span("Lyon", role="event-city"), find_span("Ana Ruiz", role="shooter-name")]
    document = convert_row("gvdb", arguments=arguments, killed_count=1)
    assert get_clusters(document) == [("PER", ["Ana Ruiz"]), ("GPE", ["Lyon"])]
    [event] = document.events
    assert (event.participants[0].role, event.location, document.killed_count) == ("Attacker", "e2", 1)


def test_litbank_reads_inclusive_token_spans(tmp_path, convert, capsys):
    (tmp_path / "a.txt").write_bytes(b"Ana Ruiz left .\r\nShe wept .\r\n")
    lines = ["MENTION T1 0 0 0 1 x PER PROP", "MENTION T2 1 0 1 0 x PER PRON", "MENTION T3 5 0 5 0 x PER NOM"]
    (tmp_path / "a.ann").write_text("\n".join([*lines, "COREF T1 a", "COREF T2 a"]).replace(" ", "\t"))
    assert get_clusters(*convert("litbank", tmp_path / "a.ann")) == [("PER", ["Ana Ruiz", "She"])]
    assert "1 inconsistent annotations" in capsys.readouterr().err


def test_meantime_reads_a_title_clusters_and_the_date(tmp_path, convert, capsys):
    (tmp_path / "a.XML").write_text(MEANTIME)
    [document] = convert("meantime", tmp_path)
    assert (document.title, document.text, document.date) == ("Acme falls", "Today it fell", "2008-03-01")
    assert get_clusters(document) == [("ORG", ["Acme", "it"])]
    assert [mention.trigger.text for mention in document.events[0].text_mentions] == ["falls", "fell"]
    assert [(time.start, time.value) for time in document.times] == [(0, "2008-03-01")]
    assert "markable 8: no token has the id 99" in capsys.readouterr().err


def test_gum_mentions_are_names_heads_and_pronouns(tmp_path, convert, capsys):
    lines = [line if line.startswith("#") else line.replace(" ", "\t") for line in GUM.splitlines()]
    (tmp_path / "a.conllu").write_text("\n".join(lines))
    [document] = convert("gum", tmp_path / "a.conllu")
    assert (document.text, document.date) == ("The United States' envoy left. She wept", "2017-08-08")
    assert get_clusters(document) == [("GPE", ["United States"]), ("PER", ["envoy", "She"])]
    assert "entity 9 closes but does not open" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("corpus", "name", "content", "message"),
    [
        ("tempeval3", "a.jsonl", '{"text": "x"}', "a.jsonl:1: not in the tempeval3 format: 'times' is missing"),
        ("gum", "a.conllu", "Plain prose.", "a.conllu:1: not in the CoNLL-U format"),
        ("meantime", "a.xml", "<Document", "a.xml: not in the MEANTIME format: invalid XML"),
    ],
)
def test_a_file_in_another_format_is_refused(tmp_path, get_refusal, corpus, name, content, message):
    (tmp_path / name).write_text(content)
    assert message in get_refusal(corpus, tmp_path / name)


@pytest.mark.parametrize(
    ("corpus", "name", "metric_name", "gold_count"),
    [
        ("wikievents", "wikievents/dev-entities.jsonl.gz", "entity_mention", 2194),
        ("ecbplus", "ecbplus/dev.jsonl.gz", "event_coreference", 254),
        ("gvc", "gvc/dev.jsonl.gz", "event_coreference", 557),
        ("tempeval3", "tempeval3", "time_value", 1822),
        ("krauts", "krauts", "time_value", 186),
        ("toponyms", "toponyms", "location", 3432),
        ("conll04", "conll04/dev.jsonl.gz", "relation", 300),
        ("crossre", "crossre", "relation", 936),
    ],
)
def test_a_real_corpus_scores_100_against_itself(data_directory, corpus, name, metric_name, gold_count):
    skipped = []
    gold = read_corpus(corpus, [data_directory / "corpora" / name], skipped.append)
    counts = evaluate(gold, gold, Ontology.load("ace")).scores[metric_name]
    assert (skipped, counts.gold, counts.f1) == ([], gold_count, pytest.approx(100))
