"""Flattens a result into table rows, one for each argument."""

from collections.abc import Iterator
from typing import Any

from mmee.document import FORMAT, PassageKey
from mmee.entities import Entity
from mmee.events import Event, ImageMention, Link, Result, TextMention, find_outcome_fields
from mmee.io.images import is_data_uri
from mmee.spans import Span

type Row = dict[str, Any]

# The Arrow type of each column. The columns that an analyst reads come first.
COLUMNS = {
    "document": "string",
    "event": "int64",
    "type": "string",
    "trigger": "string",
    "realis": "string",
    "role": "string",
    "argument": "string",
    "phrase": "string",
    "entity_type": "string",
    "sentence": "string",
    "event_score": "double",
    "argument_score": "double",
    "link_score": "double",
    "multimedia": "bool",
    "source": "string",
    "mention": "int64",
    "trigger_start": "int64",
    "trigger_end": "int64",
    "argument_start": "int64",
    "argument_end": "int64",
    "image": "string",
    "image_file": "string",
    "x1": "double",
    "y1": "double",
    "x2": "double",
    "y2": "double",
    "group": "bool",
    "title": "string",
    "date": "string",
    "url": "string",
    "language": "string",
    "status": "string",
    "problems": "string",
    "position": "int64",
    "model": "string",
    "format": "int64",
    # Added by version 2, after the columns of version 1 so that those keep their indices.
    "attribution": "string",
    "entity_id": "string",
    "entity_name": "string",
    "quantity": "double",
    "quantity_qualifier": "string",
    "credited_source": "string",
    "event_earliest": "string",
    "event_latest": "string",
    "event_location": "string",
    "event_country_code": "string",
    "event_latitude": "double",
    "event_longitude": "double",
}


def get_user_fields(result: Result) -> Row:
    """Return the top-level fields that the user added to `result`."""
    outcome_names = find_outcome_fields(result)
    return {name: value for name, value in (result.model_extra or {}).items() if name not in outcome_names}


def build_rows(result: Result, position: int) -> list[Row]:
    """Return the non-empty cells of each row of `result`, which is number `position` in the output.

    A mention with no argument, and a document with no event, each have one row.
    """
    document_cells = {name: getattr(result, name) for name in ("title", "date", "url", "language", "status", "model")}
    document_cells |= {"document": result.id, "position": position, "format": FORMAT}
    document_cells["problems"] = "; ".join(result.problems) or None
    builder = _RowBuilder(result)
    event_rows = [
        {"event": event_number} | row
        for event_number, event in enumerate(result.events, 1)
        for row in builder.iter_event_rows(event)
    ]
    return [
        {name: value for name, value in (document_cells | row).items() if value is not None}
        for row in event_rows or [{}]
    ]


class _RowBuilder:
    def __init__(self, result: Result) -> None:
        self._passages = result.get_passages()
        self._entities: dict[str | None, Entity] = {entity.id: entity for entity in result.entities or ()}
        self._image_files: dict[str | None, str | None] = {
            image.id: image.url if image.url and not is_data_uri(image.url) else image.path for image in result.images
        }

    def _get_entity_name(self, entity_id: str | None) -> str | None:
        return self._entities[entity_id].name if entity_id in self._entities else None

    def _build_event_cells(self, event: Event) -> Row:
        cells: Row = {"type": event.type, "multimedia": bool(event.links)}
        if event.time:
            cells |= {"event_earliest": event.time.earliest, "event_latest": event.time.latest}
        if place := self._entities.get(event.location):
            cells["event_location"] = place.name
            if place.location:
                names = ("country_code", "latitude", "longitude")
                cells |= {f"event_{name}": getattr(place.location, name) for name in names}
        return cells

    def iter_event_rows(self, event: Event) -> Iterator[Row]:
        event_cells = self._build_event_cells(event)
        alleged = {(item.role, item.entity) for item in event.participants or () if item.attribution == "alleged"}
        mentions: list[tuple[list[Row], list[Link]]] = [
            (self._build_text_rows(mention, alleged), [link for link in event.links if link.text_mention == index])
            for index, mention in enumerate(event.text_mentions)
        ] + [
            (self._build_image_rows(mention), [link for link in event.links if link.image_mention == index])
            for index, mention in enumerate(event.image_mentions)
        ]
        for mention_number, (rows, links) in enumerate(mentions, 1):
            link_score = max((link.score for link in links if link.score is not None), default=None)
            yield from (event_cells | {"mention": mention_number, "link_score": link_score} | row for row in rows)
        if not mentions:
            yield event_cells

    def _build_text_rows(self, mention: TextMention, alleged: set[tuple[str, str]]) -> list[Row]:
        """`alleged` holds the role and entity id of each alleged participant of the mention's event."""
        passage = self._passages.get(mention.passage_key, "")

        def get_span_text(span: Span | None) -> str | None:
            return (span.text or passage[span.start : span.end] or None) if span else None

        mention_cells = {
            "source": "title" if mention.in_title else "text" if mention.caption_of is None else "caption",
            "image": mention.caption_of,
            "image_file": self._image_files.get(mention.caption_of),
            "trigger": get_span_text(mention.trigger),
            "trigger_start": mention.trigger.start,
            "trigger_end": mention.trigger.end,
            "realis": mention.realis,
            "event_score": mention.score,
            "sentence": get_span_text(mention.sentence),
            "credited_source": self._get_entity_name(mention.source),
        }
        argument_rows = [
            {
                "role": argument.role,
                "argument": get_span_text(argument),
                "phrase": argument.phrase,
                "entity_type": argument.entity_type,
                "argument_start": argument.start,
                "argument_end": argument.end,
                "argument_score": argument.score,
                "attribution": "alleged" if (argument.role, argument.entity) in alleged else argument.attribution,
                "entity_id": argument.entity,
                "entity_name": self._get_entity_name(argument.entity),
                "quantity": argument.quantity and argument.quantity.value,
                "quantity_qualifier": argument.quantity and argument.quantity.qualifier,
            }
            for argument in mention.arguments
        ]
        return [mention_cells | row for row in argument_rows or [{}]]

    def _build_image_rows(self, mention: ImageMention) -> list[Row]:
        mention_cells = {
            "source": "photo",
            "image": mention.image,
            "image_file": self._image_files.get(mention.image),
            "event_score": mention.score,
            "sentence": self._passages.get(PassageKey(caption_of=mention.image)),
        }
        argument_rows = [
            {"role": argument.role, "group": argument.group, "argument_score": argument.score}
            | dict(zip(("x1", "y1", "x2", "y2"), argument.box, strict=True))
            for argument in mention.arguments
        ]
        return [mention_cells | row for row in argument_rows or [{}]]
