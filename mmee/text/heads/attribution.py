"""Re-reads the sentence of each predicted mention, to verify its labels and to find allegations and its source."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, scaled_dot_product_attention

from mmee.nn.batching import TensorBatch, pad_with_mask
from mmee.nn.layers import MASKED_LOGIT, build_mlp
from mmee.text.argument_head import REALIS_VALUES
from mmee.text.heads.entities import compute_role_key
from mmee.text.mention_windows import MentionWindow, build_path_mask, count_upward_arcs, index_distinct_sentences
from mmee.text.word_context import WordBatch, WordContextEncoder, build_feature_embedding, gather_rows

ROLE_COUNT = 64  # index 0 is "no role"
UNKNOWN_ROLE = 1
_TYPE_COUNT = 64  # index 0 is an unknown type
_OUTPUT_WIDTHS = [ROLE_COUNT, len(REALIS_VALUES), 7]
_MAX_DISTANCE = 12
_ARC_COUNT_CLASSES = 4  # 0, 1, 2 and more
_ATTENTION_HEAD_COUNT = 4
_BIAS_SCALE = 5.0  # raises the effective learning rate of the attention biases
_PRIOR_LOGIT = 3.0  # of a predicted label, before training


class Thresholds(NamedTuple):
    """Minimum probabilities. The two for perpetrators apply to `PERPETRATOR_ROLES`."""

    keep_mention: float = 0.07
    keep_argument: float = 0.07
    keep_perpetrator: float = 0.2
    assert_perpetrator: float = 0.55  # of being both correct and not alleged
    assign_role: float = 0.6
    change_realis: float = 0.75
    source: float = 0.6


@dataclass
class Vocabulary:
    """The types and roles that the head was trained on."""

    type_indices: dict[int, int]  # by `compute_role_key`
    role_indices: dict[int, int]
    role_masks: np.ndarray  # [types, ROLE_COUNT]: true for "no role" and for the trained roles of each type

    def get_type_index(self, type_name: str) -> int:
        return self.type_indices.get(compute_role_key(type_name, ""), 0)

    def get_role_index(self, role: str) -> int:
        return self.role_indices.get(compute_role_key("", role), UNKNOWN_ROLE)

    def has_role(self, type_name: str, role: str) -> bool:
        return bool(self.role_masks[self.get_type_index(type_name), self.get_role_index(role)])


@dataclass
class MentionFeatures(TensorBatch):
    """The labels that the earlier components predicted."""

    trigger_words: Tensor  # [mentions]
    types: Tensor  # [mentions]
    realis: Tensor  # [mentions]
    roles: Tensor  # [mentions, words]
    scores: Tensor  # [mentions, words]: of the argument or trigger that contains the word
    role_masks: Tensor  # [mentions, ROLE_COUNT]

    @classmethod
    def from_windows(cls, windows: Sequence[MentionWindow], vocabulary: Vocabulary) -> Self:
        roles = np.zeros((len(windows), max(map(len, windows))), np.int64)
        scores = np.zeros(roles.shape, np.float32)
        for row, window in enumerate(windows):
            for argument, words in zip(window.mention.arguments, window.argument_words, strict=True):
                roles[row, words] = vocabulary.get_role_index(argument.role)
                scores[row, words] = argument.score or 0
            scores[row, window.trigger_word] = window.mention.score or 0
        types = [vocabulary.get_type_index(window.type_name) for window in windows]
        columns = (
            [window.trigger_word for window in windows],
            types,
            [REALIS_VALUES.index(window.mention.realis or "actual") for window in windows],
            roles,
            scores,
            vocabulary.role_masks[types],
        )
        return cls(*(torch.as_tensor(column, device=windows[0].sentence.parse.heads.device) for column in columns))


@dataclass
class AttributionScores(TensorBatch):
    """Logits, or the probabilities that `compute_probabilities` makes of them."""

    is_mention: Tensor  # [mentions]
    realis: Tensor  # [mentions, REALIS_VALUES]
    roles: Tensor  # [mentions, words, ROLE_COUNT]
    is_alleged: Tensor  # [mentions, words]
    is_confirmed: Tensor  # [mentions, words]: by an admission or a finding of a court
    sources: Tensor  # [mentions, 1 + words]: no source, then each word

    @classmethod
    def from_outputs(cls, outputs: Tensor, features: MentionFeatures, mask: Tensor) -> Self:
        """Add the predicted labels as priors to `outputs` [mentions, words, outputs]. mask: [mentions, words]."""
        roles, realis, scalars = outputs.split(_OUTPUT_WIDTHS, -1)
        keep_role, is_alleged, is_confirmed, sources, no_source, is_mention, keep_realis = scalars.unbind(-1)
        trigger = torch.arange(len(outputs), device=outputs.device), features.trigger_words
        # A word that is no argument has the prior twice, as few such words are missed arguments.
        role_priors = keep_role + _PRIOR_LOGIT * (1 + (features.roles == 0))
        roles = roles.scatter_add(-1, features.roles[..., None], role_priors[..., None])
        realis_priors = keep_realis[trigger] + _PRIOR_LOGIT
        return cls(
            is_mention=is_mention[trigger] + _PRIOR_LOGIT,
            realis=realis[trigger].scatter_add(-1, features.realis[:, None], realis_priors[:, None]),
            roles=roles.masked_fill(~features.role_masks[:, None], MASKED_LOGIT),
            is_alleged=is_alleged,
            is_confirmed=is_confirmed,
            sources=torch.cat([no_source[trigger][:, None], sources.masked_fill(~mask, MASKED_LOGIT)], -1),
        )

    def compute_probabilities(self) -> Self:
        return type(self)(
            **{
                name: logits.sigmoid() if name.startswith("is_") else logits.softmax(-1)
                for name, logits in vars(self).items()
            }
        )


class _TreeAttentionLayer(nn.Module):
    """A transformer layer whose attention has a bias for each pair's distance and relation in the tree."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        self.feed_forward = build_mlp(width, 2 * width, width, dropout=0)
        self.tree_bias = build_feature_embedding(_ARC_COUNT_CLASSES**2, _ATTENTION_HEAD_COUNT)
        self.distance_bias = build_feature_embedding(2 * _MAX_DISTANCE + 1, _ATTENTION_HEAD_COUNT)
        self.dropout = nn.Dropout(0.1)

    def forward(self, states: Tensor, tree_relations: Tensor, distances: Tensor, mask: Tensor) -> Tensor:
        """states: [rows, words, width]; tree_relations: [rows, i, j]; distances: [i, j]; mask: [rows, words]."""
        width = states.shape[-1]
        projected = self.projection(layer_norm(states, [width])).unflatten(-1, (3, _ATTENTION_HEAD_COUNT, -1))
        bias = _BIAS_SCALE * (self.tree_bias(tree_relations) + self.distance_bias(distances)).permute(0, 3, 1, 2)
        bias = bias.masked_fill(~mask[:, None, None], MASKED_LOGIT)
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        attended = scaled_dot_product_attention(queries, keys, values, bias).transpose(1, 2).flatten(2)
        states = states + self.dropout(self.output(attended))
        outputs: Tensor = states + self.dropout(self.feed_forward(layer_norm(states, [width])))
        return outputs


