"""Scores pairs of words of an article, from their encoder states and from named categorical features."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding_bag, gelu, normalize

from mmee.text.article_index import WordPosition
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.word_context import gather_rows

_HASH_BUCKET_COUNT = 1 << 13
_HIDDEN_WIDTH = 24
_VIEW_COUNT = 5
_PROJECTED_VIEW_COUNT = 4
_MODIFIER_RELATIONS = frozenset({"det", "amod", "advmod", "nummod", "case", "mark", "aux"})
_WORD_DROPOUT = 0.5
_FEATURE_DROPOUT = 0.2


class WordPair(NamedTuple):
    first: WordPosition
    second: WordPosition
    features: Iterable[str]


@lru_cache(maxsize=1 << 14)
def _hash_feature(name: str) -> int:
    return zlib.crc32(name.encode()) % _HASH_BUCKET_COUNT


def _embed_words(sentences: Sequence[EncodedSentence], positions: Sequence[WordPosition]) -> Tensor:
    """Return [positions, _VIEW_COUNT, width] unit vectors.

    They are the word's contextual state, and the static embeddings of the word, of its head, of its modifiers (such
    as "another" and "earlier") and of its sentence.
    """
    indices = list(dict.fromkeys(position.sentence_index for position in positions))
    starts = dict(zip(indices, accumulate((len(sentences[index].heads) for index in indices), initial=0), strict=False))
    modifiers = defaultdict(list)
    for index in indices:
        arcs = zip(sentences[index].heads, sentences[index].relations, strict=True)
        for row, (head, relation) in enumerate(arcs, starts[index]):
            if relation.partition(":")[0] in _MODIFIER_RELATIONS:
                modifiers[index, head].append(row)
    bags: list[Sequence[int]] = []
    for index, word_index in positions:
        heads = sentences[index].heads
        start = starts[index]
        bags += [start + word_index], [start + heads[word_index]], modifiers[index, word_index]
        bags.append(range(start, start + len(heads)))
    static_embeddings = torch.cat([sentences[index].lexical_embeddings[:, 1] for index in indices]).float()
    rows = torch.tensor([row for bag in bags for row in bag], device=static_embeddings.device)
    offsets = rows.new_tensor([0, *accumulate(map(len, bags[:-1]))])
    sums = embedding_bag(rows, static_embeddings, offsets, mode="sum").unflatten(0, (len(positions), -1))
    states = torch.stack([sentences[index].parser_layer_states[word_index] for index, word_index in positions])
    return normalize(torch.cat([states[:, None].float(), sums], 1), dim=-1)


@dataclass
class PairBatch:
    words: Tensor  # [words, _PROJECTED_VIEW_COUNT * width]
    word_indices: Tensor  # [pairs, 2]
    similarities: Tensor  # [pairs, _VIEW_COUNT]
    feature_ids: Tensor  # [features of all pairs]
    feature_offsets: Tensor  # [pairs]

    @classmethod
    def from_pairs(cls, sentences: Sequence[EncodedSentence], pairs: Sequence[WordPair]) -> Self:
        """`pairs` is not empty, and its positions index `sentences`."""
        rows: dict[WordPosition, int] = {}
        word_rows = [rows.setdefault(position, len(rows)) for pair in pairs for position in (pair.first, pair.second)]
        views = _embed_words(sentences, list(rows))
        word_indices = torch.tensor(word_rows, device=views.device).view(-1, 2)
        # Sorted, so that the sum does not depend on the order of a set.
        feature_ids = [sorted(map(_hash_feature, pair.features)) for pair in pairs]
        return cls(
            views[:, :_PROJECTED_VIEW_COUNT].flatten(1),
            word_indices,
            (views[word_indices[:, 0]] * views[word_indices[:, 1]]).sum(-1),
            word_indices.new_tensor([feature_id for ids in feature_ids for feature_id in ids]),
            word_indices.new_tensor([0, *accumulate(map(len, feature_ids[:-1]))]),
        )


class PairScorer(nn.Module):
    """A linear model of hashed features, plus one hidden layer over them and the two words (Cheng et al. 2016).

    Features start at zero, so those of an event type or a role that training lacks have little effect.
    """

    def __init__(self, width: int, output_count: int = 1) -> None:
        super().__init__()
        self.feature_embeddings = nn.Parameter(torch.zeros(_HASH_BUCKET_COUNT, _HIDDEN_WIDTH + output_count))
        self.similarity_projection = nn.Linear(_VIEW_COUNT, _HIDDEN_WIDTH + output_count)
        self.word_projection = nn.Linear(_PROJECTED_VIEW_COUNT * width, 3 * _HIDDEN_WIDTH, bias=False)
        self.output = nn.Linear(_HIDDEN_WIDTH, output_count)

    def forward(self, batch: PairBatch) -> Tensor:
        """Return [pairs, output_count] logits."""
        weights = dropout(batch.words.new_ones(len(batch.feature_ids)), _FEATURE_DROPOUT, self.training)
        features = embedding_bag(
            batch.feature_ids, self.feature_embeddings, batch.feature_offsets, mode="sum", per_sample_weights=weights
        )
        features = features + self.similarity_projection(batch.similarities)
        words = self.word_projection(dropout(batch.words, _WORD_DROPOUT, self.training))
        first, second = gather_rows(words, batch.word_indices).unflatten(2, (3, _HIDDEN_WIDTH)).unbind(1)
        hidden = features[:, :_HIDDEN_WIDTH] + first[:, 0] + second[:, 1] + first[:, 2] * second[:, 2]
        logits: Tensor = self.output(dropout(gelu(hidden), _FEATURE_DROPOUT, self.training))
        return logits.add(features[:, _HIDDEN_WIDTH:])
