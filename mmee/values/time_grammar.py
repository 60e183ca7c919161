"""The patterns of time expressions, over canonical tokens that are joined by spaces."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from mmee.values import time_resolution as resolution
from mmee.values.time_lexicon import MONTHS, WEEKDAYS
from mmee.values.time_resolution import Fields, TimeContext

type Resolver = Callable[[Fields, TimeContext], str | None]


@dataclass
class TimeRule:
    source: str  # a regular expression
    keywords: frozenset[str]  # every match has one of these tokens, with each digit written as 0
    resolve: Resolver

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\S)(?:{self.source})(?!\S)")


def _join_alternatives(name: str, alternatives: Iterable[str]) -> str:
    return f"(?P<{name}>{'|'.join(alternatives)})"


def _create_rule(resolve: Resolver, keywords: Iterable[str], source: str) -> TimeRule:
    return TimeRule(source, frozenset(keyword.split()[-1] for keyword in keywords), resolve)


def _create_day_rule(resolve: Resolver, keywords: Iterable[str], source: str) -> TimeRule:
    """Return a rule for a day with an optional time before or after it. A trailing "_" makes a group's name unique."""
    before = rf"(?:{_CLOCK} (?:, )?(?:on )?|the {_DAY_PART} of |(?:early|late|earlier|later) (?:on )?)?"
    after = rf"(?: {_DAY_PART})?(?: (?:, )?(?:at|around|about) (?:around |about )?{_CLOCK})?"
    after = after.replace("<clock>", "<clock_>").replace("<day_part>", "<day_part_>")
    return _create_rule(resolve, keywords, f"{before}(?:{source}){after}")


_UNIT_WORDS = [*resolution.DURATION_UNITS, *(f"{unit}s" for unit in resolution.DURATION_UNITS), "centuries"]
_UNIT = _join_alternatives("unit", _UNIT_WORDS)
_PLURAL_UNIT = _join_alternatives("unit", [word for word in _UNIT_WORDS if word[-1] == "s" and word != "quarters"])
_MONTH = _join_alternatives("month", MONTHS)
_WEEKDAY = _join_alternatives("weekday", WEEKDAYS)
_DAY_PART = _join_alternatives("day_part", resolution.DAY_PARTS)
_SEASON = _join_alternatives("season", resolution.SEASONS)
_DAY = r"(?P<day>0?[1-9]|[12]\d|3[01])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>1[5-9]\d\d|20\d\d)"
_YEAR_SUFFIX = rf" (?:, |- |of )?(?:{_YEAR}|(?P<year_modifier>last|this|next) year)"
_MODIFIER = r"(?:the )?(?P<modifier>this past|this coming|last|past|next|coming|this)"
_PART = r"(?:(?:the )?(?:early|earlier|late|later|mid|mid -|(?:end|beginning|start|middle) of) )?"
_ZONE = r"(?: (?:[ecmp][sd]?t|gmt|utc|bst|cet|local time))?"
_CLOCK = (
    r"(?P<clock>(?:1[0-2]|0?[1-9])(?:[:.][0-5]\d)? [ap]m|(?:[01]?\d|2[0-3])(?:(?:[:.][0-5]\d)? o'clock|:[0-5]\d)"
    rf"|noon|midday|midnight){_ZONE}"
)
_CLOCK_KEYWORDS = ("am", "pm", "o'clock", "0:00", "00:00", "noon", "midday", "midnight")
_COUNT = r"(?P<count>\d[\d,.]*|an?|(?:a )?couple(?: of)?|a few|few|several|many)"
_APPROXIMATION = r"(?:(?:about|around|almost|nearly|some|at least|more than|less than|up to) )?"
_AND_HALF = r"(?P<and_half> and a half| 1/2)?"
_NOT_AGE = r"(?! (?:- )?(?:old|olds|older|younger|of age)\b)"
_ORDINAL = r"(?P<ordinal>[1-4](?:st|nd|rd|th)|final|last(?= half))"
_PERIODS = ("week", "weekend", "month", "quarter", "year", "decade", "century")
_REFERENCES = {
    "present_ref": ("right now", "now", "currently", "current", "these days", "nowadays", "at present"),
    "past_ref": ("recently", "the past"),
    "future_ref": ("the near future", "the future", "soon"),
}

