"""Fetches the backbones ahead of offline use."""

from collections.abc import Iterator
from pathlib import Path

from mmee.backbones import get_detector_backbone, get_image_backbone, get_text_backbone
from mmee.pipeline.checkpoint import get_preset_directory, list_presets, read_manifest


def download_backbones(model_directory: Path | None = None) -> Iterator[Path]:
    """Download and verify every file that any preset, or the model in `model_directory`, needs for any ontology.

    Yield the path of each file. A damaged file is downloaded again.
    """
    directories = [model_directory] if model_directory else map(get_preset_directory, list_presets())
    backbone_files = {}
    for directory in directories:
        config = read_manifest(directory).config
        for files in (
            get_text_backbone(config.text).files,
            get_image_backbone(config.vision).files,
            get_detector_backbone(config.vision).files,
        ):
            backbone_files[files.checkpoint] = files
    for files in backbone_files.values():
        yield from files.download_all()
