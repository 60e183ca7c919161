"""Low-rank adapters for a frozen transformer: W' = W + BA (Hu et al., ICLR 2022)."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from mmee.config import TransformerSizes
from mmee.nn.transformer import LayerTensors


class LoraLayer(nn.Module):
    def __init__(self, input_width: int, output_width: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, input_width) / (3 * input_width) ** 0.5)
        self.up = nn.Parameter(torch.zeros(output_width, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs @ self.down.to(inputs.dtype).T @ self.up.to(inputs.dtype).T


class LoraAdapters(nn.Module):
    """The adapters of the layers `layer_indices`. They are separate from the backbone, and are saved without it.

    If `split_qkv` is true, the queries, keys and values each have an adapter.
    """

    def __init__(self, sizes: TransformerSizes, layer_indices: range, rank: int, split_qkv: bool) -> None:
        super().__init__()
        width = sizes.width
        shapes = {
            "qkv": [(width, width)] * 3 if split_qkv else [(width, 3 * width)],
            "attention_output": [(width, width)],
            "fc1": [(width, sizes.feed_forward_width)],
            "fc2": [(sizes.feed_forward_width, width)],
        }
        # For each layer and linear layer, the adapters whose outputs are concatenated.
        self._targets = {
            index: {name: [LoraLayer(*shape, rank) for shape in parts] for name, parts in shapes.items()}
            for index in layer_indices
        }
        self.updates = nn.ModuleList(self.get_updates_below(sizes.layer_count))

    def get_updates_below(self, layer_count: int) -> list[LoraLayer]:
        """Return the adapters of the backbone's first `layer_count` layers."""
        layers = (targets for index, targets in self._targets.items() if index < layer_count)
        return [update for targets in layers for updates in targets.values() for update in updates]

    def attach_to(self, layers: nn.Module) -> None:
        """For training: add the adapters' outputs to those of `layers`, through forward hooks."""
        for index, targets in self._targets.items():
            for name, updates in targets.items():
                layers.get_submodule(f"{index}.{name}").register_forward_hook(partial(_add_updates, updates))

    @torch.no_grad()
    def merge_into(self, layer_index: int, tensors: LayerTensors) -> LayerTensors:
        """For inference: return one layer's CPU tensors with the adapters added to their weights."""
        merged = dict(tensors)
        for name, updates in self._targets.get(layer_index, {}).items():
            parts = zip(tensors[f"{name}.weight"].chunk(len(updates)), updates, strict=True)
            merged[f"{name}.weight"] = torch.cat(
                [torch.addmm(weight, update.up.cpu(), update.down.cpu()) for weight, update in parts]
            )
        return merged


def _add_updates(updates: Sequence[LoraLayer], _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    return output + torch.cat([update(inputs[0]) for update in updates], -1)
