import json

import pytest
import torch

from mmee import InputError, Result, UsageError
from mmee.pipeline.checkpoint import get_preset_directory, read_manifest
from mmee.settings import read_settings
from mmee.training import loop
from mmee.training.config import TrainingConfig
from mmee.training.labeled_documents import marginalize_unlabeled_types, read_labeled_documents
from mmee.training.text_data import IGNORE_INDEX, iter_labeled_sentences

TEXT = "Police arrested Ann Lee."
ARREST = {
    "type": "Justice.Arrest-Jail",
    "text_mentions": [{"trigger": {"start": 7, "end": 15}, "arguments": [{"role": "Person", "start": 16, "end": 23}]}],
}


def run_training(state_path, interrupt_after=None, dev_scores=None):
    """Return the final weight, the number of steps that ran, and the weight at each evaluation."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Linear(4, 1))
    losses = []
    evaluated_weights = []

    def compute_loss():
        if len(losses) == interrupt_after:
            raise KeyboardInterrupt
        losses.append((network(torch.randn(8, 4)) - 1).square().mean())
        return losses[-1]

    def compute_scores():
        evaluated_weights.append(network[1].weight.detach().clone())
        return {"f1": dev_scores.pop(0)}

    groups = [loop.ParameterGroup(list(network.parameters()), 0.1)]
    loop.optimize([compute_loss] * 10, groups, 1, state_path, dev_scores and loop.EarlyStopping(compute_scores, 10, 2))
    return network[1].weight, len(losses), evaluated_weights


@pytest.fixture
def labels(extractor):
    return extractor.model.embed_ontology(extractor.ontology)


def test_a_resumed_run_equals_an_uninterrupted_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_INTERVAL_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run_training(tmp_path / "resumed.safetensors", interrupt_after=4)
    weight, step_count, _ = run_training(tmp_path / "resumed.safetensors")
    assert step_count == 6
    assert torch.equal(weight, run_training(tmp_path / "uninterrupted.safetensors")[0])


def test_early_stopping_restores_the_best_weights_and_logs_the_scores(tmp_path):
    weight, _, evaluated_weights = run_training(tmp_path / "a.safetensors", dev_scores=[10, 30, 20, 25, 99])
    assert len(evaluated_weights) == 4
    assert torch.equal(weight, evaluated_weights[1])
    [log] = (tmp_path / "logs" / "a").iterdir()
    assert log.read_bytes().count(b"dev/f1") == 4


def test_the_best_weights_survive_an_interruption(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_INTERVAL_SECONDS", 0)
    dev_scores = [10, 30, 20, 25, 99]
    with pytest.raises(KeyboardInterrupt):
        run_training(tmp_path / "resumed.safetensors", interrupt_after=3, dev_scores=dev_scores)
    expected = run_training(tmp_path / "uninterrupted.safetensors", dev_scores=[10, 30, 20, 25, 99])[0]
    assert torch.equal(run_training(tmp_path / "resumed.safetensors", dev_scores=dev_scores)[0], expected)


def test_a_part_that_a_file_never_has_is_unlabelled(labels, tmp_path):
    event = {"type": ARREST["type"], "text_mentions": [{"trigger": {"start": 7, "end": 15}}]}
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": TEXT, "images": ["p.jpg"], "events": [event]}))
    [document] = read_labeled_documents(tmp_path / "a.jsonl")
    [sentence] = iter_labeled_sentences(document, labels)
    assert document.labelled == ["triggers"]
    assert set(sentence.events[0].roles) == {IGNORE_INDEX}


def test_an_unlabelled_title_is_not_a_negative_example(labels):
    document = Result(title="Two held", text=TEXT, events=[ARREST])
    assert [sentence.words[0] for sentence in iter_labeled_sentences(document, labels)] == ["Police"]


def test_unlabelled_types_are_marginalized_into_no_event():
    logits = marginalize_unlabeled_types(torch.tensor([0.1, 0.7, 0.2]).log(), torch.tensor([False, True, False]))
    assert logits.softmax(-1).tolist() == pytest.approx([0.8, 0, 0.2])


def test_offsets_become_word_labels(labels):
    [sentence] = iter_labeled_sentences(Result(text=TEXT, events=[ARREST]), labels)
    [event] = sentence.events
    assert (event.word_index, labels.type_names[event.type_index]) == (1, "Justice.Arrest-Jail")
    assert [labels.role_names[event.type_index][role] for role in event.roles] == ["", "", "Person", "Person", ""]
    assert set(event.entity_types) == {IGNORE_INDEX}
    assert event.starts == [IGNORE_INDEX, IGNORE_INDEX, 2, 2, IGNORE_INDEX]
    with pytest.raises(InputError, match="document d: the ontology has no text type Odd"):
        list(iter_labeled_sentences(Result(id="d", text=TEXT, events=[ARREST | {"type": "Odd"}]), labels))


def test_the_shipped_config_matches_the_shipped_model(repository_root, tmp_path):
    path = repository_root / "configs" / "base.yaml"
    shipped = read_manifest(get_preset_directory("base")).config  # it also has the settings that training fits
    assert shipped.apply_overrides(read_settings(TrainingConfig, path, UsageError).model) == shipped
    (tmp_path / "c.yaml").write_text(path.read_text().replace("treebanks", "treebank"))
    with pytest.raises(UsageError, match=r"text.0.treebank: unknown key"):
        read_settings(TrainingConfig, tmp_path / "c.yaml", UsageError)


@pytest.mark.parametrize("name", ["fast", "wase-attention"])
def test_a_released_config_equals_the_one_with_current_keys(repository_root, name):
    released = read_settings(TrainingConfig, repository_root / "tests" / "released" / f"{name}.yaml", UsageError)
    current = read_settings(TrainingConfig, repository_root / "configs" / f"{name}.yaml", UsageError)
    start = {"start": "base"} if released.start else {}  # the current name of that release's default weights
    assert released.model_dump(exclude_unset=True) | start == current.model_dump(exclude_unset=True)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"start": "default"}, "nothing to train on"),
        ({"text": [{"events": {"a.jsonl": 1}}]}, "needs both text and images"),
        ({"start": "default", "images": ["a.jsonl"], "model": {"text": {"layers": 4}}}, r"at most layers \(4\), got 8"),
    ],
)
def test_an_incomplete_config_is_rejected(tmp_path, fields, cause):
    (tmp_path / "c.yaml").write_text(json.dumps({"name": "x", "output": "x", **fields}))
    with pytest.raises(UsageError, match=cause):
        read_settings(TrainingConfig, tmp_path / "c.yaml", UsageError)
