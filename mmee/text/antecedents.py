"""Selects a bounded number of candidate antecedents for each mention, and computes the features of those pairs."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice, product

import numpy as np
from numpy.typing import NDArray

from mmee.text.candidates import MENTION_KINDS, MENTION_TYPES
from mmee.text.edges import RELATIONS
from mmee.text.mention_table import MentionTable

type Indices = NDArray[np.int64]
type _Columns = dict[str, NDArray[np.int32]]

FEATURE_COUNT = 94
LINK_TYPE_COUNT = 1 + 4 * len(RELATIONS)

_WINDOW_SIZE = 30  # the mentions just before
_RECENT_NAME_COUNT = 20  # distinct names
_MATCH_COUNT = 4  # for each word, the latest mentions that share its stem, at any distance
_COMPARED_COLUMNS = (
    *("text", "acronym", "head_text", "last_text", "surname"),
    *("numeral", "determiner", "quotation", "gender"),
)
_NAME = MENTION_KINDS.index("name")
_PRONOUN = MENTION_KINDS.index("pronoun")


def select_antecedents(table: MentionTable) -> tuple[Indices, Indices]:
    """Return the mention index and the antecedent index of each candidate pair, sorted by both."""
    matches: dict[int, deque[int]] = defaultdict(lambda: deque(maxlen=_MATCH_COUNT))
    recent_names: dict[int, int] = {}
    antecedents: list[int] = []
    counts = []
    columns = (table[name].tolist() for name in ("kind", "text", "acronym", "stems"))
    for index, (kind, text, acronym, stems) in enumerate(zip(*columns, strict=True)):
        candidates = {*range(max(index - _WINDOW_SIZE, 0), index)}
        candidates.update(islice(reversed(recent_names.values()), _RECENT_NAME_COUNT))
        for key in {text, acronym, *stems} - {0} if kind != _PRONOUN else ():
            candidates.update(matches[key])
            matches[key].append(index)
        if kind == _NAME:
            recent_names.pop(text, None)
            recent_names[text] = index
        antecedents += sorted(candidates)
        counts.append(len(candidates))
    return np.repeat(np.arange(len(table)), counts), np.array(antecedents, np.int64)


def _encode_buckets(values: NDArray[np.integer], bounds: list[int]) -> Iterator[NDArray[np.bool]]:
    return (values >= bound for bound in bounds)


def _compare_values(first: NDArray[np.int32], second: NDArray[np.int32]) -> tuple[NDArray[np.bool], NDArray[np.bool]]:
    """Return where both are present and equal, and where both are present and different."""
    are_present = (first > 0) & (second > 0)
    return are_present & (first == second), are_present & (first != second)


def _compare_lists(first: NDArray[np.int32], second: NDArray[np.int32]) -> Iterator[NDArray[np.bool]]:
    """[list items, pairs] each. Yield whether they overlap, and whether each has an item that the other lacks."""
    is_equal = (first[:, None] == second) & (second > 0)
    yield is_equal.any((0, 1))
    yield ((first > 0) & ~is_equal.any(1)).any(0)
    yield ((second > 0) & ~is_equal.any(0)).any(0)


def _classify_links(later: _Columns, earlier: _Columns) -> Indices:
    """Return each pair's link type: which mention depends on the other, in one step or two, and by what relation."""
    link_types = np.zeros(len(later["first"]), np.int64)
    directions = (later, earlier), (earlier, later)
    for index, (column, (dependent, head)) in enumerate(product(("grand_governor", "governor"), directions)):
        is_linked = (head["first"] <= dependent[column]) & (dependent[column] <= head["last"])
        link_types = np.where(is_linked, 1 + index * len(RELATIONS) + dependent["relation"], link_types)
    return link_types


class PairFeatureBuilder:
    """Computes features for pairs of rows of `table`."""

    def __init__(self, table: MentionTable) -> None:
        self._columns = {name: np.ascontiguousarray(table[name].T) for name in table.dtype.names or ()}
        is_type = table["type"][:, None] == np.arange(len(MENTION_TYPES))
        self._type_counts = is_type.cumsum(0)
        self._name_counts = (is_type & (table["kind"] == _NAME)[:, None]).cumsum(0)

    def build_features(self, anaphors: Indices, antecedents: Indices) -> tuple[NDArray[np.bool], Indices]:
        """Return [pairs, FEATURE_COUNT] binary features, and [pairs] types of the dependency path between the two."""
        later = {name: column.take(anaphors, -1) for name, column in self._columns.items()}
        earlier = {name: column.take(antecedents, -1) for name, column in self._columns.items()}
        is_same_sentence = later["sentence"] == earlier["sentence"]
        features = [
            *_encode_buckets(anaphors - antecedents, [2, 3, 4, 6, 9, 14, 21, _WINDOW_SIZE + 1]),
            *_encode_buckets(later["sentence"] - earlier["sentence"], [1, 2, 3, 5, 9]),
            *_encode_buckets(later["paragraph"] - earlier["paragraph"], [1, 2]),
            *_encode_buckets(np.where(is_same_sentence, later["first"] - earlier["last"], 99), [2, 3, 4, 6, 10]),
            later["type"] == earlier["type"],
            later["relation"] == earlier["relation"],
            later["governor"] == earlier["governor"],
            later["acronym"] == np.where(earlier["text"], earlier["text"], -1),
            earlier["acronym"] == np.where(later["text"], later["text"], -1),
            later["words"][0] == earlier["words"][0],
            (later["words"] == earlier["last_text"]).any(0),
            (earlier["words"] == later["last_text"]).any(0),
            *_compare_lists(later["words"], earlier["modifiers"]),
            *_compare_lists(later["modifiers"], earlier["words"]),
        ]
        for counts in (self._type_counts, self._name_counts):  # of the anaphor's type, between the two
            between = counts[anaphors - 1, later["type"]] - counts[antecedents, later["type"]]
            features += _encode_buckets(between, [1, 2, 3, 5, 8])
        for name in _COMPARED_COLUMNS:
            features += _compare_values(later[name], earlier[name])
        for name in ("words", "stems", "modifiers"):
            features += _compare_lists(later[name], earlier[name])
        for side in (later, earlier):
            features += [side[name] > 0 for name in ("quotation", "numeral", "determiner", "surname")]
            features += _encode_buckets(side["repeat_count"], [1, 3])
            features += _encode_buckets(side["word_count"], [2, 3])
            features.append(side["sentence"] == 0)
        features += [(later["kind"] == kind) & (earlier["kind"] == kind) for kind in range(len(MENTION_KINDS))]
        features += [
            later["repeat_count"] == earlier["repeat_count"] + 1,
            later["grand_governor"] == earlier["governor"],
        ]
        return np.stack(features, 1), _classify_links(later, earlier)