class AttributionHead(nn.Module):
    type_keys: Tensor  # [_TYPE_COUNT], 0 in unused rows
    role_keys: Tensor  # [ROLE_COUNT]
    role_masks: Tensor  # as in `Vocabulary`
    thresholds: Tensor  # the fields of `Thresholds`

    def __init__(self, width: int, hidden_width: int = 96, layer_count: int = 2) -> None:
        super().__init__()
        self.encoder = WordContextEncoder(width, hidden_width, layer_count=1, dropout=0.2)
        self.type_embedding = build_feature_embedding(_TYPE_COUNT, hidden_width)
        self.realis_embedding = build_feature_embedding(len(REALIS_VALUES), hidden_width)
        self.role_embedding = build_feature_embedding(ROLE_COUNT, hidden_width)
        self.distance_embedding = build_feature_embedding(2 * _MAX_DISTANCE + 1, hidden_width)
        self.tree_embedding = build_feature_embedding(_ARC_COUNT_CLASSES**2, hidden_width)
        self.score_projection = nn.Linear(1, hidden_width, bias=False)
        self.layers = nn.ModuleList(_TreeAttentionLayer(hidden_width) for _ in range(layer_count))
        self.readout = nn.Sequential(nn.Linear(3 * hidden_width, hidden_width), nn.GELU())
        self.output = nn.Linear(hidden_width, sum(_OUTPUT_WIDTHS))
        self.register_buffer("type_keys", torch.zeros(_TYPE_COUNT, dtype=torch.long))
        self.register_buffer("role_keys", torch.zeros(ROLE_COUNT, dtype=torch.long))
        self.register_buffer("role_masks", (torch.arange(ROLE_COUNT) == 0).repeat(_TYPE_COUNT, 1))
        self.register_buffer("thresholds", torch.tensor(Thresholds()))

    def encode_windows(self, windows: Sequence[MentionWindow], features: MentionFeatures) -> tuple[Tensor, Tensor]:
        """Return [mentions, words, hidden_width] states, and the [mentions, words] padding mask."""
        sentences, sentence_indices = index_distinct_sentences(windows)
        rows = features.types.new_tensor(sentence_indices)
        heads, mask = pad_with_mask([sentence.parse.heads for sentence in sentences])
        word_indices = (mask.flatten().cumsum(0) - 1).view_as(mask)
        states = gather_rows(self.encoder(WordBatch.from_sentences(sentences)), word_indices[rows])
        mask = mask[rows]
        upward_arcs = count_upward_arcs(heads)[rows]
        arc_classes = upward_arcs.clamp_max(_ARC_COUNT_CLASSES - 1)
        tree_relations = arc_classes * _ARC_COUNT_CLASSES + arc_classes.mT
        positions = torch.arange(mask.shape[1], device=mask.device)
        distances = (positions - positions[:, None]).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
        trigger = torch.arange(len(rows), device=rows.device), features.trigger_words

        states = states + (self.type_embedding(features.types) + self.realis_embedding(features.realis))[:, None]
        states = states + 3 * self.role_embedding(features.roles) + self.score_projection(features.scores[..., None])
        states = states + 2 * self.tree_embedding(tree_relations[trigger])
        states = states + self.distance_embedding(distances[features.trigger_words])
        for layer in self.layers:
            states = layer(states, tree_relations, distances, mask)
        states = layer_norm(states, states.shape[-1:])
        is_on_path = build_path_mask(upward_arcs, features.trigger_words) & mask[:, None]
        paths = (is_on_path / is_on_path.sum(-1, keepdim=True).clamp_min(1).sqrt()) @ states
        return self.readout(torch.cat([states, paths, states[trigger][:, None].expand_as(states)], -1)), mask

    def forward(self, windows: Sequence[MentionWindow], vocabulary: Vocabulary) -> AttributionScores:
        """Return the probabilities for `windows`. `vocabulary` is the result of `get_vocabulary`."""
        features = MentionFeatures.from_windows(windows, vocabulary)
        states, mask = self.encode_windows(windows, features)
        return AttributionScores.from_outputs(self.output(states), features, mask).compute_probabilities()

    def get_vocabulary(self) -> Vocabulary:
        type_indices, role_indices = (
            {key: index for index, key in enumerate(keys.tolist()) if key} for keys in (self.type_keys, self.role_keys)
        )
        return Vocabulary(type_indices, role_indices, self.role_masks.cpu().numpy())

    def add_roles(self, roles: Iterable[tuple[str, str]]) -> None:
        """Add the (type, role) pairs `roles` to the vocabulary. Those beyond the buffers' capacity stay unknown."""
        for type_name, role in roles:
            type_index = _insert_key(self.type_keys, compute_role_key(type_name, ""), 1)
            role_index = _insert_key(self.role_keys, compute_role_key("", role), UNKNOWN_ROLE + 1)
            if type_index and role_index:
                self.role_masks[type_index, role_index] = True


def _insert_key(keys: Tensor, key: int, first_index: int) -> int | None:
    """Find or store `key` in `keys`, at or after `first_index`. Return its index, or None if `keys` is full."""
    for index, other in enumerate(keys[first_index:].tolist(), first_index):
        if other in (key, 0):
            keys[index] = key
            return index
    return None


HEAD = AttributionHead
