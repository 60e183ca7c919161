"""The output, which is also the format of gold labels: a document with its events."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    ValidationError,
    model_serializer,
    model_validator,
)

from mmee.document import FORMAT, Document, Record, add_source_field, optional_field
from mmee.entities import Attribution, Entity, Participant, Quantity, Relation, TimeExpression, TimeRange
from mmee.spans import InPassage, Span

Realis = Literal["actual", "possible", "negated"]
Box = tuple[int | float, int | float, int | float, int | float]


class TextArgument(Span):
    role: str
    phrase: str | None = optional_field()
    entity_type: str | None = optional_field()
    entity: str | None = optional_field()  # an entity id
    quantity: Quantity | None = optional_field()
    attribution: Attribution | None = optional_field()
    score: float | None = optional_field()


class TextMention(InPassage):
    trigger: Span
    sentence: Span | None = optional_field()  # with no text, to keep results small
    realis: Realis | None = optional_field()
    source: str | None = optional_field()  # the id of the entity that the article credits
    score: float | None = optional_field()
    arguments: list[TextArgument] = []


class ImageArgument(Record):
    role: str
    box: Box
    group: bool = Field(default=False, exclude_if=lambda group: not group)
    score: float | None = optional_field()

    @model_validator(mode="after")
    def _check_corner_order(self) -> Self:
        x1, y1, x2, y2 = self.box
        if x2 < x1 or y2 < y1:
            raise ValueError(f"a box is [x1, y1, x2, y2], not {list(self.box)}")
        return self


class ImageMention(Record):
    image: str
    score: float | None = optional_field()
    arguments: list[ImageArgument] = []


class Link(Record):
    """States that a text mention and an image mention, each by its index in the event, are one event."""

    text_mention: NonNegativeInt
    image_mention: NonNegativeInt
    score: float | None = optional_field()
    arguments: list[tuple[NonNegativeInt, NonNegativeInt]] = []


class Event(Record):
    id: str | None = optional_field()
    type: str
    text_mentions: list[TextMention] = []
    image_mentions: list[ImageMention] = []
    links: list[Link] = []
    participants: list[Participant] | None = optional_field()
    time: TimeRange | None = None
    location: str | None = None  # an entity id
    part_of: str | None = optional_field()  # the id of the event that caused a death or an injury

    @model_serializer(mode="wrap")
    def _omit_unresolved_fields(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """Write `time` and `location` as null only if they were set. A return type would replace the JSON schema."""
        fields = serialize(self)
        for name in {"time", "location"} - self.model_fields_set:
            fields.pop(name, None)
        return fields

    @model_validator(mode="after")
    def _check_link_indices(self) -> Self:
        for link in self.links:
            if link.text_mention >= len(self.text_mentions) or link.image_mention >= len(self.image_mentions):
                raise ValueError("a link names a mention that the event does not have")
        return self


class Result(Document):
    """A document with the outcome of extraction, or with gold labels."""

    status: Literal["ok", "partial", "failed"] = "ok"
    problems: list[str] = []
    model: str | None = optional_field()
    entities: list[Entity] | None = optional_field()
    relations: list[Relation] | None = optional_field()
    times: list[TimeExpression] | None = optional_field()
    events: list[Event] = []

    @model_validator(mode="before")
    @classmethod
    def _normalize_result_fields(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        # Another system's predictions may hold only ids and events.
        return _migrate_format_1(value) | {"text": value.get("text") or ""}

    @classmethod
    def from_document(cls, document: Document, **outcome: Any) -> Self:
        """Return `document` as a result in the current format, with the field values in `outcome`.

        An earlier outcome or gold labels in `document` are discarded. A user's field with the name of an outcome
        field is kept as `source_NAME`.
        """
        stale_names = find_outcome_fields(document)
        fields = {name: value for name, value in document if name not in stale_names}
        for name in (*_OUTCOME_FIELDS, "mmee", *outcome.keys() & {"given"}):
            if name in fields:
                add_source_field(fields, name, fields.pop(name))
        return cls.model_validate(fields | {"format": FORMAT} | outcome)

    @property
    def has_title_labels(self) -> bool:
        """Whether the title was annotated: `format` is explicitly 2 or more, or a mention has `in_title`."""
        if "format" in self.model_fields_set and self.format >= 2:
            return True
        text_mentions = (mention for _, mention in self.iter_text_mentions())
        entity_mentions = (mention for entity in self.entities or () for mention in entity.mentions)
        return any(mention.in_title for mention in (*text_mentions, *entity_mentions, *(self.times or ())))

    def iter_text_mentions(self) -> Iterator[tuple[str, TextMention]]:
        """Yield each text mention with the type of its event."""
        return ((event.type, mention) for event in self.events for mention in event.text_mentions)

    def iter_image_mentions(self) -> Iterator[tuple[str, ImageMention]]:
        """Yield each image mention with the type of its event."""
        return ((event.type, mention) for event in self.events for mention in event.image_mentions)


_OUTCOME_FIELDS = [name for name in Result.model_fields if name not in Document.model_fields]
# The fields that format 2 added. In format 1, these names were free for users' fields.
_FORMAT_2_FIELDS: dict[type[Record], tuple[str, ...]] = {
    Result: ("entities", "relations", "times"),
    Event: ("id", "participants", "time", "location", "part_of"),
    TextMention: ("in_title", "source"),
    TextArgument: ("entity", "quantity", "attribution"),
}
_ENTITY_REFERENCE_FIELDS = ("location", "source", "entity")
_CHILD_FIELDS: dict[type[Record], tuple[str, type[Record]]] = {
    Result: ("events", Event),
    Event: ("text_mentions", TextMention),
    TextMention: ("arguments", TextArgument),
}


@cache
def _get_field_adapter(model: type[Record], name: str) -> TypeAdapter[Any]:
    return TypeAdapter(model.model_fields[name].rebuild_annotation())


def _is_valid_field(model: type[Record], name: str, value: Any) -> bool:
    """Whether `value` is valid for the field `name` of `model`. A scalar must be valid with no conversion."""
    try:
        validated = _get_field_adapter(model, name).validate_python(value)
    except ValidationError:
        return False
    if isinstance(validated, Record):  # these have no required key, so any object validates
        return not (validated.model_extra and validated.model_fields_set.isdisjoint(type(validated).model_fields))
    return isinstance(validated, list) or validated == value


def _migrate_format_1(result_fields: dict[str, Any]) -> dict[str, Any]:
    """Return `result_fields` with each user's field whose name format 2 added renamed to `source_NAME`.

    In format 1 all fields with such names are the user's. With no `format`, those that are not valid format 2 are.
    """
    version = str(result_fields.get("format")).removesuffix(".0")
    if version == str(FORMAT):
        return result_fields
    entities = result_fields.get("entities")
    entity_ids = set()
    if entities and _is_valid_field(Result, "entities", entities):
        entity_ids = {str(dict(entity)["id"]) for entity in entities}

    def is_user_field(model: type[Record], name: str, value: Any) -> bool:
        if version == "1":
            return True
        if name in _ENTITY_REFERENCE_FIELDS and value is not None:
            return str(value) not in entity_ids
        return not _is_valid_field(model, name, value)

    def migrate_record(record: Any, model: type[Record]) -> Any:
        if not isinstance(record, dict):
            return record
        record = dict(record)
        for name in _FORMAT_2_FIELDS[model]:
            if name in record and is_user_field(model, name, record[name]):
                add_source_field(record, name, record.pop(name))
        if model in _CHILD_FIELDS:
            child_name, child_model = _CHILD_FIELDS[model]
            if isinstance(record.get(child_name), list):
                record[child_name] = [migrate_record(child, child_model) for child in record[child_name]]
        return record

    return dict(migrate_record(result_fields, Result))


def _is_event_list(events: Any) -> bool:
    """Whether `events` has the structure of `Result.events`, and is not a user's field of that name."""
    if not isinstance(events, list):
        return False
    if not all(isinstance(event, Event) or (isinstance(event, dict) and "type" in event) for event in events):
        return False
    return not events or any(dict(event).keys() & {"text_mentions", "image_mentions"} for event in events)