# Of two matches that overlap, the longer is kept, and of two equal ones the first.
TIME_RULES = (
    _create_day_rule(
        resolution.resolve_numeric_date,
        ("0000", *(mark.join(parts) for mark in "/." for parts in product(("0", "00", "0000"), repeat=3))),
        r"(?P<numeric>\d{4} - \d\d - \d\d|\d{4}[/.]\d\d?[/.]\d\d?|\d\d?/\d\d?/\d\d"
        r"|\d\d?(?:[/.]| - )\d\d?(?:[/.]| - )\d{4})",
    ),
    _create_day_rule(
        resolution.resolve_calendar_day,
        MONTHS,
        rf"(?:{_MODIFIER} )?(?:{_WEEKDAY} (?:, )?)?{_MONTH} (?:the )?{_DAY}(?:{_YEAR_SUFFIX})?",
    ),
    _create_day_rule(
        resolution.resolve_calendar_day,
        MONTHS,
        rf"(?:{_WEEKDAY} (?:, )?)?(?:the )?{_DAY} (?:of |- )?{_MONTH}(?:{_YEAR_SUFFIX})?",
    ),
    _create_day_rule(
        resolution.resolve_calendar_day,
        resolution.HOLIDAYS,
        rf"(?:{_MODIFIER} )?{_join_alternatives('holiday', resolution.HOLIDAYS)}(?:{_YEAR_SUFFIX})?",
    ),
    _create_day_rule(
        resolution.resolve_movable_holiday,
        resolution.MOVABLE_HOLIDAYS,
        rf"(?:{_MODIFIER} )?{_join_alternatives('holiday', resolution.MOVABLE_HOLIDAYS)}(?: day)?(?:{_YEAR_SUFFIX})?"
        r"(?! (?:island|rising|agreement|eggs?)\b)",
    ),
    _create_day_rule(
        resolution.resolve_recurring_day,
        ("every", "each"),
        rf"(?:every|each) (?:{_WEEKDAY}|{_MONTH}|{_DAY_PART.replace('<day_part>', '<day_part__>')})",
    ),
    _create_day_rule(resolution.resolve_recurring_day, (f"{day}s" for day in WEEKDAYS), f"{_WEEKDAY}s"),
    _create_day_rule(
        resolution.resolve_weekday,
        WEEKDAYS,
        rf"(?:{_MODIFIER} )?{_WEEKDAY}(?: (?:of )?(?P<week_modifier>last|this|next) week)?",
    ),
    _create_day_rule(
        resolution.resolve_relative_day,
        resolution.DAY_OFFSETS,
        _join_alternatives("relative_day", resolution.DAY_OFFSETS),
    ),
    _create_day_rule(
        resolution.resolve_relative_day,
        (*resolution.DAY_PARTS, "tonight"),
        r"(?:this |(?P<modifier>last) (?=night)|(?=tonight))(?P<day_part__>morning|afternoon|evening|(?:to)?night)",
    ),
    _create_day_rule(
        resolution.resolve_anaphoric_day,
        (*resolution.DAY_PARTS, "day"),
        r"(?:that(?: same)?|the same|the (?P<modifier>next|following|previous)) "
        r"(?:day|(?P<day_part__>morning|afternoon|evening|night))",
    ),
    _create_rule(resolution.resolve_anaphoric_day, _CLOCK_KEYWORDS, rf"{_CLOCK}(?: in the {_DAY_PART})?"),
    _create_rule(resolution.resolve_named_period, MONTHS, rf"{_PART}(?:{_MODIFIER} )?{_MONTH}(?:{_YEAR_SUFFIX})?"),
    _create_rule(
        resolution.resolve_named_period,
        resolution.SEASONS,
        rf"{_PART}(?:{_MODIFIER} |the (?!fall(?! of \d))|(?=\S+ \d{{4}})){_SEASON}(?:{_YEAR_SUFFIX})?",
    ),
    _create_rule(
        resolution.resolve_named_period,
        ("quarter", "half"),
        rf"(?:the )?(?:{_YEAR.replace('<year>', '<year_>')} |(?P<year_modifier_>last|this|next) year 's )?"
        rf"(?:fiscal (?:- )?)?{_ORDINAL} (?:- )?(?P<division>quarter|half(?= of (?:\d{{4}}|\S+ year)))"
        rf"(?:{_YEAR_SUFFIX})?",
    ),
    _create_rule(
        resolution.resolve_reporting_period,
        ("quarter", "period"),
        r"(?:the )?(?P<year_earlier>year - (?:earlier|ago)) (?:\dth )?(?:quarter|period)"
        rf"|the (?:(?:latest|{_YEAR}) (?:quarter|period)|quarter)",
    ),
    _create_rule(
        resolution.resolve_relative_period,
        _PERIODS,
        rf"{_PART}(?P<modifier>last|next|this past|this coming|this|the current) (?:fiscal )?"
        + _join_alternatives("unit", _PERIODS),
    ),
    _create_rule(
        resolution.resolve_relative_period,
        ("weekend", "year", "month", "week"),
        r"(?:(?:the (?:end|beginning|start|rest) of|earlier in|later in) the |the (?:full |fiscal )?(?=weekend|year))"
        r"(?P<unit>weekend|year|month|week)(?! (?:before|after|of|-|ended|ending))",
    ),
    _create_rule(resolution.resolve_relative_period, ("end",), r"(?:the )?(?P<unit>year|month) (?:- |'s )?end"),
    _create_rule(
        resolution.resolve_offset,
        ("ago", "earlier", "later", "now"),
        rf"{_APPROXIMATION}(?:{_COUNT} )?{_UNIT} (?:or so |- )?(?P<direction>ago|earlier|later|from now)",
    ),
    _create_rule(
        resolution.resolve_duration,
        _UNIT_WORDS,
        rf"{_APPROXIMATION}(?:the )?(?:(?:past|last|next|1th|latest) )?(?P<half_of>half )?{_COUNT}{_AND_HALF} "
        r"(?:- |(?:more|business|trading|consecutive|straight|full) )?(?!quarters? of\b|(?<=a )quarter)"
        rf"{_UNIT}{_AND_HALF.replace('<and_half>', '<and_half_>')}{_NOT_AGE}",
    ),
    _create_rule(
        resolution.resolve_duration,
        _UNIT_WORDS,
        rf"(?:the (?:past|last|next|coming)|every|each|the(?: fiscal)?(?= year end(?:ed|ing))) "
        rf"(?!night\b){_UNIT}(?! of\b)",
    ),
    _create_rule(
        resolution.resolve_duration, _UNIT_WORDS, rf"(?:(?:the )?(?:recent|coming) )?{_PLURAL_UNIT}{_NOT_AGE}"
    ),
    _create_rule(
        lambda fields, context: resolution.FREQUENCIES[fields["frequency"]],
        resolution.FREQUENCIES,
        _join_alternatives("frequency", resolution.FREQUENCIES),
    ),
    _create_rule(
        resolution.resolve_year,
        ("0000", "0000s", "00s", "century", "year"),
        rf"{_PART}(?:(?:fiscal |the year )?{_YEAR}|(?:the )?(?:' )?(?P<decade>1[5-9]\d|20\d|(?<=' )[3-9])0s"
        r"|that(?: same)? year|the same year|(?:the )?(?P<century>1\d|2[01])(?:st|th) (?:- )?century)",
    ),
    _create_rule(resolution.resolve_year, ("00",), r"19 (?P<year_of_century>[1-9]\d)"),  # "nineteen ninety-six"
    *(
        _create_rule(resolution.resolve_reference, phrases, rf"(?<!\bas ){_join_alternatives(name, phrases)}(?! \d)")
        for name, phrases in _REFERENCES.items()
    ),
)
