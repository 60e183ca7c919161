"""Computes the TIMEX3 value of each kind of time expression. A function returns None if the value is unknown."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.easter import easter

from mmee.values.numbers import parse_number
from mmee.values.tense import Tense
from mmee.values.time_lexicon import MONTHS, WEEKDAYS
from mmee.values.timex import MONTH_RANGES, UNIT_MONTH_COUNTS, format_shifted_period, shift_month

type Fields = Mapping[str, str]  # the named groups that matched

DAY_PARTS = {"morning": "MO", "afternoon": "AF", "evening": "EV", "night": "NI"}
SEASONS = {"spring": "SP", "summer": "SU", "fall": "FA", "autumn": "FA", "winter": "WI"}
DAY_OFFSETS = {"day before yesterday": -2, "day after tomorrow": 2, "yesterday": -1, "today": 0, "tomorrow": 1}
HOLIDAYS = {"christmas eve": (12, 24), "christmas day": (12, 25), "christmas": (12, 25), "boxing day": (12, 26)}
HOLIDAYS |= {"new year 's eve": (12, 31), "new year 's day": (1, 1), "halloween": (10, 31)}
MOVABLE_HOLIDAYS: dict[str, Callable[[int], date]] = {
    "easter monday": lambda year: easter(year) + timedelta(1),
    "easter sunday": easter,
    "easter": easter,
    "good friday": lambda year: easter(year) - timedelta(2),
    "thanksgiving": lambda year: date(year, 11, 22 + (3 - date(year, 11, 22).weekday()) % 7),  # of the United States
}
FREQUENCIES = {"hourly": "PT1H", "daily": "P1D", "weekly": "P1W", "monthly": "P1M", "annually": "P1Y", "yearly": "P1Y"}
# Each unit's ISO 8601 designator, and how many of that it holds.
DURATION_UNITS = {"second": ("TS", 1), "minute": ("TM", 1), "hour": ("TH", 1), "day": ("D", 1), "night": ("D", 1)}
DURATION_UNITS |= {"week": ("W", 1), "fortnight": ("W", 2), "month": ("M", 1), "quarter": ("Q", 1), "year": ("Y", 1)}
DURATION_UNITS |= {"decade": ("Y", 10), "century": ("Y", 100)}
_SUBUNITS = {"Y": ("M", 12), "W": ("D", 7), "TH": ("TM", 60), "TM": ("TS", 60)}
_MODIFIER_OFFSETS = {"last": -1, "past": -1, "this past": -1, "previous": -1, "next": 1, "coming": 1, "this coming": 1}
# For each tense, the range of a date that has no year, in days from the document's date. The nearest year in it wins.
_DISTANCE_RANGES = {"past": (-366, 30), "likely_past": (-366, 80), "future": (-45, 366), "unknown": (-120, 120)}


@dataclass
class TimeContext:
    """What a relative expression is resolved against."""

    document_date: date | None
    language: str = "en"
    tense: Tense = "unknown"
    recent_day: date | None = None  # the day that the text mentioned last
    recent_quarter: date | None = None  # the first day of the finished quarter that it mentioned last
    recent_year: int | None = None  # of the last date of any length


def _get_offset(fields: Fields) -> int:
    return _MODIFIER_OFFSETS.get(fields.get("modifier", ""), 0)


def _get_unit(fields: Fields) -> str:
    return fields["unit"].replace("centuries", "century").removesuffix("s")


def _parse_count(fields: Fields) -> int | float | None:
    count = fields.get("count", "")
    if not count:
        return None if fields["unit"].endswith("s") else 1
    return 1 if count in ("a", "an") else 2 if "couple" in count else parse_number(count)


def _infer_year(fields: Fields, context: TimeContext, month: int, day: int | None, length: int = 1) -> int | None:
    """Return the year of a day, or of the period of `length` months that starts in `month`."""
    if "year" in fields:
        return int(fields["year"])
    today = context.document_date
    if today is None:
        return None
    if "year_modifier" in fields:
        return today.year + _MODIFIER_OFFSETS.get(fields["year_modifier"], 0)
    distances = {}  # in days, 0 if the period contains the document's date
    for year in range(today.year - 1, today.year + 2):
        start = shift_month(date(year, 1, 1), month - 1) + timedelta((day or 1) - 1)
        end = start if day else shift_month(start, length) - timedelta(1)
        distances[year] = max((start - today).days, 0) + min((end - today).days, 0)
    if direction := _get_offset(fields):
        years = [year for year, distance in distances.items() if distance * direction > 0]
    elif fields.get("modifier") == "this" and month:
        return today.year
    else:
        min_distance, max_distance = _DISTANCE_RANGES[context.tense]
        if context.tense == "past" and not day:  # a day of almost a year ago would have its year, but a month may not
            max_distance = 0
        years = [year for year, distance in distances.items() if min_distance <= distance <= max_distance]
    return min(years, key=lambda year: abs(distances[year]), default=None)


def parse_numeric_date(text: str, language: str) -> date | None:
    """Parse a date of three numbers. Return None if its order is ambiguous, and raise ValueError if it is invalid.

    A year of two digits must come last, and is from 1969 to 2068. Outside English, dots mean that the day is first.
    """
    first, second, third = re.split(r" ?[-/.] ?", text)
    if len(first) == 4:
        return date(int(first), int(second), int(third))
    year = int(third) if len(third) == 4 else 1969 + (int(third) - 69) % 100
    if int(first) > 12 or ("." in text and language != "en"):
        return date(year, int(second), int(first))
    day = date(year, int(first), int(second))
    return day if day.day > 12 or day.day == day.month else None


def resolve_numeric_date(fields: Fields, context: TimeContext) -> str | None:
    day = parse_numeric_date(fields["numeric"], context.language)
    return day.isoformat() if day else None


def resolve_calendar_day(fields: Fields, context: TimeContext) -> str | None:
    month, day = HOLIDAYS.get(fields.get("holiday", "")) or (MONTHS.index(fields["month"]) + 1, int(fields["day"]))
    year = _infer_year(fields, context, month, day)
    if year is None:
        return None
    if "weekday" in fields and "year" not in fields:  # the weekday corrects the tense
        weekday = WEEKDAYS.index(fields["weekday"])
        years = (year, year - 1, year + 1)
        year = next((y for y in years if (date(y, month, 1).weekday() + day - 1) % 7 == weekday), year)
    return date(year, month, day).isoformat()


def resolve_movable_holiday(fields: Fields, context: TimeContext) -> str | None:
    compute_day = MOVABLE_HOLIDAYS[fields["holiday"]]
    day = compute_day((context.document_date or date(2000, 1, 1)).year)
    year = _infer_year(fields, context, day.month, day.day)
    return compute_day(year).isoformat() if year else None


def resolve_weekday(fields: Fields, context: TimeContext) -> str | None:
    today = context.document_date
    if today is None:
        return None
    weekday = WEEKDAYS.index(fields["weekday"])
    if "week_modifier" in fields:
        week_offset = _MODIFIER_OFFSETS.get(fields["week_modifier"], 0)
        return (today + timedelta(7 * week_offset + weekday - today.weekday())).isoformat()
    days_since = (today.weekday() - weekday) % 7
    if direction := _get_offset(fields):
        offset = 7 - days_since if direction > 0 else -(days_since or 7)
    elif context.tense == "unknown" and days_since > 1:
        return None
    else:
        offset = -days_since % 7 if context.tense == "future" else -days_since
    return (today + timedelta(offset)).isoformat()


def resolve_relative_day(fields: Fields, context: TimeContext) -> str | None:
    offset = DAY_OFFSETS.get(fields.get("relative_day", ""), _get_offset(fields))
    return format_shifted_period(context.document_date, "day", offset) if context.document_date else None


def resolve_anaphoric_day(fields: Fields, context: TimeContext) -> str | None:
    """Resolve "that night" or "the next day" against the day that was mentioned last."""
    offset = -1 if "before" in fields else _get_offset(fields) + (fields.get("modifier") == "following")
    return format_shifted_period(context.recent_day, "day", offset) if context.recent_day else None


def format_time_of_day(fields: Fields) -> str:
    """Return the TIMEX3 suffix for the clock time or the part of the day in `fields`, or "" if there is neither."""
    clock = fields.get("clock", "")
    day_part = fields.get("day_part", "").removeprefix("to").removeprefix("over")
    if clock in ("noon", "midday", "midnight"):
        return "T24:00" if clock == "midnight" else "T12:00"
    if not (match := re.match(r"(\d+)(?:[:.](\d\d))?\S*( [ap]m)?", clock)):
        return f"T{DAY_PARTS[day_part]}" if day_part else ""
    hour = int(match[1])
    if match[3]:
        hour = hour % 12 + 12 * (match[3] == " pm")
    elif day_part in ("afternoon", "evening", "night") and hour < 12 and (day_part != "night" or hour > 5):
        hour += 12
    return f"T{hour:02}:{match[2] or '00'}"


def resolve_named_period(fields: Fields, context: TimeContext) -> str | None:
    """Resolve a month, a season, or a numbered quarter or half of a year."""
    if "month" in fields:
        code = f"{MONTHS.index(fields['month']) + 1:02}"
    elif "season" in fields:
        code = SEASONS[fields["season"]]
    else:
        is_half = fields["division"] == "half"
        ordinal = fields["ordinal"][0]
        code = f"{'H' if is_half else 'Q'}{ordinal if ordinal.isdigit() else 2 if is_half else 4}"
    month, length = MONTH_RANGES.get(code) or (int(code), 1)
    year = _infer_year(fields, context, month, None, length)
    return f"{year}-{code}" if year else None


def resolve_relative_period(fields: Fields, context: TimeContext) -> str | None:
    """Resolve "last week", "this year" or "the weekend"."""
    today = context.document_date
    offset = _get_offset(fields)
    if today and fields["unit"] == "weekend" and not offset and today.weekday() < 5 and context.tense != "future":
        offset = -1
    return format_shifted_period(today, fields["unit"], offset) if today else None


def resolve_reporting_period(fields: Fields, context: TimeContext) -> str | None:
    """Resolve "the quarter" or "the year-earlier period" of a financial report."""
    offset = -4 if "year_earlier" in fields else 0
    quarter = context.recent_quarter or (context.document_date and shift_month(context.document_date, -3))
    if quarter is None:
        return None
    return format_shifted_period(quarter.replace(year=int(fields.get("year", quarter.year))), "quarter", offset)


def resolve_offset(fields: Fields, context: TimeContext) -> str | None:
    """Resolve "two days ago" against the document's date, and "two days later" against the last day mentioned."""
    unit = _get_unit(fields)
    count = _parse_count(fields)
    direction = -1 if fields["direction"] in ("ago", "earlier") else 1
    is_deictic = fields["direction"] in ("ago", "from now")
    if (unit, count, direction) == ("year", 1, -1) and context.recent_quarter:  # a financial report's comparison
        return format_shifted_period(context.recent_quarter, "quarter", -4)
    anchor = context.document_date if is_deictic else context.recent_day
    if unit == "year" and not is_deictic:
        anchor = date(context.recent_year, 1, 1) if context.recent_year else context.document_date
    if anchor is None:
        return None
    if unit in ("decade", "century") and count:
        count *= DURATION_UNITS[unit][1]
        unit = "year"
    if not isinstance(count, int) or unit not in ("day", "week", *UNIT_MONTH_COUNTS):
        return ("PAST_REF" if direction < 0 else "FUTURE_REF") if is_deictic else None
    return format_shifted_period(anchor, unit, direction * count)


