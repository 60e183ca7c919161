import pytest
from PIL import Image

from mmee import Document, Extractor, Ontology, UsageError
from mmee.scoring.boxes import compute_iou

MATCHING = "Four people protested with signs saying no more cuts and save our ferry."
UNRELATED = "Farmers protested at night by burning tyres on a snowy motorway."
BLANK = Image.new("RGB", (300, 200), "skyblue")


def list_linked_sentence_starts(result):
    return [event.text_mentions[link.text_mention].sentence.start for event in result.events for link in event.links]


def list_scores(result):
    mentions = [mention for _, mention in (*result.iter_text_mentions(), *result.iter_image_mentions())]
    links = [link for event in result.events for link in event.links]
    arguments = [argument for mention in mentions for argument in mention.arguments]
    return [item.score for item in (*mentions, *links, *arguments)]


def test_an_image_is_linked_to_its_sentence_among_several_of_its_type(extractor, protest_image_path):
    texts = (f"{MATCHING} {UNRELATED}", f"{UNRELATED} {MATCHING}")
    results = extractor.pipe(Document(text=text, images=[protest_image_path]) for text in texts)
    assert [set(list_linked_sentence_starts(result)) for result in results] == [{0}, {len(UNRELATED) + 1}]


def test_an_image_of_another_protest_is_not_linked(extractor, protest_image_path):
    result = extractor(Document(text=UNRELATED, images=[protest_image_path]))
    assert [event.type for event in result.events].count("Conflict.Demonstrate") == 2
    assert list_linked_sentence_starts(result) == []


def test_the_text_tower_reads_only_the_languages_that_it_supports(extractor):
    spanish = "Los trabajadores protestaron con pancartas contra los recortes."
    texts = [spanish, "工人举着标语抗议。", MATCHING]
    is_multilingual = extractor.model.config.vision.encoder.name.endswith("SigLIP2")
    assert extractor.encoders.embed_in_image_space(texts).keys() == {MATCHING, *[spanish] * is_multilingual}


@pytest.mark.parametrize(
    ("preset", "text"),
    [
        ("base", "Los trabajadores protestaron con pancartas contra los recortes."),
        ("default", "Cuatro personas protestaron con carteles que dicen no more cuts y save our ferry."),
    ],
)
def test_other_languages_are_linked(protest_image_path, preset, text):
    result = Extractor.load(preset=preset)(Document(text=text, images=[protest_image_path]))
    assert list_linked_sentence_starts(result) == [0]


@pytest.mark.parametrize("text", ["Workers did not protest.", "Workers may protest with signs next week."])
def test_an_event_that_is_not_actual_is_not_linked(extractor, protest_image_path, text):
    result = extractor(Document(text=text, images=[{"path": protest_image_path, "caption": text}]))
    assert len(list(result.iter_text_mentions())) == 2
    assert list_linked_sentence_starts(result) == []


@pytest.mark.parametrize("caption", ["Protesters march in Lyon.", "Police arrest a man.", "Soldiers attack a town."])
def test_a_caption_adds_no_event_to_an_image_that_does_not_show_it(extractor, protest_image_path, caption):
    result = extractor(
        Document(images=[{"data": BLANK, "caption": caption}, {"path": protest_image_path, "caption": caption}])
    )
    image_events = {(name, mention.image) for name, mention in result.iter_image_mentions()}
    assert image_events <= {("Conflict.Demonstrate", "image-2")}
    assert len(list(result.iter_text_mentions())) >= 2


def test_a_link_grounds_arguments_in_boxes(extractor, protest_image_path):
    [event] = extractor(
        Document(images=[{"path": protest_image_path, "caption": "Workers protest with signs."}])
    ).events
    [link] = event.links
    words = event.text_mentions[0].arguments
    boxes = event.image_mentions[0].arguments
    pairs = [(words[word].text, boxes[box].role) for word, box in link.arguments]
    assert set(pairs) == {("Workers", "Entity"), ("signs", "Instrument")}
    assert pairs.count(("signs", "Instrument")) > 1


def test_one_person_is_not_grounded_in_several_boxes(extractor, protest_image_path):
    [event] = extractor(Document(images=[{"path": protest_image_path, "caption": "A worker protests in Lyon."}])).events
    assert [link.arguments for link in event.links] == [[]]


def test_a_zero_shot_type_is_detected_in_images_with_its_boxes(extractor, protest_image_path):
    rally = {
        "description": "People gather in public to protest.",
        "triggers": ["protest"],
        "pictures": ["protesters holding signs"],
        "roles": {"Protester": "who takes part", "Placard": "a protest sign", "Place": "where it happens"},
    }
    flood = {"description": "Land is flooded.", "pictures": ["a flooded street"]}
    ontology = Ontology(name="mine", types={"Rally": rally, "Flood": flood})
    zero_shot = Extractor(extractor.model, extractor.encoders, ontology=ontology, min_score=0.2)  # it is a drawing
    [event] = zero_shot(
        Document(images=[BLANK, {"path": protest_image_path, "caption": "Workers protest with signs."}])
    ).events
    [image] = event.image_mentions
    assert (event.type, image.image, len(event.links)) == ("Rally", "image-2", 1)
    assert {box.role for box in image.arguments} == {"Protester", "Placard"}
    assert any(box.role == "Placard" and compute_iou(box.box, (80, 65, 250, 190)) >= 0.5 for box in image.arguments)


