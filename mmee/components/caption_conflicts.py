"""Detects a caption that is about another occurrence than a mention in the article, as that of a file image is."""

from collections.abc import Iterable, Sequence

from mmee.components.state import DocumentState, TypedMention
from mmee.entities import TimeExpression
from mmee.events import TextMention
from mmee.joint.caption_conflicts import DateBounds, has_date_conflict, has_place_conflict
from mmee.values.gazetteer import Gazetteer
from mmee.values.places import Place
from mmee.values.timex import convert_timex_to_dates


def _list_dates(times: Iterable[TimeExpression]) -> list[DateBounds]:
    return [dates for time in times if (dates := convert_timex_to_dates(time.value))]


def _list_argument_dates(times: Sequence[TimeExpression], mentions: Sequence[TextMention]) -> list[DateBounds]:
    """Return the dates of those `times` that overlap a Time argument of `mentions`."""
    return _list_dates(
        time
        for mention in mentions
        for argument in mention.arguments
        if argument.role == "Time"
        for time in times
        if time.passage_key == mention.passage_key and time.start < argument.end and argument.start < time.end
    )


def _list_places(gazetteer: Gazetteer, state: DocumentState, mentions: Sequence[TextMention]) -> list[Place]:
    """Return the gazetteer records of the Place arguments of `mentions`."""
    arguments = [argument for mention in mentions for argument in mention.arguments]
    entity_ids = {argument.entity for argument in arguments if argument.role == "Place"}
    locations = [entity.location for entity in state.entities or () if entity.id in entity_ids and entity.location]
    return [
        candidate.place
        for location in locations
        for candidate in gazetteer.find_candidates(location.name or "")
        if candidate.place.geonames_id == location.geonames_id
    ]


def conflicts_with_caption(
    gazetteer: Gazetteer, state: DocumentState, text: TypedMention[TextMention], image_id: str
) -> bool:
    """Return whether the caption of the image `image_id` gives another date or place than the mention `text` has."""
    if text.mention.caption_of:
        return False
    same_type = [other.mention for other in state.text_mentions if other.type_name == text.type_name]
    caption_mentions = [mention for mention in same_type if mention.caption_of == image_id]
    times = state.times or []
    # A day in a caption is the image's. A year or a month may be background, unless it is the event's.
    caption_dates = _list_dates(time for time in times if time.caption_of == image_id)
    caption_dates = [(start, end) for start, end in caption_dates if start == end]
    caption_dates += _list_argument_dates(times, caption_mentions)
    event_dates = _list_argument_dates(times, [text.mention])
    article_dates = _list_dates(time for time in times if not time.caption_of)
    if has_date_conflict(caption_dates, event_dates, article_dates, state.document_date):
        return True
    return has_place_conflict(
        _list_places(gazetteer, state, caption_mentions), _list_places(gazetteer, state, [text.mention])
    )
