"""Detects the triggers of untrained types, by comparing each word with the ontology's texts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from mmee.nn.label_space import LabelEmbedder, format_type_text, split_type_name
from mmee.nn.layers import build_mlp
from mmee.ontology import EventType

_KEYWORD_GROUP_COUNT = 3
_SIMILARITY_COUNT = 1 + 2 * _KEYWORD_GROUP_COUNT
_PREFIX_LENGTH = 7  # long enough to distinguish words, and short enough to exclude most inflections


def list_keyword_groups(name: str, event_type: EventType) -> list[list[str]]:
    """Return a type's example triggers, the words of its name and those examples, and the words of its description."""
    triggers = [trigger.lower() for trigger in event_type.triggers] or [split_type_name(name).lower()]
    texts = (" ".join([split_type_name(name), *triggers]), event_type.description)
    return [triggers, *(re.findall(r"\w{4,}", text.lower()) or [text] for text in texts)]


def _encode_prefixes(words: Sequence[str]) -> Tensor:
    """Return [words, _PREFIX_LENGTH] code points, zero-padded."""
    return torch.tensor([[*map(ord, word.lower()[:_PREFIX_LENGTH].ljust(_PREFIX_LENGTH, "\0"))] for word in words])


def _compute_prefix_similarity(words: Tensor, keywords: Tensor) -> Tensor:
    """[..., _PREFIX_LENGTH] and [keywords, _PREFIX_LENGTH] -> [..., keywords], from 0 to 1."""
    common_length = ((words[..., None, :] == keywords) & (keywords > 0)).cummin(-1).values.sum(-1)
    return common_length**2 / ((words > 0).sum(-1, keepdim=True) * (keywords > 0).sum(-1)).clamp_min(1)


@dataclass
class LabelEmbeddings:
    descriptions: Tensor  # [types, width]
    keywords: Tensor  # [distinct keywords, 2, width]: contextual and static embeddings
    keyword_prefixes: Tensor  # [distinct keywords, _PREFIX_LENGTH]
    keyword_groups: Tensor  # [types, _KEYWORD_GROUP_COUNT, max group size], indices into `keywords`
    has_examples: Tensor  # [types]

    @classmethod
    def from_types(cls, types: dict[str, EventType], embed_texts: LabelEmbedder) -> Self:
        groups = [group for name, event_type in types.items() for group in list_keyword_groups(name, event_type)]
        rows = {word: row for row, word in enumerate(dict.fromkeys(word for group in groups for word in group))}
        embeddings = embed_texts([*(format_type_text(*item) for item in types.items()), *rows])
        members = pad_sequence([torch.tensor([rows[word] for word in group]) for group in groups], True, -1)
        members = torch.where(members < 0, members[:, :1], members)  # padding repeats a member, so maxima hold
        return cls(
            descriptions=embeddings[: len(types), 0],
            keywords=embeddings[len(types) :, ::2],
            keyword_prefixes=_encode_prefixes([*rows]).to(embeddings.device),
            keyword_groups=members.view(len(types), _KEYWORD_GROUP_COUNT, -1).to(embeddings.device),
            has_examples=embeddings.new_tensor([bool(event_type.triggers) for event_type in types.values()]),
        )


class LexicalEmbeddingHead(nn.Module):
    """Regresses the unadapted encoder's embedding of each word in isolation, which saves an encoder pass per word."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.layers = build_mlp(2 * width, 2 * width, width, dropout=0)

    def forward(self, static_embeddings: Tensor, states: Tensor) -> Tensor:
        """Both [..., width] -> [..., 2, width] unit vectors: the regressed embedding, then the static one."""
        scale = static_embeddings.shape[-1] ** 0.5
        regressed = self.layers(torch.cat([static_embeddings * scale, self.norm(states.detach())], -1))
        return torch.stack([normalize(regressed, dim=-1), static_embeddings], -2)


class ZeroShotTriggerHead(nn.Module):
    """Its scorer sees a type only as a few similarities, so it cannot memorise the types of training."""

    def __init__(self, width: int, word_feature_count: int = 8, hidden_width: int = 48) -> None:
        super().__init__()
        self.context_projection = nn.Linear(width, width)
        self.word_features = nn.Linear(width, word_feature_count)
        feature_count = 3 * _SIMILARITY_COUNT + word_feature_count + 2 + 2 * _KEYWORD_GROUP_COUNT
        self.scorer = build_mlp(feature_count, hidden_width, 1, dropout=0)
        with torch.no_grad():
            self.context_projection.weight.copy_(0.3 * torch.eye(width))

    def forward(
        self,
        sentences: Sequence[Sequence[str]],
        nodes: Tensor,
        lexical_embeddings: Tensor,
        mask: Tensor,
        labels: LabelEmbeddings,
    ) -> Tensor:
        """nodes: [sentences, words, width]; lexical_embeddings: [sentences, words, 2, width]; mask: [sentences, words].

        Return [sentences, words, types] logits.
        """
        lexical_embeddings = lexical_embeddings.detach()
        is_word = mask[..., None, None]
        keyword_similarity = torch.einsum("swkd,ckd->swck", lexical_embeddings, labels.keywords)
        group_similarity = keyword_similarity[:, :, labels.keyword_groups].amax(4).flatten(3)
        description_similarity = (lexical_embeddings[:, :, 0] @ labels.descriptions.T)[..., None]
        similarity = torch.cat([group_similarity, description_similarity], -1) * is_word
        context_similarity = normalize(self.context_projection(nodes), dim=-1) @ labels.descriptions.T
        prefixes = pad_sequence([_encode_prefixes(words) for words in sentences], batch_first=True).to(nodes.device)
        prefix_similarity = _compute_prefix_similarity(prefixes, labels.keyword_prefixes)
        prefix_similarity = prefix_similarity[:, :, labels.keyword_groups].amax(4)
        features = [
            6 * similarity - 3,
            6 * (similarity - similarity.amax(1, keepdim=True)),  # relative to the sentence's best word
            10 * (similarity.sum(1, keepdim=True) / is_word.sum(1, keepdim=True)) - 3,  # the sentence's topic
            5 * context_similarity[..., None],
            self.word_features(nodes)[:, :, None],
            labels.has_examples[:, None],
            6 * prefix_similarity,
            3 * (prefix_similarity - prefix_similarity.amax(1, keepdim=True)),
        ]
        inputs = torch.cat([feature.expand(*context_similarity.shape, -1) for feature in features], -1)
        logits: Tensor = 2 * self.scorer(inputs)[..., 0] + 8 * context_similarity - 6
        return logits
