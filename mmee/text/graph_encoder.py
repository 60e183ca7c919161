"""From encoder states to word nodes in the shared space."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from mmee.nn.batching import TensorBatch, pad_with_mask
from mmee.nn.gcn import GCN
from mmee.text.edges import EDGE_TYPE_COUNT, RELATIONS, DependencyParse, convert_arcs_to_edges, get_relation_index
from mmee.text.parser import DependencyParser
from mmee.text.segment import Arc, Sentence
from mmee.text.word_encoding import WordStates
from mmee.text.zero_shot import LexicalEmbeddingHead


@dataclass
class EncodedSentence:
    sentence: Sentence
    parse: DependencyParse  # [words]
    edges: Tensor  # [source word, target word] edge types
    nodes: Tensor  # [words, width], in the shared space
    lexical_embeddings: Tensor  # [words, 2, width]
    parser_layer_states: Tensor  # [words, width]; unlike `nodes`, these retain what is irrelevant to events

    @cached_property
    def heads(self) -> list[int]:
        heads: list[int] = self.parse.heads.tolist()
        return heads

    @cached_property
    def relations(self) -> list[str]:
        return [RELATIONS[index] for index in self.parse.relations.tolist()]

    def get_arcs(self) -> list[Arc]:
        """Return the graph that the GCN received."""
        if self.sentence.arcs is not None:
            return self.sentence.arcs
        arcs = map(Arc, range(len(self.sentence)), self.heads, self.relations, strict=True)
        return [arc for arc in arcs if arc.head != arc.dependent]

    def crop_words(self, start: int, length: int) -> Self:
        """Return `length` words from index `start`. A word whose head is outside them becomes a root."""
        window = slice(start, start + length)
        heads = self.parse.heads[window] - start
        heads = torch.where((heads >= 0) & (heads < length), heads, torch.arange(length, device=heads.device))
        return type(self)(
            Sentence(self.sentence.source, self.sentence.offsets[window], self.sentence.words[window]),
            DependencyParse(heads, self.parse.relations[window]),
            self.edges[window, window],
            self.nodes[window],
            self.lexical_embeddings[window],
            self.parser_layer_states[window],
        )


@dataclass
class SentenceGraphBatch(TensorBatch):
    nodes: Tensor  # [sentences, words, width]
    lexical_embeddings: Tensor  # [sentences, words, 2, width]
    edges: Tensor  # [sentences, source word, target word]
    mask: Tensor  # [sentences, words]

    @classmethod
    def from_sentences(cls, sentences: Sequence[EncodedSentence]) -> Self:
        nodes, mask = pad_with_mask([sentence.nodes for sentence in sentences])
        lexical_embeddings, _ = pad_with_mask([sentence.lexical_embeddings for sentence in sentences])
        edges = [pad(sentence.edges, (0, mask.shape[1] - len(sentence.edges)) * 2) for sentence in sentences]
        return cls(nodes, lexical_embeddings, torch.stack(edges), mask)


class SentenceGraphEncoder(nn.Module):
    """The trained layers that run on every word: the parser, the lexical head and the GCN."""

    def __init__(self, width: int, gcn_layer_count: int, gcn_width: int = 192) -> None:
        super().__init__()
        self.parser = DependencyParser(width)
        self.lexical_head = LexicalEmbeddingHead(width)
        self.parser_layer_projection = nn.Linear(width, width)
        self.dropout = nn.Dropout(0.1)
        self.input_norm = nn.LayerNorm(width)
        self.output_norm = nn.LayerNorm(width)
        self.gcn = GCN(width, gcn_width, EDGE_TYPE_COUNT, gcn_layer_count, max_degree=12)

    def forward(self, states: WordStates, edges: Tensor) -> SentenceGraphBatch:
        """edges: [sentences, source word, target word] edge types."""
        inputs = states.last_hidden_states + self.parser_layer_projection(states.parser_layer_states)
        nodes = self.output_norm(self.gcn(self.dropout(self.input_norm(inputs)), edges))
        lexical_embeddings = self.lexical_head(states.static_embeddings, states.parser_layer_states)
        return SentenceGraphBatch(nodes, lexical_embeddings, edges, states.mask)

    def encode_sentences(self, sentences: Sequence[Sentence], states: WordStates) -> Iterator[EncodedSentence]:
        """Parse one batch and run the GCN. A sentence's given tree or arcs replace the predicted ones."""
        parse = self.parser(states.parser_layer_states, states.mask)
        for row, sentence in enumerate(sentences):
            if sentence.tree:
                relations = [get_relation_index(name) for name in sentence.tree.relations]
                parse.heads[row, : len(sentence)] = torch.tensor(sentence.tree.heads)
                parse.relations[row, : len(sentence)] = torch.tensor(relations)
        edges = parse.build_edges()
        for row, sentence in enumerate(sentences):
            if sentence.arcs is not None:
                edges[row] = convert_arcs_to_edges(sentence.arcs, edges.shape[1])
        graphs = self(states, edges)
        for row, sentence in enumerate(sentences):
            words = slice(len(sentence))
            yield EncodedSentence(
                sentence,
                parse[row, words],
                graphs.edges[row, words, words],
                graphs.nodes[row, words],
                graphs.lexical_embeddings[row, words],
                states.parser_layer_states[row, words],
            )
