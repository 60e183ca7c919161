"""Removes the artefacts of HTML, PDF and word processors from a text, in linear time, and keeps the source offsets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator

from mmee.io.embedded_markup import BLOCK_ELEMENT, ENTITY, NON_CONTENT_MARKUP, decode_entity, find_tags
from mmee.text.aligned_text import AlignedText, Edit
from mmee.text.line_breaks import PARAGRAPH_SEPARATOR, find_line_break_edits

type WordScorer = Callable[[str], float]  # the log probability of a word, which is case-sensitive

# A line-end hyphen is removed if joining its parts gains enough log probability. The threshold is linear in the lengths
# of the parts, because a long part is more often a word than a syllable.
_JOIN_THRESHOLD_BIAS = -4.5
_JOIN_THRESHOLD_PER_LEFT_LETTER = 0.8
_JOIN_THRESHOLD_PER_RIGHT_LETTER = 0.2

_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can hold these, as in a post that is truncated inside an emoji
_PLAIN_CHARACTERS = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2011", "''\"\"--", "\u00ad\u200b\u200e\u200f\u2060\ufeff"
)

_LINE_SEPARATOR = "\u2028"

_NEWLINE = re.compile("\r\n?|\x85")
_UNICODE_SPACE = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE_CHARACTERS = re.compile(
    r"\u00ad(?![ \t]*\n)|[\u034f\u061c\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]"
    # A zero-width space separates words in Thai, Lao, Burmese and Khmer.
    r"|(?<![\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff])\u200b"
    # The joiners are part of the spelling in Arabic and Indic scripts, and of emoji.
    r"|(?<![\u0590-\u1dff\u2600-\U0010ffff])[\u200c\u200d]"
)
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)+")
_EXPLICIT_LINE_BREAKS = re.compile(r"\u2028[^\S\u2029]*+(?=(\S?))")
_WRAPPED_CJK = re.compile(r"(?<=[\u3001-\u30ff\u4e00-\u9fff\uff0c])\n(?=[\u3001-\u30ff\u4e00-\u9fff\uff0c])")

_LINE_END_HYPHEN = re.compile(r"[-\u2010\u00ad][ \t]*+\n[ \t]*+")
_HYPHENATED_WORD = re.compile(rf"(?<!\w)(\w++)({_LINE_END_HYPHEN.pattern})(?=(\w+)(-\w)?)")
_COMPOUND_WORD = re.compile(r"\w+(?:-\w+)*")

_UNSPACED_STOP = re.compile(r"[.!?](?<=[\w)%].)([\"'\u2019\u201d)]?)(?=[\"\u2018\u201c]?([^\W\d_]++)(\.\w|/)?)")
_NON_SPACE_RUN = re.compile(r"(?<!\S)[^\s.!?]*+[.!?]\S+")
_ADDRESS = re.compile(r"://|www\.|@|\.(?:com|org|net|gov|edu)\b", re.IGNORECASE)


def normalize_word(word: str) -> str:
    """Return `word` with plain quotes and hyphens, composed accents and no invisible characters."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", word.translate(_PLAIN_CHARACTERS)))


def normalize_text(source: str, score_word: WordScorer | None = None) -> AlignedText:
    """Return `source` as plain text in which PARAGRAPH_SEPARATOR ends each paragraph, headline and list item.

    `score_word` tells a compound from a hyphenated word at a line end, where the rest of `source` does not.
    """
    aligned = AlignedText.from_source(source).substitute(ENTITY, decode_entity)
    if not aligned.text.isascii():
        aligned = aligned.substitute(_SURROGATE, "\ufffd").substitute(_UNICODE_SPACE, " ")
        aligned = aligned.substitute(_INVISIBLE_CHARACTERS, "")
    # Before the markup is removed, because a line that holds only a tag is not blank.
    aligned = aligned.substitute(_NEWLINE, "\n").substitute(_BLANK_LINES, PARAGRAPH_SEPARATOR)
    aligned = aligned.substitute(NON_CONTENT_MARKUP, "")
    tag_edits = list(_find_tag_edits(aligned.text))
    aligned = aligned.apply_edits(tag_edits).substitute(_EXPLICIT_LINE_BREAKS, _replace_explicit_line_breaks)
    # Where block elements give the structure, a newline is only white space.
    if all(replacement != PARAGRAPH_SEPARATOR for *_, replacement in tag_edits):
        aligned = aligned.apply_edits(find_line_break_edits(aligned.text))
    aligned = aligned.apply_edits(_find_hyphenation_edits(aligned.text, score_word)).substitute(_WRAPPED_CJK, "")
    return aligned.apply_edits(_find_missing_space_edits(aligned.text))


