import gzip
import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from mmee import Extractor, ModelError, UsageError
from mmee.io import read_results
from mmee.pipeline.checkpoint import get_preset_directory, load_model, save_model
from tests.helpers import summarize_mentions


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(get_preset_directory("default"), tmp_path / "model")


@pytest.fixture
def released_directory(repository_root):
    """Files that release 0.1 wrote or read."""
    return repository_root / "tests" / "released"


def read_tensors(directory):
    return {name: tensor.clone() for name, tensor in load_file(directory / "weights.safetensors").items()}


def test_the_shipped_weights_fit_their_budget():
    assert (
        0 < sum(path.stat().st_size for path in get_preset_directory("default").parent.rglob("*.safetensors")) <= 80e6
    )


@pytest.mark.parametrize("base_preset", [None, "default"])
def test_a_saved_model_loads_unchanged(extractor, tmp_path, base_preset):
    save_model(extractor.model, "default", tmp_path, base_preset)
    model, _ = load_model(tmp_path, torch.device("cpu"))
    torch.testing.assert_close(model.state_dict(), extractor.model.state_dict(), atol=0, rtol=0)
    assert (model.config, model.ontology) == (extractor.model.config, extractor.model.ontology)


@pytest.mark.parametrize("preset", ["default", "m2e2"])
def test_a_released_model_and_ontology_reproduce_the_released_results(
    released_directory, protest_image_path, tmp_path, preset
):
    if preset == "default":
        # The shipped weights file is the release's, which the digest in the m2e2 directory confirms.
        shutil.copy(get_preset_directory("base") / "weights.safetensors", tmp_path)
        (tmp_path / "model.json").write_bytes(
            gzip.decompress((released_directory / "default/model.json.gz").read_bytes())
        )
        extractor = Extractor.load(model=tmp_path, ontology=released_directory / "ontology.yaml")
    else:
        extractor = Extractor.load(model=released_directory / "m2e2")
    expected_results = list(read_results(released_directory / f"{preset}-results.jsonl"))
    assert [(expected.format, expected.desk) for expected in expected_results] == [(1, "home")] * 2
    for expected in expected_results:
        result = extractor(expected)
        assert summarize_mentions(result) == summarize_mentions(expected) != []
        assert [(event.type, len(event.image_mentions), len(event.links)) for event in result.events] == [
            (event.type, len(event.image_mentions), len(event.links)) for event in expected.events
        ]
        assert result.entities is None


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (
            lambda tensors: tensors.pop(next(name for name in tensors if name.endswith("no_event"))),
            "Missing key.*no_event",
        ),
        (lambda tensors: tensors.update(stray=torch.zeros(1)), "Unexpected key.*stray"),
    ],
)
def test_weights_load_strictly(model_directory, corrupt, cause):
    tensors = read_tensors(model_directory)
    corrupt(tensors)
    save_file(tensors, model_directory / "weights.safetensors", {"format": "2"})
    with pytest.raises(ModelError, match=cause):
        Extractor.load(model=model_directory)


def test_omitted_settings_take_their_defaults(extractor, model_directory):
    manifest = json.loads((model_directory / "model.json").read_text())
    config = manifest["config"]
    del config["text"]["layers"], config["vision"]["encoder_size"], config["decoding"]["trigger_temperature"]
    (model_directory / "model.json").write_text(json.dumps(manifest))
    assert Extractor.load(model=model_directory).name == extractor.name


def test_a_model_that_extends_a_preset_requires_the_same_base_weights(tmp_path):
    directory = shutil.copytree(get_preset_directory("m2e2"), tmp_path / "copy")
    assert Extractor.load(model=directory).name == Extractor.load(preset="m2e2").name
    save_file(read_tensors(directory), directory / "weights.safetensors", {"base": "default", "base_sha256": "0" * 64})
    with pytest.raises(ModelError, match="another release's default preset"):
        Extractor.load(model=directory)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_by_an_editor_is_the_same_model(extractor, model_directory, encoding):
    manifest = model_directory / "model.json"
    manifest.write_text(manifest.read_text("utf-8"), encoding, newline="\r\n")
    assert Extractor.load(model=model_directory).name == extractor.name


def test_a_truncated_manifest_is_named(model_directory):
    (model_directory / "model.json").write_text('{"format": 1,')
    with pytest.raises(ModelError, match=r"model.json: not valid JSON: .* line 1"):
        Extractor.load(model=model_directory)


def test_a_later_format_is_rejected(model_directory):
    manifest = model_directory / "model.json"
    manifest.write_text(manifest.read_text().replace('"format": 2', '"format": 3', 1))
    with pytest.raises(ModelError, match=r"model.json: format"):
        Extractor.load(model=model_directory)


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(UsageError, match="the presets are: base, default, fast, m2e2"):
        Extractor.load(preset="../x")


def test_a_missing_or_unknown_head_is_an_error(model_directory):
    (model_directory / "heads" / "relations.safetensors").unlink()
    with pytest.raises(ModelError, match=r"relations\.safetensors"):
        Extractor.load(model=model_directory)
    manifest_path = model_directory / "model.json"
    manifest_path.write_text(json.dumps(json.loads(manifest_path.read_text()) | {"heads": ["sentiment"]}))
    with pytest.raises(ModelError, match="has no head sentiment"):
        Extractor.load(model=model_directory)
