"""Scores pairs of entity mentions: by mention ranking (Lee et al. 2017), and as independent coreference decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, gelu, normalize

from mmee.nn.batching import TensorBatch
from mmee.text.antecedents import FEATURE_COUNT, LINK_TYPE_COUNT, Indices, PairFeatureBuilder
from mmee.text.candidates import MENTION_KINDS, MENTION_TYPES
from mmee.text.entity_names import GENDER_COUNT
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.mention_table import MentionTable
from mmee.text.word_context import (
    WordBatch,
    WordContextEncoder,
    build_feature_embedding,
    gather_rows,
    split_into_chunks,
)

_SIMILARITY_COUNT = 3
_MAX_LOGIT = 30
_PAIR_LOSS_WEIGHT = 0.2


@dataclass
class MentionPairs(TensorBatch):
    anaphors: Tensor  # [pairs], indices of mentions
    antecedents: Tensor  # [pairs]
    features: Tensor  # [pairs, FEATURE_COUNT]
    link_types: Tensor  # [pairs]

    @classmethod
    def from_indices(
        cls, builder: PairFeatureBuilder, anaphors: Indices, antecedents: Indices, device: torch.device
    ) -> Self:
        arrays = (anaphors, antecedents, *builder.build_features(anaphors, antecedents))
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))


@dataclass
class MentionVectors(TensorBatch):
    as_anaphor: Tensor  # [mentions, 2 * pair width]: a term of the pair's sum, then a factor of its product
    as_antecedent: Tensor  # [mentions, 2 * pair width]
    embeddings: Tensor  # [mentions, _SIMILARITY_COUNT, width] unit vectors, with no gradient


def compute_coreference_loss(logits: Tensor, anaphors: Tensor, is_coreferent: Tensor) -> Tensor:
    """Return the loss summed over mentions. logits: [pairs, 2]; `anaphors` and `is_coreferent`: [pairs], sorted."""
    _, groups = anaphors.unique_consecutive(return_inverse=True)
    odds = logits[:, 0].clamp(-_MAX_LOGIT, _MAX_LOGIT).exp()  # against having no antecedent
    totals = odds.new_zeros(int(groups[-1]) + 1)
    correct_odds = totals.index_add(0, groups, odds * is_coreferent)
    ranking_loss = totals.index_add(0, groups, odds).log1p() - torch.where(correct_odds > 0, correct_odds, 1).log()
    pair_loss = binary_cross_entropy_with_logits(logits[:, 1], is_coreferent.float(), reduction="sum")
    return ranking_loss.sum() + _PAIR_LOSS_WEIGHT * pair_loss


class CoreferenceScorer(nn.Module):
    """Agreement in number and gender is learned as products of the two mentions' vectors."""

    thresholds: Tensor  # the fields of `ClusteringThresholds`

    def __init__(self, width: int, word_width: int = 96, pair_width: int = 96) -> None:
        super().__init__()
        self.encoder = WordContextEncoder(width, word_width, layer_count=1, dropout=0.3)
        self.class_embedding = build_feature_embedding(len(MENTION_TYPES) * len(MENTION_KINDS), word_width)
        self.gender_embedding = build_feature_embedding(GENDER_COUNT, word_width)
        self.mention_projection = nn.Sequential(nn.Dropout(0.3), nn.Linear(3 * word_width, 4 * pair_width))
        self.feature_projection = nn.Linear(FEATURE_COUNT + _SIMILARITY_COUNT, pair_width)
        self.link_embedding = build_feature_embedding(LINK_TYPE_COUNT, pair_width)
        self.scorer = nn.Sequential(nn.Linear(pair_width, pair_width), nn.GELU(), nn.Linear(pair_width, 2))
        self.register_buffer("thresholds", torch.tensor([-0.75, 0.25, 0.4]))

    def encode_mentions(self, sentences: Sequence[EncodedSentence], table: MentionTable) -> MentionVectors:
        """Return a vector for each row of `table`, whose word indices count over all of `sentences`."""
        parts = []
        start = 0
        for chunk in split_into_chunks([len(sentence.heads) for sentence in sentences]):
            words = WordBatch.from_sentences(sentences[chunk])
            rows = table[slice(*table["sentence"].searchsorted([chunk.start, chunk.stop]))]
            heads, firsts, lasts = (words.shapes.new_tensor(rows[name] - start) for name in ("head", "first", "last"))
            classes = self.class_embedding(heads.new_tensor(rows["type"] * len(MENTION_KINDS) + rows["kind"]))
            classes = classes + self.gender_embedding(heads.new_tensor(rows["gender"].copy()))
            bounds = gather_rows(self.encoder(words), torch.stack([firsts, lasts], 1)).flatten(1)
            vectors = self.mention_projection(torch.cat([bounds, 5 * classes], 1))
            sums = words.static_embeddings.cumsum(0)
            mean_embeddings = sums[lasts] - sums[firsts] + words.static_embeddings[firsts]
            embeddings = torch.stack([mean_embeddings, words.static_embeddings[lasts], words.states[heads]], 1)
            as_anaphor, as_antecedent = vectors.chunk(2, -1)
            parts.append(MentionVectors(as_anaphor, as_antecedent, normalize(embeddings, dim=-1)))
            start += len(words.shapes)
        return MentionVectors.concatenate(parts)

    def forward(self, mentions: MentionVectors, pairs: MentionPairs) -> Tensor:
        """Return [pairs, 2]: the ranking logit against having no antecedent, and the logit of coreference."""
        rows, row_indices = pairs.anaphors.unique_consecutive(return_inverse=True)
        columns, column_indices = pairs.antecedents.unique(return_inverse=True)
        similarities = torch.einsum("rkw,ckw->rck", mentions.embeddings[rows], mentions.embeddings[columns])
        features = torch.cat([pairs.features.float(), 4 * similarities[row_indices, column_indices] - 2], 1)
        anaphor_term, anaphor_factor = gather_rows(mentions.as_anaphor, pairs.anaphors).chunk(2, -1)
        antecedent_term, antecedent_factor = gather_rows(mentions.as_antecedent, pairs.antecedents).chunk(2, -1)
        states = 3 * self.feature_projection(features) + self.link_embedding(pairs.link_types)
        states = states + anaphor_term + antecedent_term + anaphor_factor * antecedent_factor
        logits: Tensor = self.scorer(gelu(states))
        return logits - 3  # most pairs do not corefer


HEAD = CoreferenceScorer
