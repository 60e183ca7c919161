"""The settings that define a model. They are stored beside its weights.

A `validation_alias` is the key's spelling in release 0.1, which configs and model directories may use.
"""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from mmee.default_prompts import BACKGROUND_PROMPTS, OBJECT_QUERIES
from mmee.settings import Settings

Precision = Literal["fp32", "bf16", "fp16", "int8"]
GraphKind = Literal["ud", "amr", "none"]
Probability = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
TokenMergeSchedule = dict[NonNegativeInt, PositiveInt]  # layer index -> tokens removed before that layer

MIN_CANDIDATE_PROBABILITY = 0.05


class Checkpoint(Settings):
    """A Hugging Face repository at one commit."""

    name: str
    revision: str = Field(pattern="^[0-9a-f]{40}$")


Architecture = Annotated[str, Field(pattern="^[a-z][a-z0-9_]*$")]  # the name of a module in mmee.backbones


class TextConfig(Settings):
    encoder: Checkpoint = Checkpoint(
        name="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    )
    encoder_architecture: Architecture = "bert"
    max_sequence_length: int = Field(default=128, ge=16, validation_alias="window")  # in subwords
    layers: PositiveInt = 12  # the number of encoder layers that are run
    adapter_rank: PositiveInt = 32
    frozen_layers: NonNegativeInt = 2
    parser_layer: PositiveInt = Field(default=8, validation_alias="syntax_layer")
    graph_layers: PositiveInt = 2
    argument_width: PositiveInt = 192
    multiword_trigger_types: list[str] = Field(default=[], validation_alias="long_triggers")  # set by training
    corpus_rescoring: bool = Field(default=False, validation_alias="conventions")  # set by training

    @model_validator(mode="after")
    def _check_parser_layer(self) -> Self:
        if self.parser_layer > self.layers:
            raise ValueError(f"parser_layer must be at most layers ({self.layers}), got {self.parser_layer}")
        return self


class VisionConfig(Settings):
    graph: Literal["both", "attention", "object", "none"] = "both"
    encoder: Checkpoint = Checkpoint(name="timm/ViT-B-16-SigLIP2", revision="eee10eff6dd8cabae2d7f379d4e8cfcd352030aa")
    encoder_architecture: Architecture = "siglip"
    detector: Checkpoint = Checkpoint(
        name="google/owlvit-base-patch32", revision="cbc355fb364588351c5d51c7f74465e8e7ec6f72"
    )
    detector_architecture: Architecture = "owlvit"
    encoder_size: int = Field(default=224, multiple_of=16, gt=0)  # in pixels
    adapter_rank: NonNegativeInt = 0  # of the image encoder's LoRA adapters
    token_merge_schedule: TokenMergeSchedule = Field(default={6: 60, 8: 50}, validation_alias="merges")
    text_token_merge_schedule: TokenMergeSchedule = Field(default={2: 16, 8: 16}, validation_alias="description_merges")
    # Fractions of the feed-forward compute that are pruned from the image encoder's text tower, and from the detector.
    text_tower_pruning: Fraction = Field(default=0, validation_alias="description_pruning")
    detector_pruning: Fraction = 0
    detector_size: int = Field(default=416, multiple_of=32, gt=0, le=768)  # in pixels
    proposal_count: PositiveInt = Field(default=40, validation_alias="objects")
    object_queries: list[str] = Field(default=[*OBJECT_QUERIES], min_length=1)
    background_prompts: list[str] = Field(default=[*BACKGROUND_PROMPTS], min_length=1)
    # An image shows at most one type of each group. The types that are not listed form one more group.
    type_groups: list[list[str]] = []
    prompt_logit_scale: PositiveFloat = 100
    synonym_cosine: Probability = 0.85  # from which a background prompt does not compete with a new type's prompt
    has_sentence_projection: bool = False  # set by training
    region_grid_size: PositiveInt = 7  # regions along each side of an image
    region_width: PositiveInt = 96
    object_width: PositiveInt = 128
    alignment_width: PositiveInt = 128

    @model_validator(mode="after")
    def _check_proposal_count(self) -> Self:
        patch_count = (self.detector_size // 32) ** 2
        if patch_count < self.proposal_count:
            raise ValueError(
                f"detector_size {self.detector_size} gives {patch_count} boxes, "
                f"fewer than proposal_count {self.proposal_count}"
            )
        return self

    def dump_encoder_settings(self) -> str:
        """Return, as JSON, the settings that the image encoder's output depends on."""
        names = {"encoder", "encoder_architecture", "encoder_size", "adapter_rank", "token_merge_schedule"}
        return self.model_dump_json(include=names | {"region_grid_size"})

    def dump_detector_settings(self) -> str:
        """Return, as JSON, the settings that the detector's output depends on."""
        names = {"detector", "detector_architecture", "detector_size", "detector_pruning"}
        return self.model_dump_json(include=names | {"proposal_count", "object_queries"})

    def uses_graph(self, graph: Literal["attention", "object"]) -> bool:
        return self.graph in (graph, "both")


class TransformerSizes(Settings):
    layer_count: PositiveInt
    width: PositiveInt
    feed_forward_width: PositiveInt


class ImageEncoderSizes(Settings):
    image_tower: TransformerSizes
    text_tower: TransformerSizes
    logit_scale: float  # image-text logit = logit_scale * cosine + logit_bias
    logit_bias: float


class DetectorSizes(Settings):
    image_tower: TransformerSizes
    embedding_width: PositiveInt


class BackboneSizes(Settings):
    """The sizes that each backbone reports. They are stored, so that building the heads loads no backbone."""

    text_encoder: TransformerSizes
    image_encoder: ImageEncoderSizes
    detector: DetectorSizes


class PlattScaling(Settings):
    """Calibrated logit = `scale` * logit + `bias`."""

    scale: PositiveFloat = Field(default=1, validation_alias="slope")
    bias: float = Field(default=0, validation_alias="shift")

    def __call__(self, probability: float) -> float:
        clamped = min(max(probability, 1e-7), 1 - 1e-7)
        return float(1 / (1 + (1 / clamped - 1) ** self.scale * math.exp(-self.bias)))


class CalibrationConfig(Settings):
    trigger: PlattScaling = PlattScaling()
    text_argument: PlattScaling = PlattScaling()
    image_event: PlattScaling = PlattScaling()
    image_argument: PlattScaling = PlattScaling()
    link: PlattScaling = PlattScaling()


class RetrievalConfig(Settings):
    """The weights of a sentence-image logit that needs no text tower."""

    alignment_weight: NonNegativeFloat = 1
    projection_weight: NonNegativeFloat = 0
    mean_image_weight: NonNegativeFloat = 0
    bias: float = 0
    min_probability: Probability = 0  # under it, a pair is not worth the text tower's cost


class PairingConfig(Settings):
    """The weights of a sentence-image logit: see `mmee.joint.pairing`."""

    alignment_weight: NonNegativeFloat = Field(default=0.15, validation_alias="alignment")
    text_tower_weight: NonNegativeFloat = Field(default=0.4, validation_alias="description")
    mean_image_weight: NonNegativeFloat = 0
    competition_weight: NonNegativeFloat = Field(default=1, validation_alias="rivalry")
    bias: float = Field(default=2, validation_alias="shift")
    retrieval: RetrievalConfig = RetrievalConfig()
    rerank_top_k: PositiveInt = Field(default=8, validation_alias="closer_looks")  # sentences for each image
    min_image_type_probability: Probability = Field(default=0.15, validation_alias="possible")
    min_type_compatibility: Probability = 0.25


class FusionConfig(Settings):
    """The constants of cross-modal fusion: see `mmee.joint.fusion`."""

    caption_into_image: NonNegativeFloat = 0.1  # weights of the other medium's node
    sentence_into_image: NonNegativeFloat = 0.1
    image_into_text: NonNegativeFloat = 0.2
    attention_prior: PositiveFloat = 0.02  # the total attention weight of words that trigger no compatible type
    text_evidence_weight: NonNegativeFloat = Field(default=4.5, validation_alias="named_type")
    text_evidence_offset: Probability = Field(default=0.2, validation_alias="expected")
    position_decay_words: PositiveFloat = 20  # a caption describes the image first, and the background later
    trigger_evidence_weight: NonNegativeFloat = 0.6
    log_evidence_weight: NonNegativeFloat = 0.4
    log_evidence_range: PositiveFloat = 6  # a log probability of minus this much is no evidence
    similarity_exponent: NonNegativeFloat = 2
    image_logit_discount: Probability = Field(default=0.4, validation_alias="doubt")  # applies to captioned images
    eventless_caption_weight: Probability = 1  # how much a caption with no trigger counts against a type
    min_image_probability: Probability = Field(default=0.01, validation_alias="visible")


class DecodingConfig(Settings):
    """Turns probabilities into events and scores. Changing it needs no training."""

    trigger_temperature: PositiveFloat = 1.5
    zero_shot_bias: float = Field(default=1.5, validation_alias="new_type_bias")  # added to untrained types' logits
    trigger_threshold: Probability = Field(default=0.5, validation_alias="trigger")
    text_argument_threshold: Probability = Field(default=0.4, validation_alias="text_argument")
    image_event_threshold: Probability = Field(default=0.45, validation_alias="image_event")
    image_argument_threshold: Probability = Field(default=0.45, validation_alias="image_argument")
    link_threshold: Probability = Field(default=0.4, validation_alias="link")
    grounding_threshold: Probability = Field(default=0.5, validation_alias="paired_box")  # to pair a box with words
    # Type -> role that accuses a person -> the calibrated score that its box must exceed, whatever `min_score` is.
    accusatory_role_thresholds: dict[str, dict[str, Probability]] = {}
    pairing: PairingConfig = PairingConfig()
    fusion: FusionConfig = FusionConfig()
    calibration: CalibrationConfig = CalibrationConfig()

    def lower_thresholds(self, min_score: float) -> Self:
        """Return a copy whose detection thresholds are at most `max(min_score, MIN_CANDIDATE_PROBABILITY)`."""
        limit = max(min_score, MIN_CANDIDATE_PROBABILITY)
        kinds = ("trigger", "text_argument", "image_event", "image_argument", "link")
        names = [f"{kind}_threshold" for kind in kinds]
        return self.model_copy(update={name: min(getattr(self, name), limit) for name in names})


class ModelConfig(Settings):
    text: TextConfig = TextConfig()
    vision: VisionConfig = VisionConfig()
    decoding: DecodingConfig = Field(default=DecodingConfig(), validation_alias="decisions")
