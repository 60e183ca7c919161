"""A passage split into segments, so that spans which nest or cross can all be marked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, get_args

from mmee.spans import Span

MarkKind = Literal["trigger", "argument", "entity", "time"]  # in order of display priority
_PRIORITIES = {kind: index for index, kind in enumerate(get_args(MarkKind))}


class Mark(NamedTuple):
    key: str  # see mmee.render.views
    span: Span
    kind: MarkKind
    label: str
    hue: int | None = None
    verdict: str | None = None


class Segment(NamedTuple):
    text: str
    marks: list[Mark]  # all that cover the text, by priority


def split_passage(passage: str, marks: Iterable[Mark], start: int = 0) -> Iterator[Segment]:
    """Split `passage[start:]` at the boundaries of `marks`. The segments' texts join to exactly that string."""
    marks_by_start: dict[int, list[Mark]] = defaultdict(list)
    boundaries = {len(passage)}
    for mark in marks:
        if mark.span.start < len(passage) and mark.span.end > start:
            mark_start = max(mark.span.start, start)
            marks_by_start[mark_start].append(mark)
            boundaries |= {mark_start, min(mark.span.end, len(passage))}
    active_marks: list[Mark] = []
    for boundary in sorted(boundaries - {start}):
        active_marks = [mark for mark in active_marks if mark.span.end > start] + marks_by_start[start]
        yield Segment(passage[start:boundary], sorted(active_marks, key=lambda mark: _PRIORITIES[mark.kind]))
        start = boundary
