import pytest
import torch

from mmee import Extractor, InputError, Ontology
from mmee.io.jsonl import serialize_result
from mmee.training.config import HeadTraining
from mmee.training.head_stage import HeadTrainingContext, run_head_stage
from mmee.training.labeled_documents import read_labeled_documents
from text.attribution import read_attribution_sentences
from text.attribution.generation import generate_attribution_sentences
from text.attribution.parser import parse_sentence

GOLD = parse_sentence(
    "[Nora Vance|Attacker~] {stabbed|Attack} a [waiter|Target] near [Dana Holt|@].", Ontology.load("ace")
)


@pytest.fixture(scope="module")
def trainable_extractor():
    return Extractor.load(preset="fast")


def fine_tune_head(extractor, labelled_parts, directory):
    path = directory / "gold.jsonl"
    path.write_bytes(serialize_result(GOLD.model_copy(update={"labelled": labelled_parts})))
    inputs = extractor.model, extractor.encoders, read_labeled_documents(path), HeadTraining(documents=[path])
    with torch.random.fork_rng():
        run_head_stage(HeadTrainingContext("attribution", *inputs, False, 1, directory / "state.safetensors"))


def get_attribution_and_source(extractor):
    result = extractor({"text": GOLD.text})
    [(_, mention)] = result.iter_text_mentions()
    return mention.arguments[0].attribution, {entity.id: entity.name for entity in result.entities}.get(mention.source)


def test_fine_tuning_learns_a_users_attribution_and_source(trainable_extractor, tmp_path):
    assert get_attribution_and_source(trainable_extractor) == ("asserted", None)
    fine_tune_head(trainable_extractor, ["triggers", "text_arguments", "attribution"], tmp_path)
    assert get_attribution_and_source(trainable_extractor) == ("alleged", "Dana Holt")


def test_documents_without_attribution_labels_raise_input_error(trainable_extractor, tmp_path):
    with pytest.raises(InputError, match="labelled for attribution"):
        fine_tune_head(trainable_extractor, ["triggers", "text_arguments"], tmp_path)


def test_generated_sentences_are_seeded_and_disjoint_from_the_measurement_split():
    texts = [document.text for document in generate_attribution_sentences(8)]
    assert texts == [document.text for document in generate_attribution_sentences(8)]
    assert not any(set(text) & set("<>#$*") for text in texts)
    assert set(texts).isdisjoint(document.text for document in read_attribution_sentences("measure"))
