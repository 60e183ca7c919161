"""Rewrites a sentence in the canonical English tokens that the time grammar reads.

Other languages take their names and patterns from CLDR, and further phrases from data/time_phrases.json.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple

from mmee.values.numbers import Token, merge_numbers, split_tokens

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH_ABBREVIATIONS = {month[:3]: month for month in MONTHS} | {"sept": "september"}
_WEEKDAY_ABBREVIATIONS = {day[:length]: day for day in WEEKDAYS for length in (3, 4, 5)}
_UNITS = ("year", "month", "week", "day", "hour", "minute")
_RELATIVE_DAYS = {-2: "day before yesterday", -1: "yesterday", 0: "today", 1: "tomorrow", 2: "day after tomorrow"}
_RELATIVE_MODIFIERS = {-1: "last", 0: "this", 1: "next"}
_DATE_FIELD = re.compile(r"'[^']*'|y+|[ML]+|d+")
_DATE_FIELD_TEMPLATES = {"M": "{M}", "d": "{d}", "y": "{y}"}
_NUMBER = "#"
_UNKNOWN = "_"


class _Phrase(NamedTuple):
    template: str  # English, with a placeholder for each field
    field_names: tuple[str, ...]  # of the numbers in the phrase, in order


class _Lexicon(NamedTuple):
    phrases: Mapping[str, _Phrase]  # by their tokens, joined with no space, since word bounds vary
    prefixes: frozenset[str]


def canonicalize_words(words: Sequence[str], language: str) -> list[Token]:
    """Return the tokens of `words`. In a language other than English, a word that is no part of a time is "_"."""
    tokens = merge_numbers(split_tokens(words), language)
    if language == "en":
        return list(_expand_abbreviations(tokens, words))
    if language == "th":
        tokens = [_convert_buddhist_year(token) for token in tokens]
    return list(_translate_tokens(tokens, _load_lexicon(language)))


def _convert_buddhist_year(token: Token) -> Token:
    return token._replace(text=str(int(token.text) - 543)) if re.fullmatch(r"2[45]\d\d", token.text) else token


def _expand_abbreviations(tokens: Sequence[Token], words: Sequence[str]) -> Iterator[Token]:
    uses_capitals = any(word != word.lower() for word in words)
    for index, token in enumerate(tokens):
        neighbors = [other.text for other in tokens[max(index - 1, 0) : index + 3] if other.text not in ".,-"]
        if token.text in _MONTH_ABBREVIATIONS and any(text[0].isdigit() for text in neighbors):
            token = token._replace(text=_MONTH_ABBREVIATIONS[token.text])
        elif token.text in _WEEKDAY_ABBREVIATIONS and any(text[:3] in _MONTH_ABBREVIATIONS for text in neighbors):
            token = token._replace(text=_WEEKDAY_ABBREVIATIONS[token.text])
        elif token.text == "second":
            token = token._replace(text="2th")
        elif words[token.first] in ("march", "may") and uses_capitals:
            token = token._replace(text=_UNKNOWN)
        if token.text != "." or index + 1 == len(tokens):  # an inner full stop ends an abbreviation
            yield token


def _translate_tokens(tokens: Sequence[Token], lexicon: _Lexicon) -> Iterator[Token]:
    start = 0
    while start < len(tokens):
        stop = start + 1
        text = tokens[start].text
        translation = text if text[0].isdigit() or text in ",-" else _UNKNOWN
        key = ""
        numbers = []
        for index in range(start, len(tokens)):
            text = tokens[index].text
            if text.removesuffix("th").isdecimal():
                numbers.append(text.removesuffix("th"))
                text = _NUMBER
            key += text
            if key not in lexicon.prefixes:
                break
            if (phrase := lexicon.phrases.get(key)) and (filled := _fill_template(phrase, numbers)) is not None:
                translation = filled
                stop = index + 1
        yield from (Token(text, tokens[start].first, tokens[stop - 1].last) for text in translation.split())
        start = stop


def _fill_template(phrase: _Phrase, numbers: Sequence[str]) -> str | None:
    """Return the English phrase, or None if a number is out of its field's range."""
    fields = dict(zip(phrase.field_names, numbers, strict=False))
    if len(numbers) != len(phrase.field_names) or any(len(number) > 4 for number in numbers):
        return None
    if len(fields.get("y", "2000")) != 4 or not 1 <= int(fields.get("d", 1)) <= 31:
        return None
    if phrase.template == "{n} years" and len(fields["n"]) == 4:  # "2026年" is a date
        return f"the year {fields['n']}"
    if "M" in fields:
        if not 1 <= int(fields["M"]) <= 12:
            return None
        fields["M"] = MONTHS[int(fields["M"]) - 1]
    return phrase.template.format_map(fields)


