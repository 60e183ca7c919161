"""Token merging (Bolya et al., ICLR 2023): similar tokens are averaged into one that has their total weight."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize


@dataclass
class MergedTokens:
    states: Tensor  # [rows, tokens, width]
    sizes: Tensor  # [rows, tokens, 1]: the number of input tokens that each token represents
    assignments: Tensor  # [rows, input tokens]: the token that represents each input token

    @classmethod
    def from_states(cls, states: Tensor) -> Self:
        row_count, token_count, _ = states.shape
        assignments = torch.arange(token_count, device=states.device).expand(row_count, -1)
        return cls(states, states.new_ones(row_count, token_count, 1), assignments)

    def compute_attention_bias(self) -> Tensor | None:
        """Return log(size) as [rows, 1, 1, tokens] for proportional attention, or None if nothing is merged."""
        is_merged = self.states.shape[1] < self.assignments.shape[1]
        return self.sizes.log().mT[:, None] if is_merged else None

    def unmerge_states(self, states: Tensor) -> Tensor:
        """states: [rows, tokens, width] -> [rows, input tokens, width]."""
        return states.gather(1, self.assignments[..., None].expand(-1, -1, states.shape[-1]))

    def merge_most_similar(self, count: int, norm: Callable[[Tensor], Tensor]) -> Self:
        """Merge into an odd token each of the `count` even tokens that are most similar to one, after `norm`."""
        if not count:
            return self
        row_count, token_count, width = self.states.shape
        keys = normalize(norm(self.states).float(), dim=-1)
        similarity, partners = (keys[:, ::2] @ keys[:, 1::2].mT).max(-1)
        ranks = similarity.argsort(dim=-1, descending=True, stable=True).argsort(-1)
        unmerged_count = similarity.shape[1] - count

        targets = self.assignments.new_empty(row_count, token_count)
        targets[:, ::2] = torch.where(ranks < count, unmerged_count + partners, ranks - count)
        targets[:, 1::2] = unmerged_count + torch.arange(token_count // 2, device=targets.device)

        weighted = torch.cat([self.states * self.sizes, self.sizes], -1)
        sums = weighted.new_zeros(row_count, token_count - count, width + 1)
        sums.scatter_add_(1, targets[..., None].expand_as(weighted), weighted)
        return type(self)(sums[..., :-1] / sums[..., -1:], sums[..., -1:], targets.gather(1, self.assignments))
