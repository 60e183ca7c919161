"""The words that may head an argument of a predicate, with the features of their dependency path."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from mmee.text.edges import RELATIONS, get_relation_index
from mmee.text.entity_decoding import list_ancestors

_MAX_WORD_DISTANCE = 64
_MAX_UPWARD_ARCS = 4
_MAX_DOWNWARD_ARCS = 2
_DISTANCE_RADIUS = 12
_FUNCTION_RELATIONS = frozenset({"punct", "det", "case", "cc", "aux", "aux:pass", "cop", "mark", "flat", "goeswith"})
_FEATURE_SIZES = (
    (_MAX_UPWARD_ARCS + 1) * (_MAX_DOWNWARD_ARCS + 1),
    2 * _DISTANCE_RADIUS + 1,
    *[len(RELATIONS) + 1] * 3,
)
*_FEATURE_OFFSETS, PATH_FEATURE_COUNT = accumulate(_FEATURE_SIZES, initial=0)


def find_markers(heads: Sequence[int], relations: Sequence[str]) -> list[int]:
    """Return the index of each word's last preposition or conjunction, or of the word itself if it has none."""
    markers = list(range(len(heads)))
    for word, (head, relation) in enumerate(zip(heads, relations, strict=True)):
        if relation in ("case", "mark"):
            markers[head] = word
    return markers


def iter_argument_candidates(
    predicate: int, heads: Sequence[int], relations: Sequence[str]
) -> Iterator[tuple[int, list[int]]]:
    """Yield the index of each content word near the word `predicate` in the parse, with its feature indices."""
    ancestors = list_ancestors(predicate, heads)[: _MAX_UPWARD_ARCS + 1]

    def get_relation_feature(path: Sequence[int], arc_index: int) -> int:
        return 1 + get_relation_index(relations[path[arc_index]]) if path else 0

    for word in range(max(predicate - _MAX_WORD_DISTANCE, 0), min(predicate + _MAX_WORD_DISTANCE + 1, len(heads))):
        if word == predicate or relations[word] in _FUNCTION_RELATIONS:
            continue
        downward: list[int] = []
        node = word
        while node not in ancestors and len(downward) < _MAX_DOWNWARD_ARCS:
            downward.append(node)
            node = heads[node]
        if node not in ancestors:
            continue
        upward = ancestors[: ancestors.index(node)]
        features = (
            len(upward) * (_MAX_DOWNWARD_ARCS + 1) + len(downward),
            min(max(word - predicate, -_DISTANCE_RADIUS), _DISTANCE_RADIUS) + _DISTANCE_RADIUS,
            get_relation_feature(upward, 0),
            get_relation_feature(upward, -1),
            get_relation_feature(downward, -1),
        )
        yield word, [offset + feature for offset, feature in zip(_FEATURE_OFFSETS, features, strict=True)]
