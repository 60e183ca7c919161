"""What a gold document is labelled for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel, ValidationError

from mmee.document import PassageKey
from mmee.errors import InputError, format_validation_error
from mmee.events import Result
from mmee.spans import InPassage, Span

Part = Literal[
    "triggers",
    "text_arguments",
    "image_events",
    "boxes",
    "entities",
    "entity_names",
    "entity_coreference",
    "event_coreference",
    "relations",
    "times",
    "locations",
    "event_records",
    "attribution",
    "quantities",
]
EVENT_PARTS = frozenset({"triggers", "text_arguments", "image_events", "boxes"})

_PARTS = get_args(Part)
# A document that lacks one of these fields is not labelled for its parts, whatever the rest of its file has.
_PARTS_BY_FIELD = {
    "entities": {"entities", "entity_coreference", "locations"},
    "relations": {"relations"},
    "times": {"times"},
}


class _Region(InPassage, Span):
    """A part of a passage."""


class _Declarations(BaseModel):
    labelled_types: dict[Literal["entities", "relations"], frozenset[str]] | None = None
    labelled_regions: list[_Region] | None = None


@dataclass(frozen=True)
class LabelScope:
    """The parts, types and regions in which a gold document's missing label means that there is nothing."""

    parts: set[str]
    entity_types: Collection[str] | None  # None for all
    relation_types: Collection[str] | None
    regions: Sequence[_Region] | None
    includes_title: bool

    def find_exclusion(self, passage_key: PassageKey, span: Span) -> Literal["title", "region"] | None:
        """Return why `span` of the passage `passage_key` is not labelled, or None if it is."""
        if passage_key.in_title and not self.includes_title:
            return "title"
        if self.regions is None:
            return None
        regions = (region for region in self.regions if region.passage_key == passage_key)
        return None if any(region.start < span.end and span.start < region.end for region in regions) else "region"


def get_labelled_parts(gold: Result, default: Collection[str] = EVENT_PARTS) -> set[str]:
    """Return the parts in the `labelled` list of `gold`, or `default` if it has none."""
    parts = (gold.model_extra or {}).get("labelled")
    if not isinstance(parts, list):
        return set(default)
    if unknown := [part for part in parts if part not in _PARTS]:
        raise InputError(f"document {gold.id}: labelled has {unknown[0]!r}, which is none of {', '.join(_PARTS)}")
    return set(parts)


def _infer_parts(documents: Sequence[Result]) -> set[str]:
    """Return the event parts, and each document-level part of which `documents` have an instance."""
    entities = [entity for document in documents for entity in document.entities or ()]
    events = [event for document in documents for event in document.events]
    arguments = [argument for event in events for mention in event.text_mentions for argument in mention.arguments]
    # Format 1 has no entities, and there only links group mentions.
    grouped_events = [event for document in documents if document.entities is not None for event in document.events]
    presence = {
        "entities": any(entity.mentions and entity.type for entity in entities),
        "entity_coreference": any(len(entity.mentions) > 1 for entity in entities),
        "event_coreference": any(len(event.text_mentions) > 1 for event in grouped_events),
        "relations": any(document.relations for document in documents),
        "times": any(document.times for document in documents),
        "locations": any(entity.location for entity in entities),
        "event_records": any(event.time or event.location for event in events),
        "attribution": any(argument.attribution for argument in arguments),
        "quantities": any(argument.quantity for argument in arguments),
    }
    parts = {part for part, is_present in presence.items() if is_present}
    has_event_field = any("events" in document.model_fields_set for document in documents)
    return parts | EVENT_PARTS if has_event_field or not parts else parts


def read_scopes(documents: Sequence[Result]) -> list[LabelScope]:
    """Return the scope of each of the gold `documents`, which are one corpus."""
    corpus_parts = _infer_parts(documents)
    scopes = []
    for document in documents:
        try:
            declarations = _Declarations.model_validate(document.model_extra or {})
        except ValidationError as error:
            raise InputError(f"document {document.id}: {format_validation_error(error)}") from error
        absent_parts = (parts for name, parts in _PARTS_BY_FIELD.items() if getattr(document, name) is None)
        types = declarations.labelled_types or {}
        scope = LabelScope(
            get_labelled_parts(document, corpus_parts.difference(*absent_parts)),
            types.get("entities"),
            types.get("relations"),
            declarations.labelled_regions,
            document.has_title_labels,
        )
        scopes.append(scope)
    return scopes
