"""The records that an incident database returns, and the filters of a query."""

import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from mmee.document import optional_field
from mmee.entities import Attribution, Qualifier
from mmee.events import Box

type Latitude = Annotated[float, Field(ge=-90, le=90)]
type Longitude = Annotated[float, Field(ge=-180, le=180)]
type Radius = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Evidence(BaseModel):
    """A sentence, or an image with an optional box, that supports a value.

    `start` and `end` are the offsets of `sentence` in the body text, the title or the caption of the image
    `caption_of`. `highlight` is the (start, end) of the trigger or argument within `sentence`.
    """

    document: str  # a document key, for `IncidentStore.get_result`
    sentence: str | None = optional_field()
    start: int | None = optional_field()
    end: int | None = optional_field()
    highlight: tuple[int, int] | None = optional_field()
    in_title: bool = Field(default=False, exclude_if=lambda in_title: not in_title)
    caption_of: str | None = optional_field()
    image: str | None = optional_field()  # an image id of the document
    box: Box | None = optional_field()
    role: str | None = optional_field()  # of the box


class IncidentTime(BaseModel):
    """ISO 8601 dates, both inclusive."""

    earliest: str | None = None
    latest: str | None = None
    evidence: list[Evidence] = []


class IncidentLocation(BaseModel):
    """A named location. One that was not geocoded has only `name` and `entity`."""

    name: str
    entity: int | None = None  # for `IncidentStore.get_entity`
    geonames_id: int | None = None
    country_code: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    evidence: list[Evidence] = []


class IncidentParticipant(BaseModel):
    """An entity's `role` in the incident's events of `event_type`."""

    name: str
    entity: int | None = None  # for `IncidentStore.get_entity`; None if the participant has no proper name
    type: str | None = None
    role: str
    event_type: str
    attribution: Attribution = "asserted"
    evidence: list[Evidence] = []


class Figure(BaseModel):
    """The number that one article gives. `value` is None for a vague quantity such as "dozens"."""

    value: int | float | None
    qualifier: Qualifier = "exact"
    is_total: bool = True  # false if the article only mentions individuals, which gives a lower bound
    date: str | None = None  # of the article
    evidence: list[Evidence] = []


class Count(BaseModel):
    """The latest figure with its `evidence`, and the range of all `figures`, which are ordered oldest first."""

    value: int | float | None
    qualifier: Qualifier
    minimum: int | float | None
    maximum: int | float | None
    evidence: list[Evidence]
    figures: list[Figure]


class Counts(BaseModel):
    """A count is None if no article gives a figure."""

    killed: Count | None = None
    injured: Count | None = None
    arrested: Count | None = None


class IncidentImage(BaseModel):
    """The image `image` of `document`. `IncidentStore.get_result` gives it with a `preview` data URI."""

    document: str
    image: str
    caption: str | None = None
    width: int | None = None
    height: int | None = None
    evidence: list[Evidence] = []  # its boxes
    also_in: list[str] = []  # the keys of the other documents that have the same image


class Source(BaseModel):
    """The event with the id `event` in `document`. `mention_count` covers its text and image mentions."""

    document: str
    event: str
    mention_count: int


class IncidentEvent(BaseModel):
    """The events of several articles that are one occurrence. `copies` are from copies of a source's article."""

    type: str
    sources: list[Source]
    copies: list[Source] = []
    evidence: list[Evidence] = []


class IncidentArticle(BaseModel):
    """An article that reports the incident."""

    document: str
    title: str | None = None
    date: str | None = None
    url: str | None = None
    language: str | None = None
    copy_of: str | None = None  # the key of the document whose text it repeats


class Incident(BaseModel):
    """The events of many articles that are one real occurrence. `type` is the type of its principal event."""

    id: int
    title: str
    type: str
    time: IncidentTime | None = None
    location: IncidentLocation | None = None
    participants: list[IncidentParticipant] = []
    counts: Counts = Counts()
    images: list[IncidentImage] = []
    events: list[IncidentEvent] = []
    articles: list[IncidentArticle] = []  # oldest first
    source_count: int = 0  # of the articles that are not copies
    first_reported: str | None = None  # the ISO 8601 date of the oldest article
    is_multimedia: bool = False  # whether an event has both a text mention and an image mention


class StoredEntity(BaseModel):
    """A named entity, resolved across articles, with its incidents, newest first."""

    id: int
    name: str
    type: str | None = None
    aliases: list[str] = []
    incidents: list[Incident] = []


class IncidentQuery(BaseModel):
    """Filters that an incident must all satisfy."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    type: str | None = None  # of any event: "Conflict.Attack", "Conflict" or "Attack", in any case
    entity: str | None = None  # words of the name of a participant or location
    country: Annotated[str, Field(pattern="^[A-Za-z]{2}$")] | None = None  # an ISO 3166-1 alpha-2 code
    near: tuple[Latitude, Longitude, Radius] | None = None  # the radius is in kilometres
    since: datetime.date | None = None  # inclusive; an incident with no `time` is filtered by `first_reported`
    until: datetime.date | None = None
    search: str | None = None  # words that one article must all use about the incident
    multimedia: bool = False
    limit: NonNegativeInt | None = None


class IngestOutcome(BaseModel):
    """What `IncidentStore.ingest` did. A failed result is not stored, and has no `document` key."""

    status: Literal["added", "replaced", "unchanged", "failed"]
    document: str | None = None
    incidents: list[int] = []
