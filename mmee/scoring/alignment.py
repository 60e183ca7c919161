"""Aligns predicted spans with the gold spans that they overlap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mmee.document import PassageKey
from mmee.spans import Span


@dataclass(eq=False, slots=True)
class SpanItem[T]:
    """A span of one passage, with the entity, event or time that it mentions. Items compare by identity."""

    passage_key: PassageKey
    span: Span
    referent: T
    type: str | None = None
    score: float | None = None


def _iter_overlaps[T](predicted: Sequence[SpanItem[T]], gold: Sequence[SpanItem[T]]) -> Iterator[tuple[int, int]]:
    """Yield the indices of each `predicted` and `gold` item that share a character, by a sweep over their starts."""
    sides = predicted, gold
    starts = sorted((item.span.start, side, index) for side in (0, 1) for index, item in enumerate(sides[side]))
    open_indices: dict[tuple[PassageKey, int], list[int]] = {}
    for start, side, index in starts:
        key = sides[side][index].passage_key
        others = [other for other in open_indices.get((key, 1 - side), ()) if sides[1 - side][other].span.end > start]
        open_indices[key, 1 - side] = others
        if sides[side][index].span.end > start:
            open_indices.setdefault((key, side), []).append(index)
            yield from ((other, index) if side else (index, other) for other in others)


def align_spans[T](predicted: Sequence[SpanItem[T]], gold: Sequence[SpanItem[T]]) -> dict[SpanItem[T], SpanItem[T]]:
    """Map `gold` items to the `predicted` items that overlap them, one to one, the closest bounds first.

    Ties go to an item of the gold item's type, then to the higher score, then to the earlier item.
    """

    def get_rank(indices: tuple[int, int]) -> tuple[int, bool, float, tuple[int, int]]:
        candidate = predicted[indices[0]]
        target = gold[indices[1]]
        distance = abs(candidate.span.start - target.span.start) + abs(candidate.span.end - target.span.end)
        return distance, candidate.type != target.type, -(candidate.score or 0), indices

    alignment = {}
    used_indices = set()
    for predicted_index, gold_index in sorted(_iter_overlaps(predicted, gold), key=get_rank):
        if predicted_index not in used_indices and gold[gold_index] not in alignment:
            alignment[gold[gold_index]] = predicted[predicted_index]
            used_indices.add(predicted_index)
    return alignment