def _replace_explicit_line_breaks(match: re.Match[str]) -> str:
    continues_sentence = match[1].islower() and match[0].count(_LINE_SEPARATOR) == 1
    return "\n" if continues_sentence else PARAGRAPH_SEPARATOR


def _find_tag_edits(text: str) -> Iterator[Edit]:
    for tag in find_tags(text):
        name = tag["name"].lower()
        inline_replacement = {"br": _LINE_SEPARATOR, "img": " "}.get(name, "")
        yield *tag.span(), PARAGRAPH_SEPARATOR if BLOCK_ELEMENT.fullmatch(name) else inline_replacement


def _find_hyphenation_edits(text: str, score_word: WordScorer | None) -> Iterator[Edit]:
    """Yield the edits that rejoin words across line ends: "ar-\\nrested" loses its hyphen, "anti-\\nwar" keeps it."""
    if not _LINE_END_HYPHEN.search(text):
        return
    word_counts = Counter(_COMPOUND_WORD.findall(text.lower()))
    for match in _HYPHENATED_WORD.finditer(text):
        left, separator, right, next_component = match.groups()
        has_other_hyphen = next_component or text[match.start() - 1 : match.start()] == "-"
        is_compound = not separator.startswith("\u00ad") and (
            has_other_hyphen or _is_compound(left, right, word_counts, score_word)
        )
        yield match.start(2) + bool(is_compound), match.end(2), ""


def _is_compound(left: str, right: str, word_counts: Counter[str], score_word: WordScorer | None) -> bool:
    joined = left + right
    if not joined.isalpha() or len(left) == 1 or (right[0].isupper() != left[-1].isupper()):
        return True
    count_difference = word_counts[f"{left}-{right}".lower()] - word_counts[joined.lower()]
    if count_difference or score_word is None:
        return count_difference > 0
    if joined.isupper():
        left = left.lower()
        right = right.lower()
    join_gain = score_word(left + right) - score_word(left) - score_word(right)
    length_term = _JOIN_THRESHOLD_PER_LEFT_LETTER * len(left) + _JOIN_THRESHOLD_PER_RIGHT_LETTER * len(right)
    return join_gain < _JOIN_THRESHOLD_BIAS + length_term


def _find_missing_space_edits(text: str) -> Iterator[Edit]:
    """Yield the edits that insert a space in "Lyon.Police", but not in a URL, a number or an initialism."""
    quote_count = 0
    counted_end = 0
    for run in _NON_SPACE_RUN.finditer(text):
        if _ADDRESS.search(run[0]):
            continue
        for stop in _UNSPACED_STOP.finditer(text, *run.span()):
            closing_mark, next_word, path_suffix = stop.groups()
            preceding = text[max(stop.start() - 3, run.start()) : stop.start()]
            if path_suffix or not _is_sentence_junction(preceding, next_word):
                continue
            quote_count += text.count('"', counted_end, stop.start())
            counted_end = stop.start()
            is_opening_quote = closing_mark == '"' and quote_count % 2 == 0
            position = stop.end() - is_opening_quote
            yield position, position, " "


def _is_sentence_junction(preceding: str, next_word: str) -> bool:
    """`preceding` is up to three characters before a stop, and `next_word` the letters after it."""
    if len(next_word) == 1:
        return next_word.isupper() and len(preceding) == 3 and preceding.isalpha() and preceding.islower()
    if next_word.isupper():
        return len(preceding) == 3 and preceding.isalnum() and (preceding.islower() or len(next_word) > 2)
    return next_word[0].isupper() and len(preceding) > 1
