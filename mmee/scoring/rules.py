"""The protocol and the filters under which predictions are scored."""

from dataclasses import dataclass
from typing import Literal

from mmee.errors import InputError
from mmee.events import Result, TextMention
from mmee.io.corpora.tokens import SentenceSplitter
from mmee.scoring.items import EventItems, MentionItem
from mmee.scoring.matching import group_by
from mmee.spans import Span

Protocol = Literal["strict", "lenient"]


@dataclass(frozen=True)
class Rules:
    """The `protocol`, and whether predictions in sentences or images with no gold event are dropped."""

    protocol: Protocol = "strict"
    event_sentences_only: bool = False
    event_images_only: bool = False


def assign_sentences(document: Result, split_sentences: SentenceSplitter) -> None:
    """Give each text mention of `document` that has no `sentence` the one that `split_sentences` finds."""
    mentions = (mention for _, mention in document.iter_text_mentions() if not mention.sentence)
    for key, passage_mentions in group_by(mentions, lambda mention: mention.passage_key).items():
        sentences = split_sentences(document.get_passages().get(key, ""), document.language)
        spans = [Span(start=words[0][0], end=words[-1][1]) for words in sentences]
        for mention in passage_mentions:
            mention.sentence = next((span for span in spans if mention.trigger.start < span.end), None)


def apply_filters(predicted: EventItems, gold: EventItems, rules: Rules, document_id: str) -> int:
    """Remove the `predicted` mentions in sentences or images with no `gold` event, by `rules`. Return their number."""
    if not (rules.event_sentences_only or rules.event_images_only):
        return 0
    sentences = []
    for mention in gold.text_mentions if rules.event_sentences_only else []:
        if not isinstance(mention.record, TextMention) or not mention.record.sentence:
            raise InputError(
                f"document {document_id}: to score event sentences only, a gold mention needs its sentence"
            )
        sentences.append((mention.record.passage_key, mention.record.sentence))
    event_images = {mention.location for mention in gold.image_mentions}

    def is_excluded(mention: MentionItem) -> bool:
        location = mention.location
        if isinstance(location, str):
            return rules.event_images_only and location not in event_images
        return rules.event_sentences_only and not any(
            key == location.passage_key and sentence.start <= location.start < sentence.end
            for key, sentence in sentences
        )

    return predicted.remove_mentions(is_excluded)
