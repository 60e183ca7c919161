"""Named batches of tensors, padding, and length bucketing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


@dataclass
class TensorBatch:
    """Base of a dataclass whose tensors all have one row for each item."""

    def map_tensors(self, function: Callable[[Tensor], Tensor]) -> Self:
        return type(self)(**{name: function(tensor) for name, tensor in vars(self).items()})

    def __getitem__(self, index: Any) -> Self:
        return self.map_tensors(lambda tensor: tensor[index])

    def split_rows(self) -> list[Self]:
        """Return each item as a batch of one."""
        row_count = len(next(iter(vars(self).values())))
        return [self[row : row + 1] for row in range(row_count)]

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        return cls(**{name: torch.cat([getattr(batch, name) for batch in batches]) for name in vars(batches[0])})


def bucket_by_length(lengths: Sequence[float], token_budget: int) -> list[list[int]]:
    """Sort indices by length, and cut them into batches of one item or of at most `token_budget` padded tokens."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > token_budget:
            batches.append([])
        batches[-1].append(index)
    return batches


def build_padding_mask(lengths: Sequence[int], device: torch.device) -> Tensor:
    """Return [items, max length], true at real positions."""
    return torch.arange(max(lengths), device=device) < torch.tensor(lengths, device=device)[:, None]


def pad_with_mask(sequences: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Zero-pad [length, ...] tensors. Return [items, max length, ...] and its padding mask."""
    mask = build_padding_mask([len(sequence) for sequence in sequences], sequences[0].device)
    return pad_sequence(sequences, batch_first=True), mask
