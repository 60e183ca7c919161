"""Image metrics that the scorer lacks: spurious links and events, argument grounding and the pointing game."""

import json
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch

from mmee import Extractor, Result
from mmee.events import Box, Event, ImageMention, Link, TextMention
from mmee.explanation import Grid
from mmee.joint.linking import ground_arguments
from mmee.scoring.boxes import MATCH_IOU, compute_iou
from mmee.scoring.counts import Counts
from mmee.text.segment import split_sentences
from mmee.training.image_transforms import iter_link_scores

# (image id, trigger start, trigger end) -> the (argument index, box index) pairs, and the uncertain argument indices
_GROUNDING_LABELS = {
    (image_id, *trigger): (pairs, uncertain_indices)
    for image_id, trigger, pairs, uncertain_indices in map(
        json.loads, Path(__file__).with_name("pairs.jsonl").read_text(encoding="utf-8").splitlines()
    )
}


class _Grounding(NamedTuple):
    """A text argument's offsets, with a box of the same participant."""

    image_id: str
    start: int
    end: int
    box: Box | None  # None if the label is uncertain


def _iter_event_links(event: Event) -> Iterator[tuple[TextMention, ImageMention, Link]]:
    for link in event.links:
        yield event.text_mentions[link.text_mention], event.image_mentions[link.image_mention], link


def _iter_links(document: Result) -> Iterator[tuple[TextMention, ImageMention, Link]]:
    return chain.from_iterable(map(_iter_event_links, document.events))


def _build_grounding(text: TextMention, image: ImageMention, argument_index: int, box_index: int | None) -> _Grounding:
    argument = text.arguments[argument_index]
    box = None if box_index is None else image.arguments[box_index].box
    return _Grounding(image.image, argument.start, argument.end, box)


def _iter_gold_groundings(document: Result) -> Iterator[_Grounding]:
    for text, image, _ in _iter_links(document):
        pairs, uncertain_indices = _GROUNDING_LABELS[image.image, text.trigger.start, text.trigger.end]
        yield from (_build_grounding(text, image, *pair) for pair in pairs)
        yield from (_build_grounding(text, image, index, None) for index in uncertain_indices)


def _format_counts(counts: Counts) -> str:
    return f"P {counts.precision:.1f} R {counts.recall:.1f} {counts}"


def report_link_rate(predicted: list[Result]) -> str:
    """Return how many image mentions of `predicted` are linked, of those whose type is also an actual text event."""
    return _format_rate([score > 0 for document in predicted for score in iter_link_scores(document)])


def _format_rate(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}, {100 * sum(outcomes) / max(len(outcomes), 1):.1f}%"


def report_false_event_rate(gold: list[Result], predicted: list[Result]) -> str:
    """Return how many images with no event in `gold` have one in `predicted`."""
    outcomes = []
    for document, prediction in zip(gold, predicted, strict=True):
        gold_ids = {mention.image for _, mention in document.iter_image_mentions()}
        predicted_ids = {mention.image for _, mention in prediction.iter_image_mentions()}
        outcomes += [image.id in predicted_ids for image in document.images if image.id not in gold_ids]
    return _format_rate(outcomes)


def report_type_recall(accepted_types: Sequence[Collection[str]], predicted: list[Result]) -> str:
    """Return how many of `predicted` have an image event among their `accepted_types`."""
    pairs = zip(accepted_types, predicted, strict=True)
    return _format_rate([any(name in names for name, _ in result.iter_image_mentions()) for names, result in pairs])


def report_caption_links(gold: list[Result], captioned: list[Result], predicted: list[Result]) -> str:
    """Score links as (image, type, caption), which needs no trigger offsets and so applies to translations.

    `predicted` is the output for `captioned` with its captions detached, and `gold` has the labels of its originals.
    """
    counts = Counts()
    gold_types = {event.type for document in gold for event in document.events if event.links}
    for document, source, prediction in zip(gold, captioned, predicted, strict=True):
        ends = list(accumulate(len(image.caption or "") + 2 for image in source.images))
        expected = {
            (event.type, image.image, text.caption_of)
            for event in document.events
            for text, image, _ in _iter_event_links(event)
        }
        links = {
            (event.type, image.image, source.images[bisect(ends, text.trigger.start)].id)
            for event in prediction.events
            if event.type in gold_types
            for text, image, _ in _iter_event_links(event)
        }
        counts += Counts(len(links & expected), len(links), len(expected))
    return f"F1 {counts.f1:.1f} {_format_counts(counts)}"


