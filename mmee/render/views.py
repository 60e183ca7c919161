"""The view model of the report: marked passages, images with boxes, and a card for each event.

A key connects the elements that are highlighted together. It is a path: `2` is an event, `2.t0` its first text
mention, `2.t0.w` that mention's trigger, `2.t0.1` its second argument, and `2.i0.1` the same in an image mention.
`e3` is an entity, and `d0` a time expression.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mmee.document import BODY, TITLE, PassageKey, Photo, Record
from mmee.events import Event, ImageArgument, ImageMention, Result, TextMention
from mmee.render.clause import is_aligned
from mmee.render.images import EmbeddedImage, embed_image
from mmee.render.marks import Mark, Segment, split_passage
from mmee.render.records import EventRecord, Filler, RecordFormatter
from mmee.render.role_labels import get_role_label

VERDICTS = ("right", "wrong", "missed")
_ROLE_HUES = (95, 200, 345, 145, 55, 295)  # far apart, and bright enough to stand out on an image
_THUMBNAIL_SIDE = 320  # for images without an event, which would otherwise make up most of the file


class BoxView(NamedTuple):
    key: str
    argument: ImageArgument
    label: str  # of its role
    hue: int
    number: int  # unique within the image, and shown on both the box and the card


class ImageView(NamedTuple):
    image: Photo
    embedded: EmbeddedImage
    boxes: list[BoxView]
    caption: list[Segment]
    has_event: bool


def get_extra_text(record: Record, name: str) -> str | None:
    """Return the field `name`, which the format does not define, if `record` has it as non-blank text."""
    value = getattr(record, name, None)
    return value if isinstance(value, str) and value.strip() else None


def get_verdict(record: Record) -> str | None:
    """Return the verdict that an error listing gave `record`."""
    verdict = get_extra_text(record, "verdict")
    return verdict if verdict in VERDICTS else None


class EventView:
    """One card. Its mentions are keyed as the module's docstring describes."""

    def __init__(self, key: str, event: Event, hue: int, record: EventRecord | None) -> None:
        self.key = key
        self.event = event
        self.hue = hue
        self.record = record
        self.text_mentions = {f"{key}.t{index}": mention for index, mention in enumerate(event.text_mentions)}
        self.image_mentions = {f"{key}.i{index}": mention for index, mention in enumerate(event.image_mentions)}
        mentions: list[TextMention | ImageMention] = [*event.text_mentions, *event.image_mentions]
        self.score = max((mention.score for mention in mentions if mention.score is not None), default=None)
        annotations = [annotation for mention in mentions for annotation in (mention, *mention.arguments)]
        self.verdicts = sorted(set(filter(None, map(get_verdict, annotations))))
        self.linked_keys: dict[str, list[str]] = defaultdict(list)  # between text arguments and boxes
        for link in event.links:
            for argument_index, box_index in link.arguments:
                argument_key = f"{key}.t{link.text_mention}.{argument_index}"
                box_key = f"{key}.i{link.image_mention}.{box_index}"
                self.linked_keys[argument_key].append(box_key)
                self.linked_keys[box_key].append(argument_key)

    def get_role_label(self, role: str) -> str:
        return get_role_label(self.event.type, role)

    def iter_marks(self) -> Iterator[tuple[PassageKey, Mark]]:
        """Yield the marks of all triggers and text arguments."""
        for key, mention in self.text_mentions.items():
            trigger_mark = Mark(f"{key}.w", mention.trigger, "trigger", self.event.type, self.hue, get_verdict(mention))
            yield mention.passage_key, trigger_mark
            for index, argument in enumerate(mention.arguments):
                note = " (alleged)" * (argument.attribution == "alleged")
                label = f"{self.get_role_label(argument.role)} of {self.event.type}{note}"
                mark = Mark(f"{key}.{index}", argument, "argument", label, self.hue, get_verdict(argument))
                yield mention.passage_key, mark

    def get_argument_keys(self, participant: Filler) -> list[str]:
        """Return the keys of the text arguments that mention `participant` in its role."""
        return [
            f"{key}.{index}"
            for key, mention in self.text_mentions.items()
            for index, argument in enumerate(mention.arguments)
            if argument.entity == participant.entity_id and argument.role == participant.role
        ]


