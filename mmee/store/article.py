"""A view of one result that resolves entity ids, sentences and evidence."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from mmee.document import PassageKey
from mmee.entities import Entity
from mmee.events import Event, Result, TextArgument, TextMention
from mmee.geodesy import Coordinates
from mmee.spans import Span
from mmee.store.event_types import CIRCUMSTANCE_ROLES
from mmee.store.records import Evidence
from mmee.store.spacetime import DayRange, parse_day, parse_time_range

type SentenceKey = tuple[PassageKey, int, int]  # a passage, and the offsets of one of its sentences

# Only for spans that come with no sentence, such as entity mentions and gold labels.
_SENTENCE_BOUNDARY = re.compile(r"\n\s*|(?<=[^\W_A-Z]{2}[.!?])[\"\u201d]?\s+|(?<=[\u3002\uff01\uff1f])")
_MAX_CONTEXT_LENGTH = 500  # characters of a sentence on each side of the span
_MAX_CONTAINMENT_DEPTH = 4


@dataclass(eq=False)
class ActualEvent:
    """An `event` that took place, with only its actual `text_mentions`."""

    event: Event
    id: str
    text_mentions: list[TextMention]
    sentences: set[SentenceKey]
    participants: set[str]  # entity ids, or the text of named arguments that have none
    days: DayRange | None
    location: Entity | None

    @property
    def type(self) -> str:
        return self.event.type

    @property
    def mention_count(self) -> int:
        return len(self.text_mentions) + len(self.event.image_mentions)


def is_named(entity: Entity) -> bool:
    """Whether `entity` has a proper name."""
    kinds = {mention.kind for mention in entity.mentions}
    return bool(entity.name) and ("name" in kinds or (kinds <= {None} and is_capitalized(entity.name or "")))


def is_capitalized(text: str) -> bool:
    """Whether `text` looks like a name where the result does not say. The length excludes most pronouns."""
    return text[:1].isupper() and len(text) > 4


class Article:
    """`result`, which is stored under the document key `key`."""

    def __init__(self, result: Result, key: str) -> None:
        self.result = result
        self.key = key
        self.day = parse_day(result.date)
        self.passages = result.get_passages()
        self.entities = {entity.id: entity for entity in result.entities or ()}
        self._containers = {
            relation.head: relation.tail for relation in result.relations or () if relation.type == "Located-In"
        }

    @cached_property
    def _sentence_starts(self) -> dict[PassageKey, list[int]]:
        return {
            key: [0, *(match.end() for match in _SENTENCE_BOUNDARY.finditer(text)), len(text)]
            for key, text in self.passages.items()
        }

    def find_sentence(self, passage_key: PassageKey, span: Span, sentence: Span | None = None) -> SentenceKey:
        """Return the sentence around `span` in the passage `passage_key`. It is `sentence` if that is given."""
        if sentence and sentence.start <= span.start and span.end <= sentence.end:
            start = sentence.start
            end = sentence.end
        else:
            starts = self._sentence_starts.get(passage_key, [0])
            start = starts[bisect_right(starts, span.start) - 1]
            end = starts[min(bisect_right(starts, span.end - 1), len(starts) - 1)]
        return passage_key, max(start, span.start - _MAX_CONTEXT_LENGTH), min(end, span.end + _MAX_CONTEXT_LENGTH)

    def get_sentence_text(self, sentence: SentenceKey) -> str:
        """Return the text of `sentence` without trailing white space."""
        passage_key, start, end = sentence
        return self.passages.get(passage_key, "")[start:end].rstrip()

    def get_span_text(self, passage_key: PassageKey, span: Span) -> str:
        """Return the text of `span`, which is in the passage `passage_key`."""
        return span.text or self.passages.get(passage_key, "")[span.start : span.end]

    def build_evidence(self, passage_key: PassageKey, span: Span, sentence: Span | None = None) -> Evidence:
        """Return the sentence around `span` as evidence. The parameters are those of `find_sentence`."""
        sentence_key = self.find_sentence(passage_key, span, sentence)
        start = sentence_key[1]
        text = self.get_sentence_text(sentence_key)
        return Evidence(
            document=self.key,
            sentence=text,
            start=start,
            end=start + len(text),
            highlight=(span.start - start, span.end - start),
            in_title=passage_key.in_title,
            caption_of=passage_key.caption_of,
        )

    def get_argument_key(self, mention: TextMention, argument: TextArgument) -> str:
        """Return the entity id of `argument` of `mention`, or its text if it has none."""
        return argument.entity or self.get_span_text(mention.passage_key, argument)

    def find_geocoded(self, entity: Entity | None) -> Entity | None:
        """Return `entity` if it has coordinates, or else the smallest location around it that has."""
        for _ in range(_MAX_CONTAINMENT_DEPTH):
            if entity is None or entity.location:
                return entity
            entity = self.entities.get(self._containers.get(entity.id, ""))
        return None

    def find_coordinates(self, entity: Entity | None) -> Coordinates | None:
        """Return the coordinates of `find_geocoded(entity)`."""
        geocoded = self.find_geocoded(entity)
        return (geocoded.location.latitude, geocoded.location.longitude) if geocoded and geocoded.location else None

    def is_nested(self, entity: Entity | None, other: Entity | None) -> bool:
        """Whether one of two locations contains the other, as a country contains its cities."""
        return self._is_inside(entity, other) or self._is_inside(other, entity)

    def _is_inside(self, entity: Entity | None, container: Entity | None) -> bool:
        for _ in range(_MAX_CONTAINMENT_DEPTH):
            if entity is None or entity is container:
                return entity is not None
            entity = self.entities.get(self._containers.get(entity.id, ""))
        return False

    def find_actual_events(self) -> list[ActualEvent]:
        """Return the events that have an actual text mention, or only image mentions."""
        events = []
        for number, event in enumerate(self.result.events, 1):
            mentions = [mention for mention in event.text_mentions if mention.realis in (None, "actual")]
            if mentions or (event.image_mentions and not event.text_mentions):
                events.append(self._build_actual_event(event, event.id or f"v{number}", mentions))
        return events

    def _build_actual_event(self, event: Event, event_id: str, mentions: list[TextMention]) -> ActualEvent:
        sentences = {self.find_sentence(mention.passage_key, mention.trigger, mention.sentence) for mention in mentions}
        participants = {
            self.get_argument_key(mention, argument)
            for mention in mentions
            for argument in mention.arguments
            if argument.role not in CIRCUMSTANCE_ROLES and (argument.entity or is_capitalized(argument.text or ""))
        }
        participants.update(participant.entity for participant in event.participants or ())
        location = self.entities.get(event.location or "")
        return ActualEvent(event, event_id, mentions, sentences, participants, parse_time_range(event.time), location)
