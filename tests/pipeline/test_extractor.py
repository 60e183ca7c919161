import itertools
import unicodedata

import pytest
from PIL import Image

from mmee import Document, InputError, Ontology
from mmee.components.resources import Encoders
from mmee.scoring.boxes import compute_iou
from tests.helpers import list_boxes, summarize_mentions

ARREST = "Police detained two men in Lyon on Monday."
PROTEST = "Workers with signs protested against the mayor."
BLANK = Image.new("RGB", (300, 200), "skyblue")


def list_triggers(result):
    return [trigger for _, trigger, _ in summarize_mentions(result)]


def test_a_mention_has_its_trigger_realis_and_arguments(extractor):
    result = extractor(Document(text=ARREST))
    [(name, mention)] = result.iter_text_mentions()
    assert (name, mention.realis) == ("Justice.Arrest-Jail", "actual")
    assert (mention.trigger.start, mention.trigger.end) == (7, 15)
    assert [
        (item.role, ARREST[item.start : item.end], item.phrase, item.entity_type) for item in mention.arguments
    ] == [
        ("Agent", "Police", "Police", "ORG"),
        ("Person", "men", "two men", "PER"),
        ("Place", "Lyon", "Lyon", "GPE"),
        ("Time", "Monday", "Monday", None),
    ]
    assert (result.status, result.model) == ("ok", extractor.name)


@pytest.mark.parametrize(
    ("text", "realis"), [("The two leaders will meet next week.", "possible"), ("No one was injured.", "negated")]
)
def test_realis_marks_possible_and_negated_events(extractor, text, realis):
    assert [mention.realis for _, mention in extractor(Document(text=text)).iter_text_mentions()] == [realis]


@pytest.mark.parametrize("title", ["Gunmen kill 12 guards", "Gunmen Kill 12 Guards", "GUNMEN KILL 12 GUARDS"])
def test_the_title_is_read_with_offsets_into_it(extractor, title):
    result = extractor(Document(title=title, text="The road stayed closed."))
    [mention] = [mention for name, mention in result.iter_text_mentions() if name == "Life.Die"]
    assert mention.in_title
    assert title[mention.trigger.start : mention.trigger.end].lower() == "kill"
    assert {(item.role, item.text.lower()) for item in mention.arguments} == {("Agent", "gunmen"), ("Victim", "guards")}


def test_the_example_has_its_events_boxes_and_links(extractor, example_document):
    result = extractor(example_document)
    assert set(list_triggers(result)) >= {"protested", "arrested", "injured", "met", "resign", "protest"}
    [event] = [event for event in result.events if event.links]
    assert event.type == "Conflict.Demonstrate"
    mentions = [(mention.caption_of, mention.trigger.text) for mention in event.text_mentions if not mention.in_title]
    assert mentions == [(None, "protested"), ("march", "protest")]
    assert (result.images[0].width, result.images[0].height) == (900, 600)
    assert any(compute_iou(box, (250, 220, 410, 578)) >= 0.5 for box in list_boxes(result, "Entity"))
    assert any(compute_iou(box, (80, 65, 250, 190)) >= 0.5 for box in list_boxes(result, "Instrument"))


def test_a_matching_caption_raises_the_image_score(extractor, protest_image_path):
    unimodal, fused = extractor.pipe(
        [{"images": [protest_image_path]}, {"images": [{"path": protest_image_path, "caption": PROTEST}]}]
    )
    assert next(unimodal.iter_image_mentions())[1].score < next(fused.iter_image_mentions())[1].score


def test_a_matching_image_raises_the_trigger_score(extractor, protest_image_path):
    unimodal, fused = extractor.pipe([{"text": PROTEST}, {"text": PROTEST, "images": [protest_image_path]}])
    assert summarize_mentions(unimodal) == summarize_mentions(fused)
    assert next(unimodal.iter_text_mentions())[1].score < next(fused.iter_text_mentions())[1].score


def test_an_unrelated_image_is_not_linked_and_removes_nothing(extractor, protest_image_path):
    result = extractor(Document(text=ARREST, images=[protest_image_path, BLANK]))
    assert summarize_mentions(result) == summarize_mentions(extractor(Document(text=ARREST)))
    assert not any(event.links for event in result.events)


def test_an_image_with_no_event_skips_the_detector(extractor, protest_image_path, monkeypatch):
    batch_sizes = []
    detect_objects = Encoders.detect_objects

    def record_batch_size(self, images, extra_queries):
        batch_sizes.append(len(images))
        return detect_objects(self, images, extra_queries)

    monkeypatch.setattr(Encoders, "detect_objects", record_batch_size)
    result = extractor(Document(images=[BLANK, protest_image_path, BLANK]))
    assert [mention.image for _, mention in result.iter_image_mentions()] == ["image-2"]
    assert batch_sizes == [1]