def resolve_duration(fields: Fields, context: TimeContext) -> str | None:
    designator, factor = DURATION_UNITS[_get_unit(fields)]
    prefix = "PT" if designator.startswith("T") else "P"
    count = _parse_count(fields)
    if count is None:
        return f"{prefix}X{ {10: 'DE', 100: 'CE'}.get(factor, designator[-1]) }"
    count = factor * (count / 2 if "half_of" in fields else count + 0.5 * ("and_half" in fields))
    whole, fraction = divmod(count, 1)
    subunit, subunit_count = _SUBUNITS.get(designator, ("", 0))
    if not fraction or not subunit or fraction * subunit_count % 1:
        return f"{prefix}{count:.12g}{designator[-1]}"
    return f"{prefix}{f'{whole:.0f}{designator[-1]}' if whole else ''}{fraction * subunit_count:.0f}{subunit[-1]}"


def resolve_recurring_day(fields: Fields, context: TimeContext) -> str | None:
    if "month" in fields:
        return f"XXXX-{MONTHS.index(fields['month']) + 1:02}"
    return f"XXXX-WXX-{WEEKDAYS.index(fields['weekday']) + 1}" if "weekday" in fields else "XXXX-XX-XX"


def resolve_year(fields: Fields, context: TimeContext) -> str | None:
    if "century" in fields:
        return f"{int(fields['century']) - 1:02}"
    if "decade" in fields:
        return fields["decade"].rjust(3, "_").replace("__", "19")
    if "year_of_century" in fields:
        return f"19{fields['year_of_century']}"
    return fields.get("year") or (str(context.recent_year) if context.recent_year else None)


def resolve_reference(fields: Fields, context: TimeContext) -> str | None:
    """Resolve "now" or "recently". The name of the group that matched is the value."""
    return next(iter(fields)).upper() if context.document_date else None
