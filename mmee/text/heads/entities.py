"""Tags each word with its entity type, its mention kind and whether it continues a mention."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from mmee.entities import EntityType
from mmee.nn.batching import TensorBatch
from mmee.nn.layers import MASKED_LOGIT
from mmee.text.argument_head import ENTITY_TYPES
from mmee.text.candidates import MENTION_KINDS, MENTION_TYPES
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.word_context import WordBatch, WordContextEncoder, split_into_chunks

_OUTPUT_WIDTHS = [len(MENTION_TYPES), len(MENTION_KINDS), 1]
_MAX_ROLE_COUNT = 1024
_MIN_ROLE_EXAMPLE_COUNT = 10
_MIN_TYPE_FRACTION = 0.002


@dataclass
class TagLabels(TensorBatch):
    allowed_tags: Tensor  # [words, MENTION_TYPES, MENTION_KINDS]: those that the labels do not exclude
    allowed_boundaries: Tensor  # [words, 2]: starting a mention, and continuing one


def compute_role_key(type_name: str, role: str) -> int:
    """Return a positive hash, as a weights file holds only tensors of fixed shape."""
    return 1 + crc32(f"{type_name}/{role}".encode())


def split_tag_logits(logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the log probabilities of the types, the kinds, and of starting and continuing, from [words, outputs]."""
    types, kinds, continuation = logits.split(_OUTPUT_WIDTHS, -1)
    return types.log_softmax(-1), kinds.log_softmax(-1), logsigmoid(torch.cat([-continuation, continuation], -1))


def compute_tag_loss(logits: Tensor, labels: TagLabels) -> Tensor:
    """Return the mean negative log marginal likelihood of the tags that `labels` allow. logits: [words, outputs]."""
    types, kinds, boundaries = split_tag_logits(logits)
    tags = (types[:, :, None] + kinds[:, None]).masked_fill(~labels.allowed_tags, MASKED_LOGIT)
    boundaries = boundaries.masked_fill(~labels.allowed_boundaries, MASKED_LOGIT)
    return -(tags.logsumexp((1, 2)) + boundaries.logsumexp(1)).mean()


class EntityTagger(nn.Module):
    """The type OBJ also stands for "no entity": such a word is a mention only if it is an argument."""

    role_keys: Tensor  # [_MAX_ROLE_COUNT], 0 in unused rows
    role_type_counts: Tensor  # [_MAX_ROLE_COUNT, ENTITY_TYPES]
    span_weight: Tensor  # the log odds that each bound of the argument head's span adds to the tagger's
    type_weight: Tensor  # the same for its entity type

    def __init__(self, width: int, hidden_width: int = 192) -> None:
        super().__init__()
        self.encoder = WordContextEncoder(width, hidden_width, layer_count=2, dropout=0.2)
        self.output = nn.Linear(hidden_width, sum(_OUTPUT_WIDTHS))
        self.register_buffer("role_keys", torch.zeros(_MAX_ROLE_COUNT, dtype=torch.long))
        self.register_buffer("role_type_counts", torch.zeros(_MAX_ROLE_COUNT, len(ENTITY_TYPES), dtype=torch.int32))
        self.register_buffer("span_weight", torch.tensor(8.0))
        self.register_buffer("type_weight", torch.tensor(2.0))

    def forward(self, sentences: Sequence[EncodedSentence]) -> Tensor:
        """Return [words of all `sentences`, outputs] logits."""
        chunks = split_into_chunks([len(sentence.heads) for sentence in sentences])
        return torch.cat([self.output(self.encoder(WordBatch.from_sentences(sentences[chunk]))) for chunk in chunks])

    def add_role_counts(self, counts_by_key: dict[int, list[int]]) -> None:
        """Add each role's count of ENTITY_TYPES. Roles beyond the buffer's capacity stay untrained."""
        rows = {key: row for row, key in enumerate(self.role_keys.tolist()) if key}
        for key, counts in counts_by_key.items():
            row = rows.setdefault(key, len(rows))
            if row < _MAX_ROLE_COUNT:
                self.role_keys[row] = key
                self.role_type_counts[row] += self.role_type_counts.new_tensor(counts)

    def get_role_types(self) -> dict[int, frozenset[EntityType]]:
        """Map each trained role's key to the entity types that fit it, which are none for a value such as Time."""
        role_types = {}
        for key, (value_count, *counts) in zip(self.role_keys.tolist(), self.role_type_counts.tolist(), strict=True):
            if value_count + sum(counts) >= _MIN_ROLE_EXAMPLE_COUNT:
                min_count = max(_MIN_TYPE_FRACTION * sum(counts), 1)
                types = (name for name, count in zip(MENTION_TYPES, counts, strict=True) if count >= min_count)
                role_types[key] = frozenset(types if sum(counts) > value_count else ())
        return role_types


HEAD = EntityTagger
