"""The trained modifications of the image backbones."""

from torch import nn

from mmee.config import BackboneSizes, VisionConfig
from mmee.nn.lora import LoraAdapters
from mmee.nn.pruning import NeuronPruning


class BackboneAdapters(nn.Module):
    def __init__(self, config: VisionConfig, sizes: BackboneSizes) -> None:
        super().__init__()
        image_tower = sizes.image_encoder.image_tower
        adapted_layers = range(image_tower.layer_count if config.adapter_rank else 0)
        self.image_encoder = LoraAdapters(image_tower, adapted_layers, config.adapter_rank, split_qkv=False)
        self.text_tower = NeuronPruning(sizes.image_encoder.text_tower, config.text_tower_pruning)
        self.detector = NeuronPruning(sizes.detector.image_tower, config.detector_pruning)
