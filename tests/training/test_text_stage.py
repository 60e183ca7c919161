import pytest
import torch

from mmee import Extractor, Result
from mmee.backbones import get_text_backbone
from mmee.runtime import Runtime
from mmee.training.labeled_documents import marginalize_unlabeled_types
from mmee.training.lower_layer_cache import LowerLayerCache
from mmee.training.text_calibration_stage import MIN_GOLD_COUNT, fit_text_calibration
from mmee.training.text_data import iter_labeled_sentences


def build_arrest(number, is_labeled=True, **fields):
    text = f"Police arrested {number} men."
    arguments = [
        {"role": "Agent", "start": 0, "end": 6},
        {"role": "Person", "start": len(text) - 4, "end": len(text) - 1},
    ]
    event = {
        "type": "Justice.Arrest-Jail",
        "text_mentions": [{"trigger": {"start": 7, "end": 15}, "arguments": arguments}],
    }
    return Result.model_validate({"id": str(number), "text": text, "events": [event] * is_labeled, **fields})


def test_cached_lower_layers_give_the_states_of_the_whole_encoder(extractor):
    config = extractor.model.config.text
    model = get_text_backbone(config).load_model(config, Runtime(torch.device("cpu"), "fp32"))
    cache = LowerLayerCache(model, 8)
    cache.freeze_lower_layers(model)
    for sequences in ([[0, 50, 60, 2], [0, 70, 2]], [[0, 70, 2], [0, 80, 90, 2], [0, 70, 2]]):
        torch.testing.assert_close(cache(sequences, [8, 12]), model(sequences, [8, 12]), atol=0.02, rtol=0)


def test_a_type_is_marginalized_only_in_the_rows_that_are_not_labelled_for_it():
    logits = torch.tensor([[0.0, 0.0, 0.0]] * 2)
    is_unlabeled = torch.tensor([[False, False, True], [False, False, False]])
    probabilities = marginalize_unlabeled_types(logits, is_unlabeled).softmax(-1)
    torch.testing.assert_close(probabilities, torch.tensor([[2, 1, 0], [1, 1, 1]]) / 3)


@pytest.mark.parametrize(("fields", "is_partial"), [({}, False), ({"labelled_for": ["Life.Die"]}, True)])
def test_labelled_for_makes_a_sentence_partly_labelled(extractor, fields, is_partial):
    labels = extractor.model.embed_ontology(extractor.model.ontology)
    [sentence] = iter_labeled_sentences(build_arrest(2, **fields), labels)
    assert sentence.is_partial == is_partial
    assert (labels.type_names.index("Life.Die") in sentence.exhaustive_types) == is_partial


def test_calibration_matches_scores_to_the_precision_on_held_out_documents():
    extractor = Extractor.load(preset="fast")
    model = extractor.model
    decoding = model.config.decoding
    fit_text_calibration(model, [build_arrest(number) for number in range(2, 12)], extractor.encoders)
    assert model.config.decoding == decoding

    documents = [build_arrest(number, number % 3 > 0) for number in range(2, 2 * MIN_GOLD_COUNT)]
    fit_text_calibration(model, documents, extractor.encoders)
    [(_, mention)] = Extractor(model, extractor.encoders)(documents[0]).iter_text_mentions()
    assert mention.score == pytest.approx(2 / 3, abs=0.1)
    assert model.config.decoding.calibration.link == decoding.calibration.link
    assert "entities" in model.heads
