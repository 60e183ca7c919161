"""Dynamically quantised linear layers on oneDNN's integer kernels."""

from functools import cache
from typing import Self

import torch
from torch import Tensor, nn


def pack_weight(weight: Tensor) -> Tensor:
    """Reorder an [outputs, inputs] int8 weight into the layout of this CPU's kernel."""
    packed: Tensor = torch.ops.onednn.qlinear_prepack(weight, None)
    return packed


def _multiply_quantized(inputs: Tensor, packed_weight: Tensor, scales: Tensor, zero_points: Tensor) -> Tensor:
    product: Tensor = torch.ops.onednn.qlinear_pointwise.default(
        inputs, 1.0, 0, packed_weight, scales, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
    )
    return product


@cache
def detect_max_quantized_weight() -> int:
    """Return 127, or 63 if the kernel lacks VNNI and would saturate its 16-bit sums of two products.

    The kernel is probed because oneDNN's instruction set may be capped below the CPU's.
    """
    inputs = torch.full((64, 64), 255, dtype=torch.uint8)
    weight = pack_weight(torch.full((64, 64), 127, dtype=torch.int8))
    product = _multiply_quantized(inputs, weight, torch.ones(64), torch.zeros(64, dtype=torch.long))
    return 127 if bool((product == 64 * 255 * 127).all()) else 63


def quantize_weight(weight: Tensor) -> dict[str, Tensor]:
    """Quantise [outputs, inputs] symmetrically by row. Return int8 `weight`, and [outputs] `scales` and `row_sums`."""
    scales = weight.abs().amax(1).clamp_min(1e-12) / detect_max_quantized_weight()
    quantized = (weight / scales[:, None]).round_()
    return {"weight": quantized.to(torch.int8).contiguous(), "scales": scales, "row_sums": quantized.sum(1) * scales}


class Int8Linear(nn.Module):
    """Quantises each input row with its own scale, so a row's output is independent of the rest of its batch."""

    def __init__(self, packed_weight: Tensor, scales: Tensor, row_sums: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed_weight = packed_weight
        self.scales = scales
        self.row_sums = row_sums
        self.bias = torch.zeros_like(scales) if bias is None else bias
        self.zero_points = torch.zeros(len(scales), dtype=torch.long)

    @classmethod
    def from_linear(cls, layer: nn.Linear) -> Self:
        quantized = quantize_weight(layer.weight.detach())
        bias = None if layer.bias is None else layer.bias.detach().clone()
        return cls(pack_weight(quantized["weight"]), quantized["scales"], quantized["row_sums"], bias)

    def forward(self, inputs: Tensor) -> Tensor:
        """inputs: [..., inputs] -> [..., outputs]. With x = s (q + z), xW + b = s (qW + z sum(W)) + b."""
        rows = inputs.flatten(0, -2)
        minimum = rows.amin(1, keepdim=True).clamp_max_(0)
        scale = rows.amax(1, keepdim=True).clamp_min_(0).sub_(minimum).clamp_min_(1e-6).div_(254)
        # An integer z represents zero exactly. After a GELU most inputs are near zero, and their errors would add up.
        offset = minimum.div_(scale).floor_()
        # torch's direct cast from float to uint8 is five times slower than the cast through int16.
        quantized = (rows * scale.reciprocal()).sub_(offset - 0.5).to(torch.int16).to(torch.uint8)
        product = _multiply_quantized(quantized, self.packed_weight, self.scales, self.zero_points)
        torch.addcmul(self.bias, product.addcmul_(offset, self.row_sums), scale, out=product)
        return product.view(*inputs.shape[:-1], -1)
