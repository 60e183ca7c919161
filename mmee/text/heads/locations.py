"""Ranks the gazetteer's candidates for a toponym against each other, and against none of them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from mmee.nn.batching import pad_with_mask
from mmee.nn.layers import MASKED_LOGIT
from mmee.values.toponym_features import FEATURE_COUNT


def compute_ranking_loss(log_probabilities: Tensor, is_correct: Tensor) -> Tensor:
    """Return each toponym's negative log marginal likelihood. Both inputs are [toponyms, 1 + candidates]."""
    return -log_probabilities.masked_fill(~is_correct, MASKED_LOGIT).logsumexp(-1)


class LocationRanker(nn.Module):
    """A log-linear model of `compute_candidate_features`. It reads no encoder states, so `width` is unused."""

    threshold: Tensor  # of the best candidate's probability

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(FEATURE_COUNT))
        self.register_buffer("threshold", torch.tensor(0.55))

    def forward(self, features: Sequence[np.ndarray]) -> Tensor:
        """features: [candidates, FEATURE_COUNT] for each toponym -> [toponyms, 1 + candidates] log probabilities.

        Index 0 is the class for none of the candidates.
        """
        padded, mask = pad_with_mask([torch.from_numpy(array) for array in features])
        logits = (padded.to(self.weights.device) * self.weights).sum(-1)
        return pad(logits.masked_fill(~mask.to(logits.device), MASKED_LOGIT), (1, 0)).log_softmax(-1)


HEAD = LocationRanker
