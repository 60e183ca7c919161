from datetime import date

import pytest
from babel import localedata
from hypothesis import given
from hypothesis import strategies as st

from mmee.values.parse import ParsedWords
from mmee.values.times import TimeTagger

WEDNESDAY = date(2026, 3, 4)


def tag_values(parse, document_date=WEDNESDAY, is_narrative=False):
    return [time.value for time in TimeTagger(document_date, is_narrative).tag_sentence(parse)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He was arrested on Monday.", ["2026-03-02"]),
        ("He will appear in court on Monday.", ["2026-03-09"]),
        ("He is due in court on Monday.", ["2026-03-09"]),
        ("The trial is scheduled to begin Monday.", ["2026-03-09"]),
        ("The funeral is Saturday.", ["2026-03-07"]),
        ("Police said Tuesday that he will be charged Friday.", ["2026-03-03", "2026-03-06"]),
        ("He will be charged over Monday's shooting.", ["2026-03-02"]),
        ("A man is dead after a shooting Sunday night.", ["2026-03-01TNI"]),
        ("She died Wednesday.", ["2026-03-04"]),
        ("She died last Wednesday.", ["2026-02-25"]),
        ("It exploded at 9:30 pm on Dec. 28.", ["2025-12-28T21:30"]),
        ("They met on 4 May 2019 and on 1/31/2024.", ["2019-05-04", "2024-01-31"]),
        ("They met on 01/02/2024.", [None]),
        ("They met on February 30.", [None]),
        ("He fled in November and will return in November.", ["2025-11", "2026-11"]),
        ("He left yesterday, two weeks after the fire last month.", ["2026-03-03", "P2W", "2026-02"]),
        ("It rained last week and over the weekend.", ["2026-W09", "2026-W09-WE"]),
        ("She was shot Sunday and died two days later.", ["2026-03-01", "2026-03-03"]),
        ("She died the next day.", [None]),
        ("It opened in 1998 and closed two years later.", ["1998", "2000"]),
        ("The deadline was extended to March 20.", ["2026-03-20"]),
        ("It closed twenty-five years ago.", ["2001"]),
        ("They march every Friday for two and a half hours.", ["XXXX-WXX-5", "PT2H30M"]),
        ("They met last Thanksgiving and on Good Friday 2024.", ["2025-11-27", "2024-03-29"]),
        ("They sailed to Easter Island.", []),
        ("It opened in nineteen ninety-six and will close by year-end.", ["1996", "2026"]),
        ("About 2000 soldiers may march with a 9-year-old boy.", []),
        ("Theresa May visited the 1900 block of Elm Street.", []),
    ],
)
def test_english_values(parse_text, text, expected):
    assert tag_values(parse_text(text)) == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Er wurde am Montagabend und vor drei Tagen gesehen.", ["2026-03-02TEV", "2026-03-01"]),
        ("de", "Sie kam vor einem Jahr und blieb eine Woche.", ["2025", "P1W"]),
        ("de", "Das Werk aus den 80er Jahren schließt zum Jahresende.", ["198", "2026"]),
        ("es", "La policía lo detuvo el 2 de marzo de 2025 y ayer.", ["2025-03-02", "2026-03-03"]),
        ("es", "El ministro viajará el lunes.", ["2026-03-09"]),
        ("fr", "Il a été arrêté lundi dernier.", ["2026-03-02"]),
        ("ru", "Его задержали 2 марта.", ["2026-03-02"]),
        ("ja", "警察は2025年12月3日に男を逮捕した。", ["2025-12-03"]),
        ("ja", "2019年に来日し、4日に逮捕された。", ["2019"]),
        ("ru", "Завод закрыли в 2019 году.", ["2019"]),
        ("hi", "वह कल आया।", []),
        ("th", "4 มีนาคม 2560", ["2017-03-04"]),
        ("tr", "Polis onu Cuma yakaladı.", [None]),
        ("vi", "Anh ấy may mắn hôm qua.", ["2026-03-03"]),
    ],
)
def test_values_in_other_languages(parse_text, language, text, expected):
    assert tag_values(parse_text(text, language)) == expected


def test_every_cldr_language_has_a_lexicon():
    languages = [name for name in localedata.locale_identifiers() if len(name) == 2]
    for language in languages:
        parse = ParsedWords(["31/01/2024"], [0], ["root"], language)
        assert tag_values(parse) == ["2024-01-31"], language


def test_present_tense_is_past_in_a_caption(parse_text):
    parse = parse_text("Officers search a house on Monday.")
    assert tag_values(parse, is_narrative=True) == ["2026-03-02"]


def test_relative_times_have_no_value_without_a_date(parse_text):
    parse = parse_text("Yesterday and on Monday he recalled March 2, June 5, 2019 and a strike of three days.")
    assert tag_values(parse, None) == [None, None, None, "2019-06-05", "P3D"]


TIME_WORDS = "last next the a May Monday 31 0 2026 99999999999 1.5 years days ago later at pm - , of half 年 月 ²"


@given(
    st.lists(st.sampled_from(TIME_WORDS.split()), max_size=9),
    st.sampled_from(["en", "de", "zh", "th", "ar", "und"]),
    st.none() | st.dates(),
)
def test_times_are_ordered_and_in_range(words, language, document_date):
    parse = ParsedWords(words, [0] * len(words), ["dep"] * len(words), language)
    bounds = [index for time in TimeTagger(document_date).tag_sentence(parse) for index in (time.first, time.last)]
    assert bounds == sorted(bounds)
    assert all(0 <= index < len(words) for index in bounds)
