"""Finds the time expressions of a passage, and gives each its TIMEX3 value."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from mmee.values.numbers import Token
from mmee.values.parse import ParsedWords
from mmee.values.tense import infer_tense
from mmee.values.time_grammar import TIME_RULES, TimeRule
from mmee.values.time_lexicon import canonicalize_words
from mmee.values.time_resolution import (
    Fields,
    TimeContext,
    format_time_of_day,
    resolve_anaphoric_day,
    resolve_reporting_period,
)
from mmee.values.timex import convert_timex_to_dates

_ZEROED_DIGITS = str.maketrans("123456789", "0" * 9)
_MAX_ANAPHORA_DISTANCE = 3  # in sentences
_TIME_PREPOSITIONS = frozenset(
    {"in", "since", "until", "till", "from", "by", "during", "through", "before", "after", "between", "of", "to", "and"}
)
_NUMBER_LABELS = frozenset({"$", "£", "€", "#", "no", "flight", "room", "route", "resolution", "bill", "number"})
_ADDRESS = re.compile(r"block|\S+ (\S+ )?(street|st|avenue|ave|road|rd|drive|dr|boulevard|blvd|lane)\b")
_AMBIGUOUS_MONTHS = frozenset({"march", "april", "may", "june", "august"})


class TimeMatch(NamedTuple):
    """The words from index `first` to `last`, inclusive, which match `rule`."""

    first: int
    last: int
    rule: TimeRule
    fields: Fields


class ResolvedTime(NamedTuple):
    first: int
    last: int
    value: str | None


def match_times(tokens: Sequence[Token]) -> list[TimeMatch]:
    """Return the longest matches in the canonical `tokens` that do not overlap, in order."""
    text = " ".join(token.text for token in tokens)
    keywords = set(text.translate(_ZEROED_DIGITS).split())
    candidates = []
    for rule in TIME_RULES:
        for match in () if rule.keywords.isdisjoint(keywords) else rule.pattern.finditer(text):
            start = text.count(" ", 0, match.start())
            indices = range(start, start + match[0].count(" ") + 1)
            fields = {name.rstrip("_"): value for name, value in match.groupdict().items() if value}
            candidates.append((indices, TimeMatch(tokens[start].first, tokens[indices[-1]].last, rule, fields)))
    matches = []
    used_indices: set[int] = set()
    for indices, candidate in sorted(candidates, key=lambda candidate: -len(candidate[0])):
        if used_indices.isdisjoint(indices):
            used_indices.update(indices)
            matches.append(candidate)
    return sorted(matches, key=lambda match: match.first)


def resolve_match(match: TimeMatch, context: TimeContext) -> str | None:
    """Return the value of `match`, or None if `context` does not determine it or it is no date, as 30 February."""
    try:
        value = match.rule.resolve(match.fields, context)
    except ValueError, OverflowError:
        return None
    return value and value + format_time_of_day(match.fields)


class TimeTagger:
    """Tags the sentences of one passage in order, and remembers the times that later expressions refer to."""

    def __init__(self, document_date: date | None, is_narrative: bool = False) -> None:
        """is_narrative: whether the present tense reports the past, as in a title or a caption."""
        self._context = TimeContext(document_date)
        self._is_narrative = is_narrative
        self._sentence_index = 0
        self._day_sentence_index = 0

    def tag_sentence(self, parse: ParsedWords, name_indices: Collection[int] = ()) -> list[ResolvedTime]:
        """Return the times in the next sentence. `name_indices` are the words that belong to an entity's name."""
        self._sentence_index += 1
        if self._sentence_index - self._day_sentence_index > _MAX_ANAPHORA_DISTANCE:
            self._context.recent_day = None
        tokens = canonicalize_words(parse.words, parse.language)
        matches = [match for match in match_times(tokens) if _is_time(match, parse, tokens, name_indices)]
        # A clock time takes its day from the same sentence, even if the day follows it.
        matches.sort(key=lambda match: match.rule.resolve is resolve_anaphoric_day and "clock" in match.fields)
        return sorted(self._resolve_matches(matches, parse, tokens), key=lambda time: time.first)

    def _resolve_matches(
        self, matches: Sequence[TimeMatch], parse: ParsedWords, tokens: Sequence[Token]
    ) -> Iterator[ResolvedTime]:
        future_markers = {token.first for token in tokens if token.text == "will"}
        for match in matches:
            tense = infer_tense(parse, parse.find_root(match.first, match.last), self._is_narrative, future_markers)
            context = replace(self._context, language=parse.language, tense=tense)
            value = resolve_match(match, context)
            bounds = convert_timex_to_dates(value)
            if bounds and bounds[0].year == bounds[1].year and "direction" not in match.fields:
                self._context.recent_year = bounds[0].year
            if bounds and bounds[0] == bounds[1]:
                self._context.recent_day = bounds[0]
                self._day_sentence_index = self._sentence_index
            elif bounds and _is_reported_quarter(match, bounds[1], context.document_date):
                self._context.recent_quarter = bounds[0]
            yield ResolvedTime(match.first, match.last, value)


def _is_reported_quarter(match: TimeMatch, end: date, document_date: date | None) -> bool:
    is_quarter = match.fields.get("division") == "quarter" or match.rule.resolve is resolve_reporting_period
    is_quarter &= match.fields.keys().isdisjoint({"year", "year_earlier"})
    return is_quarter and document_date is not None and end <= document_date


def _is_time(match: TimeMatch, parse: ParsedWords, tokens: Sequence[Token], name_indices: Collection[int]) -> bool:
    """Reject the matches that are names or other numbers, as in "Theresa May" and "2000 soldiers"."""
    first, last, _, fields = match
    previous = next((token.text for token in reversed(tokens) if token.last < first), "")
    follows_preposition = previous in _TIME_PREPOSITIONS
    if "year_of_century" in fields:  # in digits, these are two numbers
        return not parse.words[first].isdecimal()
    if first != last:
        return not _is_age(match, parse)
    if fields.keys() == {"year"}:
        is_count = parse.relations[first] == "nummod" and parse.heads[first] > first
        is_address = _ADDRESS.match(" ".join(parse.words[first + 1 : first + 4]).lower())
        if previous in _NUMBER_LABELS or is_address:
            return False
        if int(fields["year"]) % 50 == 0 or int(fields["year"]) < 1900:
            return not is_count and (follows_preposition or previous == "the")
        return True
    if first in name_indices:
        return False
    if fields.keys() == {"clock"} and fields["clock"][-1].isdigit():  # not a score or a race time
        return previous in ("at", "around", "about", "until", "before", "after")
    if fields.keys() == {"month"} and (parse.language != "en" or fields["month"] in _AMBIGUOUS_MONTHS):
        return follows_preposition or previous in ("the", "for")
    return True


def _is_age(match: TimeMatch, parse: ParsedWords) -> bool:
    return "count" in match.fields and parse.get_word(match.first - 1) in ("aged", "age")
