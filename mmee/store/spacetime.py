"""Dates as day numbers."""

import calendar
import datetime
import re
from contextlib import suppress
from email.utils import parsedate_to_datetime

from mmee.entities import TimeRange

type DayRange = tuple[int, int]  # proleptic Gregorian ordinals, both inclusive

_ISO_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?:$|[T ])")


def parse_timestamp(date: str | None) -> datetime.datetime | None:
    """Parse an article's ISO 8601 or RFC 2822 `date`. One with no offset is taken as UTC."""
    for parse in datetime.datetime.fromisoformat, parsedate_to_datetime:
        with suppress(ValueError, OverflowError):
            timestamp = parse((date or "").strip())
            return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=datetime.UTC)
    return None


def parse_day(date: str | None) -> int | None:
    """Return the day number of an article's `date` in its own time zone."""
    timestamp = parse_timestamp(date)
    return timestamp.toordinal() if timestamp else None


def format_day(day: int) -> str:
    """Return the day number `day` as an ISO 8601 date."""
    return datetime.date.fromordinal(day).isoformat()


def _parse_period(value: str | None) -> DayRange | None:
    match = _ISO_DATE.match(value or "")
    if not match:
        return None
    year, month, day = (int(group or 0) for group in match.groups())
    try:
        last_day = day or calendar.monthrange(year, month or 12)[1]
        start = datetime.date(year, month or 1, day or 1)
        return start.toordinal(), datetime.date(year, month or 12, last_day).toordinal()
    except ValueError:
        return None


def parse_time_range(time: TimeRange | None) -> DayRange | None:
    """Return `time` in day numbers, or None unless it has two valid bounds in order."""
    start = _parse_period(time.earliest) if time else None
    end = _parse_period(time.latest) if time else None
    return (start[0], end[1]) if start and end and start[0] <= end[1] else None


def compute_gap(days: DayRange, other_days: DayRange) -> int:
    """Return the number of days between two ranges, which is 0 if they overlap."""
    return max(days[0] - other_days[1], other_days[0] - days[1], 0)
