import re

import pytest
import torch

from mmee import Extractor, InputError, Result
from mmee.io.jsonl import serialize_result
from mmee.training.config import HeadTraining
from mmee.training.head_stage import HeadTrainingContext, run_head_stage
from mmee.training.labeled_documents import read_labeled_documents

TEXT = "Dana Holt visited Norvale Steel. Mark Diaz saw the mascot."


def build_entity(entity_id, entity_type, *texts):
    matches = [re.search(text, TEXT) for text in texts]
    mentions = [{"start": match.start(), "end": match.end()} for match in matches]
    return {"id": entity_id, "type": entity_type, "mentions": mentions}


GOLD = {
    "format": 2,
    "labelled": ["entities", "entity_coreference", "relations"],
    "text": TEXT,
    "entities": [
        build_entity("a", "PER", "Dana Holt", "mascot"),
        build_entity("b", "ORG", "Norvale Steel"),
        build_entity("c", "PER", "Mark Diaz"),
    ],
    "relations": [{"type": "Owns", "head": "a", "tail": "b"}],
}


@pytest.fixture(scope="module")
def trainable_extractor():
    return Extractor.load(preset="fast")


def fine_tune_head(extractor, name, gold, directory):
    path = directory / "gold.jsonl"
    path.write_bytes(serialize_result(Result.model_validate(gold)))
    documents = read_labeled_documents(path)
    settings = HeadTraining(documents=[path])
    state_path = directory / f"{name}.safetensors"
    context = HeadTrainingContext(name, extractor.model, extractor.encoders, documents, settings, False, 1, state_path)
    with torch.random.fork_rng():
        run_head_stage(context)


def summarize_result(result):
    names = {entity.id: entity.name for entity in result.entities}
    clusters = [[mention.text for mention in entity.mentions] for entity in result.entities]
    return clusters, [(relation.type, names[relation.head], names[relation.tail]) for relation in result.relations]


def test_fine_tuning_learns_a_users_mentions_coreference_and_relations(trainable_extractor, tmp_path):
    expected_clusters = [["Dana Holt", "mascot"], ["Norvale Steel"], ["Mark Diaz"]]
    expected_relations = [("Owns", "Dana Holt", "Norvale Steel")]
    clusters, relations = summarize_result(trainable_extractor({"text": TEXT}))
    assert clusters != expected_clusters
    assert relations != expected_relations
    for name in ("entities", "entity_coreference", "relations"):
        fine_tune_head(trainable_extractor, name, GOLD, tmp_path)
    assert summarize_result(trainable_extractor({"text": TEXT})) == (expected_clusters, expected_relations)


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("entities", {"labelled": ["triggers"]}, "no document has labels that the head entities can learn from"),
        ("entity_coreference", {"labelled": ["entities"]}, "no document has labels that the head entity_coreference"),
        ("relations", {"labelled": ["entities"]}, "no document has labels that the head relations"),
        ("entities", {"entities": [build_entity("a", "PERSON", "Dana Holt")]}, "has the type 'PERSON'"),
        ("relations", {"relations": [{"type": "Visits", "head": "a", "tail": "b"}]}, "relation type 'Visits'"),
    ],
)
def test_missing_or_unknown_labels_raise_input_error(trainable_extractor, tmp_path, name, fields, message):
    with pytest.raises(InputError, match=message):
        fine_tune_head(trainable_extractor, name, GOLD | fields, tmp_path)
