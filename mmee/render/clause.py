"""A text mention as a quotation from its passage."""

import re
from typing import NamedTuple

from mmee.events import TextArgument, TextMention
from mmee.spans import Span

_MAX_GAP = 40  # characters between two parts of a clause; a longer gap becomes an ellipsis
_LEFT_CONTEXT = re.compile(r"(?<=\s)\S.{0,15}\Z", re.DOTALL)  # kept after an ellipsis, for words such as "would not"
_ADJUNCT_RANKS = {"place": 1, "where": 1, "time": 2, "when": 2}


class Clause(NamedTuple):
    before: str
    trigger: str
    after: str


def is_aligned(span: Span, passage: str) -> bool:
    """Return whether `span` indexes `passage`. Another system's results may omit the text or count other units."""
    return span.start < span.end <= len(passage) and span.text in (None, passage[span.start : span.end])


def get_span_text(span: Span, passage: str) -> str:
    """Return the text of `span`, or its offsets if neither it nor `passage` has the text."""
    return span.text or passage[span.start : span.end] or f"{span.start}-{span.end}"


def get_phrase(argument: TextArgument, passage: str) -> str:
    """Return the whole phrase of `argument`, or else its head in `passage`."""
    return argument.phrase or get_span_text(argument, passage)


def get_role_rank(role: str) -> int:
    """Return the sort key that puts participants first, then the location, then the time."""
    return _ADJUNCT_RANKS.get(role.lower(), 0)


def sort_arguments(mention: TextMention) -> list[tuple[int, TextArgument]]:
    """Return the arguments of `mention` with their indices, by role rank and then by offset."""
    return sorted(enumerate(mention.arguments), key=lambda item: (get_role_rank(item[1].role), item[1].start))


def extract_clause(mention: TextMention, passage: str) -> Clause:
    """Quote the part of `passage` that holds the trigger and arguments of `mention`, eliding long gaps.

    A sentence generated from the roles would turn "three were killed" into "three killed".
    """
    trigger = mention.trigger
    if not is_aligned(trigger, passage):
        return Clause("", get_span_text(trigger, passage), "")
    ranges = [
        _find_phrase_range(argument, passage)
        for argument in mention.arguments
        if is_aligned(argument, passage)
        # An adjunct before a comma would start the clause badly: "the hall, and one man was hurt".
        and not (get_role_rank(argument.role) and "," in passage[argument.end : trigger.start])
    ]
    before = [(start, min(end, trigger.start)) for start, end in ranges if start < trigger.start]
    after = [(max(start, trigger.end), end) for start, end in ranges if end > trigger.end]
    return Clause(
        _join_ranges([*before, (trigger.start, trigger.start)], passage),
        get_span_text(trigger, passage),
        _join_ranges([(trigger.end, trigger.end), *after], passage),
    )


def _find_phrase_range(argument: TextArgument, passage: str) -> tuple[int, int]:
    """Return the offsets of the argument's phrase, which the format does not store."""
    phrase = get_phrase(argument, passage)
    start = passage.find(phrase, max(0, argument.end - len(phrase)), argument.start + len(phrase))
    return (argument.start, argument.end) if start < 0 else (start, start + len(phrase))


def _join_ranges(ranges: list[tuple[int, int]], passage: str) -> str:
    quote = ""
    position = min(ranges)[0]
    for start, end in sorted(ranges):
        if start - position > _MAX_GAP:
            left_context = _LEFT_CONTEXT.search(passage, start - _MAX_GAP, start)
            quote += " … "
            position = left_context.start() if left_context else start
        quote += passage[position:end]
        position = max(position, end)
    return quote
