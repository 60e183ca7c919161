"""Small trainable layers."""

import torch
from torch import Tensor, nn

MASKED_LOGIT = -1e4  # finite, so that the softmax of a fully masked row is defined


def build_mlp(input_width: int, hidden_width: int, output_width: int, dropout: float = 0.1) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(input_width, hidden_width), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden_width, output_width)
    )


class WordPairScorer(nn.Module):
    """score(i, j) = q_i · k_j / sqrt(key_width) + b_i[j - i], with j - i clamped to ±`max_distance`."""

    def __init__(self, input_width: int, key_width: int, max_distance: int) -> None:
        super().__init__()
        self.max_distance = max_distance
        self.query = nn.Linear(input_width, key_width)
        self.key = nn.Linear(input_width, key_width)
        self.distance_bias = nn.Linear(input_width, 2 * max_distance + 1)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        """words: [rows, words, input_width]; mask: [rows, words] -> [rows, i, j]."""
        positions = torch.arange(words.shape[1], device=words.device)
        distances = (positions - positions[:, None]).clamp(-self.max_distance, self.max_distance) + self.max_distance
        keys: Tensor = self.key(words)
        scores: Tensor = self.query(words) @ keys.mT / keys.shape[-1] ** 0.5
        bias: Tensor = self.distance_bias(words).gather(2, distances.expand(len(words), -1, -1))
        return (scores + bias).masked_fill(~mask[:, None], MASKED_LOGIT)
