"""Distinguishes line breaks that end a headline or a list item from those of hard-wrapped prose."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from mmee.text.aligned_text import Edit

PARAGRAPH_SEPARATOR = "\u2029"
PARAGRAPH = re.compile(f"[^{PARAGRAPH_SEPARATOR}]+")
# English articles, conjunctions and prepositions. They do not end a headline, and Title Case leaves them in lower case.
_FUNCTION_WORD_LIST = "a amid an and as at but by for from in into near nor of on or over than that the to via vs with"
FUNCTION_WORDS = frozenset(_FUNCTION_WORD_LIST.split())

# A line is filled if the next word would take it past this fraction of the wrap width. It is below 1 because lines in
# a proportional font differ in their character counts.
_MIN_FILL_RATIO = 0.85
_MAX_WORD_LENGTH = 25  # bounds the first "word" of a line in a script without spaces
_MIN_TWO_LINE_WRAP_WIDTH = 40

_LINE = re.compile(r"\S(?:[^\n\u2029]*\S)?")
_BULLET = re.compile("[\u2022\u2023\u2043\u25a0-\u25ff\u2605\u2713\u2714\u27a2\u27a4\uf0a7\uf0b7]\\s*")
# Wrapped prose can also have these at the start of a line.
_AMBIGUOUS_MARKER = re.compile(r"[-*+\u00b7\u2013\u2014][ \t]+|(?P<ordinal>\(?(?:\d{1,2}|[a-z])[.)][ \t]+)")
_FINAL_PUNCTUATION = re.compile(r"[.!?\u2026\u3002\uff01\uff1f\u061f\u0964][\"'\u2019\u201d\u00bb\u300d)\]]{0,3}$")
_INCOMPLETE_PHRASE = re.compile(rf"(?:[,;(&\-\u2010\u2014\u00ad]|(?<!\S)(?:{'|'.join(sorted(FUNCTION_WORDS))}))$")
_LOWERCASE_WORD = re.compile(r" [a-z]{4}")
_SENTENCE_PERIOD = re.compile(r"[a-z\d]{4}\.(?!\S)")
_FIRST_CHARACTER = re.compile(r"[\"'\u2018\u201c(]*(\w)")


def find_line_break_edits(text: str) -> Iterator[Edit]:
    """Yield the edits that put PARAGRAPH_SEPARATOR after each headline or list item of `text`, and remove bullets."""
    for paragraph in PARAGRAPH.finditer(text):
        matches = list(_LINE.finditer(text, *paragraph.span()))
        lines = [match[0] for match in matches]
        if not lines:
            continue
        unfilled = _find_unfilled_lines(lines)
        markers = _find_list_markers(lines, unfilled)
        is_unmarked_list = _is_unmarked_list(lines)
        has_wrapped_items = any(
            _starts_in_lowercase(line) and not marker for line, marker in zip(lines, markers, strict=True)
        )
        for index, match in enumerate(matches):
            if marker := markers[index]:
                if index:
                    yield matches[index - 1].end(), match.start(), PARAGRAPH_SEPARATOR
                if marker.lastgroup != "ordinal":
                    yield match.start(), match.start() + marker.end(), ""
            elif index and not _starts_in_lowercase(match[0]) and not _INCOMPLETE_PHRASE.search(lines[index - 1][-8:]):
                previous_end = matches[index - 1].end()
                is_indented = text[match.start() - 1] != "\n"
                ends_list = markers[index - 1] and not has_wrapped_items and not is_indented
                # After a period the sentence splitter decides, because it knows the abbreviations.
                if (unfilled[index - 1] or is_unmarked_list or ends_list) and text[previous_end - 1] != ".":
                    yield previous_end, match.start(), PARAGRAPH_SEPARATOR


def _starts_in_lowercase(line: str) -> bool:
    match = _FIRST_CHARACTER.match(line)
    return match is not None and match[1].islower()


def _find_unfilled_lines(lines: Sequence[str], fill_ratio: float = _MIN_FILL_RATIO) -> list[bool]:
    """For each line but the last, return whether the first word of the next line fits in `fill_ratio` of the width."""
    wrapped_lengths = [len(line) for line, next_line in pairwise(lines) if _starts_in_lowercase(next_line)]
    wrap_width = median(wrapped_lengths) if wrapped_lengths else max(map(len, lines))
    return [
        len(line) + 1 + len(next_line[:_MAX_WORD_LENGTH].split()[0]) <= fill_ratio * wrap_width
        for line, next_line in pairwise(lines)
    ]


def _find_list_markers(lines: Sequence[str], unfilled: Sequence[bool]) -> list[re.Match[str] | None]:
    """Return each line's list marker. An ambiguous one counts only if it recurs and the list has a clear start."""
    markers = [_AMBIGUOUS_MARKER.match(line) for line in lines]
    indices = [index for index, marker in enumerate(markers) if marker]
    is_list = len(indices) > 1 and (
        indices[0] == 0
        or indices[1] == indices[0] + 1
        or unfilled[indices[0] - 1]
        or lines[indices[0] - 1].endswith((":", "."))
    )
    return [_BULLET.match(line) or (marker if is_list else None) for line, marker in zip(lines, markers, strict=True)]


def _is_unmarked_list(lines: Sequence[str]) -> bool:
    """Return whether `lines` are list items with no marker, and not one wrapped headline or caption."""
    if _FINAL_PUNCTUATION.search(lines[-1][-4:]) or any(map(_starts_in_lowercase, lines)):
        return False
    if any(_find_unfilled_lines(lines, fill_ratio=1)):
        return True
    # Wrapping would give these lengths too, so each line must look like a headline in sentence case.
    if len(lines) == 2 and len(lines[0]) >= _MIN_TWO_LINE_WRAP_WIDTH:
        return False
    return all(
        line[0].isalnum() and _LOWERCASE_WORD.search(line) and not _SENTENCE_PERIOD.search(line) for line in lines
    )