def _match_groundings(gold: Result, prediction: Result) -> Iterator[tuple[bool, bool]]:
    """For each predicted grounding with no uncertain label, yield whether it is correct, and whether its link is."""
    unmatched = list(dict.fromkeys(_iter_gold_groundings(gold)))
    gold_links = {(image.image, text.trigger.start) for text, image, _ in _iter_links(gold)}
    has_correct_link = {
        _build_grounding(text, image, *pair): (image.image, text.trigger.start) in gold_links
        for text, image, link in _iter_links(prediction)
        for pair in link.arguments
    }
    for (image_id, start, end, box), is_link_correct in has_correct_link.items():
        labels = [
            label for label in unmatched if label.image_id == image_id and label.start < end and start < label.end
        ]
        if any(label.box is None for label in labels):
            continue
        matches = [label for label in labels if label.box and box and compute_iou(label.box, box) >= MATCH_IOU]
        if matches:
            unmatched.remove(matches[0])
        yield bool(matches), is_link_correct


def report_grounding(gold: list[Result], predicted: list[Result]) -> str:
    """Score the argument-box pairs of `predicted` against `gold`: words overlap and boxes match, one to one."""
    gold_count = sum(label.box is not None for document in gold for label in set(_iter_gold_groundings(document)))
    end_to_end = Counts(gold=gold_count)
    in_correct_links = Counts(gold=gold_count)
    for gold_document, prediction in zip(gold, predicted, strict=True):
        for is_correct, is_link_correct in _match_groundings(gold_document, prediction):
            end_to_end += Counts(int(is_correct), 1)
            if is_link_correct:
                in_correct_links += Counts(int(is_correct), 1)
    return f"end to end {_format_counts(end_to_end)}; in correct links {_format_counts(in_correct_links)}"


def report_oracle_grounding(documents: Iterable[tuple[Extractor, Result]]) -> str:
    """Score the argument-box pairs that each extractor predicts from its document's gold spans, boxes and links."""
    counts = Counts()
    for extractor, document in documents:
        for text, image, _ in _iter_links(document):
            pairs, uncertain_indices = _GROUNDING_LABELS[image.image, text.trigger.start, text.trigger.end]
            sentences = split_sentences(document.get_passages()[text.passage_key])
            [sentence] = [sentence for sentence in sentences if sentence.find_word_indices(text.trigger)]
            [encoded] = extractor.encoders.encode_sentences([sentence])
            last_words = [max(sentence.find_word_indices(argument), default=0) for argument in text.arguments]
            is_plural = extractor.model.alignment.predict_plural(encoded, last_words)
            predicted = [
                [argument_index, box_index]
                for argument_index, box_index in ground_arguments(text.arguments, is_plural, image.arguments, 0)
                if argument_index not in uncertain_indices
            ]
            counts += Counts(sum(pair in pairs for pair in predicted), len(predicted), len(pairs))
    return _format_counts(counts)


def _locate_peak(grid: Grid) -> tuple[float, float]:
    """Return the centre (x, y) of the most probable region, as fractions of the image's sides."""
    row, column = divmod(int(torch.tensor(grid).argmax()), len(grid))
    return (column + 0.5) / len(grid), (row + 0.5) / len(grid)


def report_pointing_accuracy(documents: Iterable[tuple[Extractor, Result]]) -> str:
    """Return how often the attention peak of a gold argument's last word is in its box, beside the image centre."""
    hits = defaultdict[str, list[bool]](list)
    for extractor, document in documents:
        groundings = list(_iter_gold_groundings(document))
        for image in document.images:
            boxes_by_end = defaultdict[int, list[Box]](list)
            for grounding in groundings:
                if grounding.image_id == image.id and grounding.box:
                    boxes_by_end[grounding.end].append(grounding.box)
            if not boxes_by_end:
                continue
            explanation = extractor.explain({"images": [image]})
            [graph] = explanation.images
            [decoded_image] = explanation.result.images
            sentence = split_sentences(image.caption or "", score_word=extractor.encoders.score_word)[0]
            for (_, end), grid in zip(sentence.offsets, graph.words[0], strict=True):
                if end not in boxes_by_end:
                    continue
                for name, point in {"alignment": _locate_peak(grid), "centre": (0.5, 0.5)}.items():
                    x = point[0] * (decoded_image.width or 0)
                    y = point[1] * (decoded_image.height or 0)
                    hits[name].append(any(x1 <= x <= x2 and y1 <= y <= y2 for x1, y1, x2, y2 in boxes_by_end[end]))
    return ", ".join(f"{name} {100 * fmean(values):.1f}% of {len(values)}" for name, values in hits.items())
