from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee.errors import InputError
from mmee.values.dates import parse_document_date
from mmee.values.language import identify_language
from mmee.values.timex import convert_timex_to_dates, convert_timex_to_range, format_shifted_period

DAYS = st.dates(date(1970, 1, 1), date(2060, 12, 31))
DATE_FORMATS = [
    *("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%Y-%m-%dT23:30:00-08:00", "%Y-%m-%d 00:10:00Z", "%Y-%m-%d 10:00 UTC"),
    *("%a, %d %b %Y 23:30:00 -0800", "%d %b %y 10:00 GMT", "%B %d, %Y", "%b. %d, %Y at 9:15 PM", "%d-%b-%Y"),
    *(" %A %d %B %Y\n", "Updated %B %d %Y", "%a %b %d 10:00:00 %Y"),
]


@given(DAYS, st.sampled_from(DATE_FORMATS))
def test_document_date_round_trips_in_its_own_time_zone(day, date_format):
    assert parse_document_date(day.strftime(date_format)) == day


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("1/31/2024", "en", "2024-01-31"),
        ("31/01/24 10:15", "en", "2024-01-31"),
        ("02/02/2024", "en", "2024-02-02"),
        ("MAY 4th, 2026", "en", "2026-05-04"),
        ("04.03.2026", "de", "2026-03-04"),
        ("4. März 2026", "de", "2026-03-04"),
        ("4 de marzo de 2026", "es", "2026-03-04"),
        ("2026年3月4日", "ja", "2026-03-04"),
        ("March 4, 2026", "ru", "2026-03-04"),
    ],
)
def test_unambiguous_date_is_parsed(text, language, expected):
    assert parse_document_date(text, language).isoformat() == expected


@pytest.mark.parametrize("text", ["01/02/2024", "1/2/24", "01-02-2024 10:00", "01.02.2024"])
def test_ambiguous_date_is_rejected(text):
    with pytest.raises(InputError, match="ambiguous"):
        parse_document_date(text)


@pytest.mark.parametrize("text", ["2026", "2026-03", "March 2026", "March 4", "2026-02-30", "yesterday", "1772582400"])
def test_incomplete_or_invalid_date_is_rejected(text):
    with pytest.raises(InputError, match="not a valid"):
        parse_document_date(text)


@given(st.text("0123456789-/.:, TMarch+年٣²", max_size=30), st.sampled_from(["en", "de", "ja", "xx"]))
def test_arbitrary_date_raises_only_input_error(text, language):
    try:
        day = parse_document_date(text, language)
    except InputError:
        return
    assert isinstance(day, date)


@pytest.mark.parametrize(
    ("value", "earliest", "latest"),
    [
        ("2026-03-02TNI", "2026-03-02", "2026-03-02"),
        ("2026-W01", "2025-12-29", "2026-01-04"),
        ("2026-W09-WE", "2026-02-28", "2026-03-01"),
        ("2024-02", "2024-02-01", "2024-02-29"),
        ("2026-Q2", "2026-04-01", "2026-06-30"),
        ("2026-WI", "2025-12-01", "2026-02-28"),
        ("2026", "2026-01-01", "2026-12-31"),
        ("199", "1990-01-01", "1999-12-31"),
    ],
)
def test_timex_range(value, earliest, latest):
    assert convert_timex_to_range(value).model_dump() == {"earliest": earliest, "latest": latest}


@pytest.mark.parametrize("value", [None, "", "P3D", "PAST_REF", "XXXX-WXX-1", "2026-02-30", "2026-W60", "0000"])
def test_timex_without_calendar_period_has_no_range(value):
    assert convert_timex_to_range(value) is None


@given(DAYS, st.sampled_from(["day", "week", "month", "quarter", "year", "decade"]), st.integers(-3, 3))
def test_consecutive_periods_are_adjacent(day, unit, offset):
    _, end = convert_timex_to_dates(format_shifted_period(day, unit, offset))
    start, _ = convert_timex_to_dates(format_shifted_period(day, unit, offset + 1))
    assert (start - end).days == 1


@pytest.mark.parametrize(
    ("tag", "text", "expected"),
    [
        ("pt-BR", "anything", "pt"),
        (None, "Two die in crash", "en"),
        (None, "", "en"),
        ("German", "Die Polizei hat den Mann auf der Flucht gefasst", "de"),
        (None, "La policía detuvo a los hombres en el centro", "es"),
        (None, "Полиция задержала его в Москве", "ru"),
        (None, "警察 は 男 を 逮捕", "ja"),
    ],
)
def test_language_identification(tag, text, expected):
    assert identify_language(tag, text.split()) == expected