def test_min_score_raises_or_lowers_the_thresholds(extractor, example_document):
    default_scores = list_scores(extractor(example_document))
    high_scores = list_scores(Extractor(extractor.model, extractor.encoders, min_score=0.8)(example_document))
    low_scores = list_scores(Extractor(extractor.model, extractor.encoders, min_score=0.05)(example_document))
    assert min(high_scores) >= 0.8 > min(default_scores) > min(low_scores) >= 0.05
    with pytest.raises(UsageError, match="min_score must be between 0 and 1, got 80"):
        Extractor(extractor.model, extractor.encoders, min_score=80)


def test_given_mentions_override_the_predicted_types(extractor, protest_image_path):
    gold = {
        "text": "Police picked up two men.",
        "images": [{"id": "p", "path": protest_image_path}],
        "events": [
            {"type": "Justice.Arrest-Jail", "text_mentions": [{"trigger": {"start": 7, "end": 16}}]},
            {"type": "Contact.Meet", "image_mentions": [{"image": "p"}]},
        ],
    }
    result = Extractor(extractor.model, extractor.encoders, given="mentions")(gold)
    [(_, text)] = result.iter_text_mentions()
    [(image_type, image)] = result.iter_image_mentions()
    assert text.trigger.end == 16
    assert [(argument.role, argument.text) for argument in text.arguments] == [("Agent", "Police"), ("Person", "men")]
    assert (image_type, {box.role for box in image.arguments}) == ("Contact.Meet", {"Entity"})
    assert result.given == "mentions"
    assert not hasattr(extractor(result), "given")


def test_an_explanation_holds_the_similarities_that_produced_the_result(extractor, protest_image_path):
    text = " ".join([*["The weather stayed calm."] * 10, MATCHING])
    document = Document(text=text, images=[protest_image_path, {"data": BLANK, "caption": "A clear sky."}])
    explanation = extractor.explain(document)
    assert explanation.result == extractor(document)
    assert explanation.pair_kinds == [*[["not_compared"] * 2] * 10, ["scored"] * 2, ["not_compared", "caption"]]
    assert explanation.similarity[0] == [0, 0]
    [event] = [event for event in explanation.result.events if event.links]
    link = event.links[0]
    mention_scores = event.text_mentions[link.text_mention].score * event.image_mentions[0].score
    calibrate = extractor.model.config.decoding.calibration.link
    assert link.score == pytest.approx(calibrate(explanation.similarity[10][0] * mention_scores), abs=1e-5)


@pytest.mark.parametrize(
    ("caption", "is_linked"),
    [
        ("Workers protest in Lyon on 3 March 2026.", True),
        ("Workers protest in France.", True),
        ("Workers protest in Lyon on 12 June 2019.", False),
        ("Workers protest in Nairobi.", False),
    ],
)
def test_an_image_that_is_captioned_with_another_date_or_place_is_not_linked_to_the_text(
    extractor, protest_image_path, caption, is_linked
):
    images = [{"path": protest_image_path, "caption": caption}]
    result = extractor(
        Document(date="2026-03-04", text=MATCHING.replace("protested", "protested in Lyon"), images=images)
    )
    linked = {event.text_mentions[link.text_mention].caption_of for event in result.events for link in event.links}
    assert linked == ({"image-1", None} if is_linked else {"image-1"})
    [image_event] = [event for event in result.events if event.image_mentions]
    assert {mention.caption_of for mention in image_event.text_mentions} == linked


def test_an_accusatory_role_needs_its_own_threshold_and_is_grounded_only_by_the_caption(protest_image_path):
    extractor = Extractor.load(min_score=0.3)
    config = extractor.model.config

    def list_grounded_roles(threshold, **fields):
        thresholds = {"accusatory_role_thresholds": {"Conflict.Demonstrate": {"Entity": threshold}}}
        extractor.model.config = config.model_copy(update={"decoding": config.decoding.model_copy(update=thresholds)})
        [event] = extractor.with_ontology("ace")(Document(**fields)).events
        boxes = event.image_mentions[0].arguments
        return {box.role for box in boxes}, {boxes[index].role for _, index in event.links[0].arguments}

    text = MATCHING
    captioned = [{"path": protest_image_path, "caption": text}]
    both = {"Entity", "Instrument"}
    assert list_grounded_roles(0, images=captioned) == (both, both)
    assert list_grounded_roles(0, text=text, images=[protest_image_path]) == (both, {"Instrument"})
    assert list_grounded_roles(1, images=captioned) == ({"Instrument"}, {"Instrument"})


def test_a_small_squashed_or_recompressed_image_keeps_its_event(extractor, protest_image_path, tmp_path):
    image = Image.open(protest_image_path).convert("RGB")
    image.save(tmp_path / "recompressed.jpg", quality=10)
    images = [{"data": image.resize(size)} for size in [(150, 100), (900, 400), (400, 600)]]
    result = extractor(Document(images=[*images, tmp_path / "recompressed.jpg"]))
    assert [name for name, _ in result.iter_image_mentions()] == ["Conflict.Demonstrate"] * 4
