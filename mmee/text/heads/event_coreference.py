"""Scores whether two mentions of one type report the same happening."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from mmee.text.pair_scorer import PairBatch, PairScorer


class EventCoreferenceScorer(nn.Module):
    threshold: Tensor  # the minimum average probability at which two clusters merge

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scorer = PairScorer(width)
        self.register_buffer("threshold", torch.tensor(0.4))

    def forward(self, pairs: PairBatch) -> Tensor:
        """Return [pairs] logits."""
        logits: Tensor = self.scorer(pairs)
        return logits[:, 0]

    def compute_loss(self, pairs: PairBatch, targets: Tensor, weights: Tensor) -> Tensor:
        """targets, weights: [pairs]. Return the weighted sum of the cross-entropies."""
        return binary_cross_entropy_with_logits(self(pairs), targets, weights, reduction="sum")


HEAD = EventCoreferenceScorer
