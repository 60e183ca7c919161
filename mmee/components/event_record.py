"""Resolves each event's participants, cause, time and location from the whole article."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from typing import Any

from mmee.components.event_coreference import index_article
from mmee.components.state import Component, DocumentState
from mmee.entities import Entity, Relation, TimeRange
from mmee.events import Event, round_score
from mmee.text.article_index import ArticleIndex
from mmee.text.convictions import reconcile_attributions
from mmee.text.heads.event_record import ChoiceBatch, RecordRanker
from mmee.text.participants import merge_participants
from mmee.text.record_candidates import TASKS, RecordCandidates, Task
from mmee.values.places import normalize_place_name

_BATCH_CHOICE_COUNT = 128
_MIN_CONTAINER_PROBABILITY = 0.45  # of a county, and of a town that stands for an uncertain site

type _Distribution = dict[Any, float]  # the probability of each value, and of None


class EventRecordResolver(Component):
    """A site in no known town gains a Located-In relation to the event's town, or else county, if probable.

    It uses `times`, `document_date` and `relations` if an earlier component assigns them.
    """

    requires = frozenset({"encoded_sentences", "passage_keys", "entities", "text_mentions", "events"})
    assigns = frozenset({"events", "relations"})

    def __init__(self, ranker: RecordRanker) -> None:
        self._ranker = ranker
        self._thresholds = dict(zip(TASKS, ranker.thresholds.tolist(), strict=True))

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            self._annotate_document(state)

    def _annotate_document(self, state: DocumentState) -> None:
        article = index_article(state)
        for event in state.events:
            event.participants = merge_participants(event.text_mentions, article.entities, article.find_first_conjunct)
            event.time = None
            event.location = None
        candidates = RecordCandidates(article, state.events, state.document_date)
        for event, (causes,) in self._iter_distributions(article, candidates, "part_of"):
            event.part_of = _select_value(causes, self._thresholds["part_of"])
        for event, (times,) in self._iter_distributions(article, candidates, "time"):
            if dates := _select_value(times, self._thresholds["time"]):
                event.time = TimeRange(earliest=dates[0], latest=dates[1])
        relations = self._assign_locations(article, candidates)
        if state.relations is not None:
            state.relations += relations
        reconcile_attributions(state.events, state.document_date)

    def _assign_locations(self, article: ArticleIndex, candidates: RecordCandidates) -> list[Relation]:
        """Give each event its most specific probable place, or else its city. Return the implied relations."""
        threshold = self._thresholds["location"]
        relations: dict[str, Relation] = {}
        for event, outputs in self._iter_distributions(article, candidates, "location"):
            places, cities = (_merge_namesakes(article, output) for output in outputs)
            # The probabilities of the towns are conditional on the event having a location.
            towns = _condition_on_gpe(article, cities, cities[None], lambda key: not article.is_region(key))
            counties = _condition_on_gpe(article, places, 0, article.is_county)
            town_id = _select_value(towns, threshold)
            event.location = _select_value(places, threshold)
            if not event.location:
                is_probable = town_id and towns[town_id] * (1 - places[None]) >= _MIN_CONTAINER_PROBABILITY
                event.location = town_id if is_probable else None
                continue
            container_id = town_id or _select_value(counties, _MIN_CONTAINER_PROBABILITY)
            if container_id and _lacks_container(article, event.location, container_id):
                score = round_score((towns | counties)[container_id])
                relation = Relation(type="Located-In", head=event.location, tail=container_id, score=score)
                relations.setdefault(event.location, relation)
        return list(relations.values())

    def _iter_distributions(
        self, article: ArticleIndex, candidates: RecordCandidates, task: Task
    ) -> Iterator[tuple[Event, list[_Distribution]]]:
        """Yield each event that has candidates in `task`, with a distribution for each output of the ranker."""
        for choices in batched(candidates.iter_choices(task), _BATCH_CHOICE_COUNT, strict=False):
            probabilities = self._ranker(task, ChoiceBatch.from_choices(article.sentences, choices)).exp()
            for choice, outputs in zip(choices, probabilities.transpose(0, 1).tolist(), strict=True):
                yield choice.event, [dict(zip(choice.values, row, strict=False)) for row in outputs]


def _merge_namesakes(article: ArticleIndex, places: _Distribution) -> _Distribution:
    """Give the most probable of the entities that have one name their summed probability."""
    best_ids: dict[str, str] = {}
    merged: _Distribution = defaultdict(float, {None: places[None]})
    for entity_id in sorted(filter(None, places), key=lambda key: -places[key]):
        name = normalize_place_name(article.entities[entity_id].name or entity_id)
        merged[best_ids.setdefault(name, entity_id)] += places[entity_id]
    return merged


def _select_value(distribution: _Distribution, threshold: float) -> Any:
    """Return the most probable value other than None if it reaches `threshold`, else None."""
    value = max(filter(None, distribution), key=distribution.__getitem__, default=None)
    return value if value and distribution[value] >= threshold else None


def _is_gpe(entity: Entity) -> bool:
    """The tagger labels some towns LOC, which the gazetteer then lists."""
    return entity.type == "GPE" or (entity.type == "LOC" and entity.location is not None)


def _condition_on_gpe(
    article: ArticleIndex, places: _Distribution, null_probability: float, is_selected: Callable[[str], bool]
) -> _Distribution:
    """Return the GPEs of `places` that `is_selected` accepts, normalised over all GPEs and `null_probability`."""
    gpes = {key: value for key, value in places.items() if key and value and _is_gpe(article.entities[key])}
    total = null_probability + sum(gpes.values())
    return {key: value / total for key, value in gpes.items() if is_selected(key)}


def _lacks_container(article: ArticleIndex, place_id: str, container_id: str) -> bool:
    """Whether `place_id` is a site or a district that is in no town, and in no region that excludes `container_id`."""
    entities = article.entities
    chain = [place_id, *article.list_containers(place_id)]
    if container_id in chain or article.is_region(place_id) or article.is_inside(container_id, place_id):
        return False
    located_ids = (item for item in chain if entities[item].type == "GPE" and entities[item].location)
    return all(article.is_region(item) and article.is_inside(container_id, item) for item in located_ids)
