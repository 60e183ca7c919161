import json

import pytest

from mmee import InputError
from mmee.io.corpora.m2e2 import read_m2e2


def make_sentence(number, events):
    words = ["Police", "held", "a", "man", "who", "fled", "."]
    index = [["0", "5"], ["7", "10"], ["12", "12"], ["14", "16"], ["18", "20"], ["22", "25"], ["26", "26"]]
    mentions = [
        {
            "event_type": type_name,
            "trigger": {"start": start, "end": start + 1},
            "arguments": [{"role": role, "start": 2, "end": 4}],
        }
        for type_name, start, role in events
    ]
    return {"sentence_id": f"A_1.2_{number}", "words": words, "index": index, "golden-event-mentions": mentions}


@pytest.fixture
def directory(tmp_path):
    arrest, flight = ("Justice:Arrest-Jail", 1, "Person"), ("Movement:Transport", 5, "Artifact")
    boxes = {"event_type": arrest[0], "role": {"Person": [["1", 1, 2, 3, 4]], "Agent": [["0", 5, 6, 7, 8]]}}
    files = {
        "text_multimedia_event.json": [make_sentence(10, [arrest])],
        "text_only_event.json": [make_sentence(10, [flight, arrest]), make_sentence(2, [])],
        "image_multimedia_event.json": {"A_1.2_0": boxes, "A_1.2_1": boxes},
        "image_only_event.json": {},
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    links = [f"A_1.2_10\tA_1.2_{image}.jpg\tJustice:Arrest-Jail\r\n" for image in (0, 1)]
    (tmp_path / "crossmedia_coref.txt").write_text("".join(links))
    (tmp_path / "image").mkdir()
    for name in ("A_1.2_0.jpg", "A_1.2_5.jpg", "Other_0.jpg"):
        (tmp_path / "image" / name).touch()
    return tmp_path


def test_an_article_is_rebuilt_with_merged_events_boxes_and_links(directory):
    [article] = read_m2e2([directory])
    assert article.text == "Police held a man who fled.\n\nPolice held a man who fled."
    assert [image.id for image in article.images] == ["A_1.2_0", "A_1.2_1", "A_1.2_5"]
    arrest, flight = article.events
    assert (arrest.type, flight.type, flight.links) == ("Justice.Arrest-Jail", "Movement.Transport", [])
    [mention] = arrest.text_mentions
    assert (mention.trigger.start, mention.trigger.end, mention.trigger.text) == (36, 40, "held")
    assert [(a.role, article.text[a.start : a.end]) for a in mention.arguments] == [("Person", "a man")]
    assert [(link.text_mention, link.image_mention) for link in arrest.links] == [(0, 0), (0, 1)]
    assert [(a.box, a.group) for a in arrest.image_mentions[0].arguments] == [
        ((1, 2, 3, 4), False),
        ((5, 6, 7, 8), True),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "text_only_event.json",
            '[{"sentence_id": "A_1"}]',
            "text_only_event.json: entry 1: not in the M2E2 format: 'words' is missing",
        ),
        ("image_only_event.json", "{", "image_only_event.json: not in the M2E2 format"),
        ("crossmedia_coref.txt", "a sentence of prose", "crossmedia_coref.txt:1: not in the M2E2 format"),
    ],
)
def test_a_file_in_another_format_is_refused_with_its_location(directory, name, content, message):
    (directory / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_m2e2([directory])


def test_inconsistent_annotations_are_skipped_and_reported(directory):
    [expected] = read_m2e2([directory])
    with (directory / "crossmedia_coref.txt").open("a") as file:
        file.write("A_1.2_10\tA_1.2_0.jpg\tConflict:Demonstrate\nB_1\tB_0.jpg\tLife:Die\n")
    sentences = json.loads((directory / "text_only_event.json").read_text())
    sentences[0]["golden-event-mentions"][0]["arguments"].append({"role": "Agent", "start": 6, "end": 9})
    sentences.append(make_sentence(2, [("Life:Die", 7, "Victim")]))
    (directory / "text_only_event.json").write_text(json.dumps(sentences))
    images = json.loads((directory / "image_multimedia_event.json").read_text())
    images["A_1.2_0"]["role"]["Agent"].append(["1", 9, 9, 1, 1])
    (directory / "image_multimedia_event.json").write_text(json.dumps(images))
    skipped = []
    assert read_m2e2([directory], skipped.append) == [expected]
    causes = [
        "entry 1: argument Agent",
        "entry 3: trigger",
        "image A_1.2_0: role Agent",
        "txt:3: A_1.2_10",
        "txt:4: B_1",
    ]
    assert all(cause in message for cause, message in zip(causes, skipped, strict=True))


def test_skipped_annotations_are_logged_by_default(directory, caplog):
    (directory / "crossmedia_coref.txt").write_text("A_1.2_2 A_1.2_0.jpg Life:Die")
    read_m2e2([directory])
    assert "do not both have a Life:Die event" in caplog.text
