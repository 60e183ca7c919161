import gzip
import json
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee.cli import main
from mmee.io.corpora.tokens import align_tokens

ONEIE = {
    "doc_id": "d",
    "sent_id": "d-1",
    "sentence": "Police held Zoë's son today.",
    "tokens": ["Police", "held", "Zoë", "'s", "son", "today", "."],
    "entity_mentions": [{"id": "E1", "start": 4, "end": 5, "entity_type": "PER"}, {"id": "E2", "start": 5.0, "end": 6}],
    "event_mentions": [
        {
            "event_type": "Justice:Arrest-Jail",
            "trigger": {"start": 1, "end": 2},
            "arguments": [{"entity_id": "E1", "role": "Person"}, {"entity_id": "E2", "role": "Time-Within"}],
        }
    ],
}
BRAT_TEXT = "News 😀\nPolice held Ann and Bo\nLee.\n"
BRAT = "T1\tArrest-Jail 14 18\theld\nT2\tPER 19 22\tAnn\nT3\tPER 27 29;30 33\tBo Lee\nA1\tTense E1 Past\n"
BRAT += "E1\tArrest-Jail:T1 Person-Arg:T2 Person-Arg2:T3 \n"


def summarize_events(document):
    return [
        (type_name, mention.trigger.text, [(item.role, item.text) for item in mention.arguments])
        for type_name, mention in document.iter_text_mentions()
    ]


@pytest.mark.parametrize(
    "saved",
    [json.dumps(ONEIE) + "\r\n\r\n", json.dumps([ONEIE], indent=2), "\ufeff" + json.dumps(ONEIE, ensure_ascii=False)],
)
def test_a_row_keeps_its_text_and_gets_ace_spelling(tmp_path, convert, saved):
    (tmp_path / "dev.oneie.json").write_bytes(saved.encode())
    [document] = convert("oneie", tmp_path)
    assert (document.id, document.doc_id, document.text) == ("d-1", "d", ONEIE["sentence"])
    assert summarize_events(document) == [
        ("Justice.Arrest-Jail", "held", [("Person", "son"), ("Time-Within", "today")])
    ]
    assert document.events[0].text_mentions[0].arguments[0].entity_type == "PER"


def test_an_ontology_renames_labels_and_counts_removed_ones(tmp_path, convert, capsys):
    [event] = ONEIE["event_mentions"]
    type_names = ["justice.arrestjail.n/a", "Arrest-jail", "Justice.Other"]
    (tmp_path / "a.json").write_text(
        json.dumps(ONEIE | {"event_mentions": [event | {"event_type": k} for k in type_names]})
    )
    [document] = convert("textee", tmp_path, "--ontology", "ace", "--labelled", "triggers")
    assert summarize_events(document) == [("Justice.Arrest-Jail", "held", [("Person", "son"), ("Time", "today")])] * 2
    assert document.labelled == ["triggers"]
    assert "1 labels outside the ontology were left out: Justice.Other (1)" in capsys.readouterr().err
    assert [type_name for type_name, *_ in summarize_events(convert("textee", tmp_path)[0])] == type_names


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("{oops", "a.json:2: not valid JSON"),
        ('{"tokens": []}', "a.json:2: not in the TextEE format: 'event_mentions' is missing"),
        (json.dumps(ONEIE), "more than one document has the id d-1"),
    ],
)
def test_a_row_in_another_format_is_refused_with_its_line(tmp_path, get_refusal, second, message):
    (tmp_path / "a.json").write_text(f"{json.dumps(ONEIE)}\n{second}")
    assert message in get_refusal("textee", tmp_path / "a.json")


def test_a_corpus_file_is_not_overwritten_through_its_directory(tmp_path):
    (path := tmp_path / "dev.jsonl").write_text(json.dumps(ONEIE))
    assert main(["convert", "textee", str(tmp_path), "-o", str(path), "--overwrite"]) == 2
    assert json.loads(path.read_text()) == ONEIE


@given(st.lists(st.text("ab ", max_size=3), max_size=5), st.text("ab \n", max_size=9), st.sampled_from(["", " ", "\n"]))
def test_token_offsets_index_their_tokens(tokens, other, separator):
    for written in (other, separator.join(tokens)):
        text, offsets = align_tokens(tokens, written)
        assert [text[start:end] for start, end in offsets] == tokens
        assert offsets == sorted(offsets)


@pytest.mark.parametrize(
    ("format_name", "name", "documents", "mentions"),
    [
        ("textee", "casie/dev", 218, 1221),
        ("textee", "rams/dev", 616, 616),
        ("oneie", "geneva/dev", 783, 1442),
        ("wikievents", "wikievents/dev", 20, 345),
    ],
)
def test_a_real_corpus_round_trips_its_tokens_and_labels(
    data_directory, tmp_path, format_name, name, documents, mentions
):
    def get_labels(row):
        spans = {item["id"]: (item["start"], item["end"]) for item in row["entity_mentions"]}
        return row["tokens"], [
            (
                event["event_type"],
                (event["trigger"]["start"], event["trigger"]["end"]),
                [(item["role"], spans[item["entity_id"]]) for item in event["arguments"]],
            )
            for event in row["event_mentions"]
        ]

    source = data_directory / f"corpora/{name}.jsonl.gz"
    converted = tmp_path / "a.jsonl"
    exported = tmp_path / "b.json"
    assert main(["convert", format_name, str(source), "-o", str(converted)]) == 0
    assert main(["convert", "to-textee", str(converted), "-o", str(exported)]) == 0
    expected = [get_labels(json.loads(line)) for line in gzip.decompress(source.read_bytes()).splitlines()]
    assert [get_labels(json.loads(line)) for line in exported.read_text().splitlines()] == expected
    assert (len(expected), sum(len(item) for _, item in expected)) == (documents, mentions)


