"""Splits a text into sentences and words. ICU finds the word boundaries, and sentencex the sentence boundaries."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, pairwise
from typing import NamedTuple

from icu4py.breakers import WordBreaker
from sentencex import get_sentence_boundaries

from mmee.io.conllu import ParsedSentence
from mmee.spans import Span
from mmee.text.aligned_text import Offsets as Offsets
from mmee.text.line_breaks import PARAGRAPH
from mmee.text.normalization import WordScorer, normalize_text
from mmee.text.normalization import normalize_word as normalize_word

# Parsing takes quadratic time, so a longer sentence is split.
MAX_SENTENCE_WORDS = 1000
_MIN_THAI_SENTENCE_LENGTH = 25
_MAX_ABBREVIATION_LENGTH = 5
_WINDOW_LENGTH = 4000
_WINDOW_CONTEXT_LENGTH = 400

# Unlike ICU, the English treebanks split clitics off, and keep these prefixes attached.
_CLITIC = re.compile(r"(?<=.)(n['\u2019]t|['\u2019](s|m|d|ll|re|ve))$", re.IGNORECASE)
# ICU also keeps an elided article or preposition of French, Italian or Catalan attached, as in "l'attaque".
_ELISION = re.compile(
    r"([cdjlmnst]|(jus|lors|puis|quoi)?qu|un|(a|da|de|ne|su)ll)['\u2019](?=[aeiouyh\xe0-\xf6\xf9-\xfc\u0153])",
    re.IGNORECASE,
)
_PREFIXES = {"anti", "by", "co", "counter", "e", "ex", "mid", "non", "post", "pre", "re"}
_NUMBER_SEPARATORS = {":", "/"}
# The repetition mark and the abbreviation mark are followed by a space inside a sentence too.
_THAI_SPACE = re.compile("(?<=[\u0e01-\u0e2e\u0e30-\u0e45\u0e47-\u0e4e]) (?=[\u0e01-\u0e2e\u0e40-\u0e44])")
_INITIAL = re.compile(r"(?<![\w.])[A-Z]\. $")
_SHORT_CAPITALIZED_WORD = re.compile(r"(?<![\w.'-])([A-Z][a-z]{1,4})\. $")
_FULL_NAME = re.compile(r"(\w[\w'.-]{0,30}) (\w)")
# A day or a time zone continues a clock time: "10 p.m. Sunday", "3 a.m. Jan. 5", "4 p.m. EST", but not "Sunday's".
_CLOCK_TIME_END = re.compile(r"(?<![^\W\d])[ap]\.m\. $", re.IGNORECASE)
_CLOCK_TIME_CONTINUATION = re.compile(
    r"(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b(?!['\u2019]| (was|is|will)\b)"
    r"|(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d"
    r"|([A-Z]{1,3}T|UTC|(Eastern|Central|Mountain|Pacific)( [A-Z][a-z]+)? [Tt]ime)\b"
)
_UNSPACED_ASCII = re.compile("[.!?][A-Za-z0-9]")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_VOWEL = re.compile("[aeiouy]", re.IGNORECASE)


class Arc(NamedTuple):
    """An edge of a sentence graph, between two word indices."""

    dependent: int
    head: int
    relation: str


@dataclass
class Sentence:
    """The words that the model reads, with their offsets in the passage."""

    source: str  # the whole passage, unchanged
    offsets: list[Offsets]  # of each word in `source`
    words: list[str]  # normalised
    tree: ParsedSentence | None = None  # the parse that the user supplied
    arcs: list[Arc] | None = None  # the graph, if it is not the dependency parse

    def __len__(self) -> int:
        return len(self.words)

    def get_span(self, first: int, last: int) -> tuple[int, int, str]:
        """Return the start, end and source text of the words from index `first` to `last`, inclusive."""
        start = self.offsets[first][0]
        end = self.offsets[last][1]
        return start, end, self.source[start:end]

    def find_word_indices(self, span: Span) -> list[int]:
        """Return the indices of the words that overlap `span`."""
        return [index for index, (start, end) in enumerate(self.offsets) if start < span.end and span.start < end]

    def find_trigger_word_index(self, trigger: Span) -> int | None:
        """Return the index of the longest word that overlaps `trigger`, or None if no word does.

        The inflection of a Japanese verb may be longer than its stem, so words in hiragana rank last.
        """

        def rank_word(index: int) -> tuple[bool, int]:
            return not _HIRAGANA.fullmatch(self.words[index]), len(self.words[index])

        return max(self.find_word_indices(trigger), key=rank_word, default=None)


def split_sentences(text: str, language: str | None = None, score_word: WordScorer | None = None) -> list[Sentence]:
    """Split `text` into sentences of normalised words, whose offsets index the unchanged `text`.

    `language` is a BCP 47 tag that selects the known abbreviations. `score_word` is passed to `normalize_text`.
    """
    language_code = re.split("[^a-z]", (language or "en").lower())[0]
    aligned = normalize_text(text, score_word)
    sentences = []
    for paragraph in PARAGRAPH.finditer(aligned.text):
        tokens = list(_iter_tokens(paragraph[0], paragraph.start()))
        for first, stop in pairwise(_find_sentence_boundaries(aligned.text, tokens, language_code)):
            for spans in batched(_merge_tokens(aligned.text, tokens[first:stop]), MAX_SENTENCE_WORDS, strict=False):
                offsets = [aligned.get_source_offsets(start, end) for start, end in spans]
                words = [normalize_word(aligned.text[start:end]) for start, end in spans]
                sentences.append(Sentence(text, offsets, words))
    return sentences


def _iter_tokens(paragraph: str, paragraph_start: int) -> Iterator[Offsets]:
    # Offsets are summed from the token lengths, because ICU's offsets count UTF-16 code units.
    end = paragraph_start
    for token in WordBreaker(paragraph, "en"):
        start = end
        end += len(token)
        if not normalize_word(token).strip():
            continue
        if elision := _ELISION.match(token):
            yield start, start + elision.end()
            start += elision.end()
            token = token[elision.end() :]
        if clitic := _CLITIC.search(token):
            yield start, start + clitic.start()
            start += clitic.start()
        yield start, end


def _find_sentence_boundaries(text: str, tokens: Sequence[Offsets], language: str) -> list[int]:
    """Return the index of each sentence's first token, and `len(tokens)`."""
    joined, token_starts = _join_tokens(text, tokens)
    starts = [0, *_iter_sentencex_starts(joined, language)]
    starts = [start for previous, start in pairwise(starts) if not _follows_abbreviation(joined, start, previous)]
    starts = [start for start in starts if not _continues_clock_time(joined, start)]
    # sentencex also splits inside URLs. `normalize_text` has put a space at each real boundary between ASCII words.
    starts = [start for start in starts if not _UNSPACED_ASCII.match(joined, start - 1)]
    starts += _find_thai_sentence_starts(joined)
    return sorted({0, *(bisect_left(token_starts, start) for start in starts), len(tokens)})


