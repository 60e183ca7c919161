"""Predicts a trigger's arguments and realis."""

from dataclasses import dataclass
from typing import get_args

import torch
from torch import Tensor, nn

from mmee.entities import EntityType
from mmee.events import Realis
from mmee.nn.batching import TensorBatch
from mmee.nn.label_space import LABEL_VIEW_COUNT, LabelSpace, SharedClassifier
from mmee.nn.layers import MASKED_LOGIT, WordPairScorer, build_mlp
from mmee.text.edges import EDGE_TYPE_COUNT
from mmee.text.graph_encoder import SentenceGraphBatch

REALIS_VALUES: tuple[Realis, ...] = get_args(Realis)
ENTITY_TYPES: tuple[str | None, ...] = (None, *get_args(EntityType))  # times, sums and crimes have none

_MAX_DISTANCE = 24  # words further from the trigger share one position embedding
_MAX_HOPS = 6


@dataclass
class TriggerBatch(TensorBatch):
    sentence_indices: Tensor  # [triggers]
    word_indices: Tensor  # [triggers]
    type_indices: Tensor  # [triggers]


@dataclass
class ArgumentLogits:
    realis: Tensor  # [triggers, REALIS_VALUES]
    roles: Tensor  # [triggers, words, roles]
    entity_types: Tensor  # [triggers, words, ENTITY_TYPES]
    starts: Tensor  # [triggers, words, words]: the first word of the span that contains each word
    ends: Tensor  # [triggers, words, words]: its last word


def find_shortest_paths(start_indices: Tensor, edges: Tensor) -> tuple[Tensor, Tensor]:
    """Search breadth-first from `start_indices` [graphs] over `edges` [graphs, source, target].

    Return each word's hop count and the type of the last edge on its path, both [graphs, words].
    """
    frontier = torch.arange(edges.shape[1], device=edges.device) == start_indices[:, None]
    hop_counts = torch.where(frontier, 0, _MAX_HOPS + 1)
    last_edges = torch.zeros_like(hop_counts)
    for hop in range(1, _MAX_HOPS + 1):
        incoming = (edges * frontier[..., None]).amax(1)
        frontier = (incoming > 0) & (hop_counts > _MAX_HOPS)
        hop_counts = hop_counts.masked_fill(frontier, hop)
        last_edges = torch.where(frontier, incoming, last_edges)
    return hop_counts, last_edges


def _build_embedding(row_count: int, width: int) -> nn.Embedding:
    embedding: nn.Embedding = nn.Embedding.from_pretrained(0.3 * torch.randn(row_count, width), freeze=False)
    return embedding


class ArgumentHead(nn.Module):
    """Re-encodes a sentence conditioned on one trigger, with the roles of its type as additional tokens."""

    def __init__(self, width: int, hidden_width: int, pointer_width: int = 64, realis_width: int = 128) -> None:
        super().__init__()
        self.word_projection = nn.Linear(width, hidden_width)
        self.event_projection = nn.Linear(2 * width, hidden_width)
        self.position_embedding = _build_embedding(2 * _MAX_DISTANCE + 1, hidden_width)
        self.hop_embedding = _build_embedding(_MAX_HOPS + 2, hidden_width)
        self.edge_embedding = _build_embedding(EDGE_TYPE_COUNT, hidden_width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(hidden_width, 4, 2 * hidden_width, batch_first=True, norm_first=True)
            for _ in range(3)
        )
        role_mlp = build_mlp((1 + LABEL_VIEW_COUNT) * width, width, hidden_width)
        self.role_encoder = nn.Sequential(nn.Dropout(0.2), role_mlp)
        self.role_projection = nn.Linear(hidden_width, width)
        self.lexical_similarity_weight = nn.Parameter(torch.tensor(0.2))
        self.norm = nn.LayerNorm(hidden_width)
        self.output_projection = nn.Linear(hidden_width, width)
        self.start_pointer = WordPairScorer(hidden_width, pointer_width, max_distance=8)
        self.end_pointer = WordPairScorer(hidden_width, pointer_width, max_distance=8)
        self.entity_type = nn.Linear(width + hidden_width, len(ENTITY_TYPES))
        self.realis = build_mlp(width + hidden_width, realis_width, len(REALIS_VALUES))

    def forward(
        self, graphs: SentenceGraphBatch, triggers: TriggerBatch, classifier: SharedClassifier, labels: LabelSpace
    ) -> ArgumentLogits:
        sentences = graphs[triggers.sentence_indices]
        types = triggers.type_indices
        trigger_index = torch.arange(len(types), device=types.device), triggers.word_indices
        events = sentences.nodes[trigger_index]
        positions = torch.arange(sentences.mask.shape[1], device=events.device)
        distances = (positions - triggers.word_indices[:, None]).clamp(-_MAX_DISTANCE, _MAX_DISTANCE)
        hop_counts, last_edges = find_shortest_paths(triggers.word_indices, sentences.edges)

        words = self.word_projection(sentences.nodes) + self.hop_embedding(hop_counts) + self.edge_embedding(last_edges)
        words = words + self.position_embedding(distances + _MAX_DISTANCE)
        descriptions = labels.role_descriptions[types]
        roles = self.role_encoder(8 * torch.cat([labels.roles[types], descriptions], -1))
        states = torch.cat([words, roles], 1)
        states = states + self.event_projection(torch.cat([events, 8 * labels.types[types]], -1))[:, None]
        padding_mask = ~torch.cat([sentences.mask, labels.role_masks["text"][types]], 1)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=padding_mask)
        words, roles = self.norm(states).split([len(positions), roles.shape[1]], 1)

        candidates = sentences.nodes + self.output_projection(words)
        role_offsets = self.role_projection(roles) / 20
        role_logits = classifier.compute_role_logits(events, types, candidates, labels, "text", role_offsets)
        # A context-free term: "measles" resembles "Disease: the illness" in any sentence.
        lexical = 20 * self.lexical_similarity_weight * sentences.lexical_embeddings[:, :, 0].detach()
        lexical_similarity = lexical @ descriptions[..., : events.shape[1]].mT
        features = torch.cat([sentences.nodes, words], -1)
        is_later = positions > positions[:, None]
        return ArgumentLogits(
            realis=self.realis(features[trigger_index]),
            roles=role_logits + lexical_similarity,
            entity_types=self.entity_type(features),
            starts=self.start_pointer(words, sentences.mask).masked_fill(is_later, MASKED_LOGIT),
            ends=self.end_pointer(words, sentences.mask).masked_fill(is_later.T, MASKED_LOGIT),
        )
