"""The dates, places and causes among which the head `event_record` chooses for an event, with their features."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from itertools import chain, islice
from typing import Literal

from mmee.entities import PLACE_TYPES, Entity
from mmee.events import Event
from mmee.ontology import causes_casualties
from mmee.spans import Span
from mmee.text.article_index import ArticleIndex, DateRange, Trigger, WordPosition, bucket_count
from mmee.text.event_pairs import find_overlapping_argument, iter_comparison_features
from mmee.text.pair_scorer import WordPair

type Task = Literal["part_of", "time", "location"]

TASKS: tuple[Task, ...] = ("part_of", "time", "location")  # the first gives features to the others
_CASUALTY_TYPES = ("Life.Die", "Life.Injure")
_TRAINED_CAUSE_TYPE = "Conflict.Attack"  # the head ranks any other cause as if it had this type

# These limits keep the cost of an event constant.
_MAX_TRIGGER_COUNT = 12
_MAX_OCCURRENCE_COUNT = 12
_MAX_CANDIDATE_COUNT = 16
_MAX_NAME_WORD_COUNT = 4
_LEADING_CANDIDATE_COUNT = 4
_SENTENCE_OFFSETS = (0, *(offset for distance in range(1, 25) for offset in (-distance, distance)))
_DURATION_BOUNDS = (0, 7, 31)  # in days
_STRONG_PREFIXES = ("self:", "cause:", "main:")
_DATELINE_END = re.compile(r"[^\n:\u2013\u2014-]{0,30}(?:[:\u2013\u2014]|--| -)")


@dataclass(eq=False)
class _Candidate[V]:
    value: V
    kind: str  # its entity type or its duration
    is_inside: Callable[[V], bool]  # whether another candidate's value contains it
    positions: list[WordPosition] = field(default_factory=list)
    features: set[str] = field(default_factory=set)  # those that do not depend on the event
    roles: list[tuple[Trigger, str]] = field(default_factory=list)  # the triggers of which it is an argument


@dataclass
class Choice:
    """The options of one event in one task. The first of `values` is None, which stands for no value."""

    event: Event
    values: list[Hashable]
    pairs: list[WordPair]


def _get_trained_role(role: str) -> str:
    """Return the name that the head knows the time or location role of an open event by."""
    return {"When": "Time", "Where": "Place"}.get(role, role)


def _build_date(dates: DateRange) -> _Candidate[DateRange]:
    earliest, latest = map(date.fromisoformat, dates)
    duration = bisect_left(_DURATION_BOUNDS, (latest - earliest).days)
    return _Candidate(dates, f"duration {duration}", lambda other: other[0] <= dates[0] and dates[1] <= other[1])


def _iter_context_words(article: ArticleIndex, position: WordPosition, kind: str) -> Iterator[str]:
    """Yield the preposition and two closest ancestors of the word at `position`, and the word if it names a site."""
    encoded = article.sentences[position.sentence_index]
    words = encoded.sentence.words
    if kind == "FAC":
        yield f"word={words[position.word_index].lower()}"
    for index in article.list_ancestors(position)[1:3]:
        yield f"ancestor={words[index].lower()}"
    for word, head, relation in zip(words, encoded.heads, encoded.relations, strict=True):
        if head == position.word_index and relation == "case":
            yield f"case={word.lower()}"


class _CandidateTable[V]:
    def __init__(self, candidates: Iterable[_Candidate[V]]) -> None:
        self._candidates = sorted(candidates, key=lambda candidate: candidate.positions[0])
        self._by_sentence = defaultdict(list)
        for rank, candidate in enumerate(self._candidates):
            candidate.features.add(f"kind={candidate.kind}")
            candidate.features.add(f"rank={bucket_count(rank)}")
            candidate.features.add(f"first_sentence={bucket_count(candidate.positions[0].sentence_index)}")
            candidate.features.add(f"frequency={bucket_count(len(candidate.positions))}")
            candidate.features.add(f"candidates={bucket_count(len(self._candidates))}")
            for position in candidate.positions:
                self._by_sentence[position.sentence_index].append((candidate, position))

    def select_nearest(self, triggers: Sequence[Trigger]) -> dict[_Candidate[V], tuple[WordPosition, Trigger]]:
        """Map the article's first candidates and those close to `triggers` to their closest occurrence and trigger."""
        selected: dict[_Candidate[V], tuple[WordPosition, Trigger]] = {}
        for offset in _SENTENCE_OFFSETS:
            if len(selected) >= min(len(self._candidates), _MAX_CANDIDATE_COUNT):
                break
            for trigger in triggers:
                for candidate, position in self._by_sentence.get(trigger.position.sentence_index + offset, ()):
                    selected.setdefault(candidate, (position, trigger))
        selected = dict(islice(selected.items(), _MAX_CANDIDATE_COUNT))
        for candidate in self._candidates[:_LEADING_CANDIDATE_COUNT]:
            selected.setdefault(candidate, (candidate.positions[0], triggers[0]))
        return selected


