"""Splits words into tokens, and reads the numbers among them, in digits or words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from text_to_num import find_numbers

_NUMBER_WORD_LANGUAGES = frozenset({"da", "de", "en", "es", "fr", "it", "nl", "pt"})
_PIECE = re.compile(r"\d+(?:[:/.,]\d+)*(?:(?:st|nd|rd|th|s)$)?|-|[^\d-]+")
_DIGIT = re.compile(r"\d")
_GROUPED_INTEGER = re.compile(r"[1-9]\d{0,2}(?:([,.])\d{3}(?:\1\d{3}){0,4}|(?:,\d\d){1,3},\d{3})")
_DECIMAL = re.compile(r"\d{1,15}(?:[.,]\d{1,3})?")
_TRANSLATION = str.maketrans({"\u2019": "'", "\u2013": "-", "\u2011": "-"})
_MULTIPLIERS = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "billion": 10**9}
_MULTIPLIERS |= {"万": 10**4, "萬": 10**4, "千": 10**3, "만": 10**4, "천": 10**3, "हजार": 10**3, "लाख": 10**5}
_MULTIPLIERS |= dict.fromkeys(("mil", "mila", "mille", "ribu", "nghìn", "тысяч", "тысячи", "тыс", "ألف", "آلاف"), 10**3)
_MULTIPLIERS |= dict.fromkeys(("millionen", "millions", "millones", "milhões", "milioni", "miljoen", "млн"), 10**6)


class Token(NamedTuple):
    """Lower-case text that stands for the words from index `first` to `last`, inclusive."""

    text: str
    first: int
    last: int


class _NumberCandidate:
    """The `Token` protocol of text2num."""

    def __init__(self, text: str) -> None:
        self._text = text

    def text(self) -> str:
        return self._text

    def nt_separated(self, previous: object) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return self._text in ("second", "o", "hundreds", "thousands", "millions", "billions") or self._text[0].isdigit()


def parse_number(text: str, language: str = "en") -> int | float | None:
    """Return the value of the digits `text`, or None. In English, a full stop is never a thousands separator."""
    if _GROUPED_INTEGER.fullmatch(text) and not (language == "en" and "." in text):
        return int(re.sub("[.,]", "", text))
    if not _DECIMAL.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else value


def split_tokens(words: Sequence[str]) -> list[Token]:
    """Split `words` at digits and hyphens, with ASCII digits, and without the full stops of abbreviations."""
    tokens = []
    for index, word in enumerate(words):
        text = word.lower()
        if not text.isascii():
            text = _DIGIT.sub(lambda digit: str(int(digit[0])), text.translate(_TRANSLATION))
        for piece in [text] if text.isalpha() else _PIECE.findall(text):
            piece = piece if piece[0].isdigit() else "".join(piece.replace(".", "").split()) or "."
            tokens.append(Token(piece, index, index))
    return tokens


def merge_numbers(tokens: Sequence[Token], language: str) -> list[Token]:
    """Replace each number of several tokens or in words by one token of digits. An ordinal ends in "th"."""
    merged: list[Token] = []
    for token in _convert_number_words(_join_digit_groups(tokens, language), language):
        multiplier = _MULTIPLIERS.get(token.text)
        factor = parse_number(merged[-1].text, language) if merged and multiplier else None
        if factor is not None and multiplier and (language != "en" or token.text != "millions"):
            previous = merged.pop()
            token = Token(str(round(factor * multiplier)), previous.first, token.last)
        merged.append(token)
    return merged


def _join_digit_groups(tokens: Sequence[Token], language: str) -> list[Token]:
    """Join "12 000", which languages other than English write with a space."""
    joined: list[Token] = []
    for token in tokens:
        is_group = language != "en" and joined and len(token.text) == 3 and token.text.isdecimal()
        if is_group and re.fullmatch(r"\d{1,3}(,\d{3})*", joined[-1].text):
            previous = joined.pop()
            token = Token(f"{previous.text},{token.text}", previous.first, token.last)
        joined.append(token)
    return joined


def _convert_number_words(tokens: list[Token], language: str) -> list[Token]:
    if language not in _NUMBER_WORD_LANGUAGES:
        return tokens
    converted = []
    position = 0
    for number in find_numbers([_NumberCandidate(token.text) for token in tokens], language, 0):
        follows_digits = number.start and tokens[number.start - 1].text[0].isdigit()
        if follows_digits and tokens[number.start].text in _MULTIPLIERS:
            continue
        text = f"{number.value:.15g}{'th' if number.is_ordinal else ''}"
        converted += tokens[position : number.start]
        converted.append(Token(text, tokens[number.start].first, tokens[number.end - 1].last))
        position = number.end
    return converted + tokens[position:]
