"""Identifies a document's language, which selects the words for numbers, dates and countries."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import islice

_SAMPLE_WORD_COUNT = 300
_FUNCTION_WORDS = {
    "en": "the and of to was were is with that for on at by from has have said his her",
    "de": "der die das und ist nicht mit von den dem ein eine wurde wurden auf für im sich bei zu",
    "es": "el los las del y que una por con fue para se su en la de al",
    "fr": "le les des et une est dans du qui pour au sur été à la de que ont",
    "pt": "os do da dos das uma foi não com em na no para que de ao foram e",
    "it": "il gli di che è della del una per con sono nel alla stato la e dei",
    "nl": "het een van en dat niet zijn voor met werd op bij de te",
    "da": "og af til er på med blev ikke det har et",
    "sv": "och att är på av för med som inte det har till ett",
    "pl": "w się na nie że z jest przez po od oraz do",
    "cs": "se na že je v podle ve byl také z",
    "ro": "și în că cu pe fost din la de au",
    "tr": "ve bir bu için ile olarak sonra kişi göre",
    "id": "yang dan di dengan untuk dari pada ini itu orang",
    "sw": "na ya wa kwa katika za kuwa watu",
    "vi": "và của là có trong người đã được các ngày",
    "ru": "и что на в не с по был это из",
    "uk": "і що на в у та не з до від",
    "ar": "في من على إلى أن عن",
    "fa": "در به از که را این",
    "ur": "کے میں کی ہے سے نے",
}
_FUNCTION_WORD_SETS = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
# By the first word of a letter's Unicode name. The first candidate is the default.
_SCRIPT_LANGUAGES = {
    "CYRILLIC": ("ru", "uk"),
    "ARABIC": ("ar", "fa", "ur"),
    "CJK": ("zh",),
    "HIRAGANA": ("ja",),
    "HANGUL": ("ko",),
    "DEVANAGARI": ("hi",),
    "BENGALI": ("bn",),
    "TAMIL": ("ta",),
    "THAI": ("th",),
    "GREEK": ("el",),
    "HEBREW": ("he",),
    "LATIN": tuple(language for language, words in _FUNCTION_WORDS.items() if words[0].isascii() or language == "ro"),
}
_TAG = re.compile(r"([a-z]{2})(?:[-_].*)?")
UNDETERMINED = "und"


def identify_language(tag: str | None, words: Iterable[str]) -> str:
    """Return the two-letter code in the BCP 47 `tag`, or else the language of `words`, by script and function words."""
    if match := _TAG.fullmatch((tag or "").strip().lower()):
        return match[1]
    sample = [word.lower() for word in islice(words, _SAMPLE_WORD_COUNT) if word[:1].isalpha()]
    script_counts = Counter(unicodedata.name(word[0], "").partition(" ")[0] for word in sample)
    script = max(script_counts, key=script_counts.__getitem__, default="LATIN")
    if script in ("CJK", "KATAKANA") and script_counts["HIRAGANA"]:
        return "ja"
    candidates = _SCRIPT_LANGUAGES.get(script, (UNDETERMINED,))
    vocabulary = set(sample)
    counts = {language: len(vocabulary & _FUNCTION_WORD_SETS.get(language, set())) for language in candidates}
    # One shared word, as in the headline "Two die in crash", is no evidence.
    counts[candidates[0]] += 1
    return max(counts, key=counts.__getitem__)
