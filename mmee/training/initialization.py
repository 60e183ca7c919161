"""The model that a run starts with: a new one, or a trained one extended to the run's ontology."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch

from mmee.backbones import read_backbone_sizes
from mmee.config import ModelConfig
from mmee.errors import InputError, UsageError
from mmee.events import Result
from mmee.joint.model import Model, TrainedTypes
from mmee.ontology import Medium, Ontology
from mmee.pipeline.checkpoint import MANIFEST_FILENAME, get_preset_directory, load_model
from mmee.training.config import TrainingConfig

_MIN_MULTIWORD_FRACTION = 0.2
IMAGE_HEAD_PREFIXES = ("attention_graph.", "object_graph.", "alignment.")


@dataclass
class InitialModel:
    model: Model
    base_name: str  # of the model that `start` names, or ""
    labeled_types: dict[Medium, set[str]]
    has_new_image_heads: bool

    @property
    def is_new(self) -> bool:
        return not self.base_name

    def build_unlabeled_mask(self, medium: Medium) -> torch.Tensor:
        """Return [types] over the model's ontology: true for those that the run has no label of in `medium`."""
        is_unlabeled = [name not in self.labeled_types[medium] for name in self.model.ontology.types]
        return torch.tensor([False, *is_unlabeled], device=self.model.device)


def resolve_model_directory(preset_or_path: str) -> Path:
    path = Path(preset_or_path)
    return path if (path / MANIFEST_FILENAME).exists() else get_preset_directory(preset_or_path)


def _find_multiword_trigger_types(documents: list[Result]) -> list[str]:
    is_multiword = defaultdict(list)
    for document in documents:
        for name, mention in document.iter_text_mentions():
            trigger = document.get_passages().get(mention.passage_key, "")[mention.trigger.start : mention.trigger.end]
            is_multiword[name].append(len(trigger.split()) > 1)
    return [name for name, values in is_multiword.items() if fmean(values) > _MIN_MULTIWORD_FRACTION]


def _get_immutable_settings(config: ModelConfig) -> tuple[object, ...]:
    """With other values, the base model's weights and embeddings would still load, but would be meaningless."""
    return config.text.encoder, config.text.frozen_layers, config.vision.detector


def _get_image_backbone_settings(config: ModelConfig) -> tuple[object, ...]:
    vision = config.vision
    return vision.dump_encoder_settings(), vision.dump_detector_settings(), vision.text_tower_pruning


def initialize_model(
    config: TrainingConfig, text_documents: list[Result], image_documents: list[Result], device: torch.device
) -> InitialModel:
    base, base_name = load_model(resolve_model_directory(config.start), device) if config.start else (None, "")
    if base and base.corpus_rescorer:
        raise UsageError(
            f"start: {config.start} has corpus rescoring, which fits no other weights; start from its base"
        )
    output_ontology = Ontology.load(config.ontology or (base.output_ontology if base else "ace"))
    labeled_types: dict[Medium, set[str]] = {
        "text": {name for document in text_documents for name, _ in document.iter_text_mentions()},
        "image": {name for document in image_documents for name, _ in document.iter_image_mentions()},
    }
    for medium, names in labeled_types.items():
        if unknown := sorted(name for name in names if not output_ontology.includes_type(medium, name)):
            raise InputError(f"the labels have {medium} types that the ontology lacks: {', '.join(unknown)}")
    ontology = output_ontology.merge_with_training_ontology(base.ontology, keep_all=True) if base else output_ontology

    settings = base.config.apply_overrides(config.model) if base else config.model
    has_new_encoder = not base or settings.vision.encoder != base.config.vision.encoder
    if has_new_encoder:  # the start's sizes, token merging and prompts were chosen for its own encoder
        settings = settings.model_copy(update={"vision": config.model.vision})
    if config.sentence_projection:
        vision = settings.vision.model_copy(update={"has_sentence_projection": True})
        settings = settings.model_copy(update={"vision": vision})
    multiword_types = [name for name in settings.text.multiword_trigger_types if name not in labeled_types["text"]]
    multiword_types += _find_multiword_trigger_types(text_documents)
    text = settings.text.model_copy(update={"corpus_rescoring": False, "multiword_trigger_types": multiword_types})
    settings = settings.model_copy(update={"text": text})
    # Heads that were trained on another encoder's output are a poor initialisation.
    has_new_features = not base or _get_image_backbone_settings(base.config) != _get_image_backbone_settings(settings)
    has_new_image_heads = has_new_features or not config.inherit_image_heads
    if has_new_image_heads and not config.images:
        raise UsageError("model.vision or inherit_image_heads resets the image heads, so the run needs images")
    if base and _get_immutable_settings(base.config) != _get_immutable_settings(settings):
        raise UsageError("model: with start, text.encoder, text.frozen_layers and vision.detector must not change")
    inherited_types = {**base.trained_types} if base else {}
    if has_new_image_heads:
        inherited_types["image"] = []
    trained_types: TrainedTypes = {
        medium: [name for name in ontology.types if name in names or name in inherited_types.get(medium, ())]
        for medium, names in labeled_types.items()
    }

    torch.manual_seed(config.seed)
    sizes = base.backbone_sizes if base and not has_new_encoder else read_backbone_sizes(settings)
    model = Model(settings, sizes, ontology, trained_types, device)
    model.output_ontology = output_ontology
    if base:
        excluded_prefixes: tuple[str, ...] = IMAGE_HEAD_PREFIXES if has_new_image_heads else ()
        excluded_prefixes += ("backbone_adapters.",) if has_new_features else ()
        excluded_prefixes += ("sentence_projection.",) if config.sentence_projection else ()
        _inherit_weights(model, base, excluded_prefixes)
        has_same_layers = (text.layers, text.parser_layer) == (base.config.text.layers, base.config.text.parser_layer)
        if config.inherit_heads and has_same_layers:
            model.heads = base.heads
    return InitialModel(model, base_name, labeled_types, has_new_image_heads)


def _inherit_weights(model: Model, base: Model, excluded_prefixes: tuple[str, ...]) -> None:
    """The offsets of the base model's labels are frozen, since a branch that is not trained relies on them."""
    weights = base.state_dict()
    for table, rows in model.classifier.get_offset_rows().items():
        base_rows = base.classifier.get_offset_rows()[table]
        offsets = model.classifier.get_parameter(table)
        inherited = torch.tensor([rows[name] for name in base_rows], dtype=torch.long, device=model.device)
        key = f"classifier.{table}"
        weights[key] = offsets.detach().index_copy(0, inherited, weights[key][[*base_rows.values()]])
        offsets.register_hook(lambda gradient, inherited=inherited: gradient.index_fill(0, inherited, 0))
    try:
        model.load_state_dict(
            {
                name: tensor if name.startswith(excluded_prefixes) else weights[name]
                for name, tensor in model.state_dict().items()
            }
        )
    except (KeyError, RuntimeError) as error:
        raise UsageError(f"model: the start's weights do not fit these settings: {str(error)[:300]}") from error
    for kind, cache in base.embedding_caches.items():
        if kind != "prompts" or model.config.vision.encoder == base.config.vision.encoder:
            model.embedding_caches[kind].embeddings.update(cache.embeddings)