def test_wikievents_sentences_do_not_run_together(data_directory, convert):
    for document in convert("wikievents", data_directory / "corpora/wikievents/dev.jsonl.gz"):
        starts = [part["tokens"][0][0] for part in document.tokenized]
        assert len(starts) > 1
        assert all("\n\n" in document.text[start - 4 : start] for start in starts[1:])


def test_results_with_no_tokens_are_exported_with_the_extractors_tokens(tmp_path, capsys):
    inside_a_word = {"role": "Person", "start": 12, "end": 14}
    mentions = [
        {"trigger": {"start": 7, "end": 11}, "arguments": [inside_a_word]},
        {"caption_of": "p", "trigger": {"start": 0, "end": 4}},
    ]
    event = {"type": "Justice.Arrest-Jail", "text_mentions": mentions, "image_mentions": [{"image": "p"}]}
    result = {"id": "a", "text": "Police held Ann.", "images": [{"id": "p", "caption": "Held."}], "events": [event]}
    (tmp_path / "a.jsonl").write_text(json.dumps(result))
    assert main(["convert", "to-textee", str(tmp_path / "a.jsonl"), "-o", str(tmp_path / "b.json")]) == 0
    body, caption = map(json.loads, (tmp_path / "b.json").read_text().splitlines())
    assert (body["tokens"], caption["wnd_id"]) == (["Police", "held", "Ann", "."], "a:p")
    [actual] = body["event_mentions"]
    assert (actual["event_type"], actual["arguments"][0]["text"]) == ("Justice:Arrest-Jail", "Ann")
    assert capsys.readouterr().err.splitlines()[1:] == [
        "1 image mentions left out",
        "1 events whose coreferent text mentions became separate events",
        "1 spans moved to the bounds of their tokens",
    ]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (BRAT_TEXT, BRAT),
        (BRAT_TEXT.replace("\n", "\r\n"), BRAT.replace("\n", "\r\n")),
        ("\ufeff" + BRAT_TEXT, "\ufeff" + BRAT),
        ("\ufeff" + BRAT_TEXT[1:], BRAT),
        (BRAT_TEXT[1:].replace("\n", "\r\n", 1), BRAT),
    ],
    ids=["clean", "CRLF not counted", "mark not counted", "mark counted", "CRLF counted"],
)
def test_brat_offsets_hold_however_the_text_was_saved(tmp_path, convert, text, labels):
    (tmp_path / "a.txt").write_bytes(text.encode())
    (tmp_path / "a.ann").write_bytes(labels.encode())
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
        for name in ("a.txt", "a.ann"):
            archive.add(tmp_path / name, f"data/{name}")
    for source in ("a.ann", "all.tar.gz"):
        [document] = convert("brat", tmp_path / source)
        assert document.id == "a"
        assert summarize_events(document) == [("Arrest-Jail", "held", [("Person", "Ann"), ("Person", "Bo\nLee")])]


@pytest.mark.parametrize(
    ("text", "labels", "message"),
    [
        (BRAT_TEXT, BRAT + "T4\tPER one two", "a.ann:6: not in the brat format"),
        (None, BRAT, "there is no a.txt"),
    ],
)
def test_files_not_in_the_brat_format_are_refused(tmp_path, get_refusal, text, labels, message):
    (tmp_path / "a.ann").write_bytes(labels.encode())
    if text:
        (tmp_path / "a.txt").write_bytes(text.encode())
    assert message in get_refusal("brat", tmp_path)


def test_the_real_brat_corpus(data_directory, convert):
    documents = convert("brat", data_directory / "corpora/bkee")
    assert (len(documents), sum(len(item.events) for item in documents)) == (223, 1799)
    assert not any(
        "-" in role for item in documents for *_, arguments in summarize_events(item) for role, _ in arguments
    )


@pytest.mark.parametrize(
    ("change", "expected_arguments", "cause"),
    [
        ({"tokens": ONEIE["tokens"][:5]}, [[("Person", "son")]], "event 1: argument 2: tokens 5 to 6"),
        ({"entity_mentions": ONEIE["entity_mentions"][:1]}, [[("Person", "son")]], "lacks the entity E2"),
        ({"tokens": ["Police"]}, [], "a.json:1: event 1: tokens 1 to 2"),
    ],
)
def test_inconsistent_textee_annotations_are_skipped(tmp_path, convert, capsys, change, expected_arguments, cause):
    (tmp_path / "a.json").write_text(json.dumps(ONEIE | change))
    [document] = convert("textee", tmp_path / "a.json")
    assert [arguments for *_, arguments in summarize_events(document)] == expected_arguments
    messages = capsys.readouterr().err
    assert cause in messages
    assert "1 inconsistent annotations were skipped" in messages


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(BRAT.replace(":T2", ":T9"), "no span has the id T9"), (BRAT.replace("19 22", "18 21"), "T2 is not 'Ann'")],
)
def test_inconsistent_brat_annotations_are_skipped(tmp_path, convert, capsys, labels, cause):
    (tmp_path / "a.ann").write_bytes(labels.encode())
    (tmp_path / "a.txt").write_bytes(BRAT_TEXT.encode())
    [document] = convert("brat", tmp_path / "a.ann")
    assert summarize_events(document) == [("Arrest-Jail", "held", [("Person", "Bo\nLee")])]
    assert cause in capsys.readouterr().err
