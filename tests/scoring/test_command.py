import json
import re

import pytest

from mmee.cli import main
from mmee.scoring.pairing import M2E2_DEV

TEXT = "Rebels killed a guard. The <b>town</b> fell silent."
KILLED = (7, 13)
FELL = (39, 43)


def format_line(name, *triggers, **fields):
    victim = {"role": "Victim", "start": 16, "end": 21}
    mentions = [{"trigger": {"start": start, "end": end}, "arguments": [victim]} for start, end in triggers]
    events = [{"type": "Life.Die", "text_mentions": [mention]} for mention in mentions]
    return json.dumps({"id": name, "events": events, **fields}) + "\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.jsonl").write_text(format_line("a", KILLED, text=TEXT) + format_line("b", KILLED, text=TEXT))
    (tmp_path / "predicted.jsonl").write_text(format_line("b", KILLED) + format_line("a", KILLED, FELL))
    return tmp_path


def run_evaluate(capsys, arguments):
    assert main(f"evaluate gold.jsonl {arguments} --json".split()) == 0
    return json.loads(capsys.readouterr().out)


def test_table_and_json_have_the_same_scores(capsys):
    output = run_evaluate(capsys, "predicted.jsonl")
    assert output["scores"]["text_event"]["f1_interval"] == pytest.approx([200 / 3, 100])
    assert output["by_role"]["text_argument"]["Victim"]["f1"] == output["by_type"]["text_event"]["Life.Die"]["f1"] == 80
    assert "coreference" not in output["scores"]
    assert main(["evaluate", "gold.jsonl", "predicted.jsonl", "--by", "role", "--against", "gold.jsonl"]) == 0
    table = capsys.readouterr().out
    assert re.search(r"text event +66.7 +100.0 +80.0 +2 +3 +2 +66.7 to 100.0\n", table)
    assert re.search(r"coreference( +-){6}\n", table)
    assert re.search(r"text argument, by role\n +Victim +66.7 +100.0 +80.0 ", table)
    assert re.search(r"text event +80.0 +100.0 +-20.0 +-33.3 to 0.0 +1.0000\n", table)


def test_sentence_filter_segments_gold_without_sentences(capsys):
    output = run_evaluate(capsys, "predicted.jsonl --protocol lenient --event-sentences-only")
    assert (output["scores"]["text_event"]["f1"], output["filtered"], output["protocol"]) == (100, 1, "lenient")


def test_given_mentions_are_never_shown_as_end_to_end(working_directory, capsys):
    (working_directory / "given.jsonl").write_text(
        format_line("a", KILLED, given="mentions") + format_line("b", KILLED, given="mentions")
    )
    output = run_evaluate(capsys, "given.jsonl")
    assert output["scores"]["text_argument_given_triggers"]["f1"] == 100
    assert all("given" in name or name == "coreference" for name in [*output["scores"], *output["by_type"]])


def test_left_out_documents_need_no_prediction_and_must_exist(working_directory, capsys):
    (working_directory / "ids.txt").write_bytes(b"\xef\xbb\xbfa \r\n\r\n")
    (working_directory / "b.jsonl").write_text(format_line("b", KILLED))
    for name in ("predicted.jsonl", "b.jsonl"):
        output = run_evaluate(capsys, f"{name} --leave-out ids.txt")
        assert (output["documents"], output["documents_left_out"], output["scores"]["text_event"]["f1"]) == (1, 1, 100)
    assert main(["evaluate", "gold.jsonl", "predicted.jsonl", "--leave-out", "m2e2-dev"]) == 1
    assert "lacks these documents that are to be left out: VOA_EN_NW_" in capsys.readouterr().err


def test_the_m2e2_preset_gets_a_note_on_its_training_articles(working_directory, capsys):
    ids = M2E2_DEV.read_text().split()
    (working_directory / "gold.jsonl").write_text(
        "".join(format_line(name, KILLED, model="m2e2-01") for name in [*ids, "new"])
    )
    assert "fitted on 63 of these articles" in run_evaluate(capsys, "gold.jsonl")["notes"][-1]
    remaining = run_evaluate(capsys, "gold.jsonl --leave-out m2e2-dev")
    assert remaining["documents"] == 1
    assert "fitted" not in " ".join(remaining["notes"])


def test_the_error_page_shows_only_documents_with_an_error(working_directory):
    assert main(["evaluate", "gold.jsonl", "predicted.jsonl", "--errors", "errors.html"]) == 0
    body = (working_directory / "errors.html").read_text().partition("<body")[2]
    assert body.count("<article") == 1
    assert "wrong" in body
    assert "<b>town" not in body
    assert main(["evaluate", "gold.jsonl", "predicted.jsonl", "--errors", "errors.html"]) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (format_line("a") + format_line("c"), "predictions lack the documents b; the gold file lacks the documents c"),
        ('{"id": "a", "text": "x"}', "none of its documents has 'events'"),
        ("", "contains no document"),
    ],
)
def test_a_file_without_matching_predictions_is_refused(working_directory, capsys, content, message):
    (working_directory / "predicted.jsonl").write_text(content)
    assert main(["evaluate", "gold.jsonl", "predicted.jsonl"]) == 1
    assert message in capsys.readouterr().err


def test_an_ontology_that_excludes_all_gold_is_a_usage_error(working_directory, capsys):
    gold_path = working_directory / "gold.jsonl"
    gold_path.write_text(gold_path.read_text().replace("Life.Die", "Breach"))
    assert main(["evaluate", "gold.jsonl", "predicted.jsonl"]) == 2
    output = capsys.readouterr()
    assert not output.out
    assert "the ontology ace leaves out all the gold labels: Breach" in output.err


def test_gold_without_any_event_is_still_scored(working_directory, capsys):
    (working_directory / "gold.jsonl").write_text(format_line("a") + format_line("b"))
    assert run_evaluate(capsys, "predicted.jsonl")["scores"]["text_event"]["predicted"] == 3
