"""An article's triggers, entities and relations by word position, for the features of the event heads."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mmee.document import PassageKey
from mmee.entities import Entity, Relation, TimeExpression
from mmee.events import TextArgument, TextMention
from mmee.spans import InPassage, Span
from mmee.text.entity_decoding import find_head_word
from mmee.text.graph_encoder import EncodedSentence
from mmee.values.places import Place, PlaceKind
from mmee.values.timex import convert_timex_to_range

type DateRange = tuple[str, str]  # ISO 8601 dates, both inclusive

_COUNT_BOUNDS = (0, 1, 2, 3, 5, 8, 15)
_COUNTY_SUFFIX = re.compile(r" (?:county|co\.?|parish|district|province)$", re.IGNORECASE)
_MAX_TREE_DEPTH = 12
_MAX_CONTAINER_COUNT = 6


class WordPosition(NamedTuple):
    sentence_index: int
    word_index: int


@dataclass(eq=False)
class Trigger:
    """A text mention of an event. Instances compare by identity."""

    type_name: str
    mention: TextMention
    position: WordPosition
    arguments: dict[str, list[TextArgument]]  # by role
    entity_ids: set[str]


@dataclass(eq=False)
class DatedExpression:
    expression: TimeExpression
    position: WordPosition
    dates: DateRange


def bucket_count(count: int) -> int:
    """Return the index of the range that holds `count`. Ranges widen with the count."""
    return bisect_left(_COUNT_BOUNDS, count)


def has_name(entity: Entity) -> bool:
    return any(mention.kind == "name" for mention in entity.mentions)


def map_containers(relations: Iterable[Relation]) -> dict[str, list[str]]:
    """Map the head of each Located-In relation among `relations` to its tails."""
    containers = defaultdict(list)
    for relation in relations:
        if relation.type == "Located-In":
            containers[relation.head].append(relation.tail)
    return containers


def list_containers(containers: Mapping[str, Sequence[str]], entity_id: str) -> list[str]:
    """Return the first ids that are reachable from `entity_id` in `containers`, the closest first."""
    chain = [entity_id]
    for index in range(_MAX_CONTAINER_COUNT):
        if index < len(chain):
            chain += [tail for tail in containers.get(chain[index], ())[:_MAX_CONTAINER_COUNT] if tail not in chain]
    return chain[1:]


class ArticleIndex:
    """`triggers` follow the order of `mentions`, which are (event type, mention) pairs."""

    def __init__(
        self,
        sentences: Sequence[EncodedSentence],
        passage_keys: Sequence[PassageKey],
        mentions: Iterable[tuple[str, TextMention]],
        entities: Iterable[Entity],
        relations: Iterable[Relation],
        times: Iterable[TimeExpression],
        places: Mapping[str, Place],
    ) -> None:
        self.places = places
        self.sentences = sentences
        self.passage_keys = passage_keys
        self._passages: dict[PassageKey, list[int]] = defaultdict(list)
        for index, key in enumerate(passage_keys):
            self._passages[key].append(index)
        self.entities = {entity.id: entity for entity in entities}
        self.named_ids = {entity.id for entity in self.entities.values() if has_name(entity)}
        self.relations = list(relations)
        self._containers = map_containers(self.relations)
        self.triggers = [self._build_trigger(type_name, mention) for type_name, mention in mentions]
        self.sentence_triggers: dict[int, list[Trigger]] = defaultdict(list)
        for trigger in self.triggers:
            self.sentence_triggers[trigger.position.sentence_index].append(trigger)
        self.sentence_dates: dict[int, list[DatedExpression]] = defaultdict(list)
        for expression in times:
            time = convert_timex_to_range(expression.value)
            if time and time.earliest and time.latest:
                position = self.find_position(expression, expression)
                dated = DatedExpression(expression, position, (time.earliest, time.latest))
                self.sentence_dates[position.sentence_index].append(dated)

    def _build_trigger(self, type_name: str, mention: TextMention) -> Trigger:
        arguments: dict[str, list[TextArgument]] = {}
        for argument in mention.arguments:
            arguments.setdefault(argument.role, []).append(argument)
        entity_ids = {argument.entity for argument in mention.arguments if argument.entity}
        return Trigger(type_name, mention, self.find_position(mention, mention.trigger), arguments, entity_ids)

    def find_position(self, record: InPassage, span: Span) -> WordPosition:
        """Return the head word of `span` in the passage of `record`, within the first sentence that it covers."""
        indices = self._passages[record.passage_key]
        row = bisect_right(indices, span.start, key=lambda index: self.sentences[index].sentence.offsets[-1][1])
        encoded = self.sentences[indices[row]]
        offsets = encoded.sentence.offsets
        first = bisect_right(offsets, span.start, key=lambda word: word[1])
        last = max(first, bisect_left(offsets, span.end, key=lambda word: word[0]) - 1)
        return WordPosition(indices[row], find_head_word(first, last, encoded.heads))

    def get_relation(self, position: WordPosition) -> str:
        """Return the dependency relation of the word at `position` to its head."""
        return self.sentences[position.sentence_index].relations[position.word_index]

    def get_passage_kind(self, position: WordPosition) -> str:
        key = self.passage_keys[position.sentence_index]
        return "title" if key.in_title else "body" if key.caption_of is None else "caption"

    def list_ancestors(self, position: WordPosition) -> list[int]:
        """Return the index of the word at `position`, followed by those of its closest ancestors in the parse."""
        heads = self.sentences[position.sentence_index].heads
        path = [position.word_index]
        while heads[path[-1]] != path[-1] and len(path) < _MAX_TREE_DEPTH:
            path.append(heads[path[-1]])
        return path

    def find_first_conjunct(self, record: InPassage, span: Span) -> int:
        """Return the word index of the first conjunct of the coordination that holds `span`, or else of its head."""
        position = self.find_position(record, span)
        relations = self.sentences[position.sentence_index].relations
        ancestors = self.list_ancestors(position)
        return next((index for index in ancestors if relations[index] != "conj"), ancestors[-1])

    def describe_path(self, source: WordPosition, target: WordPosition) -> str:
        """Return the capped numbers of arcs up from `source` and down to `target`, which are in one sentence."""
        target_path = self.list_ancestors(target)
        for up_count, word_index in enumerate(self.list_ancestors(source)):
            if word_index in target_path:
                return f"{min(up_count, 3)},{min(target_path.index(word_index), 4)}"
        return "none"

    def list_containers(self, entity_id: str) -> list[str]:
        """Return the ids of the entities that contain `entity_id` by Located-In relations, the closest first."""
        return list_containers(self._containers, entity_id)

    def is_inside(self, entity_id: str, container_id: str) -> bool:
        """Whether the relations or the gazetteer put the place `entity_id` in `container_id`."""
        chain = [entity_id, *self.list_containers(entity_id)]
        if container_id in chain[1:]:
            return True
        region = self.places.get(container_id)
        places = filter(None, map(self.places.get, chain))
        return bool(region and region.is_region and any(region.code in item.list_container_codes() for item in places))

    def is_region(self, entity_id: str) -> bool:
        """Whether `entity_id` is a county or a larger area. A bare "St. Louis" or "Naples" means the city."""
        place = self.places.get(entity_id)
        is_large = place is not None and place.kind < PlaceKind.COUNTY
        return (is_large and self.entities[entity_id].type == "GPE") or self.is_county(entity_id)

    def is_county(self, entity_id: str) -> bool:
        """Whether `entity_id` is a GPE that is named as a division, such as "Cook County"."""
        entity = self.entities[entity_id]
        return entity.type == "GPE" and bool(_COUNTY_SUFFIX.search(entity.name or ""))
