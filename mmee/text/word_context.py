"""Word vectors for the entity heads, from the encoder outputs that event fine-tuning leaves unchanged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm

from mmee.text.edges import RELATIONS
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.segment import Sentence

_CASE_COUNT = 6
_SHAPE_COUNT = 3 * _CASE_COUNT
_CHUNK_WORD_COUNT = 2048


def _classify_case(word: str) -> int:
    tests = (word.islower(), word.isupper(), word[:1].isupper(), word[:1].isdigit(), word[:1].isalpha())
    return tests.index(True) if any(tests) else len(tests)


def _iter_shapes(sentence: Sentence) -> Iterator[int]:
    """Yield each word's case, combined with whether it starts the sentence, follows a space or follows a word."""
    previous_end = None
    for word, (start, end) in zip(sentence.words, sentence.offsets, strict=True):
        spacing = 0 if previous_end is None else 1 + (start == previous_end)
        yield spacing * _CASE_COUNT + _classify_case(word)
        previous_end = end


def split_into_chunks(lengths: Sequence[int], min_length: int = _CHUNK_WORD_COUNT) -> Iterator[slice]:
    """Yield consecutive slices of `lengths`, each of which but the last ends once its sum reaches `min_length`."""
    start = 0
    total = 0
    for index, length in enumerate(lengths):
        total += length
        if total >= min_length or index + 1 == len(lengths):
            yield slice(start, index + 1)
            start = index + 1
            total = 0


@dataclass
class WordBatch:
    """The words of several sentences, concatenated with no padding."""

    states: Tensor  # [words, width]
    static_embeddings: Tensor  # [words, width] unit vectors
    shapes: Tensor  # [words]
    relations: Tensor  # [words]
    neighbors: Tensor  # [words, 4]: the word itself, the previous word, the next word and the syntactic head

    @classmethod
    def from_sentences(cls, sentences: Sequence[EncodedSentence]) -> Self:
        neighbors: list[int] = []
        first = 0
        for sentence in sentences:
            last = first + len(sentence.heads) - 1
            for index, head in enumerate(sentence.heads, first):
                neighbors += index, max(index - 1, first), min(index + 1, last), first + head
            first = last + 1
        relations = torch.cat([sentence.parse.relations for sentence in sentences])
        return cls(
            torch.cat([sentence.parser_layer_states for sentence in sentences]).float(),
            torch.cat([sentence.lexical_embeddings[:, 1] for sentence in sentences]).float(),
            relations.new_tensor([shape for sentence in sentences for shape in _iter_shapes(sentence.sentence)]),
            relations,
            relations.new_tensor(neighbors).view(-1, 4),
        )


def build_feature_embedding(row_count: int, width: int) -> nn.Embedding:
    """Return an embedding that is small enough at first to be added to a layer's output."""
    embedding = nn.Embedding(row_count, width)
    nn.init.normal_(embedding.weight, std=0.2)
    return embedding


def gather_rows(vectors: Tensor, indices: Tensor) -> Tensor:
    """Return `vectors[indices]`. Unlike that of indexing, its backward pass is fast and deterministic on the CPU."""
    return vectors.index_select(0, indices.flatten()).view(*indices.shape, vectors.shape[1])


class WordContextEncoder(nn.Module):
    """Each residual layer convolves a word with its two neighbours and its syntactic head."""

    def __init__(self, width: int, hidden_width: int, layer_count: int, dropout: float) -> None:
        super().__init__()
        self.projection = nn.Linear(2 * width, hidden_width)
        self.shape_embedding = build_feature_embedding(_SHAPE_COUNT, hidden_width)
        self.relation_embedding = build_feature_embedding(len(RELATIONS), hidden_width)
        self.layers = nn.ModuleList(nn.Linear(4 * hidden_width, hidden_width) for _ in range(layer_count))
        self.dropout = nn.Dropout(dropout)

    def forward(self, words: WordBatch, extra_features: Tensor | float = 0) -> Tensor:
        """Return [words, hidden_width]. `extra_features` [words, hidden_width] are added to the first layer's input."""
        width = words.states.shape[1]
        inputs = torch.cat([layer_norm(words.states, [width]), words.static_embeddings * width**0.5], -1)
        states = self.projection(self.dropout(inputs)) + extra_features
        states = states + self.shape_embedding(words.shapes) + self.relation_embedding(words.relations)
        for layer in self.layers:
            normalized = self.dropout(layer_norm(states, states.shape[1:]))
            states = states + gelu(layer(gather_rows(normalized, words.neighbors).flatten(1)))
        return layer_norm(states, states.shape[1:])
