"""The trained modules of the text branch."""

from torch import nn

from mmee.config import TextConfig, TransformerSizes
from mmee.errors import UsageError
from mmee.nn.lora import LoraAdapters
from mmee.text.argument_head import ArgumentHead
from mmee.text.graph_encoder import SentenceGraphEncoder
from mmee.text.zero_shot import ZeroShotTriggerHead


class TextBranch(nn.Module):
    def __init__(self, config: TextConfig, sizes: TransformerSizes) -> None:
        super().__init__()
        if config.layers > sizes.layer_count:
            raise UsageError(f"model.text.layers must be at most {sizes.layer_count}, got {config.layers}")
        adapted_layers = range(config.frozen_layers, config.layers)
        self.adapters = LoraAdapters(sizes, adapted_layers, config.adapter_rank, split_qkv=True)
        self.graph_encoder = SentenceGraphEncoder(sizes.width, config.graph_layers)
        self.argument_head = ArgumentHead(sizes.width, config.argument_width)
        self.zero_shot_head = ZeroShotTriggerHead(sizes.width)
