"""Builds a gold document from a row in the span layout, which every document-level reader produces.

A row has `id` and `text`, and lists of `entities`, `relations`, `times`, `events` and `validated_sentences`. A span
is `start` and `end` in code points. Mentions with the same `cluster` corefer.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from mmee.document import FORMAT
from mmee.entities import RELATION_SIGNATURES, Entity, EntityMention, Location, Participant, Relation, TimeExpression
from mmee.events import Event, Result, TextArgument, TextMention
from mmee.io.corpora.files import Row, SkipHandler, skip_inconsistent
from mmee.io.corpora.names import find_spelling
from mmee.io.corpora.schemas import CorpusSchema
from mmee.spans import Span

UNTYPED_EVENT = "Event"

_ANNOTATION_KEYS = ("entities", "relations", "times", "events", "templates", "toponyms", "validated_sentences")


def _drop_empty(**fields: Any) -> Row:
    return {name: value for name, value in fields.items() if value}


class DocumentBuilder:
    """Converts one `row` by `schema`. An inconsistent annotation is passed to `on_skip`, with `location`."""

    def __init__(self, row: Row, schema: CorpusSchema, location: str, on_skip: SkipHandler) -> None:
        if not isinstance(row["text"], str):
            raise TypeError("text must be a string")
        self._row = row
        self._schema = schema
        self._location = location
        self._on_skip = on_skip
        self._text: str = row["text"]
        self._title = self._text.partition("\n")[0] if schema.starts_with_title and "\n" in self._text else ""
        self._body_start = len(self._title) + 1 if self._title else 0
        self._mention_ids = {mention.get("id") for mention in row.get("entities") or []}
        self._entities_by_mention_id: dict[Hashable, Entity] = {}

    def build_document(self) -> Result:
        """Return the gold document. The row's other fields are kept."""
        fields = {key: value for key, value in self._row.items() if key not in _ANNOTATION_KEYS}
        fields["format"] = FORMAT
        fields["text"] = self._text[self._body_start :]
        fields |= _drop_empty(title=self._title)
        if "entities" in self._row:
            fields["entities"] = self._build_entities()
        if "relations" in self._row:
            relations = self._convert_each("relations", self._convert_relation)
            fields["relations"] = list({(item.type, item.head, item.tail): item for item in relations}.values())
        if "times" in self._row:
            fields["times"] = list(self._convert_each("times", self._convert_time))
        fields["events"] = [*self._build_events(), *self._convert_each("templates", self._convert_template)]
        return Result.model_validate(fields | self._describe_labels())

    def _describe_labels(self) -> Row:
        schema = self._schema
        has_events = "events" in self._row
        fields: Row = {"labelled": [part for part in schema.labelled if has_events or part != "event_coreference"]}
        type_maps = {"entities": schema.entity_types, "relations": schema.relation_types}
        labelled_types = {key: sorted(set().union(*type_map.values())) for key, type_map in type_maps.items()}
        fields |= _drop_empty(labelled_types=_drop_empty(**labelled_types))
        if "validated_sentences" in self._row:
            regions = self._convert_each("validated_sentences", self._convert_span)
            fields["labelled_regions"] = [{key: region[key] for key in region if key != "text"} for region in regions]
        return fields

    def _convert_each[T](self, key: str, convert: Callable[[Row], T | None], parent: Row | None = None) -> Iterator[T]:
        for number, annotation in enumerate((self._row if parent is None else parent).get(key) or [], 1):
            with skip_inconsistent(f"{self._location}: {key} item {number}", self._on_skip):
                if (converted := convert(annotation)) is not None:
                    yield converted

    def _convert_span(self, annotation: Row) -> Row:
        span = Span(start=annotation["start"], end=annotation["end"])
        if not span.start < span.end <= len(self._text):
            raise ValueError(f"offsets {span.start} to {span.end} are no span of the {len(self._text)} characters")
        text = self._text[span.start : span.end]
        if span.end <= len(self._title):
            return {"start": span.start, "end": span.end, "text": text, "in_title": True}
        if span.start < self._body_start:
            raise ValueError(f"offsets {span.start} to {span.end} cross the end of the title")
        return {"start": span.start - self._body_start, "end": span.end - self._body_start, "text": text}

    def _convert_time(self, annotation: Row) -> TimeExpression:
        fields = _drop_empty(value=annotation["value"], type=annotation.get("type"))
        return TimeExpression(**self._convert_span(annotation), **fields)

    def _group_by_cluster[T](self, key: str, convert: Callable[[Row], T | None]) -> list[list[tuple[Row, T]]]:
        def pair_with_annotation(annotation: Row) -> tuple[Row, T] | None:
            converted = convert(annotation)
            return None if converted is None else (annotation, converted)

        clusters = defaultdict(list)
        ordered = sorted(self._convert_each(key, pair_with_annotation), key=lambda pair: int(pair[0]["start"]))
        for annotation, converted in ordered:
            cluster = annotation.get(self._schema.cluster_key)
            clusters[object() if cluster in (None, "") else cluster].append((annotation, converted))
        return list(clusters.values())

    def _get_entity_types(self, annotation: Row) -> tuple[str, ...]:
        entity_types = self._schema.entity_types
        return entity_types.get(find_spelling(annotation["type"] or "", entity_types) or "", ())

    def _convert_entity_mention(self, annotation: Row) -> tuple[EntityMention, Location | None] | None:
        if not self._get_entity_types(annotation):
            return None
        kind = annotation.get("kind") or ("name" if "entity_names" in self._schema.labelled else None)
        mention = EntityMention(**self._convert_span(annotation), **_drop_empty(kind=kind))
        location = Location.model_validate(annotation["location"]) if annotation.get("location") else None
        if location and not (abs(location.latitude) <= 90 and abs(location.longitude) <= 180):
            raise ValueError(f"latitude {location.latitude} and longitude {location.longitude} are out of range")
        return mention, location

    def _build_entities(self) -> list[Entity]:
        entities: list[Entity] = []
        for cluster in self._group_by_cluster("entities", self._convert_entity_mention):
            mention_types = [self._get_entity_types(annotation) for annotation, _ in cluster]
            [(entity_types, _)] = Counter(mention_types).most_common(1)
            mentions = {}
            for (_, (mention, _)), types in zip(cluster, mention_types, strict=True):
                override = {} if types == entity_types else {"type": types[0]}
                mentions[mention.in_title, mention.start, mention.end] = mention.model_copy(update=override)
            names = [mention.text or "" for mention in mentions.values() if mention.kind == "name"]
            first_annotation, (first_mention, location) = cluster[0]
            entity = Entity(
                id=f"e{len(entities) + 1}",
                type=entity_types[0],
                name=max(names, key=len, default=first_mention.text),
                mentions=list(mentions.values()),
                location=location,
                **_drop_empty(
                    accepted_types=list(entity_types) if len(entity_types) > 1 else None,
                    cluster=first_annotation.get(self._schema.cluster_key),
                ),
            )
            entities.append(entity)
            self._entities_by_mention_id |= {annotation.get("id"): entity for annotation, _ in cluster}
        return entities

    def _find_entity(self, mention_id: Hashable) -> Entity | None:
        """Return None for no `mention_id`, and for a mention that was skipped or whose type is not read."""
        if mention_id is None:
            return None
        if mention_id not in self._mention_ids:
            raise ValueError(f"no entity has the id {mention_id}")
        return self._entities_by_mention_id.get(mention_id)

    def _convert_relation(self, annotation: Row) -> Relation | None:
        head = self._find_entity(annotation["head"])
        tail = self._find_entity(annotation["tail"])
        if head is None or tail is None or head is tail:
            return None
        corpus_type = find_spelling(annotation["type"], self._schema.relation_types) or ""
        if corpus_type in self._schema.inverted_relations:
            head, tail = tail, head
        for type_name in self._schema.relation_types.get(corpus_type, ()):
            head_types, tail_types = RELATION_SIGNATURES[type_name]
            if head.type in head_types and tail.type in tail_types:
                ids = sorted([head.id, tail.id]) if type_name == "Family-Of" else [head.id, tail.id]
                return Relation(type=type_name, head=ids[0], tail=ids[1])
        return None

    def _convert_text_mention(self, annotation: Row) -> TextMention:
        trigger = self._convert_span(annotation)
        in_title = trigger.pop("in_title", False)

        def convert_argument(argument: Row) -> TextArgument:
            span = self._convert_span(argument)
            if span.pop("in_title", False) != in_title:
                raise ValueError("only one of the argument and its trigger is in the title")
            entity = self._find_entity(argument.get("entity"))
            reference: Row = {"entity": entity.id, "entity_type": entity.type} if entity else {}
            return TextArgument(role=argument["role"], **span, **reference)

        arguments = list(self._convert_each("arguments", convert_argument, annotation))
        return TextMention(trigger=Span(**trigger), in_title=in_title, arguments=arguments)

    def _build_events(self) -> Iterator[Event]:
        for number, cluster in enumerate(self._group_by_cluster("events", self._convert_text_mention), 1):
            annotation = cluster[0][0]
            corpus_type = annotation.get("type") or UNTYPED_EVENT
            type_name = self._schema.event_types.get(corpus_type, corpus_type)
            yield Event(
                id=f"v{number}",
                type=type_name,
                text_mentions=[mention for _, mention in cluster],
                **_drop_empty(cluster=annotation.get("cluster"), corpus_type=type_name != corpus_type and corpus_type),
            )

    def _convert_template(self, template: Row) -> Event:
        """A template is an event with participants and no trigger."""
        fillers = [(filler["role"], self._find_entity(filler["entity"])) for filler in template["participants"]]
        roles = dict.fromkeys((role, entity.id) for role, entity in fillers if entity)
        location = self._find_entity(template.get("location"))
        return Event(
            type=template["type"],
            participants=[Participant(role=role, entity=entity_id) for role, entity_id in roles],
            location=location.id if location else None,
        )