@cache
def _read_phrase_file() -> dict[str, dict[str, str]]:
    phrases: dict[str, dict[str, str]] = json.loads((files("mmee.values") / "data/time_phrases.json").read_bytes())
    return phrases


@cache
def _load_lexicon(language: str) -> _Lexicon:
    from babel import localedata  # English needs no CLDR data

    pairs: list[tuple[str, str]] = []
    if localedata.exists(language):
        pairs += _iter_cldr_phrases(localedata.LocaleDataDict(dict(localedata.load(language).items())))
    for template, alternatives in _read_phrase_file().get(language, {}).items():
        pairs += [(source, template) for source in alternatives.split("|")]
    weekdays = [pair for pair in pairs if pair[1] in WEEKDAYS]
    day_parts = [pair for pair in pairs if pair[1] in ("morning", "afternoon", "evening", "night")]
    day_parts += [("morgen", "morning")]  # alone, it means "tomorrow"
    for (weekday, english_weekday), (day_part, english_day_part) in product(weekdays, day_parts):
        pairs.append((weekday + day_part, f"{english_weekday} {english_day_part}"))  # a compound, as "Montagabend"
    phrases = {}
    for source, template in pairs:
        field_names = tuple(re.findall(r"\{(\w)\}", source))
        words = re.sub(r"\{\w\}", " 0 ", source).split()
        texts = [token.text for token in split_tokens(words)]
        if len(field_names) == sum(text.isdecimal() for text in texts):
            key = "".join(_NUMBER if text.isdecimal() else text for text in texts)
            phrases[key] = _Phrase(template, field_names)
    prefixes = frozenset(key[:length] for key in phrases for length in range(1, len(key) + 1))
    return _Lexicon(phrases, prefixes)


def _iter_cldr_phrases(data: Mapping[Any, Any]) -> Iterator[tuple[str, str]]:
    """Yield (phrase, English template) pairs from the Babel locale `data`. A later pair overrides an earlier one."""
    for unit in _UNITS:
        field = data["date_fields"][unit]
        unit_patterns = data["unit_patterns"].get(f"duration-{unit}", {}).get("long", {})
        patterns = {
            f"{{n}} {unit}s": [pattern for form, pattern in unit_patterns.items() if form != "per"],
            f"{{n}} {unit}s ago": field["past"].values(),
        }
        for template, sources in patterns.items():
            yield from ((source.replace("{0}", "{n}"), template) for source in sources if "{0}" in source)
        relative_names = field.get("relative", {}) if unit in _UNITS[:4] else {}
        for offset, source in relative_names.items():
            if list(relative_names.values()).count(source) > 1:  # Hindi has one word for yesterday and tomorrow
                continue
            if unit == "day" and offset in _RELATIVE_DAYS:
                yield source, _RELATIVE_DAYS[offset]
            elif offset in _RELATIVE_MODIFIERS:
                yield source, f"{_RELATIVE_MODIFIERS[offset]} {unit}"
    for index, weekday in enumerate(WEEKDAYS):
        for offset, source in data["date_fields"].get(weekday[:3], {}).get("relative", {}).items():
            yield source, f"{_RELATIVE_MODIFIERS.get(offset, _UNKNOWN)} {weekday}"
        yield from ((data["days"][context]["wide"][index], weekday) for context in ("format", "stand-alone"))
    yield from _iter_cldr_dates(data)


def _iter_cldr_dates(data: Mapping[Any, Any]) -> Iterator[tuple[str, str]]:
    skeletons = data["datetime_skeletons"]
    patterns = {
        "MMMM": "{M}",
        skeletons["yMMMM"].pattern: "{M} {y}",
        skeletons["MMMMd"].pattern: "{M} {d}",
        data["date_formats"]["long"].pattern: "{M} {d} , {y}",
    }
    for pattern, template in patterns.items():
        for number, month in enumerate(MONTHS, 1):
            for name in {data["months"][context]["wide"][number] for context in ("format", "stand-alone")}:
                is_numeric = "MMM" not in pattern.replace("L", "M") or str(number) in name
                source = _convert_date_pattern(pattern, name.replace(str(number), "{M}"))
                if "G" not in pattern:  # an era: the calendar's years may not be Gregorian
                    yield source, template if is_numeric else template.replace("{M}", month)


def _convert_date_pattern(pattern: str, month_name: str) -> str:
    """Return the CLDR date `pattern` with placeholders for its numbers."""

    def convert_field(match: re.Match[str]) -> str:
        field = match[0].replace("L", "M")
        if field.startswith("'"):
            return match[0].strip("'")
        return month_name if field.startswith("MMM") else _DATE_FIELD_TEMPLATES[field[0]]

    return _DATE_FIELD.sub(convert_field, pattern)
