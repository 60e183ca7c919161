"""Normalises words and names, and hashes text for the indexes."""

import heapq
import re
import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

from anyascii import anyascii

_CACHE_SIZE = 50_000
_MAX_WORD_LENGTH = 40
_UNSPACED_SCRIPTS = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han: one token per character
_INDIC_MARKS = "\u0900-\u0963\u0966-\u0dff"  # `\w` excludes the vowel signs in this range
_WORD = re.compile(rf"[{_UNSPACED_SCRIPTS}]|(?:[^\W_{_UNSPACED_SCRIPTS}]+|[{_INDIC_MARKS}]+)+")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_DIACRITICS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_POSSESSIVE = re.compile("['\u2019]s\\b")
_INFLECTION = re.compile(r"(?<=[a-z]{3})(?:ings?|ed|es|e|(?<!s)s)$")
# Romanisations of one name differ in these spellings, and abjads omit vowels.
_PHONETIC_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        ("t?sch|t?ch|kh|q|c(?![eiy])", "k"),
        ("x", "ks"),
        ("dzh|dsch|dj|j", "g"),
        ("[cz]", "s"),
        ("ph|v|w", "f"),
        ("p", "b"),
        ("[aeiouyh]", ""),
        (r"(.)\1+", r"\1"),
    ]
]
_MIN_PHONETIC_KEY_LENGTH = 3
_SHINGLE_LENGTH = 4
SKETCH_SIZE = 64


def split_words(text: str) -> list[str]:
    """Return the words of `text` in their original case, without diacritics."""
    if text.isascii():
        return _ASCII_WORD.findall(text)
    decomposed = _DIACRITICS.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(unicodedata.normalize("NFC", decomposed))


@lru_cache(_CACHE_SIZE)
def stem_word(word: str) -> str:
    """Return `word` case-folded and without an English inflectional suffix."""
    return _INFLECTION.sub("", word.casefold()[:_MAX_WORD_LENGTH])


def split_terms(text: str) -> list[str]:
    """Return the stems of the words of `text`."""
    return list(map(stem_word, split_words(text)))


def split_name(name: str) -> list[str]:
    """Return the words of `name`, transliterated to lower-case ASCII."""
    transliteration = _POSSESSIVE.sub("", anyascii(name)).replace("'", "").replace("`", "")
    return [word[:_MAX_WORD_LENGTH] for word in _ASCII_WORD.findall(transliteration.lower())]


@lru_cache(_CACHE_SIZE)
def encode_phonetic(word: str) -> str:
    """Return a key that the romanisations of the ASCII `word` share, or `word` if that key would be ambiguous."""
    if not word.isalpha():
        return word
    key = word
    for pattern, replacement in _PHONETIC_RULES:
        key = pattern.sub(replacement, key)
    return key.upper() if len(key) >= _MIN_PHONETIC_KEY_LENGTH else word


def hash_key(key: str) -> int:
    """Return a hash of `key` that fits a signed 64-bit column."""
    return int.from_bytes(blake2b(key.encode(errors="replace"), digest_size=8).digest(), signed=True)


def sketch_terms(terms: Sequence[str]) -> list[int]:
    """Return the smallest hashes of the shingles of `terms`, in ascending order (Broder 1997)."""
    start_indices = range(max(len(terms) - _SHINGLE_LENGTH + 1, bool(terms)))
    hashes = {zlib.crc32(" ".join(terms[index : index + _SHINGLE_LENGTH]).encode()) for index in start_indices}
    return heapq.nsmallest(SKETCH_SIZE, hashes)


def estimate_containment(sketch: Sequence[int], other_sketch: Sequence[int]) -> float:
    """Estimate the fraction of the shingles of the text of `sketch` that the text of `other_sketch` has."""
    if len(other_sketch) == SKETCH_SIZE:
        sketch = [value for value in sketch if value <= other_sketch[-1]]
    return len(set(sketch).intersection(other_sketch)) / max(len(sketch), 1)


def sanitize_text(text: str) -> str:
    """Return `text` without the NUL characters and lone surrogates that a database driver rejects."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
