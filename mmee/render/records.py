"""The display text of an event's resolved record, shared by the report and the terminal summary."""

from collections import defaultdict
from typing import NamedTuple

from mmee.entities import Entity, Quantity, TimeRange
from mmee.events import Event, Result, TextArgument
from mmee.render.clause import get_phrase, get_role_rank, get_span_text

QUALIFIER_PREFIXES = {"exact": "", "at_least": "at least ", "at_most": "at most ", "about": "about "}


class Filler(NamedTuple):
    """The display text of a participant or an argument."""

    role: str
    name: str
    entity_id: str | None
    quantity: str | None
    is_alleged: bool


class EventLocation(NamedTuple):
    name: str
    entity_id: str
    country_code: str | None


class EventRecord(NamedTuple):
    participants: list[Filler]
    time: str | None
    location: EventLocation | None
    realis: str | None  # set if no mention says that the event happened, so that the record does not read as fact


class RecordFormatter:
    """Resolves the entity ids of one result to display text."""

    def __init__(self, result: Result) -> None:
        self.passages = defaultdict(str, result.get_passages())
        self._entities = {entity.id: entity for entity in result.entities or []}

    def get_entity_name(self, entity_id: str) -> str:
        """Return the entity's name, or else its longest mention, or else `entity_id`."""
        entity = self._entities.get(entity_id) or Entity(id=entity_id)
        if entity.name:
            return entity.name
        texts = (get_span_text(mention, self.passages[mention.passage_key]) for mention in entity.mentions)
        return max(texts, key=len, default=entity_id)

    def describe_event(self, event: Event) -> EventRecord | None:
        """Return the record of `event`, or None if it has no participant, time or location."""
        participants = [
            Filler(
                role=participant.role,
                name=self.get_entity_name(participant.entity),
                entity_id=participant.entity,
                quantity=format_quantity(participant.quantity),
                is_alleged=participant.attribution == "alleged",
            )
            for participant in event.participants or []
            # The location has its own row.
            if not (participant.entity == event.location and get_role_rank(participant.role))
        ]
        location = None if event.location is None else self._describe_location(event.location)
        time = format_time_range(event.time)
        if not (participants or time or location):
            return None
        realis_values = {mention.realis or "actual" for mention in event.text_mentions}
        realis = None if "actual" in realis_values else " or ".join(sorted(realis_values)) or None
        return EventRecord(participants, time, location, realis)

    def _describe_location(self, entity_id: str) -> EventLocation:
        name = self.get_entity_name(entity_id)
        entity = self._entities.get(entity_id)
        if entity is None or entity.location is None:
            return EventLocation(name, entity_id, None)
        gazetteer_name = entity.location.name or name
        if gazetteer_name.casefold() not in name.casefold():
            name = f"{name} ({gazetteer_name})"
        return EventLocation(name, entity_id, entity.location.country_code)


def describe_argument(argument: TextArgument, passage: str) -> Filler:
    """Return the display text of `argument`, whose offsets index `passage`. A phrase includes its quantity."""
    return Filler(
        role=argument.role,
        name=get_phrase(argument, passage),
        entity_id=argument.entity,
        quantity=None if argument.phrase else format_quantity(argument.quantity),
        is_alleged=argument.attribution == "alleged",
    )


def format_quantity(quantity: Quantity | None) -> str | None:
    """Return text such as "at least 14", or None if `quantity` has no value or is exactly 1."""
    if quantity is None or quantity.value is None or (quantity.value == 1 and quantity.qualifier == "exact"):
        return None
    return f"{QUALIFIER_PREFIXES[quantity.qualifier]}{quantity.value:,}".removesuffix(".0")


def format_time_range(time: TimeRange | None) -> str | None:
    """Return one date, a closed range or an open range, or None if `time` has no bound."""
    if time is None or not (time.earliest or time.latest):
        return None
    if not time.latest:
        return f"{time.earliest} or later"
    if not time.earliest:
        return f"{time.latest} or earlier"
    return time.earliest if time.earliest == time.latest else f"{time.earliest} to {time.latest}"
