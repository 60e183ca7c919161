"""Decodes a sentence's entity mentions jointly with its arguments. Word ranges include both ends."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mmee.entities import EntityType
from mmee.text.candidates import MENTION_KINDS, MENTION_TYPES, EntityCandidate

type Scores = NDArray[np.float32]

_TYPE_COUNT = len(MENTION_TYPES)
_OBJECT = MENTION_TYPES.index("OBJ")
# The tags are "begins a mention" for each type, "continues a mention" for each type, and "outside".
_BEGIN = slice(0, _TYPE_COUNT)
_INSIDE = slice(_TYPE_COUNT, 2 * _TYPE_COUNT)
_OUTSIDE = 2 * _TYPE_COUNT
_TRANSITIONS = np.zeros((_OUTSIDE + 1, _OUTSIDE + 1), np.float32)  # [tag, previous tag]
_TRANSITIONS[_INSIDE] = -np.inf
np.fill_diagonal(_TRANSITIONS[_INSIDE, _BEGIN], 0)
np.fill_diagonal(_TRANSITIONS[_INSIDE, _INSIDE], 0)


class TagScores(NamedTuple):
    """The tagger's log probabilities."""

    types: Scores  # [words, MENTION_TYPES], where OBJ includes "no entity"
    kinds: Scores  # [words, MENTION_KINDS]
    boundaries: Scores  # [words, 2]: starting a mention, and continuing one


@dataclass
class ArgumentConstraint:
    """An entity-valued argument, whose head word must be in a mention of one of `allowed_types`."""

    first_word: int
    last_word: int
    head_word: int
    entity_type: str | None  # the argument head's prediction
    allowed_types: frozenset[EntityType]


def list_ancestors(index: int, heads: Sequence[int]) -> list[int]:
    """Return the words from `index` up to the root of the tree `heads`."""
    ancestors = [index]
    while heads[ancestors[-1]] != ancestors[-1] and len(ancestors) < len(heads):
        ancestors.append(heads[ancestors[-1]])
    return ancestors


def find_head_word(first: int, last: int, heads: Sequence[int]) -> int:
    """Return the word from index `first` to `last` that is closest to the root of the tree `heads`."""
    return min(range(first, last + 1), key=lambda index: len(list_ancestors(index, heads)))


def merge_constraints(constraints: Iterable[ArgumentConstraint]) -> list[ArgumentConstraint | None]:
    """Return the constraint that stands for each of `constraints`, which are in order of decreasing score.

    An argument that overlaps an earlier one shares its constraint, and narrows its types. If no type fits both, the
    later argument gets None.
    """
    by_word: dict[int, ArgumentConstraint] = {}
    merged: list[ArgumentConstraint | None] = []
    for constraint in constraints:
        words = range(constraint.first_word, constraint.last_word + 1)
        earlier = next((by_word[word] for word in (constraint.head_word, *words) if word in by_word), None)
        if earlier is None:
            earlier = replace(constraint)
            by_word |= dict.fromkeys(words, earlier)
        common_types = earlier.allowed_types & constraint.allowed_types
        earlier.allowed_types = common_types or earlier.allowed_types
        merged.append(earlier if common_types else None)
    return merged


def find_best_tags(emissions: Scores) -> list[int]:
    """Return the valid tag sequence that maximises `emissions` [words, tags], by the Viterbi algorithm."""
    prefix_scores = np.empty_like(emissions)
    previous = _TRANSITIONS[:, _OUTSIDE]
    for index, emission in enumerate(emissions):
        prefix_scores[index] = previous + emission
        previous = (_TRANSITIONS + prefix_scores[index]).max(1)
    tags = [_OUTSIDE]
    for scores in prefix_scores[::-1]:
        tags.append(int((scores + _TRANSITIONS[tags[-1]]).argmax()))
    return tags[:0:-1]


def _iter_spans(tags: Sequence[int]) -> Iterator[tuple[int, int]]:
    for first, tag in enumerate(tags):
        if tag < _TYPE_COUNT:
            last = first
            while last + 1 < len(tags) and tags[last + 1] == tag + _TYPE_COUNT:
                last += 1
            yield first, last


@dataclass(frozen=True)
class MentionDecoder:
    """`span_weight` and `type_weight` are the log odds that an argument's bounds and type add to the tagger's."""

    span_weight: float
    type_weight: float

    def decode_mentions(
        self, sentence_index: int, scores: TagScores, heads: Sequence[int], constraints: Sequence[ArgumentConstraint]
    ) -> list[EntityCandidate]:
        """Return the best mentions that satisfy `constraints`, which do not overlap. `heads` is the parse."""
        tags = find_best_tags(self._build_emissions(scores, constraints))
        mentions = []
        for first, last in _iter_spans(tags):
            kind = MENTION_KINDS[scores.kinds[first : last + 1].sum(0).argmax()]
            head = find_head_word(first, last, heads)
            mention = EntityCandidate(sentence_index, first, last, head, MENTION_TYPES[tags[first]], kind)
            role_types = [item.allowed_types for item in constraints if first <= item.head_word <= last]
            mention.allowed_types = mention.allowed_types.intersection(*role_types)
            if role_types or mention.entity_type != "OBJ":
                mentions.append(mention)
        return mentions

    def _build_emissions(self, scores: TagScores, constraints: Sequence[ArgumentConstraint]) -> Scores:
        types = scores.types.copy()
        types[:, _OBJECT] = -np.inf
        outside = scores.types[:, [_OBJECT]]
        boundaries = scores.boundaries.copy()
        for constraint in constraints:
            first = constraint.first_word
            stop = constraint.last_word + 1
            types[first:stop, _OBJECT] = scores.types[first:stop, _OBJECT]
            types[constraint.head_word] += [
                self.type_weight * (name == constraint.entity_type) if name in constraint.allowed_types else -np.inf
                for name in MENTION_TYPES
            ]
            outside[constraint.head_word] = -np.inf
            boundaries[first, 0] += self.span_weight
            boundaries[first + 1 : stop, 1] += self.span_weight
            boundaries[stop : stop + 1, 1] -= self.span_weight
        return np.concatenate([types + boundaries[:, :1], types + boundaries[:, 1:], outside], 1)
