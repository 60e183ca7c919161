"""A model directory: `model.json` with the settings, `weights.safetensors`, and `heads/NAME.safetensors`."""

import hashlib
from pathlib import Path
from typing import Any, Final, Literal

import torch
from pydantic import model_validator
from safetensors import SafetensorError, safe_open
from safetensors.torch import load
from torch import Tensor

from mmee.backbones.embedding_cache import EmbeddingKind
from mmee.config import BackboneSizes, ModelConfig
from mmee.errors import ModelError, UsageError
from mmee.joint.model import Model, TrainedTypes
from mmee.ontology import Ontology
from mmee.pipeline.migration import migrate_manifest, migrate_tensor_name
from mmee.runtime.storage import save_tensors, write_bytes_atomically
from mmee.settings import Settings, read_settings
from mmee.text.heads import list_head_names

MODEL_FORMAT: Final = 2
MANIFEST_FILENAME = "model.json"
WEIGHTS_FILENAME = "weights.safetensors"

_PRESETS_DIRECTORY = Path(__file__).parent.parent / "presets"
_EMBEDDINGS_PREFIX = "embeddings."


class Manifest(Settings):
    format: Literal[2]
    name: str
    config: ModelConfig
    backbone_sizes: BackboneSizes
    ontology: Ontology
    output_ontology: Ontology | None = None
    trained_types: TrainedTypes
    embedded_texts: dict[EmbeddingKind, list[str]]
    heads: list[str] = []  # the names of the article-level heads

    @model_validator(mode="before")
    @classmethod
    def _migrate_fields(cls, fields: Any) -> Any:
        return migrate_manifest(fields)


def list_presets() -> list[str]:
    return sorted(path.parent.name for path in _PRESETS_DIRECTORY.glob(f"*/{MANIFEST_FILENAME}"))


def get_preset_directory(name: str) -> Path:
    if name not in list_presets():
        raise UsageError(f"there is no preset {name!r}; the presets are: {', '.join(list_presets())}")
    return _PRESETS_DIRECTORY / name


def read_manifest(directory: Path) -> Manifest:
    return read_settings(Manifest, directory / MANIFEST_FILENAME, ModelError, is_json=True)


def save_model(model: Model, name: str, directory: Path, base_preset: str | None = None) -> None:
    """Write `model` to `directory`, in half precision.

    With `base_preset`, the tensors that equal those in that preset's weights file are omitted. The directory then
    opens only with that same file.
    """
    caches = {kind: cache.embeddings for kind, cache in model.embedding_caches.items() if cache.embeddings}
    embeddings = {_EMBEDDINGS_PREFIX + kind: torch.stack([*cache.values()]) for kind, cache in caches.items()}
    weights = {key: tensor for key, tensor in model.state_dict().items() if not key.startswith("heads.")}
    tensors = {key: tensor.detach().cpu().half() for key, tensor in (weights | embeddings).items()}
    metadata = {"format": str(MODEL_FORMAT)}
    if base_preset:
        base_tensors, base_digest, _ = _read_weights_file(get_preset_directory(base_preset) / WEIGHTS_FILENAME)
        tensors = {
            key: value
            for key, value in tensors.items()
            if key not in base_tensors or not value.equal(base_tensors[key])
        }
        metadata |= {"base": base_preset, "base_sha256": base_digest}
    manifest = Manifest(
        format=MODEL_FORMAT,
        name=name,
        config=model.config,
        backbone_sizes=model.backbone_sizes,
        ontology=model.ontology,
        output_ontology=None if model.output_ontology == model.ontology else model.output_ontology,
        trained_types=model.trained_types,
        embedded_texts={kind: list(cache) for kind, cache in caches.items()},
        heads=sorted(model.heads),
    )
    directory.mkdir(parents=True, exist_ok=True)
    save_tensors(tensors, directory / WEIGHTS_FILENAME, metadata)
    for head_name, head in model.heads.items():
        _save_head(head, head_name, directory)
    write_manifest(manifest, directory)


def _get_head_path(directory: Path, name: str) -> Path:
    return directory / "heads" / f"{name}.safetensors"


def _save_head(head: torch.nn.Module, name: str, directory: Path) -> None:
    """Write an article-level head to the model directory `directory`, with its floats in half precision."""
    tensors = {key: value.half() if value.is_floating_point() else value for key, value in head.state_dict().items()}
    (directory / "heads").mkdir(exist_ok=True)
    save_tensors(tensors, _get_head_path(directory, name), {"format": str(MODEL_FORMAT)})


def write_manifest(manifest: Manifest, directory: Path) -> None:
    write_bytes_atomically(f"{manifest.model_dump_json(indent=1)}\n".encode(), directory / MANIFEST_FILENAME)


def _read_weights_file(path: Path) -> tuple[dict[str, Tensor], str, dict[str, str]]:
    """Return the tensors under their current names, the file's SHA-256, and its metadata."""
    content = path.read_bytes()
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    tensors = load(content)
    if "format" not in metadata:
        tensors = {migrate_tensor_name(name): tensor for name, tensor in tensors.items()}
    return tensors, hashlib.sha256(content).hexdigest(), metadata


def _read_weights(directory: Path) -> tuple[dict[str, Tensor], str]:
    """Return the directory's tensors, including those of a base preset, and a digest of their files."""
    tensors, digest, metadata = _read_weights_file(directory / WEIGHTS_FILENAME)
    if "base" not in metadata:
        return tensors, digest
    # The weights that were a preset's in an earlier release may have another name now.
    for preset in sorted(list_presets(), key=lambda name: name != metadata["base"]):
        base_tensors, base_digest, _ = _read_weights_file(get_preset_directory(preset) / WEIGHTS_FILENAME)
        if base_digest == metadata["base_sha256"]:
            return base_tensors | tensors, digest
    raise ModelError(f"{directory}: it extends the weights of another release's {metadata['base']} preset")


def load_model(directory: Path, device: torch.device) -> tuple[Model, str]:
    """Return the frozen model, and a name that changes whenever its weights or settings do."""
    manifest = read_manifest(directory)
    if unknown_names := sorted(set(manifest.heads) - set(list_head_names())):
        raise ModelError(f"{directory}: this release has no head {', '.join(unknown_names)}; upgrade mmee")
    with torch.random.fork_rng(devices=[]):  # initialising layers must not advance the caller's generator
        model = Model(manifest.config, manifest.backbone_sizes, manifest.ontology, manifest.trained_types, device)
        for name in manifest.heads:
            model.add_head(name)
    model.output_ontology = manifest.output_ontology or manifest.ontology
    try:
        tensors, weights_digest = _read_weights(directory)
        for kind, texts in manifest.embedded_texts.items():
            rows = tensors.pop(_EMBEDDINGS_PREFIX + kind)
            model.embedding_caches[kind].embeddings.update(zip(texts, rows, strict=True))
        for name in manifest.heads:
            head_tensors, head_digest, _ = _read_weights_file(_get_head_path(directory, name))
            tensors |= {f"heads.{name}.{key}": tensor for key, tensor in head_tensors.items()}
            weights_digest += head_digest
        model.load_state_dict(tensors, strict=True)
    except (OSError, SafetensorError, KeyError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:400]
        raise ModelError(f"{directory}: not the weights that {MANIFEST_FILENAME} describes: {cause}") from error
    digest = hashlib.sha256(f"{weights_digest}{manifest.model_dump_json()}".encode()).hexdigest()
    return model.eval().requires_grad_(False), f"{manifest.name}-{digest[:12]}"
