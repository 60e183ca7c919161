"""Reads a document's `date` as the user typed it."""

import re
from contextlib import suppress
from datetime import date, datetime
from email.utils import parsedate_to_datetime

from mmee.errors import InputError
from mmee.values.time_lexicon import canonicalize_words
from mmee.values.time_resolution import TimeContext, parse_numeric_date, resolve_calendar_day
from mmee.values.times import match_times, resolve_match

_NUMERIC_DATE = re.compile(r"(?<![\d:])(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)(?!\d)")
_WORD = re.compile(r"\d+(?:st|nd|rd|th)\b|[\d:]+|[.,]|[^\s\d.,/]+")
_MAX_DATE_LENGTH = 100


def parse_document_date(text: str, language: str = "en") -> date:
    """Return the calendar day of `text` in its own time zone. Raise InputError if it is ambiguous or no full date.

    `text` is ISO 8601, RFC 2822, three numbers, or has a month name in English or in `language`.
    """
    text = text.strip()[:_MAX_DATE_LENGTH]
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    if match := _NUMERIC_DATE.search(text):
        with suppress(ValueError):
            if day := parse_numeric_date(match[0], language):
                return day
            raise InputError(f"date {text!r} is ambiguous, as the day or the month may be first; use YYYY-MM-DD")
    for candidate_language in dict.fromkeys((language, "en")):
        for time in match_times(canonicalize_words(_WORD.findall(text.lower()), candidate_language)):
            if time.rule.resolve is resolve_calendar_day and (value := resolve_match(time, TimeContext(None))):
                return date.fromisoformat(value[:10])
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).date()  # RFC 2822 allows a year of two digits
    raise InputError(f"date {text!r} is not a valid year, month and day; use YYYY-MM-DD")