class DocumentView:
    """One result. `get_type_hue` gives each event type the colour that it has in the whole report."""

    def __init__(self, result: Result, get_type_hue: Callable[[str], int]) -> None:
        self.result = result
        self.formatter = RecordFormatter(result)
        self.url = result.url if result.url and result.url.lower().startswith(("http://", "https://")) else None
        self.entity_keys = {entity.id: f"e{index}" for index, entity in enumerate(result.entities or [])}
        multimedia_first = sorted(result.events, key=lambda event: not event.links)
        self.events = [
            EventView(str(index), event, get_type_hue(event.type), self.formatter.describe_event(event))
            for index, event in enumerate(multimedia_first)
        ]
        self.boxes_by_mention: dict[str, dict[str, list[BoxView]]] = {}  # by mention key, then by role
        self._boxes_by_image: dict[str, list[BoxView]] = {}
        for event_view in self.events:
            for key, mention in event_view.image_mentions.items():
                self._add_boxes(key, mention, event_view.event.type)
        self._marks: dict[PassageKey, list[Mark]] = defaultdict(list)
        for passage_key, mark in self._iter_marks():
            if is_aligned(mark.span, self.formatter.passages[passage_key]):
                self._marks[passage_key].append(mark)

        title = result.title if result.title and result.title.strip() else ""
        title_marks = self._marks[TITLE]
        body_start = 0
        if title and result.text.startswith((f"{title}\n", f"{title}\r")):
            # A title that the text repeats is shown once, with the marks of both copies.
            title_marks = title_marks + self._marks[BODY]
            body_start = len(title)
        body_start = len(result.text) - len(result.text[body_start:].lstrip())
        self.title = list(split_passage(title, title_marks))
        self.body = list(split_passage(result.text, self._marks[BODY], body_start))

    def iter_images(self) -> Iterator[ImageView]:
        """Decode and yield the images, starting with those that have an event."""
        for image in sorted(self.result.images, key=lambda image: image.id not in self._boxes_by_image):
            has_event = image.id in self._boxes_by_image
            embedded = embed_image(image) if has_event else embed_image(image, _THUMBNAIL_SIDE)
            # Small boxes are drawn last, so that the pointer can reach them.
            boxes = sorted(self._boxes_by_image.get(image.id, []), key=_compute_area, reverse=True)
            caption = split_passage(image.caption or "", self._marks[PassageKey(caption_of=image.id)])
            yield ImageView(image, embedded, boxes, list(caption), has_event)

    def _add_boxes(self, mention_key: str, mention: ImageMention, event_type: str) -> None:
        indices_by_role: dict[str, list[int]] = {argument.role: [] for argument in mention.arguments}
        for index, argument in sorted(enumerate(mention.arguments), key=lambda item: item[1].box):  # left to right
            indices_by_role[argument.role].append(index)
        image_boxes = self._boxes_by_image.setdefault(mention.image, [])
        boxes_by_role = self.boxes_by_mention.setdefault(mention_key, {})
        for role_index, (role, indices) in enumerate(indices_by_role.items()):
            hue = _ROLE_HUES[role_index % len(_ROLE_HUES)]
            boxes_by_role[role] = [
                BoxView(
                    f"{mention_key}.{index}", mention.arguments[index], get_role_label(event_type, role), hue, number
                )
                for number, index in enumerate(indices, len(image_boxes) + 1)
            ]
            image_boxes.extend(boxes_by_role[role])

    def _iter_marks(self) -> Iterator[tuple[PassageKey, Mark]]:
        for event_view in self.events:
            yield from event_view.iter_marks()
        for entity in self.result.entities or []:
            name = self.formatter.get_entity_name(entity.id)
            for mention in entity.mentions:
                yield mention.passage_key, Mark(self.entity_keys[entity.id], mention, "entity", name)
        for index, time in enumerate(self.result.times or []):
            if time.value:
                yield time.passage_key, Mark(f"d{index}", time, "time", time.value)


def _compute_area(box: BoxView) -> float:
    x1, y1, x2, y2 = box.argument.box
    return (x2 - x1) * (y2 - y1)
