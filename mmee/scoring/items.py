"""A document's events as flat items, within what a corpus labels."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from mmee.document import PassageKey
from mmee.events import ImageArgument, ImageMention, Result, TextArgument, TextMention
from mmee.ontology import Medium, Ontology
from mmee.scoring.labels import LabelScope

_PARTS_BY_MEDIUM = {"text": ("triggers", "text_arguments"), "image": ("image_events", "boxes")}


class TriggerLocation(NamedTuple):
    passage_key: PassageKey
    start: int
    end: int


# Items compare by identity, because a prediction that is made twice is two items.
@dataclass(eq=False, slots=True)
class MentionItem:
    type: str
    location: TriggerLocation | str  # or an image id
    record: TextMention | ImageMention

    @property
    def key(self) -> tuple[str, TriggerLocation | str]:
        return self.type, self.location

    @property
    def image_id(self) -> str | None:
        """The id of the image that is the mention, or whose caption contains it."""
        return self.location if isinstance(self.location, str) else self.location.passage_key.caption_of


@dataclass(eq=False, slots=True)
class ArgumentItem:
    type: str
    mention: MentionItem
    record: TextArgument | ImageArgument


@dataclass(eq=False, slots=True)
class LinkItem:
    type: str
    text_mention: MentionItem
    image_mention: MentionItem
    score: float | None = None


type Item = MentionItem | ArgumentItem | LinkItem


class EventItems:
    """The items of `document` that are inside `ontology` and `scope`."""

    def __init__(self, document: Result, ontology: Ontology, scope: LabelScope) -> None:
        self.text_mentions: list[MentionItem] = []
        self.image_mentions: list[MentionItem] = []
        self.text_arguments: list[ArgumentItem] = []
        self.image_arguments: list[ArgumentItem] = []
        self.links: list[LinkItem] = []
        self.outside_ontology: Counter[str] = Counter()  # mentions and arguments, by type or role
        self._ontology = ontology
        self._scope = scope
        for event in document.events:
            text_items = [self._add_text_mention(event.type, mention) for mention in event.text_mentions]
            image_items = [
                self._add_mention("image", MentionItem(event.type, mention.image, mention))
                for mention in event.image_mentions
            ]
            for link in event.links:
                text_item = text_items[link.text_mention]
                image_item = image_items[link.image_mention]
                if text_item and image_item:
                    self.links.append(LinkItem(event.type, text_item, image_item, link.score))

    def _add_text_mention(self, type_name: str, mention: TextMention) -> MentionItem | None:
        location = TriggerLocation(mention.passage_key, mention.trigger.start, mention.trigger.end)
        if self._scope.find_exclusion(location.passage_key, mention.trigger):
            return None
        return self._add_mention("text", MentionItem(type_name, location, mention))

    def _add_mention(self, medium: Medium, mention: MentionItem) -> MentionItem | None:
        mention_part, argument_part = _PARTS_BY_MEDIUM[medium]
        if not (mention_part in self._scope.parts and self._ontology.includes_type(medium, mention.type)):
            self.outside_ontology[mention.type] += 1 + len(mention.record.arguments)
            return None
        (self.text_mentions if medium == "text" else self.image_mentions).append(mention)
        arguments = self.text_arguments if medium == "text" else self.image_arguments
        roles = self._ontology.get_roles(medium, mention.type) if argument_part in self._scope.parts else []
        for record in mention.record.arguments:
            if record.role in roles:
                arguments.append(ArgumentItem(mention.type, mention, record))
            else:
                self.outside_ontology[f"role {record.role}"] += 1
        return mention

    @property
    def mentions(self) -> list[MentionItem]:
        return self.text_mentions + self.image_mentions

    def remove_mentions(self, is_excluded: Callable[[MentionItem], bool]) -> int:
        """Remove the mentions that pass `is_excluded`, with their arguments and links. Return their number."""
        removed = set(filter(is_excluded, self.mentions))
        for mentions in (self.text_mentions, self.image_mentions):
            mentions[:] = [mention for mention in mentions if mention not in removed]
        for arguments in (self.text_arguments, self.image_arguments):
            arguments[:] = [argument for argument in arguments if argument.mention not in removed]
        self.links = [link for link in self.links if removed.isdisjoint((link.text_mention, link.image_mention))]
        return len(removed)