def find_outcome_fields(document: Document) -> set[str]:
    """Return the names of the fields of `document` that hold an earlier outcome or gold labels, not a user's values."""
    extra_fields = document.model_extra or {}
    names = set()
    if extra_fields.get("given") == "mentions":
        names.add("given")
    if isinstance(provenance := extra_fields.get("mmee"), dict) and {"input", "settings"} <= provenance.keys():
        names.add("mmee")
    if isinstance(document, Result):
        return names.union(_OUTCOME_FIELDS)
    if not _is_event_list(extra_fields.get("events")):
        return names
    names.add("events")
    valid_names = {name for name in _OUTCOME_FIELDS if _is_valid_field(Result, name, extra_fields.get(name))}
    if {"status", "problems"} <= valid_names:  # every result has both
        names |= valid_names & {"status", "problems", "model"}
    if document.format == 1:
        return names
    if "entities" in valid_names and not all(
        "mentions" in dict(entity) for entity in extra_fields.get("entities") or ()
    ):
        valid_names.remove("entities")  # any list of objects with ids validates, and a user's must not be discarded
    return names | valid_names.intersection(_FORMAT_2_FIELDS[Result], extra_fields)


def round_score(score: float) -> float:
    """Round `score` to the precision of the output."""
    return round(float(score), 5)


def group_events(
    text_mentions: Sequence[tuple[str, TextMention]],
    image_mentions: Sequence[tuple[str, ImageMention]],
    links: Sequence[Link],
    clusters: Iterable[Sequence[int]] = (),
) -> list[Event]:
    """Return one event for each connected component of mentions.

    `text_mentions` and `image_mentions` are (event type, mention) pairs, and `links` are edges that index into them.
    Each of the disjoint `clusters` holds the sorted indices of text mentions that corefer.
    """
    text_count = len(text_mentions)
    parents = list(range(text_count + len(image_mentions)))
    for cluster in clusters:
        for node in cluster:
            parents[node] = cluster[0]

    def find_root(node: int) -> int:
        while parents[node] != node:
            node = parents[node]
        return node

    for link in links:
        first_root, second_root = sorted((find_root(link.text_mention), find_root(text_count + link.image_mention)))
        parents[second_root] = first_root

    events: dict[int, Event] = {}
    indices_in_event = []
    typed_mentions: list[tuple[str, Any]] = [*text_mentions, *image_mentions]
    for node, (event_type, mention) in enumerate(typed_mentions):
        event = events.setdefault(find_root(node), Event(type=event_type))
        event_mentions: list[Any] = event.text_mentions if node < text_count else event.image_mentions
        indices_in_event.append(len(event_mentions))
        event_mentions.append(mention)
    for link in links:
        local_indices = {
            "text_mention": indices_in_event[link.text_mention],
            "image_mention": indices_in_event[text_count + link.image_mention],
        }
        events[find_root(link.text_mention)].links.append(link.model_copy(update=local_indices))
    return list(events.values())
