"""Matching of triggers, image events, arguments and links, under the strict and the lenient protocol."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

from mmee.scoring.boxes import MATCH_IOU, compute_iou
from mmee.scoring.counts import Counts
from mmee.scoring.items import ArgumentItem, EventItems, LinkItem
from mmee.scoring.matching import Matches, match_items
from mmee.scoring.rules import Protocol

_get_key = attrgetter("key")
_get_location = attrgetter("location")


def _boxes_overlap(first: Any, second: Any) -> bool:
    return compute_iou(first.record.box, second.record.box) >= MATCH_IOU


def _links_share_mention(first: LinkItem, second: LinkItem) -> bool:
    return first.text_mention.key == second.text_mention.key or first.image_mention.key == second.image_mention.key


def _select_linked(arguments: Sequence[ArgumentItem], links: Sequence[LinkItem]) -> list[ArgumentItem]:
    keys = {mention.key for link in links for mention in (link.text_mention, link.image_mention)}
    return [argument for argument in arguments if argument.mention.key in keys] if keys else []


class EventMatcher:
    """Matches the `predicted` event items of one document to the `gold` ones, under `protocol`."""

    def __init__(self, predicted: EventItems, gold: EventItems, protocol: Protocol) -> None:
        self._predicted = predicted
        self._gold = gold
        self._is_strict = protocol == "strict"

    def _get_span_key(self, argument: Any) -> Hashable:
        location = argument.mention.location
        owner = location if self._is_strict else location.passage_key
        return argument.type, owner, argument.record.start, argument.record.end

    def _match_spans(self, predicted: Sequence[ArgumentItem], gold: Sequence[ArgumentItem]) -> Matches:
        return match_items(predicted, gold, lambda argument: (self._get_span_key(argument), argument.record.role))

    def _match_boxes(self, predicted: Sequence[ArgumentItem], gold: Sequence[ArgumentItem]) -> Matches:
        return match_items(predicted, gold, attrgetter("mention.key", "record.role"), _boxes_overlap)

    def match_text_events(self) -> Matches:
        return match_items(self._predicted.text_mentions, self._gold.text_mentions, _get_key)

    def match_image_events(self) -> Matches:
        return match_items(self._predicted.image_mentions, self._gold.image_mentions, _get_key)

    @cached_property
    def _text_argument_matches(self) -> Matches:
        return self._match_spans(self._predicted.text_arguments, self._gold.text_arguments)

    def match_text_arguments(self) -> Matches:
        return self._text_argument_matches

    def match_image_arguments(self) -> Matches:
        return self._match_boxes(self._predicted.image_arguments, self._gold.image_arguments)

    def match_links_strictly(self) -> Matches:
        return match_items(self._predicted.links, self._gold.links, attrgetter("text_mention.key", "image_mention.key"))

    def match_links(self) -> Matches:
        if self._is_strict:
            return self.match_links_strictly()
        return match_items(self._predicted.links, self._gold.links, attrgetter("type"), _links_share_mention)

    def match_multimedia_arguments(self) -> Matches:
        predicted = self._predicted
        gold = self._gold
        if self._is_strict:
            correct_links = [link for link, _ in self.match_links_strictly().correct]
        else:  # not one to one, as the choice among maximum matchings must not change a score
            correct_links = [
                link for link in predicted.links if any(_links_share_mention(link, other) for other in gold.links)
            ]
        spans = self._match_spans(
            _select_linked(predicted.text_arguments, correct_links), _select_linked(gold.text_arguments, gold.links)
        )
        boxes = self._match_boxes(
            _select_linked(predicted.image_arguments, correct_links), _select_linked(gold.image_arguments, gold.links)
        )
        linked_arguments = _select_linked(predicted.text_arguments + predicted.image_arguments, predicted.links)
        return Matches(linked_arguments, [*spans.gold, *boxes.gold], spans.correct + boxes.correct)

    def identify_text_events(self) -> Matches:
        return match_items(self._predicted.text_mentions, self._gold.text_mentions, _get_location)

    def identify_image_events(self) -> Matches:
        return match_items(self._predicted.image_mentions, self._gold.image_mentions, _get_location)

    def identify_text_arguments(self) -> Matches:
        return match_items(self._predicted.text_arguments, self._gold.text_arguments, self._get_span_key)

    def identify_image_arguments(self) -> Matches:
        get_key = attrgetter("mention.key")
        return match_items(self._predicted.image_arguments, self._gold.image_arguments, get_key, _boxes_overlap)

    def _score_argument_field(self, name: str, get_value: Callable[[Any], Hashable]) -> Counts:
        """Accuracy over the correct text arguments whose gold field `name` is set."""
        pairs = [(predicted.record, gold.record) for predicted, gold in self._text_argument_matches.correct]
        agreements = [get_value(predicted) == get_value(gold) for predicted, gold in pairs if getattr(gold, name)]
        return Counts(sum(agreements), len(agreements), len(agreements))

    def score_attribution(self) -> Counts:
        return self._score_argument_field("attribution", lambda argument: argument.attribution or "asserted")

    def score_quantities(self) -> Counts:
        return self._score_argument_field(
            "quantity", lambda argument: argument.quantity and (argument.quantity.value, argument.quantity.qualifier)
        )
