"""Calendar arithmetic on TIMEX3 values."""

import re
from calendar import monthrange
from datetime import date, timedelta

from mmee.entities import TimeRange

UNIT_MONTH_COUNTS = {"month": 1, "quarter": 3, "year": 12, "decade": 120, "century": 1200}
# The first month, counted from January of the value's year, and the length. Seasons are meteorological and northern.
MONTH_RANGES = {"SP": (3, 3), "SU": (6, 3), "FA": (9, 3), "WI": (0, 3), "H1": (1, 6), "H2": (7, 6)}
MONTH_RANGES |= {f"Q{quarter}": (3 * quarter - 2, 3) for quarter in range(1, 5)}

_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?:T.*)?")
_WEEK = re.compile(r"(\d{4})-W(\d\d?)(-WE)?")
_MONTHS = re.compile(rf"(\d{{4}})-(0[1-9]|1[0-2]|{'|'.join(MONTH_RANGES)})(?:-XX)?")
_YEARS = re.compile(r"(\d{2,4})X*(?:-XX)*")


def shift_month(day: date, month_count: int) -> date:
    """Return the first day of the month that is `month_count` months after that of `day`."""
    year, month_index = divmod(12 * day.year + day.month - 1 + month_count, 12)
    return date(year, month_index + 1, 1)


def format_shifted_period(day: date, unit: str, offset: int) -> str:
    """Return the TIMEX3 value of the day, week, weekend, month or longer `unit` that is `offset` units after `day`."""
    if unit == "day":
        return (day + timedelta(offset)).isoformat()
    if unit in ("week", "weekend"):
        year, week, _ = (day + timedelta(weeks=offset)).isocalendar()
        return f"{year}-W{week:02}{'-WE' if unit == 'weekend' else ''}"
    start = shift_month(day, offset * UNIT_MONTH_COUNTS[unit])
    if unit == "quarter":
        return f"{start.year}-Q{(start.month + 2) // 3}"
    return start.isoformat()[: {"month": 7, "year": 4, "decade": 3, "century": 2}[unit]]


def convert_timex_to_dates(value: str | None) -> tuple[date, date] | None:
    """Return the first and last day of the TIMEX3 `value`, or None if it is no valid calendar period."""
    try:
        return _compute_bounds(value or "")
    except ValueError, OverflowError:
        return None


def convert_timex_to_range(value: str | None) -> TimeRange | None:
    """Return the days that the TIMEX3 `value` covers. A duration, a set and a reference such as PAST_REF give None."""
    bounds = convert_timex_to_dates(value)
    return TimeRange(earliest=bounds[0].isoformat(), latest=bounds[1].isoformat()) if bounds else None


def _compute_bounds(value: str) -> tuple[date, date] | None:
    if match := _DAY.fullmatch(value):
        day = date.fromisoformat(match[1])
        return day, day
    if match := _WEEK.fullmatch(value):
        year, week = map(int, match.group(1, 2))
        return date.fromisocalendar(year, week, 6 if match[3] else 1), date.fromisocalendar(year, week, 7)
    if match := _MONTHS.fullmatch(value):
        month, month_count = MONTH_RANGES.get(match[2]) or (int(match[2]), 1)
        start = shift_month(date(int(match[1]), 1, 1), month - 1)
        end = shift_month(start, month_count - 1)
        return start, end.replace(day=monthrange(end.year, end.month)[1])
    if match := _YEARS.fullmatch(value):
        return date(int(match[1].ljust(4, "0")), 1, 1), date(int(match[1].ljust(4, "9")), 12, 31)
    return None
