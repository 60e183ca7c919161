"""Batching, threads, quantisation and caching must not change the events."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from PIL import Image

from mmee import Document, Extractor, Ontology
from mmee.scoring.boxes import compute_iou
from tests.helpers import assert_same_events, list_boxes, run_python, summarize_mentions

SLOW_IMPORTS = {"transformers", "open_clip", "timm", "torchvision", "torch_geometric", "torch._dynamo", "scipy"}


@pytest.fixture(scope="module")
def fast_extractor():
    return Extractor.load(preset="fast")


@pytest.fixture(scope="module")
def documents(example_document, protest_image_path):
    sentences = example_document.text.split(". ")
    long_text = "Rebels attacked the town, " + "and the shops stayed open, " * 40 + "and police arrested two men."
    texts = [*sentences, *(f"{first}, after {second}" for first, second in pairwise(sentences)), long_text]
    mirrored = Image.open(protest_image_path).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return [
        example_document,
        *(Document(text=text) for text in texts),
        Document(text=example_document.text, images=[mirrored, protest_image_path]),
    ]


def list_confident_triggers(result):
    mentions = result.iter_text_mentions()
    return {(name, mention.passage_key, mention.trigger.start) for name, mention in mentions if mention.score > 0.8}


def list_image_types(result):
    return [name for name, _ in result.iter_image_mentions()]


def list_imported_modules(*arguments):
    process = run_python("-X", "importtime", "-m", "mmee", *arguments)
    return {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}


@pytest.mark.parametrize("fixture_name", ["extractor", "fast_extractor"])
def test_events_are_independent_of_the_batch(request, fixture_name, documents):
    extractor = request.getfixturevalue(fixture_name)
    expected = [extractor(document) for document in documents]
    assert sum(len(result.events) for result in expected) > len(documents)
    assert_same_events(extractor.pipe(documents), expected)
    assert_same_events(extractor.pipe(documents[::-2]), expected[::-2])


def test_threads_can_share_an_extractor_before_its_backbones_are_loaded(extractor, documents):
    with ThreadPoolExecutor(4) as pool:
        assert_same_events(pool.map(Extractor.load(), documents), extractor.pipe(documents))


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_other_precisions_find_the_same_events(extractor, example_document, protest_image_path, precision):
    other = Extractor.load(precision=precision)
    assert list_confident_triggers(other(example_document)) == list_confident_triggers(extractor(example_document))
    text = "Police detained two men in Lyon on Monday. Workers with signs protested against the cuts."
    result = other.with_ontology("ace")(Document(text=text, images=[protest_image_path]))
    expected = extractor.with_ontology("ace")(Document(text=text, images=[protest_image_path]))
    assert summarize_mentions(result) == summarize_mentions(expected)
    link_counts = [(event.type, len(event.links)) for event in result.events]
    assert link_counts == [("Justice.Arrest-Jail", 0), ("Conflict.Demonstrate", 1)]
    expected_box = list_boxes(expected, "Instrument")[0]
    assert any(compute_iou(box, expected_box) > 0.8 for box in list_boxes(result, "Instrument"))


def test_the_fast_preset_agrees_with_the_default(extractor, fast_extractor, example_document):
    result = fast_extractor(example_document)
    expected = extractor(example_document)
    assert result.model.startswith("fast-")
    assert list_image_types(result) == list_image_types(expected)
    assert len(list_confident_triggers(result) & list_confident_triggers(expected)) >= 5
    [event] = [event for event in result.events if event.links]
    assert {box.role for box in event.image_mentions[0].arguments} >= {"Entity", "Instrument"}


def test_the_fast_preset_detects_zero_shot_types(fast_extractor):
    rescue = {"description": "People are saved from danger.", "roles": {"Victim": "who is saved"}}
    extractor = fast_extractor.with_ontology(Ontology.model_validate({"name": "floods", "types": {"Rescue": rescue}}))
    result = extractor({"text": "Divers rescued two boys."})
    assert summarize_mentions(result) == [("Rescue", "rescued", {("Victim", "boys")})]


def test_help_does_not_import_torch():
    modules = list_imported_modules("--help")
    assert "mmee.cli" in modules
    assert "torch" not in modules


def test_extraction_imports_no_model_library(repository_root):
    modules = list_imported_modules("extract", repository_root / "demo" / "example" / "article.jsonl")
    assert "torch" in modules
    assert not modules & SLOW_IMPORTS
