"""Results as the five label files of the M2E2 benchmark."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from mmee.events import ImageMention, Result, TextMention
from mmee.io.corpora.files import Row
from mmee.io.corpora.m2e2 import IMAGE_FILES, LINK_FILE, TEXT_FILES
from mmee.io.corpora.names import format_corpus_type
from mmee.io.corpora.tokens import (
    ExportLosses,
    SentenceSplitter,
    TokenizedSegment,
    count_document_level_losses,
    tokenize_document,
)


@dataclass
class _Sentence:
    id: str
    segment: TokenizedSegment
    passage: str
    linked_events: list[Row] = field(default_factory=list)
    unlinked_events: list[Row] = field(default_factory=list)

    def contains_trigger(self, mention: TextMention) -> bool:
        is_same_passage = self.segment.passage_key == mention.passage_key
        return is_same_passage and bool(self.segment.find_token_range(mention.trigger))

    def export_mention(self, type_name: str, mention: TextMention, losses: ExportLosses) -> Row:
        arguments = []
        for argument in mention.arguments:
            if span := self.segment.export_span(argument, self.passage, losses):
                arguments.append({"role": argument.role, **span})
            else:
                losses["arguments left out, as they are outside their trigger's sentence"] += 1
        trigger = self.segment.export_span(mention.trigger, self.passage, losses)
        return {"trigger": trigger, "event_type": format_corpus_type(type_name), "arguments": arguments}

    def build_row(self, image_ids: Iterable[str], events: list[Row]) -> Row:
        tokens = self.segment.tokens
        return {
            "sentence_id": self.id,
            "sentence_start": tokens[0][0],
            "sentence_end": tokens[-1][1] - 1,
            "sentence": self.passage[tokens[0][0] : tokens[-1][1]],
            "words": [self.passage[start:end] for start, end in tokens],
            "index": [[str(start), str(end - 1)] for start, end in tokens],
            "image": [f"{image_id}.jpg" for image_id in image_ids],
            "golden-entity-mentions": [],
            "golden-event-mentions": events,
        }


def _assign_ids(article_id: str, ids: Sequence[str | None]) -> list[str]:
    """An M2E2 id is `article_id` and a number. Those of `ids` with that form are kept, and the others follow them."""
    matches = [re.fullmatch(rf"{re.escape(article_id)}_(\d+)", name or "") for name in ids]
    next_number = max((int(match[1]) for match in matches if match), default=-1) + 1
    assigned = []
    for match in matches:
        assigned.append(match[0] if match else f"{article_id}_{next_number}")
        next_number += not match
    return assigned


def _export_image_mention(type_name: str, mention: ImageMention) -> Row:
    boxes_by_role: dict[str, list[list[Any]]] = {}
    for argument in mention.arguments:
        boxes_by_role.setdefault(argument.role, []).append(["0" if argument.group else "1", *argument.box])
    return {"role": boxes_by_role, "event_type": format_corpus_type(type_name)}


class _Exporter:
    def __init__(self, split_sentences: SentenceSplitter, losses: ExportLosses) -> None:
        self.multimedia_sentences: list[Row] = []
        self.text_only_sentences: list[Row] = []
        self.multimedia_images: Row = {}
        self.image_only_images: Row = {}
        self.link_lines: dict[str, None] = {}
        self._split_sentences = split_sentences
        self._losses = losses

    def _select_image_mentions(self, document: Result) -> dict[str, tuple[str, ImageMention]]:
        selected: dict[str, tuple[str, ImageMention]] = {}
        for type_name, mention in sorted(document.iter_image_mentions(), key=lambda pair: -(pair[1].score or 0)):
            self._losses["image mentions left out, as an image has one event"] += mention.image in selected
            selected.setdefault(mention.image, (type_name, mention))
        return selected

    def _build_sentences(self, article_id: str, document: Result) -> list[_Sentence]:
        passages = document.get_passages()
        segments = tokenize_document(document, self._split_sentences)
        sentence_ids = _assign_ids(article_id, [segment.id for segment in segments])
        return [
            _Sentence(sentence_id, segment, passages[segment.passage_key])
            for sentence_id, segment in zip(sentence_ids, segments, strict=True)
        ]

    def add_document(self, document: Result) -> None:
        count_document_level_losses(document, self._losses)
        article_id = "_".join(str(document.id).split())
        image_mentions = self._select_image_mentions(document)
        image_names = list(dict.fromkeys([*(image.id for image in document.images), *image_mentions]))
        image_ids = dict(zip(image_names, _assign_ids(article_id, image_names), strict=True))
        sentences = self._build_sentences(article_id, document)
        linked_images = set()
        for event in document.events:
            for index, mention in enumerate(event.text_mentions):
                sentence = next((sentence for sentence in sentences if sentence.contains_trigger(mention)), None)
                if sentence is None:
                    self._losses["mentions left out, as they cover no token"] += 1
                    continue
                targets = (
                    event.image_mentions[link.image_mention] for link in event.links if link.text_mention == index
                )
                images = [target.image for target in targets if image_mentions[target.image][0] == event.type]
                row = sentence.export_mention(event.type, mention, self._losses)
                (sentence.linked_events if images else sentence.unlinked_events).append(row)
                for image in images:
                    self.link_lines[f"{sentence.id}\t{image_ids[image]}.jpg\t{row['event_type']}\n"] = None
                linked_images.update(images)
        for sentence in sentences:
            if sentence.linked_events:
                self.multimedia_sentences.append(sentence.build_row(image_ids.values(), sentence.linked_events))
            if sentence.unlinked_events or not sentence.linked_events:
                self.text_only_sentences.append(sentence.build_row(image_ids.values(), sentence.unlinked_events))
        for image, (type_name, image_mention) in image_mentions.items():
            rows = self.multimedia_images if image in linked_images else self.image_only_images
            rows[image_ids[image]] = _export_image_mention(type_name, image_mention)


def export_m2e2(
    documents: Iterable[Result], split_sentences: SentenceSplitter, losses: ExportLosses
) -> dict[str, bytes]:
    """Return the content of each label file for `documents`, by file name.

    `split_sentences` tokenises a passage that has no corpus tokens. What the files cannot hold is counted in `losses`.
    """
    exporter = _Exporter(split_sentences, losses)
    for document in documents:
        exporter.add_document(document)
    contents = {
        TEXT_FILES[0]: exporter.multimedia_sentences,
        TEXT_FILES[1]: exporter.text_only_sentences,
        IMAGE_FILES[0]: exporter.multimedia_images,
        IMAGE_FILES[1]: exporter.image_only_images,
    }
    files = {name: json.dumps(content).encode() for name, content in contents.items()}
    return files | {LINK_FILE: "".join(exporter.link_lines).encode(errors="backslashreplace")}
