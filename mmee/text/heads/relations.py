"""Classifies the relation between two entity mentions of one sentence."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import gelu, softplus

from mmee.text.relation_pairs import (
    CONNECTOR_TAG_COUNT,
    MENTION_CLASS_COUNT,
    PAIR_FEATURE_COUNT,
    RELATION_LABELS,
    SentencePairs,
)
from mmee.text.word_context import WordBatch, WordContextEncoder, build_feature_embedding, gather_rows

UNLABELED = -1
UNRELATED = 0

_MAX_LOGIT = 30


def compute_relation_loss(logits: Tensor, groups: Tensor) -> Tensor:
    """Return the summed multi-instance loss: a gold relation needs only one pair of mentions that states it.

    logits, groups: [pairs, RELATION_LABELS]. A group is UNLABELED, UNRELATED or the number of a gold relation.
    """
    is_positive = groups > UNRELATED
    numbers, indices = groups[is_positive].unique(return_inverse=True)
    odds = logits.new_zeros(len(numbers)).index_add(
        0, indices, logits[is_positive].clamp(-_MAX_LOGIT, _MAX_LOGIT).exp()
    )
    return softplus(logits[groups == UNRELATED]).sum() + softplus(-odds.log()).sum()


class RelationClassifier(nn.Module):
    """A pair is represented by its two mentions, and by maxima over its dependency path and the words between."""

    threshold: Tensor  # of a relation's probability

    def __init__(self, width: int, word_width: int = 128, pair_width: int = 192) -> None:
        super().__init__()
        self.encoder = WordContextEncoder(width, word_width, layer_count=2, dropout=0.3)
        self.class_embedding = build_feature_embedding(1 + MENTION_CLASS_COUNT, word_width)
        self.connector_projection = nn.Linear(word_width, word_width)
        self.tag_embedding = build_feature_embedding(CONNECTOR_TAG_COUNT, word_width)
        self.pair_projection = nn.Sequential(nn.Dropout(0.2), nn.Linear(4 * word_width, pair_width))
        self.feature_embedding = build_feature_embedding(PAIR_FEATURE_COUNT, pair_width)
        self.output = nn.Linear(pair_width, len(RELATION_LABELS))
        nn.init.constant_(self.output.bias, -3)  # most pairs are unrelated
        self.register_buffer("threshold", torch.tensor(0.4))

    def encode_pairs(self, sentences: Sequence[SentencePairs]) -> Tensor:
        """Return [pairs of all `sentences`, pair width], which `output` maps to the logits of RELATION_LABELS."""
        batch = WordBatch.from_sentences([sentence.encoded for sentence in sentences])

        def concatenate_arrays(arrays: list[NDArray[np.int64]]) -> Tensor:
            return torch.from_numpy(np.concatenate(arrays)).to(batch.states.device)

        starts = accumulate((len(sentence.word_classes) for sentence in sentences), initial=0)
        offsets = concatenate_arrays(
            [np.full(len(item.pairs), start) for item, start in zip(sentences, starts, strict=False)]
        )
        connectors, tags = concatenate_arrays([sentence.connectors for sentence in sentences]).unbind(-1)
        bounds = concatenate_arrays([sentence.bounds for sentence in sentences]) + offsets[:, None]
        classes = concatenate_arrays([sentence.word_classes for sentence in sentences])
        features = concatenate_arrays([sentence.features for sentence in sentences])

        words = self.encoder(batch, 3 * self.class_embedding(classes))
        connecting = gather_rows(self.connector_projection(words), connectors + offsets[:, None, None])
        connecting = (connecting + gather_rows(3 * self.tag_embedding.weight, tags)) * (tags > 0)[..., None]
        inputs = torch.cat([gather_rows(words, bounds), connecting.max(2).values], 1).flatten(1)
        return gelu(self.pair_projection(inputs) + 2 * self.feature_embedding(features).sum(1))


HEAD = RelationClassifier
