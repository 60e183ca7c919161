"""Ranks the candidate causes, dates and places of an event against a null option."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from mmee.nn.batching import build_padding_mask
from mmee.nn.layers import MASKED_LOGIT
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.pair_scorer import PairBatch, PairScorer
from mmee.text.record_candidates import Choice, Task

# The task `location` has a second output: the town that is or contains the location.
_OUTPUT_COUNTS: dict[Task, int] = {"part_of": 1, "time": 1, "location": 2}


@dataclass
class ChoiceBatch:
    pairs: PairBatch
    mask: Tensor  # [choices, options]

    @classmethod
    def from_choices(cls, sentences: Sequence[EncodedSentence], choices: Sequence[Choice]) -> Self:
        pairs = PairBatch.from_pairs(sentences, [pair for choice in choices for pair in choice.pairs])
        return cls(pairs, build_padding_mask([len(choice.pairs) for choice in choices], pairs.words.device))


class RecordRanker(nn.Module):
    thresholds: Tensor  # the minimum probability of a reported value, for each of TASKS

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scorers = nn.ModuleDict({task: PairScorer(width, count) for task, count in _OUTPUT_COUNTS.items()})
        self.register_buffer("thresholds", torch.tensor([0.4, 0.5, 0.33]))

    def forward(self, task: Task, choices: ChoiceBatch) -> Tensor:
        """Return [outputs, choices, options] log probabilities."""
        logits: Tensor = self.scorers[task](choices.pairs).T
        padded = logits.new_full((len(logits), *choices.mask.shape), MASKED_LOGIT)
        return padded.masked_scatter(choices.mask, logits).log_softmax(-1)

    def compute_loss(self, task: Task, choices: ChoiceBatch, is_correct: Tensor) -> Tensor:
        """is_correct: [outputs, choices, options]. Return the summed negative log likelihood of any correct option."""
        log_probabilities: Tensor = self(task, choices)
        return -log_probabilities.masked_fill(~is_correct, MASKED_LOGIT).logsumexp(-1).sum()


HEAD = RecordRanker
