"""The pairs of one sentence's entity mentions that may be related, with the words that connect them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mmee.entities import RELATION_SIGNATURES
from mmee.text.candidates import MENTION_KINDS, MENTION_TYPES, EntityCandidate
from mmee.text.edges import RELATIONS, get_relation_index
from mmee.text.entity_decoding import list_ancestors
from mmee.text.graph_encoder import EncodedSentence

_MAX_MENTION_DISTANCE = 12
_HALF_LENGTH = 4  # the words kept at each end of a dependency path, and of the words between two mentions
_MAX_COUNT = 11

MENTION_CLASS_COUNT = len(MENTION_TYPES) * len(MENTION_KINDS)
CONNECTOR_LENGTH = 2 * _HALF_LENGTH
# A connecting word's tag is 0 for padding, or its position between the mentions, or its relation and direction.
_PATH_TAG_START = 1 + CONNECTOR_LENGTH
CONNECTOR_TAG_COUNT = _PATH_TAG_START + 2 * len(RELATIONS) + 1
_FEATURE_SIZES = (len(MENTION_TYPES) ** 2, len(MENTION_KINDS) ** 2, *[_MAX_COUNT + 1] * 4)
_FEATURE_STARTS = np.cumsum([0, *_FEATURE_SIZES[:-1]])
PAIR_FEATURE_COUNT = sum(_FEATURE_SIZES)


class RelationLabel(NamedTuple):
    type: str
    is_reversed: bool  # whether the later mention is the head


class RelationKey(NamedTuple):
    type: str
    head: str  # an entity id
    tail: str


RELATION_LABELS = [RelationLabel(name, is_reversed) for name in RELATION_SIGNATURES for is_reversed in (False, True)]
_SYMMETRIC_TYPES = ("Family-Of",)


@cache
def list_allowed_labels(first_type: str, second_type: str) -> tuple[int, ...]:
    """Return the indices of the RELATION_LABELS whose signature fits two mentions of these types, in text order."""

    def is_allowed(label: RelationLabel) -> bool:
        head_types, tail_types = RELATION_SIGNATURES[label.type]
        if label.is_reversed:
            return second_type in head_types and first_type in tail_types and label.type not in _SYMMETRIC_TYPES
        return first_type in head_types and second_type in tail_types

    return tuple(index for index, label in enumerate(RELATION_LABELS) if is_allowed(label))


def build_relation_key(label: RelationLabel, first_id: str, second_id: str) -> RelationKey:
    """Return the relation that `label` states of two entities. A symmetric one has the lower id as its head."""
    is_descending = (len(first_id), first_id) > (len(second_id), second_id)
    is_reversed = is_descending if label.type in _SYMMETRIC_TYPES else label.is_reversed
    return RelationKey(label.type, *((second_id, first_id) if is_reversed else (first_id, second_id)))


def _get_mention_class(mention: EntityCandidate) -> int:
    return MENTION_TYPES.index(mention.entity_type) * len(MENTION_KINDS) + MENTION_KINDS.index(mention.kind)


def _find_path(first: int, second: int, encoded: EncodedSentence) -> list[tuple[int, int]]:
    """Return each word on the dependency path from index `first` to `second`, with its tag."""
    upward = list_ancestors(first, encoded.heads)
    downward = list_ancestors(second, encoded.heads)
    apex = []
    while upward and downward and upward[-1] == downward[-1]:
        apex = [(upward.pop(), CONNECTOR_TAG_COUNT - 1)]
        downward.pop()

    def tag_words(words: Sequence[int], start: int) -> Iterator[tuple[int, int]]:
        return ((word, start + get_relation_index(encoded.relations[word])) for word in words)

    return [*tag_words(upward, _PATH_TAG_START), *apex, *tag_words(downward[::-1], _PATH_TAG_START + len(RELATIONS))]


def _fit_length(items: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    if len(items) > CONNECTOR_LENGTH:
        return [*items[:_HALF_LENGTH], *items[-_HALF_LENGTH:]]
    return [*items, *[(0, 0)] * (CONNECTOR_LENGTH - len(items))]


def _list_words_between(first: EntityCandidate, second: EntityCandidate) -> list[tuple[int, int]]:
    words = range(first.last_word + 1, second.first_word)
    leading = [(word, 1 + index) for index, word in enumerate(words[:_HALF_LENGTH])]
    return leading + [(word, CONNECTOR_LENGTH - index) for index, word in enumerate(words[::-1][:_HALF_LENGTH])]


def _list_features(
    first: EntityCandidate, second: EntityCandidate, path_length: int, between_types: list[str]
) -> list[int]:
    """Return one value below each of _FEATURE_SIZES. `between_types` are those of the mentions between the two."""
    gap = second.first_word - first.last_word - 1
    gap_bucket = min(gap, 4 + gap // 4)
    counts = path_length, gap_bucket, between_types.count(first.entity_type), between_types.count(second.entity_type)
    return [
        MENTION_TYPES.index(first.entity_type) * len(MENTION_TYPES) + MENTION_TYPES.index(second.entity_type),
        MENTION_KINDS.index(first.kind) * len(MENTION_KINDS) + MENTION_KINDS.index(second.kind),
        *(min(count, _MAX_COUNT) for count in counts),
    ]


@dataclass
class SentencePairs:
    encoded: EncodedSentence
    pairs: list[tuple[EntityCandidate, EntityCandidate]]  # each in text order
    word_classes: NDArray[np.int64]  # [words]: 1 + the class of the word's mention, or 0
    bounds: NDArray[np.int64]  # [pairs, 2]: the head word of each mention
    connectors: NDArray[np.int64]  # [pairs, 2 (the path, the words between), CONNECTOR_LENGTH, 2 (word, tag)]
    features: NDArray[np.int64]  # [pairs, features], below PAIR_FEATURE_COUNT


def build_sentence_pairs(encoded: EncodedSentence, mentions: Sequence[EntityCandidate]) -> SentencePairs | None:
    """Pair the `mentions` of one sentence that have different entity ids and types that fit a relation, if any do.

    A mention with no `entity_id` is in no pair.
    """
    pairs = []
    connectors = []
    features = []
    for index, first in enumerate(mentions):
        between_types: list[str] = []
        for second in mentions[index + 1 : index + 1 + _MAX_MENTION_DISTANCE]:
            are_distinct = first.entity_id and second.entity_id and first.entity_id != second.entity_id
            if are_distinct and list_allowed_labels(first.entity_type, second.entity_type):
                path = _find_path(first.head_word, second.head_word, encoded)
                pairs.append((first, second))
                connectors.append([_fit_length(path), _fit_length(_list_words_between(first, second))])
                features.append(_list_features(first, second, len(path), between_types))
            between_types.append(second.entity_type)
    if not pairs:
        return None
    word_classes = np.zeros(len(encoded.heads), np.int64)
    for mention in mentions:
        word_classes[mention.first_word : mention.last_word + 1] = 1 + _get_mention_class(mention)
    bounds = np.array([(first.head_word, second.head_word) for first, second in pairs])
    return SentencePairs(encoded, pairs, word_classes, bounds, np.array(connectors), features + _FEATURE_STARTS)


def iter_sentence_pairs(
    sentences: Sequence[EncodedSentence], mentions: Sequence[EntityCandidate]
) -> Iterator[SentencePairs]:
    """Yield the pairs of each of a document's `sentences` that has any. `mentions` are in document order."""
    for index, group in groupby(mentions, lambda mention: mention.sentence_index):
        if pairs := build_sentence_pairs(sentences[index], list(group)):
            yield pairs
