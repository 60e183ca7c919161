"""Pretrained models, one module for each architecture. Only this package imports transformers and open_clip.

A module defines `BACKBONE`, a class that implements one of the protocols in `protocols`. A config selects the module
by its name, so another architecture is one new file.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, cast

from mmee.backbones.protocols import DetectorBackbone, ImageBackbone, TextBackbone
from mmee.config import BackboneSizes, Checkpoint, ModelConfig, TextConfig, VisionConfig
from mmee.errors import ModelError


@cache
def _get_backbone(architecture: str, checkpoint: Checkpoint) -> Any:
    module_name = f"{__name__}.{architecture}"
    backbone_type = getattr(import_module(module_name), "BACKBONE", None) if find_spec(module_name) else None
    if backbone_type is None:
        raise ModelError(f"{checkpoint.name}: unknown backbone architecture {architecture!r}")
    return backbone_type(checkpoint)


def get_text_backbone(config: TextConfig) -> TextBackbone:
    return cast(TextBackbone, _get_backbone(config.encoder_architecture, config.encoder))


def get_image_backbone(config: VisionConfig) -> ImageBackbone:
    return cast(ImageBackbone, _get_backbone(config.encoder_architecture, config.encoder))


def get_detector_backbone(config: VisionConfig) -> DetectorBackbone:
    return cast(DetectorBackbone, _get_backbone(config.detector_architecture, config.detector))


def read_backbone_sizes(config: ModelConfig) -> BackboneSizes:
    """Read the sizes from the checkpoints of `config`, which are downloaded if necessary."""
    return BackboneSizes(
        text_encoder=get_text_backbone(config.text).read_sizes(),
        image_encoder=get_image_backbone(config.vision).read_sizes(),
        detector=get_detector_backbone(config.vision).read_sizes(),
    )