def test_paths_bytes_and_pillow_images_give_the_same_boxes(extractor, protest_image_path):
    results = extractor.pipe(
        Document(images=[source])
        for source in (protest_image_path, protest_image_path.read_bytes(), Image.open(protest_image_path))
    )
    from_path, from_bytes, from_pillow = (list_boxes(result, "Entity") for result in results)
    assert from_path == from_bytes == from_pillow != []


def test_boxes_are_in_the_upright_full_size_image(extractor, protest_image_path, tmp_path):
    rotated = Image.open(protest_image_path).resize((3600, 2400)).transpose(Image.Transpose.ROTATE_90)
    rotated.getexif()[0x0112] = 6
    rotated.save(tmp_path / "rotated.jpg", exif=rotated.getexif())
    result = extractor(Document(images=[tmp_path / "rotated.jpg"]))
    assert (result.images[0].width, result.images[0].height) == (3600, 2400)
    assert any(compute_iou(box, (320, 260, 1000, 760)) >= 0.5 for box in list_boxes(result, "Instrument"))


def test_a_sentence_longer_than_the_encoder_window_is_not_truncated(extractor):
    filler = "and the weather stayed calm and the shops stayed open, " * 60
    text = f"Rebels attacked the town, {filler}and police arrested two men."
    mentions = [mention for _, mention in extractor(Document(text=text)).iter_text_mentions()]
    assert [mention.trigger.text for mention in mentions] == ["attacked", "arrested"]
    assert {"police", "men"} <= {text[argument.start : argument.end] for argument in mentions[1].arguments}
    assert {(mention.sentence.start, mention.sentence.end) for mention in mentions} == {(0, len(text))}


def test_offsets_index_the_unnormalized_text(extractor):
    text = unicodedata.normalize("NFD", "\ufeff😀 Café news \ud83d\r\n\r\nPolice detained\r\ntwo men in Orléans.")
    [(_, mention)] = extractor(Document(text=text)).iter_text_mentions()
    spans = [text[span.start : span.end] for span in (mention.trigger, *mention.arguments)]
    assert spans == ["detained", "Police", "men", "Orle\u0301ans"]


def test_pipe_preserves_order_and_isolates_invalid_documents(extractor):
    documents = [
        Document(id="a", text=ARREST, images=[{"path": "missing.jpg", "caption": PROTEST}, BLANK]),
        {"id": "b", "remark": ARREST},
        Document(id="c", images=[b"junk"]),
        Document(id="d", text=""),
        Document(text=ARREST),
    ]
    results = list(extractor.pipe(documents))
    assert [result.id for result in results] == ["a", "b", "c", "d", "5"]
    assert [result.status for result in results] == ["partial", "failed", "failed", "ok", "ok"]
    assert list_triggers(results[0]) == ["detained", "protested"]
    assert results[0].problems == ["image image-1 (missing.jpg): no such file"]
    with pytest.raises(InputError, match="not an image"):
        extractor(documents[2])


def test_pipe_streams_an_endless_source(extractor):
    assert list_triggers(next(extractor.pipe(itertools.repeat(Document(text=ARREST))))) == ["detained"]


def test_only_the_ontologys_types_and_roles_are_reported(extractor, protest_image_path):
    types = {"Life.Die": {"description": "Someone dies.", "roles": {"Victim": "who dies"}}}
    narrow = extractor.with_ontology(Ontology(name="deaths", types=types))
    result = narrow(
        Document(text="A bomb killed two men in Lyon. Five people were injured.", images=[protest_image_path])
    )
    assert summarize_mentions(result) == [("Life.Die", "killed", {("Victim", "men")})]
    assert len(result.events) == 1


@pytest.mark.parametrize(("size", "offset"), [((4500, 600), (3300, 0)), ((900, 2700), (0, 200))])
def test_a_panorama_keeps_its_event_with_boxes_in_the_whole_image(extractor, protest_image_path, size, offset):
    panorama = Image.new("RGB", size, "skyblue")
    panorama.paste(Image.open(protest_image_path), offset)
    explanation = extractor.explain(Document(images=[panorama]))
    assert [event.type for event in explanation.result.events] == ["Conflict.Demonstrate"]
    left, top = offset
    boxes = list_boxes(explanation.result, "Entity")
    original_boxes = list_boxes(extractor(Document(images=[protest_image_path])), "Entity")
    assert len(boxes) == len(original_boxes) == 4
    expected = [(x1 + left, y1 + top, x2 + left, y2 + top) for x1, y1, x2, y2 in original_boxes]
    match_count = sum(any(compute_iou(box, person) >= 0.5 for box in boxes) for person in expected)
    assert match_count >= 3  # a crop's edge can cut the outermost person
    assert sum(map(sum, explanation.images[0].attention["Entity"])) == pytest.approx(1, abs=1e-3)
    assert extractor(Document(images=[BLANK.resize(size)])).events == []
