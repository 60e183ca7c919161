"""Builds frozen layers from a backbone's converted tensors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, linear

from mmee.runtime.int8 import Int8Linear

BODY_PREFIX = "body."  # marks the tensors that hold nearly all the compute; the others stay in fp32


class FrozenLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = weight
        self.bias = bias

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


class FrozenLayerNorm(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, epsilon: float) -> None:
        super().__init__()
        self.weight = weight
        self.bias = bias
        self.epsilon = epsilon

    def forward(self, inputs: Tensor) -> Tensor:
        return layer_norm(inputs, self.weight.shape, self.weight, self.bias, self.epsilon)


@dataclass(frozen=True)
class Weights:
    """The tensors under one name prefix, already on their device and in their precision."""

    tensors: Mapping[str, Tensor]
    dtype: torch.dtype  # of the inputs of the layers under BODY_PREFIX
    prefix: str = ""

    def __getitem__(self, name: str) -> Tensor:
        return self.tensors[self.prefix + name]

    def get_child(self, name: str) -> Self:
        return replace(self, prefix=f"{self.prefix}{name}.")

    def build_linear(self, name: str) -> nn.Module:
        layer = self.get_child(name)
        bias = self.tensors.get(f"{layer.prefix}bias")
        if f"{layer.prefix}scales" in self.tensors:
            return Int8Linear(layer["weight"], layer["scales"], layer["row_sums"], bias)
        return FrozenLinear(layer["weight"], bias)

    def build_layer_norm(self, name: str, epsilon: float) -> nn.Module:
        return FrozenLayerNorm(self[f"{name}.weight"], self[f"{name}.bias"], epsilon)
