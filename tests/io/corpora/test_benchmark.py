"""M2E2's files: written from results, read back, and run through mmee benchmark."""

import json
import shutil
from types import SimpleNamespace

import pytest

from mmee import Extractor, Ontology
from mmee.cli import main
from mmee.io import read_results
from mmee.io.corpora.m2e2 import LABEL_FILES, read_m2e2
from mmee.scoring import evaluate
from mmee.scoring.pairing import M2E2_DEV

TEXT = "Workers protested in Lyon. Police arrested two men."


def format_article(name):
    def make_event(type_name, start, end, image, role):
        text = {"trigger": {"start": start, "end": end}, "arguments": [{"role": role, "start": 0, "end": 7}]}
        image_mention = {"image": image, "arguments": [{"role": role, "box": [1, 2, 30, 40], "group": True}]}
        link = {"text_mention": 0, "image_mention": 0}
        return {"type": type_name, "text_mentions": [text], "image_mentions": [image_mention], "links": [link]}

    events = [
        make_event("Conflict.Demonstrate", 8, 17, "p", "Entity"),
        make_event("Justice.Arrest-Jail", 34, 42, "q", "Person"),
    ]
    return json.dumps({"id": name, "text": TEXT, "images": [{"id": item} for item in "pqr"], "events": events}) + "\n"


@pytest.fixture
def download(tmp_path, protest_image_path, capsys):
    """Two articles of three images each. Only A_0 can be read."""
    (tmp_path / "a.jsonl").write_text(format_article("A") + format_article(M2E2_DEV.read_text().split()[0]))
    directory = tmp_path / "m2e2"
    assert main(["convert", "to-m2e2", str(tmp_path / "a.jsonl"), "-o", str(directory)]) == 0
    assert "2 arguments left out, as they are outside their trigger's sentence" in capsys.readouterr().err
    shutil.copy(protest_image_path, directory / "A_0.jpg")
    (directory / "A_1.jpg").write_text("a download that failed")
    return directory


@pytest.fixture
def patched_loader(monkeypatch, extractor):
    """The real model end to end, and instead of a second one, a system that copies the events that it is given."""
    copier = SimpleNamespace(
        pipe=lambda documents: (item.model_copy(update={"given": "mentions"}) for item in documents)
    )
    monkeypatch.setattr(Extractor, "load", lambda given=None, **_: copier if given else extractor)


def test_export_assigns_m2e2_ids(download):
    document = read_m2e2([download])[0]
    assert (document.text, document.absent_images) == (TEXT.replace(". ", ".\n\n"), ["A_2"])
    assert [
        (e.type, e.text_mentions[0].trigger.text, e.image_mentions[0].image, len(e.links)) for e in document.events
    ] == [
        ("Conflict.Demonstrate", "protested", "A_0", 1),
        ("Justice.Arrest-Jail", "arrested", "A_1", 1),
    ]
    assert json.loads((download / LABEL_FILES[2]).read_text())["A_0"]["role"] == {"Entity": [["0", 1, 2, 30, 40]]}
    assert main(["convert", "to-m2e2", str(download.parent / "a.jsonl"), "-o", str(download)]) == 2


def test_real_files_round_trip(data_directory, tmp_path):
    def read_sentences(directory):
        actual = {}
        for row in (row for name in LABEL_FILES[:2] for row in json.loads((directory / name).read_text())):
            _, labels = actual.setdefault(row["sentence_id"], (row["words"], set()))
            for event in row["golden-event-mentions"]:
                spans = [{"role": None, **event["trigger"]}, *event["arguments"]]
                labels |= {(event["event_type"], spans[0]["start"], s["role"], s["start"], s["end"]) for s in spans}
        return actual

    source = data_directory / "m2e2-dev"
    exported = tmp_path / "back"
    assert main(["convert", "m2e2", str(source), "-o", str(tmp_path / "a.jsonl")]) == 0
    assert main(["convert", "to-m2e2", str(tmp_path / "a.jsonl"), "-o", str(exported)]) == 0
    assert read_sentences(exported) == read_sentences(source)
    assert set((exported / LABEL_FILES[4]).read_text().splitlines()) == set(
        (source / LABEL_FILES[4]).read_text().splitlines()
    )
    gold = list(read_results(tmp_path / "a.jsonl"))
    assert [item.id for item in gold if item.text] == M2E2_DEV.read_text().split()
    report = evaluate(gold, read_m2e2([exported]), Ontology.load("m2e2"))
    assert {counts.f1 for counts in report.scores.values()} == {100}
    assert (report.scores["text_event"].gold, report.scores["coreference"].gold, report.gold_left_out) == (364, 91, 0)


def test_benchmark_excludes_and_reports_unreadable_images(download, patched_loader, tmp_path, capsys):
    assert main(["benchmark", "m2e2", str(download), "-o", str(tmp_path / "run")]) == 0
    assert "missing or unreadable: 5 images, with 3 image events and 3 links" in capsys.readouterr().out
    results = json.loads((tmp_path / "run/results.json").read_text())
    strict, given = results["strict"]["scores"], results["given_mentions"]["scores"]
    assert [strict[name]["gold"] for name in ("text_event", "image_event", "multimedia_event")] == [4, 1, 1]
    assert strict["text_event"]["correct"] > 0
    assert (given["coreference"]["gold"], given["text_argument_given_triggers"]["gold"]) == (1, 2)
    assert results["left_out"]["images"][:2] == ["A_1", "A_2"]
    files = [str(tmp_path / f"run/{name}.jsonl") for name in ("gold", "predicted")]
    assert main(["evaluate", *files, "--ontology", "m2e2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["scores"] == strict


def test_the_m2e2_preset_is_not_scored_on_its_training_articles(download, patched_loader, capsys):
    assert main(["benchmark", "m2e2", str(download), "--preset", "m2e2", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    assert (results["strict"]["documents"], len(results["left_out"]["articles"])) == (1, 1)


def test_a_download_that_lacks_a_label_file_is_refused(download, capsys):
    (download / "image_only_event.json").unlink()
    assert main(["benchmark", "m2e2", str(download)]) == 1
    assert "lacks M2E2's image_only_event.json" in capsys.readouterr().err


def test_the_real_model_keeps_the_mentions_that_it_is_given(download, capsys):
    assert main(["benchmark", "m2e2", str(download), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)["given_mentions"]["scores"]
    assert scores["coreference"]["gold"] == 1
    assert scores["text_argument_given_triggers"]["correct"] > 0
