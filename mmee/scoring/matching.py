"""One-to-one matching of predictions to gold labels."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mmee.imports import revert_import_side_effects
from mmee.scoring.counts import Counts


class Matches(NamedTuple):
    """One document's items for one metric."""

    predicted: Sequence[Any]
    gold: Sequence[Any]
    correct: list[tuple[Any, Any]]  # pairs of a predicted and a gold item

    def get_counts(self) -> Counts:
        """Return the number of items of each kind."""
        return Counts(len(self.correct), len(self.predicted), len(self.gold))


def solve_assignment[R: Hashable, C: Hashable](weights: Mapping[tuple[R, C], float]) -> list[tuple[R, C]]:
    """Return the keys of `weights`, which are positive, with the largest sum in which no row or column recurs."""
    rows = {row: index for index, row in enumerate(dict.fromkeys(row for row, _ in weights))}
    columns = {column: index for index, column in enumerate(dict.fromkeys(column for _, column in weights))}
    if len(rows) == len(columns) == len(weights):
        return list(weights)
    with revert_import_side_effects():
        from scipy.optimize import linear_sum_assignment  # slow to import

    matrix = [[0.0] * len(columns) for _ in rows]
    for (row, column), weight in weights.items():
        matrix[rows[row]][columns[column]] = weight
    assigned = set(zip(*linear_sum_assignment(matrix, maximize=True), strict=True))
    return [(row, column) for row, column in weights if (rows[row], columns[column]) in assigned]


def match_items[T](
    predicted: Sequence[T],
    gold: Sequence[T],
    get_key: Callable[[T], Hashable],
    is_match: Callable[[T, T], bool] | None = None,
) -> Matches:
    """Find a maximum one-to-one matching of `predicted` to `gold` items with equal `get_key` that pass `is_match`."""
    correct: list[tuple[T, T]] = []
    if predicted and gold:
        gold_groups = group_by(gold, get_key)
        for key, candidates in group_by(predicted, get_key).items():
            targets = gold_groups.get(key, ())
            if is_match is None:
                correct += zip(candidates, targets, strict=False)
                continue
            weights = {
                (row, column): 1
                for row, candidate in enumerate(candidates)
                for column, target in enumerate(targets)
                if is_match(candidate, target)
            }
            correct += [(candidates[row], targets[column]) for row, column in solve_assignment(weights)]
    return Matches(predicted, gold, correct)


def group_by[T, K: Hashable](items: Iterable[T], get_key: Callable[[T], K]) -> dict[K, list[T]]:
    """Return `items` by their `get_key`, in order."""
    groups = defaultdict(list)
    for item in items:
        groups[get_key(item)].append(item)
    return groups
