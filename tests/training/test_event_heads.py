import pytest
import torch

from mmee import Extractor, InputError, Result
from mmee.training.config import HeadTraining
from mmee.training.head_stage import HeadTrainingContext, run_head_stage

DOCUMENT = {"date": "2026-03-04", "text": "Marcus Bell was shot in Dayton on Monday. The shooting shocked Toledo."}


@pytest.fixture(scope="module")
def trainable_extractor():
    return Extractor.load(preset="fast")


def fine_tune_head(extractor, name, gold, directory):
    settings = HeadTraining(documents=[directory], epochs=40, learning_rate=0.01)
    inputs = extractor.model, extractor.encoders, [gold], settings
    with torch.random.fork_rng():
        run_head_stage(HeadTrainingContext(name, *inputs, False, 1, directory / f"{name}.safetensors"))


def test_fine_tuning_learns_a_users_events_and_records(trainable_extractor, tmp_path):
    result = trainable_extractor(DOCUMENT)
    [attack] = result.events
    entity_ids = {entity.name: entity.id for entity in result.entities}
    assert attack.location == entity_ids["Dayton"]
    events = [
        {"type": attack.type, "text_mentions": [mention], "location": entity_ids["Toledo"]}
        for mention in attack.text_mentions
    ]
    gold = Result.model_validate(dict(result) | {"events": events, "labelled": ["event_coreference", "event_records"]})
    for name in ("event_coreference", "event_record"):
        fine_tune_head(trainable_extractor, name, gold, tmp_path)
    events = trainable_extractor(DOCUMENT).events
    assert [event.location for event in events] == [entity_ids["Toledo"]] * 2
    assert events[0].time == attack.time  # no gold event has a time, so that choice is unchanged


@pytest.mark.parametrize("name", ["event_coreference", "event_record"])
def test_documents_without_labels_raise_an_input_error(trainable_extractor, name, tmp_path):
    with pytest.raises(InputError, match=f"no document has labels that the head {name}"):
        fine_tune_head(trainable_extractor, name, Result.model_validate(DOCUMENT), tmp_path)


def test_fine_tuning_learns_a_users_open_roles(trainable_extractor, tmp_path):
    mention = {"trigger": {"start": 9, "end": 16}, "arguments": [{"role": "How", "start": 19, "end": 24}]}
    document = {"text": "Ana Ruiz painted a mural."}
    gold = Result.model_validate(document | {"events": [{"type": "Open", "text_mentions": [mention]}]})
    fine_tune_head(trainable_extractor, "open_events", gold, tmp_path)
    [(_, predicted)] = trainable_extractor.with_ontology("open")(document).iter_text_mentions()
    assert [(argument.role, argument.text) for argument in predicted.arguments] == [("How", "mural")]
