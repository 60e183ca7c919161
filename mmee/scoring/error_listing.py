"""The documents with an error, as results whose mentions and arguments have a `verdict`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mmee.events import ImageMention, Link, Result, TextArgument, TextMention, group_events
from mmee.scoring.evaluation import DocumentScores, EvaluationResult
from mmee.scoring.items import ArgumentItem, Item, LinkItem, MentionItem
from mmee.spans import Span

_MENTION_METRICS = ("text_event", "image_event")
_LISTED_METRICS = (*_MENTION_METRICS, "text_argument", "image_argument", "multimedia_event")


class _DocumentListing:
    def __init__(self, scores: DocumentScores) -> None:
        self._scores = scores
        self._passages = scores.gold.get_passages()
        self.verdicts: dict[Item, str] = {}  # of each predicted item, and of each missed gold item
        self._predicted_by_gold: dict[Item, Any] = {}
        for predicted, gold, correct in (scores.matches[name] for name in _LISTED_METRICS):
            self._predicted_by_gold |= {gold_item: item for item, gold_item in correct}
            self.verdicts |= dict.fromkeys(predicted, "wrong") | {item: "right" for item, _ in correct}
            self.verdicts |= {item: "missed" for item in gold if item not in self._predicted_by_gold}

    def _get_listed_mention(self, mention: MentionItem) -> MentionItem:
        listed: MentionItem = self._predicted_by_gold.get(mention, mention)
        return listed

    def _get_text(self, mention: TextMention, span: Span) -> str:
        """Another system's spans may have only offsets."""
        return self._passages.get(mention.passage_key, "")[span.start : span.end]

    def _copy_argument(self, argument: ArgumentItem) -> Any:
        fields: dict[str, str | None] = {"verdict": self.verdicts[argument]}
        if isinstance(argument.record, TextArgument) and isinstance(argument.mention.record, TextMention):
            # A phrase would be shown instead of the span that is scored.
            fields |= {"text": self._get_text(argument.mention.record, argument.record), "phrase": None}
        return argument.record.model_copy(update=fields)

    def _collect_notes(self) -> dict[MentionItem, list[str]]:
        gold_types = defaultdict(set)
        for mention in (item for name in _MENTION_METRICS for item in self._scores.matches[name].gold):
            gold_types[mention.location].add(mention.type)
        notes = defaultdict(list)
        for item, verdict in self.verdicts.items():
            if isinstance(item, LinkItem):
                note = f"{verdict} link to {item.image_mention.location}"
                notes[self._get_listed_mention(item.text_mention)].append(note)
            elif isinstance(item, MentionItem) and verdict == "wrong" and (types := gold_types[item.location]):
                notes[item].append("duplicate" if item.type in types else f"gold type: {', '.join(sorted(types))}")
        return notes

    def build_result(self) -> Result:
        notes = self._collect_notes()
        arguments = defaultdict(list)
        for item in self.verdicts:
            if isinstance(item, ArgumentItem):
                arguments[self._get_listed_mention(item.mention)].append(self._copy_argument(item))
        text_mentions: list[tuple[str, TextMention]] = []
        image_mentions: list[tuple[str, ImageMention]] = []
        indices = {}
        for mention in (item for item in self.verdicts if isinstance(item, MentionItem)):
            fields: dict[str, Any] = {"verdict": self.verdicts[mention], "arguments": arguments[mention]}
            if notes[mention]:
                fields["note"] = "; ".join(notes[mention])
            record = mention.record
            if isinstance(record, TextMention):
                fields["trigger"] = record.trigger.model_copy(update={"text": self._get_text(record, record.trigger)})
                indices[mention] = len(text_mentions)
                text_mentions.append((mention.type, record.model_copy(update=fields)))
            else:
                indices[mention] = len(image_mentions)
                image_mentions.append((mention.type, record.model_copy(update=fields)))
        links = [
            Link(text_mention=indices[link.text_mention], image_mention=indices[link.image_mention])
            for link in self._scores.matches["multimedia_event"].predicted
        ]
        return Result.from_document(self._scores.gold, events=group_events(text_mentions, image_mentions, links))


def iter_error_documents(report: EvaluationResult) -> Iterator[Result]:
    """Yield each document of `report` that has a wrong or missed trigger, image event, argument or link."""
    for scores in report.document_scores if "text_event" in report.scores else ():
        listing = _DocumentListing(scores)
        if any(verdict != "right" for verdict in listing.verdicts.values()):
            yield listing.build_result()
