"""Structured pruning of a transformer's feed-forward neurons."""

import torch
from torch import Tensor, nn

from mmee.config import TransformerSizes
from mmee.nn.transformer import LayerTensors


class NeuronPruning(nn.Module):
    """The neurons to keep. `fraction` is the share of the feed-forward compute to remove; at 0 nothing is stored."""

    keep_mask: Tensor  # [layers, neurons], 1 or 0
    mean_activations: Tensor  # [layers, neurons]; a pruned neuron's mean is folded into the next bias

    def __init__(self, sizes: TransformerSizes, fraction: float) -> None:
        super().__init__()
        self.fraction = fraction
        shape = (sizes.layer_count, sizes.feed_forward_width)
        self.register_buffer("keep_mask", torch.ones(shape), persistent=bool(fraction))
        self.register_buffer("mean_activations", torch.zeros(shape), persistent=bool(fraction))

    @torch.no_grad()
    def prune_layer(self, layer_index: int, tensors: LayerTensors) -> LayerTensors:
        """Return one layer's CPU tensors without its pruned neurons."""
        if not self.fraction:
            return tensors
        keep = self.keep_mask[layer_index].cpu().bool()
        pruned_means = self.mean_activations[layer_index].cpu() * ~keep
        return tensors | {
            "fc1.weight": tensors["fc1.weight"][keep],
            "fc1.bias": tensors["fc1.bias"][keep],
            "fc2.weight": tensors["fc2.weight"][:, keep],
            "fc2.bias": tensors["fc2.bias"] + tensors["fc2.weight"] @ pruned_means,
        }
