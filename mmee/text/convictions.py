"""Makes the attribution of a perpetrator consistent across the events of one act."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from mmee.document import PassageKey
from mmee.events import Event, TextMention
from mmee.text.allegations import CONVICTION_TYPES, PERPETRATOR_ROLES

_RECENT_PERIOD = timedelta(days=31)


def _iter_asserted_ids(event: Event, role: str | None = None) -> Iterator[tuple[TextMention, str]]:
    """Yield each actual mention of `event` with each entity that it does not allege, in `role` if that is given."""
    for mention in event.text_mentions:
        for argument in mention.arguments if mention.realis == "actual" else ():
            if argument.entity and argument.attribution != "alleged" and role in (None, argument.role):
                yield mention, argument.entity


def _get_sentence_key(mention: TextMention) -> tuple[PassageKey, int]:
    return mention.passage_key, (mention.sentence or mention.trigger).start


class _Convictions:
    def __init__(self, events: Sequence[Event]) -> None:
        self._sentence_keys = set()
        self._latest_dates: dict[str, str] = {}
        for event in filter(lambda event: event.type in CONVICTION_TYPES, events):
            for mention, entity_id in _iter_asserted_ids(event, "Defendant"):
                self._sentence_keys.add((entity_id, _get_sentence_key(mention)))
                earliest = (event.time and event.time.earliest) or ""
                self._latest_dates[entity_id] = max(earliest, self._latest_dates.get(entity_id, ""))

    def find_convicted_ids(self, act: Sequence[Event], document_date: date | None) -> set[str]:
        """Return the participants of the events `act` who are convicted of it, as opposed to an earlier offence.

        One sentence states both, or the conviction is dated after the act, or recently if the act has no date.
        """
        convicted_ids = {
            entity_id
            for event in act
            for mention, entity_id in _iter_asserted_ids(event)
            if (entity_id, _get_sentence_key(mention)) in self._sentence_keys
        }
        recent_date = document_date and (max(document_date, date.min + _RECENT_PERIOD) - _RECENT_PERIOD).isoformat()
        if bound := max((event.time.latest or "" for event in act if event.time), default=recent_date):
            entity_ids = (participant.entity for event in act for participant in event.participants or ())
            convicted_ids.update(entity_id for entity_id in entity_ids if self._latest_dates.get(entity_id, "") > bound)
        return convicted_ids


def reconcile_attributions(events: Sequence[Event], document_date: date | None) -> None:
    """Update the participants of `events`, which have ids. An act is an event with those that are `part_of` it.

    A perpetrator who is alleged in one event of an act is alleged in all, unless the article reports a conviction.
    """
    convictions = _Convictions(events)
    acts = defaultdict(list)
    for event in events:
        acts[event.part_of or event.id].append(event)
    for act in acts.values():
        participants = [(event.type, participant) for event in act for participant in event.participants or ()]
        perpetrators = [item for event_type, item in participants if (event_type, item.role) in PERPETRATOR_ROLES]
        alleged_ids = {participant.entity for participant in perpetrators if participant.attribution == "alleged"}
        for participant in perpetrators:
            if participant.entity in alleged_ids:
                participant.attribution = "alleged"
        convicted_ids = convictions.find_convicted_ids(act, document_date)
        for _, participant in participants:
            if participant.attribution == "alleged" and participant.entity in convicted_ids:
                participant.attribution = "asserted"
