"""Entities, relations and normalised values."""

from typing import Literal

from mmee.document import Record, optional_field
from mmee.spans import InPassage, Span

EntityType = Literal["PER", "ORG", "GPE", "LOC", "FAC", "VEH", "WEA", "OBJ"]
MentionKind = Literal["name", "nominal", "pronoun"]
Attribution = Literal["asserted", "alleged"]
Qualifier = Literal["exact", "at_least", "at_most", "about"]

PLACE_TYPES = ("GPE", "LOC", "FAC")
ARTIFACT_TYPES = ("OBJ", "VEH", "WEA")
_AGENT_TYPES = ("PER", "ORG", "GPE")

# The entity types that the head and the tail of each relation may have.
RELATION_SIGNATURES = {
    "Works-For": (("PER",), ("ORG",)),
    "Lives-In": (("PER",), PLACE_TYPES),
    "Based-In": (("ORG",), PLACE_TYPES),
    "Located-In": (PLACE_TYPES, PLACE_TYPES),
    "Member-Of": (_AGENT_TYPES, ("ORG",)),
    "Family-Of": (("PER",), ("PER",)),
    "Owns": (_AGENT_TYPES, ("ORG", "FAC", *ARTIFACT_TYPES)),
}


class EntityMention(InPassage, Span):
    """A whole name, a head noun or a pronoun."""

    kind: MentionKind | None = optional_field()


class Location(Record):
    geonames_id: int | None = optional_field()
    name: str | None = optional_field()
    country_code: str | None = optional_field()
    latitude: float
    longitude: float


class Entity(Record):
    """The mentions of one referent in one document."""

    id: str
    type: str | None = optional_field()
    name: str | None = optional_field()
    mentions: list[EntityMention] = []
    location: Location | None = optional_field()


class Relation(Record):
    type: str
    head: str  # an entity id
    tail: str
    score: float | None = optional_field()


class TimeExpression(InPassage, Span):
    value: str | None = optional_field()  # a TIMEX3 value


class TimeRange(Record):
    """ISO 8601 dates, both inclusive."""

    earliest: str | None = None
    latest: str | None = None


class Quantity(Record):
    value: int | float | None = None
    qualifier: Qualifier = "exact"


class Participant(Record):
    """An entity's role in an event, resolved over all of the event's mentions."""

    role: str
    entity: str  # an entity id
    quantity: Quantity | None = optional_field()
    attribution: Attribution | None = optional_field()
