"""Scores of entities, coreference, relations, times, locations and the event record, over aligned spans."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import Any

from mmee.entities import Entity, Location, Relation, TimeExpression
from mmee.events import Event, Result
from mmee.geodesy import compute_distance_km
from mmee.scoring.alignment import SpanItem, align_spans
from mmee.scoring.clusters import ClusterCounts, score_clusters
from mmee.scoring.counts import Counts
from mmee.scoring.labels import LabelScope
from mmee.scoring.matching import Matches, group_by, match_items

MAX_LOCATION_DISTANCE_KM = 161
COREFERENCE_ENTITY_TYPES = ("PER", "ORG", "GPE")

_SYMMETRIC_RELATIONS = ("Family-Of",)


def _have_same_geonames_id(first: Location | None, second: Location | None) -> bool:
    return bool(first and second and first.geonames_id is not None and first.geonames_id == second.geonames_id)


def iter_entity_items(document: Result) -> Iterator[SpanItem[Entity]]:
    """Yield the entity mentions of `document`. A mention's `type` overrides its entity's."""
    for entity in document.entities or ():
        for mention in entity.mentions:
            yield SpanItem(mention.passage_key, mention, entity, (mention.model_extra or {}).get("type", entity.type))


def iter_trigger_items(document: Result) -> Iterator[SpanItem[Event]]:
    """Yield the triggers of `document`, of any type."""
    for event in document.events:
        for mention in event.text_mentions:
            yield SpanItem(mention.passage_key, mention.trigger, event, event.type, mention.score)


def iter_time_items(document: Result) -> Iterator[SpanItem[TimeExpression]]:
    """Yield the time expressions of `document`."""
    return (SpanItem(time.passage_key, time, time) for time in document.times or ())


def _is_name(item: SpanItem[Entity]) -> bool:
    return getattr(item.span, "kind", None) in (None, "name")


def _has_accepted_type(predicted: SpanItem[Entity], gold: SpanItem[Entity]) -> bool:
    accepted_types = (gold.referent.model_extra or {}).get("accepted_types") or ()
    return gold.type in (None, predicted.type) or predicted.type in accepted_types


class _AlignedItems[T]:
    """The items of a gold and a predicted document inside `scope`, and the predicted item of each gold one."""

    def __init__(self, predicted: Iterable[SpanItem[T]], gold: Iterable[SpanItem[T]], scope: LabelScope) -> None:
        self.predicted = [item for item in predicted if not scope.find_exclusion(item.passage_key, item.span)]
        self.gold = [item for item in gold if not scope.find_exclusion(item.passage_key, item.span)]
        self.alignment = align_spans(self.predicted, self.gold)

    def score_coreference(self, gold_items: list[SpanItem[T]]) -> ClusterCounts:
        """A gold item with no predicted one is a singleton."""
        predicted_clusters: dict[SpanItem[T], Hashable] = {
            item: id(self.alignment[item].referent) if item in self.alignment else item for item in gold_items
        }
        return score_clusters({item: id(item.referent) for item in gold_items}, predicted_clusters)


class DocumentMatcher:
    """Scores the document-level annotations of `predicted` against those of `gold`, inside `scope`."""

    def __init__(self, predicted: Result, gold: Result, scope: LabelScope) -> None:
        self._predicted = predicted
        self._gold = gold
        self._scope = scope

    def _align_items[T](self, iter_items: Callable[[Result], Iterable[SpanItem[T]]]) -> _AlignedItems[T]:
        return _AlignedItems(iter_items(self._predicted), iter_items(self._gold), self._scope)

    @cached_property
    def _entities(self) -> _AlignedItems[Entity]:
        return self._align_items(iter_entity_items)

    @cached_property
    def _triggers(self) -> _AlignedItems[Event]:
        return self._align_items(iter_trigger_items)

    @cached_property
    def _gold_entity_ids(self) -> dict[str, set[str]]:
        """For each predicted entity id, the ids of the gold entities with which it shares a mention."""
        gold_ids = defaultdict(set)
        for gold, predicted in self._entities.alignment.items():
            gold_ids[predicted.referent.id].add(gold.referent.id)
        return dict(gold_ids)

    def match_entity_mentions(self) -> Matches:
        """A prediction that the corpus would not label is left out, unless it is aligned with a gold mention."""
        entities = self._entities
        aligned = set(entities.alignment.values())
        types = self._scope.entity_types
        names_only = "entities" not in self._scope.parts
        predicted = [
            item
            for item in entities.predicted
            if item in aligned or ((types is None or item.type in types) and (not names_only or _is_name(item)))
        ]
        correct = [(item, gold) for gold, item in entities.alignment.items() if _has_accepted_type(item, gold)]
        return Matches(predicted, entities.gold, correct)

    def score_entity_coreference(self) -> ClusterCounts:
        gold_items = [item for item in self._entities.gold if item.type in (None, *COREFERENCE_ENTITY_TYPES)]
        return self._entities.score_coreference(gold_items)

    def score_event_coreference(self) -> ClusterCounts:
        return self._triggers.score_coreference(list(self._triggers.alignment))

    def match_relations(self) -> Matches:
        gold_ids = self._gold_entity_ids
        types = self._scope.relation_types

        def select_labelled(relations: list[Relation] | None) -> list[Relation]:
            return [relation for relation in relations or () if types is None or relation.type in types]

        def is_match(predicted: Relation, gold: Relation) -> bool:
            orders = [(gold.head, gold.tail)]
            if gold.type in _SYMMETRIC_RELATIONS:
                orders.append((gold.tail, gold.head))
            return any(head in gold_ids[predicted.head] and tail in gold_ids[predicted.tail] for head, tail in orders)

        relations = select_labelled(self._predicted.relations)
        predicted = [relation for relation in relations if relation.head in gold_ids and relation.tail in gold_ids]
        return match_items(predicted, select_labelled(self._gold.relations), attrgetter("type"), is_match)

    def score_time_values(self) -> Counts:
        times = self._align_items(iter_time_items)
        correct = sum(gold.referent.value == predicted.referent.value for gold, predicted in times.alignment.items())
        return Counts(correct, len(times.predicted), len(times.gold))

    def score_locations(self) -> Counts:
        counts = Counts()
        for item in filter(_is_name, self._entities.gold):
            if gold := item.referent.location:
                aligned = self._entities.alignment.get(item)
                predicted = aligned.referent.location if aligned else None
                is_near = predicted is not None and compute_distance_km(predicted, gold) <= MAX_LOCATION_DISTANCE_KM
                counts += Counts(is_near or _have_same_geonames_id(predicted, gold), predicted is not None, 1)
        return counts

    @cached_property
    def _event_pairs(self) -> list[tuple[Event, Event]]:
        """Each gold event that has an aligned trigger, after the predicted event that holds most of those."""
        alignment = self._triggers.alignment
        pairs = []
        gold_items = (item for item in self._triggers.gold if item in alignment)
        for items in group_by(gold_items, lambda item: id(item.referent)).values():
            events = [alignment[item].referent for item in items]
            trigger_counts = Counter(map(id, events))
            pairs.append((max(events, key=lambda event: trigger_counts[id(event)]), items[0].referent))
        return pairs

    def _score_record_field(self, get_value: Callable[[Event], Any], is_match: Callable[[Any, Any], bool]) -> Counts:
        values = [(get_value(predicted), get_value(gold)) for predicted, gold in self._event_pairs]
        labelled = [(predicted, gold) for predicted, gold in values if gold]
        agreements = [is_match(predicted, gold) for predicted, gold in labelled if predicted]
        return Counts(sum(agreements), len(agreements), len(labelled))

    def score_event_dates(self) -> Counts:
        def get_bounds(event: Event) -> tuple[str | None, str | None] | None:
            time = event.time
            return (time.earliest, time.latest) if time and (time.earliest or time.latest) else None

        return self._score_record_field(get_bounds, lambda predicted, gold: predicted == gold)

    def score_event_locations(self) -> Counts:
        """A location is correct if its entity shares a mention or a GeoNames id with the gold one."""
        predicted_locations = {entity.id: entity.location for entity in self._predicted.entities or ()}
        gold_locations = {entity.id: entity.location for entity in self._gold.entities or ()}

        def is_match(predicted_id: str, gold_id: str) -> bool:
            shares_mention = gold_id in self._gold_entity_ids.get(predicted_id, ())
            return shares_mention or _have_same_geonames_id(
                predicted_locations.get(predicted_id), gold_locations.get(gold_id)
            )

        return self._score_record_field(attrgetter("location"), is_match)