class RecordCandidates:
    """Builds the choices of `events`, whose text mentions are those of `article`."""

    def __init__(self, article: ArticleIndex, events: Sequence[Event], document_date: date | None) -> None:
        self._article = article
        self._document_date = document_date
        triggers = {id(trigger.mention): trigger for trigger in article.triggers}
        self._triggers = {
            id(event): [triggers[id(mention)] for mention in event.text_mentions[:_MAX_TRIGGER_COUNT]]
            for event in events
        }
        self._events = {triggers[id(mention)]: event for event in events for mention in event.text_mentions}
        self._text_events = [event for event in events if event.text_mentions]
        self._main_event = max(self._text_events, key=lambda event: len(event.text_mentions), default=None)
        self._entity_ids = {
            key: set().union(*(trigger.entity_ids for trigger in items)) for key, items in self._triggers.items()
        }

    def iter_choices(self, task: Task) -> Iterator[Choice]:
        """Yield the choice of each event that has a candidate in `task`."""
        if task == "part_of":
            return self._iter_cause_choices()
        if task == "time":
            return self._iter_choices(self._collect_dates(), self._text_events, self._describe_attachment)
        return self._iter_choices(self._collect_places(), self._text_events, self._describe_attachment)

    def _add_occurrence[V](self, candidate: _Candidate[V], position: WordPosition, span: Span) -> None:
        article = self._article
        candidate.positions.append(position)
        if len(candidate.positions) > _MAX_OCCURRENCE_COUNT:
            return
        triggers = article.sentence_triggers[position.sentence_index]
        candidate.features.add(f"passage={article.get_passage_kind(position)}")
        candidate.features.add(f"relation={article.get_relation(position)}")
        candidate.features.add(f"sentence_has_event={bool(triggers)}")
        candidate.features.update(_iter_context_words(article, position, candidate.kind))
        for trigger in triggers:
            if argument := find_overlapping_argument(trigger, span):
                candidate.roles.append((trigger, _get_trained_role(argument.role)))

    def _collect_dates(self) -> list[_Candidate[DateRange]]:
        candidates: dict[DateRange, _Candidate[DateRange]] = {}
        for item in chain.from_iterable(self._article.sentence_dates.values()):
            candidate = candidates.setdefault(item.dates, _build_date(item.dates))
            self._add_occurrence(candidate, item.position, item.expression)
            has_digit = any(map(str.isdigit, item.expression.text or ""))
            candidate.features.add(f"form={'T' in str(item.expression.value)},{has_digit}")
        day_ranks = {dates: rank for rank, dates in enumerate(sorted(key for key in candidates if key[0] == key[1]))}
        for dates, candidate in candidates.items():
            if dates in day_ranks:
                candidate.features.add(f"day_rank={min(day_ranks[dates], 2)},{day_ranks[dates] + 1 == len(day_ranks)}")
            if self._document_date:
                age = (self._document_date - date.fromisoformat(dates[0])).days
                candidate.features.add(
                    f"age={'future' if age < 0 else bucket_count(age if age < 9 else age // 30 + 9)}"
                )
        return list(candidates.values())

    def _collect_places(self) -> list[_Candidate[str]]:
        article = self._article
        candidates = {
            entity.id: self._build_place(entity)
            for entity in article.entities.values()
            if entity.type in PLACE_TYPES and entity.id in article.named_ids
        }
        for relation in article.relations:
            if relation.tail in candidates:
                head_type = article.entities[relation.head].type
                is_named = relation.head in article.named_ids
                candidates[relation.tail].features.add(f"tail_of={relation.type},{head_type},{is_named}")
            if relation.head in candidates:
                candidates[relation.head].features.add(
                    f"head_of={relation.type},{article.entities[relation.tail].type}"
                )
        for trigger in article.triggers:
            for argument in filter(lambda argument: argument.entity, trigger.mention.arguments):
                is_named = argument.entity in article.named_ids
                for container in article.list_containers(str(argument.entity)):
                    if container in candidates and len(candidates[container].roles) < 2 * _MAX_OCCURRENCE_COUNT:
                        candidates[container].roles.append(
                            (trigger, f"contains {_get_trained_role(argument.role)},{is_named}")
                        )
        type_counts = Counter(article.entities[entity_id].type for entity_id in candidates)
        for entity_id, candidate in candidates.items():
            entity_type = article.entities[entity_id].type
            candidate.features.add(f"place_types={entity_type},{min(type_counts['FAC'], 2)}")
        return list(candidates.values())

    def _build_place(self, entity: Entity) -> _Candidate[str]:
        article = self._article
        place = article.places.get(entity.id)
        kind = str(entity.type)
        if place and kind == "GPE":
            kind = place.kind.name if article.is_region(entity.id) else "town"
        candidate = _Candidate(entity.id, kind, partial(article.is_inside, entity.id))
        candidate.features.add(f"entity_type={entity.type}")
        candidate.features.add(f"geocoded={entity.type},{place is not None},{entity.location is not None}")
        if place:
            candidate.features.add(f"population={kind},{len(str(place.population))}")
        if entity.type != "GPE":
            words = re.sub(r"\d+", "0", str(entity.name)).lower().split()
            candidate.features.update(f"name_word={word}" for word in words[-_MAX_NAME_WORD_COUNT:])
        for mention in entity.mentions:
            position = article.find_position(mention, mention)
            self._add_occurrence(candidate, position, mention)
            sentence = article.sentences[position.sentence_index].sentence
            if mention.start == sentence.offsets[0][0] and _DATELINE_END.match(sentence.source, mention.end):
                candidate.features.add(f"dateline={article.get_passage_kind(position)}")
        return candidate

    def _describe_relatedness(self, event: Event, other: Event) -> Iterator[str]:
        """Yield the ways in which `other`, which has a candidate as an argument, is related to `event`."""
        if other is event:
            yield "self"
            return
        yield "other"
        if event.part_of and event.part_of in (other.id, other.part_of):
            yield "cause" if event.part_of == other.id else "sibling"
        elif other.part_of and other.part_of == event.id:
            yield "effect"
        elif other.type == event.type:
            yield "same_type"
        if other is self._main_event:
            yield "main"
        if self._entity_ids[id(event)] & self._entity_ids[id(other)]:
            yield "shared_entity"

    def _describe_attachment[V](self, event: Event, candidate: _Candidate[V]) -> set[str]:
        article = self._article
        features = set()
        role_counts: Counter[str] = Counter()
        for trigger, role in candidate.roles:
            for relatedness in self._describe_relatedness(event, self._events[trigger]):
                role_counts[f"{relatedness}:{role}"] += 1
            features.add(f"argument_of={trigger.type_name},{role}")
        features |= {*role_counts, *(f"{name},repeated" for name, count in role_counts.items() if count > 1)}
        for position in candidate.positions[:_MAX_OCCURRENCE_COUNT]:
            for trigger in article.sentence_triggers[position.sentence_index]:
                features |= {f"{name}:sentence" for name in self._describe_relatedness(event, self._events[trigger])}
                if self._events[trigger] is event:
                    features.add(f"path={article.describe_path(trigger.position, position)}")
        return features

    def _iter_cause_choices(self) -> Iterator[Choice]:
        candidates = [
            _Candidate(
                event, _TRAINED_CAUSE_TYPE, lambda _: False, [item.position for item in self._triggers[id(event)]]
            )
            for event in self._text_events
            if causes_casualties(event.type) and event.text_mentions[0].realis == "actual"
        ]
        effects = [event for event in self._text_events if event.type in _CASUALTY_TYPES]
        for choice in self._iter_choices(candidates, effects, self._describe_cause):
            choice.values = [value.id if isinstance(value, Event) else None for value in choice.values]
            yield choice

    def _describe_cause(self, event: Event, candidate: _Candidate[Event]) -> set[str]:
        features = set(self._describe_relatedness(event, candidate.value))
        for trigger in self._triggers[id(event)][:6]:
            for cause in self._triggers[id(candidate.value)][:6]:
                features.update(iter_comparison_features(self._article, cause, trigger))
                features |= {
                    f"shared={role},{cause_role}"
                    for role, arguments in trigger.arguments.items()
                    for cause_role, cause_arguments in cause.arguments.items()
                    if arguments[0].entity and arguments[0].entity == cause_arguments[0].entity
                }
        return features

    def _iter_choices[V](
        self,
        candidates: Sequence[_Candidate[V]],
        events: Sequence[Event],
        describe: Callable[[Event, _Candidate[V]], set[str]],
    ) -> Iterator[Choice]:
        table = _CandidateTable(candidates)
        for event in events if candidates else ():
            triggers = self._triggers[id(event)]
            event_features = {
                f"type={event.type}",
                f"realis={triggers[0].mention.realis}",
                f"mentions={bucket_count(len(event.text_mentions))}",
                f"event_sentence={bucket_count(triggers[0].position.sentence_index)}",
                f"has_cause={event.part_of is not None}",
                *(f"has_role={_get_trained_role(role)}" for trigger in triggers for role in trigger.arguments),
            }
            selected = table.select_nearest(triggers)
            attachments = {candidate: describe(event, candidate) for candidate in selected}
            strong = {
                key: {name for name in names if name.startswith(_STRONG_PREFIXES)} for key, names in attachments.items()
            }
            counts = Counter(chain.from_iterable(strong.values()))
            null_features = {f"null:{name}" for name in (*event_features, *counts)}
            choice = Choice(event, [None], [WordPair(triggers[0].position, triggers[0].position, null_features)])
            for candidate, (position, trigger) in selected.items():
                features = attachments[candidate] | candidate.features | event_features
                features.update(_compare_candidates(candidate, strong))
                features.update(f"{candidate.kind}:{name}" for name in (event.type, *strong[candidate]))
                offset = position.sentence_index - trigger.position.sentence_index
                features.add(f"offset={offset > 0},{bucket_count(abs(offset))}")
                features.add(f"nearest_rank={bucket_count(len(choice.values))}")
                choice.values.append(candidate.value)
                choice.pairs.append(WordPair(trigger.position, position, features))
            yield choice


def _compare_candidates[V](candidate: _Candidate[V], attachments: Mapping[_Candidate[V], set[str]]) -> Iterator[str]:
    """Yield the `attachments` of the other candidates, marked by whether they contain `candidate` or it them."""
    for other, names in attachments.items():
        if other is not candidate:
            prefix = (
                "outer"
                if candidate.is_inside(other.value)
                else "inner"
                if other.is_inside(candidate.value)
                else "rival"
            )
            yield f"{prefix}={candidate.kind},{other.kind}"
            yield from (f"{prefix}:{name}" for name in names)
