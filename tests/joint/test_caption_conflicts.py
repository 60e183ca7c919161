from datetime import date

import pytest

from mmee.joint.caption_conflicts import has_date_conflict, has_place_conflict
from mmee.values.gazetteer import Gazetteer

TODAY = date(2026, 3, 4)
YESTERDAY = [(date(2026, 3, 3),) * 2]
LAST_MONTH = [(date(2026, 2, 20),) * 2]
YEAR_2019 = [(date(2019, 1, 1), date(2019, 12, 31))]


@pytest.mark.parametrize(
    ("caption_dates", "event_dates", "article_dates", "document_date", "expected"),
    [
        (YESTERDAY, [(TODAY, TODAY)], [], TODAY, False),
        (LAST_MONTH, YESTERDAY, [], None, True),
        (LAST_MONTH, [], [], TODAY, False),
        (YEAR_2019, [], [], TODAY, True),
        (YEAR_2019, [], YEAR_2019, TODAY, False),
        (YEAR_2019, [], [], None, False),
        ([], YESTERDAY, [], TODAY, False),
    ],
)
def test_date_conflicts(caption_dates, event_dates, article_dates, document_date, expected):
    assert has_date_conflict(caption_dates, event_dates, article_dates, document_date) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (["Lyon"], ["Paris"], True),
        (["Kenya"], ["Paris"], True),
        (["Texas"], ["Chicago"], True),
        (["Paris"], ["Versailles"], False),
        (["France"], ["Marseille"], False),
        (["France"], ["France"], False),
        (["Europe"], ["Lyon"], False),
        (["Nairobi", "Lyon"], ["Lyon"], False),
        ([], ["Lyon"], False),
    ],
)
def test_place_conflicts_are_symmetric(first, second, expected):
    first, second = ([Gazetteer().find_candidates(name)[0].place for name in names] for names in (first, second))
    assert has_place_conflict(first, second) == has_place_conflict(second, first) == expected
