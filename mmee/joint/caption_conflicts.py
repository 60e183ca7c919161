"""Detects that a caption dates or locates its image apart from an event of the article, as a file photo's does."""

from collections.abc import Sequence
from datetime import date, timedelta

from mmee.geodesy import compute_distance_km
from mmee.values.places import Place

type DateBounds = tuple[date, date]

_DATE_TOLERANCE = timedelta(days=2)  # time zones, and events that last through a night
_MAX_UNDATED_EVENT_AGE = timedelta(days=30)
_MAX_DISTANCE_KM = 100  # a report may name the nearest city


def _have_overlap(first: Sequence[DateBounds], second: Sequence[DateBounds]) -> bool:
    return any(
        start - other_end <= _DATE_TOLERANCE and other_start - end <= _DATE_TOLERANCE
        for start, end in first
        for other_start, other_end in second
    )


def has_date_conflict(
    caption_dates: Sequence[DateBounds],
    event_dates: Sequence[DateBounds],
    article_dates: Sequence[DateBounds],
    document_date: date | None,
) -> bool:
    """Whether no date of the caption fits the event.

    An event with no `event_dates` is taken to be recent at `document_date`, or to be on one of `article_dates`.
    """
    if not event_dates and document_date:
        event_dates = [(document_date - _MAX_UNDATED_EVENT_AGE, document_date), *article_dates]
    return bool(caption_dates and event_dates) and not _have_overlap(caption_dates, event_dates)


def _may_coincide(first: Place, second: Place) -> bool:
    if not (first.code and second.code):  # a continent or a sea
        return True
    for region, other in ((first, second), (second, first)):
        if region.is_region and (region.code in other.list_container_codes() or other.code == region.country_code):
            return True
    return compute_distance_km(first, second) <= _MAX_DISTANCE_KM


def has_place_conflict(caption_places: Sequence[Place], event_places: Sequence[Place]) -> bool:
    """Whether both have places, and none of the caption's is near, inside or around one of the event's."""
    pairs = [(first, second) for first in caption_places for second in event_places]
    return bool(pairs) and not any(_may_coincide(*pair) for pair in pairs)