def _iter_sentencex_starts(text: str, language: str) -> Iterator[int]:
    """Yield the start of each sentence but the first. Windows bound sentencex's quadratic time on unspaced text."""
    for start in range(0, len(text), _WINDOW_LENGTH):
        context_start = max(start - _WINDOW_CONTEXT_LENGTH, 0)
        window = text[context_start : start + _WINDOW_LENGTH + _WINDOW_CONTEXT_LENGTH]
        for sentence in get_sentence_boundaries(language, window)[1:]:
            if start <= (offset := context_start + sentence["start_index"]) < start + _WINDOW_LENGTH:
                yield offset


def _join_tokens(text: str, tokens: Sequence[Offsets]) -> tuple[str, list[int]]:
    """Return the input of the sentence splitter, and each token's offset in it.

    It has single spaces, so that line wrapping has no effect, and no quotes or brackets, inside which sentencex never
    splits.
    """
    parts: list[str] = []
    token_starts = []
    length = 0
    previous_end = None
    for start, end in tokens:
        if start != previous_end and parts and parts[-1] != " ":
            parts.append(" ")
            length += 1
        token_starts.append(length)
        previous_end = end
        word = normalize_word(text[start:end])
        if word not in "\"'()[]":
            parts.append(word)
            length += len(word)
    return "".join(parts), token_starts


def _follows_abbreviation(text: str, start: int, previous_start: int) -> bool:
    """Return whether the sentence at `start` follows an initial, or a title that sentencex does not list."""
    if _INITIAL.search(text, max(start - 3, 0), start):
        return True
    match = _SHORT_CAPITALIZED_WORD.search(text, max(start - _MAX_ABBREVIATION_LENGTH - 2, 0), start)
    if match is None:
        return False
    if not _VOWEL.search(match[1]):  # "Cllr.", "Spc."
        return True
    name = _FULL_NAME.match(text, start)
    if name is None or not (name[1].istitle() and name[2].isupper()):
        return False
    # Before a full name, weaker evidence suffices: the word would be a whole sentence ("Coun."), or it is a vowel and
    # then consonants ("Amb.", "Atty.") and does not end a longer name ("Clean Air Act.").
    preceding_words = text[max(previous_start, match.start() - 30) : match.start()].split()
    if not preceding_words:
        return True
    return not _VOWEL.search(match[1][1:].removesuffix("y")) and not preceding_words[-1].istitle()


def _continues_clock_time(text: str, start: int) -> bool:
    return bool(_CLOCK_TIME_END.search(text, max(start - 5, 0), start) and _CLOCK_TIME_CONTINUATION.match(text, start))


def _find_thai_sentence_starts(text: str) -> Iterator[int]:
    """Thai has no full stop. A space ends a sentence, but also separates the phrases inside one."""
    sentence_start = 0
    for space in _THAI_SPACE.finditer(text):
        if space.end() - sentence_start >= _MIN_THAI_SENTENCE_LENGTH:
            sentence_start = space.end()
            yield sentence_start


def _merge_tokens(text: str, tokens: Sequence[Offsets]) -> list[Offsets]:
    """Merge the tokens that form one word: "Nov.", "U.S.", "re-elected", "7:30"."""
    words: list[Offsets] = []
    merge_next = False
    for index, (start, end) in enumerate(tokens):
        merge = merge_next
        merge_next = False
        if not merge and words and words[-1][1] == start:
            previous_word = text[slice(*words[-1])]
            token = normalize_word(text[start:end])
            next_character = text[end : end + 1]
            if token == ".":
                is_internal = any(text[next_start].isalnum() for next_start, _ in tokens[index + 1 : index + 6])
                is_abbreviation = "." in previous_word or (
                    is_internal and len(previous_word) <= _MAX_ABBREVIATION_LENGTH
                )
                merge = is_abbreviation and previous_word[-1].isalpha() and next_character != "."
            elif index + 1 < len(tokens):
                follows_prefix = token == "-" and previous_word.lower() in _PREFIXES and next_character.isalpha()
                is_in_number = token in _NUMBER_SEPARATORS and previous_word[-1].isdigit() and next_character.isdigit()
                merge = merge_next = follows_prefix or is_in_number
        words.append((words.pop()[0] if merge else start, end))
    return words
