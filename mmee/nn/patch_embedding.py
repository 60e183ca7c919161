"""A vision transformer's input layer."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from PIL.Image import Image, Resampling
from torch import Tensor, nn

from mmee.runtime import Weights


def stack_images(images: Sequence[Image], side: int) -> Tensor:
    """Return [images, side, side, 3] uint8. Images are resized, not cropped, so boxes map back by scaling alone."""
    resized = [image.resize((side, side), Resampling.BICUBIC, reducing_gap=3.0) for image in images]
    return torch.from_numpy(np.stack([np.asarray(image) for image in resized]))


def convert_patch_convolution(
    prefix: str, weight: Tensor, mean: Sequence[float], std: Sequence[float]
) -> Iterator[tuple[str, Tensor]]:
    """Yield the tensors of a `PatchEmbedding` for a convolution's weight [width, 3, patch size, patch size]."""
    pixel_count = weight.shape[-1] ** 2
    yield f"{prefix}.projection.weight", weight.permute(0, 2, 3, 1).flatten(1)
    yield f"{prefix}.mean", 255 * torch.tensor(mean).tile(pixel_count)
    yield f"{prefix}.std", 255 * torch.tensor(std).tile(pixel_count)


class PatchEmbedding(nn.Module):
    """Normalisation and the strided convolution as a linear layer, which has a kernel in every precision."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.projection = weights.build_linear("projection")
        self.mean = weights["mean"]
        self.std = weights["std"]
        self.patch_size = round((len(self.mean) / 3) ** 0.5)

    def forward(self, pixels: Tensor) -> Tensor:
        """pixels: [images, height, width, 3] uint8 -> [images, patches, embedding width], row by row."""
        size = self.patch_size
        patches = pixels.flatten(2).unflatten(2, (-1, 3 * size)).unflatten(1, (-1, size)).transpose(2, 3)
        normalized = patches.flatten(3).flatten(1, 2).to(self.mean.dtype).sub_(self.mean).div_(self.std)
        states: Tensor = self.projection(normalized)
        return states
