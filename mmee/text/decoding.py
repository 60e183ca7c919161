"""Decodes triggers and argument spans from probabilities and logits. Word ranges include both ends."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmee.text.argument_head import ENTITY_TYPES, ArgumentLogits
from mmee.text.phrases import expand_to_whole_words


class TriggerWord(NamedTuple):
    word_index: int
    type_index: int
    probability: float


@dataclass
class ArgumentSpan:
    first_word: int
    last_word: int
    role_index: int
    entity_type: str | None
    probability: float


def merge_adjacent_triggers(triggers: Iterable[TriggerWord], relations: Sequence[str]) -> list[TriggerWord]:
    """Keep the most probable trigger of each run that denotes one event.

    A run is adjacent words of one type, as in "protest march", or the syllables of one word. `triggers` are in word
    order, and `relations` are the sentence's dependency relations.
    """
    runs: list[list[TriggerWord]] = []
    for trigger in triggers:
        first_syllable, _ = expand_to_whole_words(trigger.word_index, trigger.word_index, relations)
        previous = runs[-1][-1] if runs else None
        is_same_word = previous is not None and previous.word_index >= first_syllable
        is_adjacent = previous is not None and previous[:2] == (trigger.word_index - 1, trigger.type_index)
        if not (is_same_word or is_adjacent):
            runs.append([])
        runs[-1].append(trigger)
    return [max(run, key=lambda trigger: trigger.probability) for run in runs]


def decode_argument_spans(
    logits: ArgumentLogits, sentence_relations: Sequence[Sequence[str]], threshold: float
) -> Iterator[list[ArgumentSpan]]:
    """Yield each trigger's arguments in word order. `sentence_relations` has the relations of each one's sentence.

    Each word whose best role reaches `threshold` proposes the span that it points to. A span's probability is its
    role's mean probability over its words. Of two overlapping spans, the one with the more confident bounds is kept.
    """
    start_probabilities, starts = logits.starts.softmax(-1).max(-1)
    end_probabilities, ends = logits.ends.softmax(-1).max(-1)
    tensors = (logits.roles.softmax(-1), logits.entity_types, starts, ends, start_probabilities * end_probabilities)
    rows = zip(sentence_relations, *(tensor.cpu().numpy() for tensor in tensors), strict=True)
    for relations, roles, entity_logits, first_words, last_words, bound_confidences in rows:
        supports: dict[tuple[int, int], float] = defaultdict(float)
        for word in np.flatnonzero(roles[: len(relations), 1:].max(1) >= threshold):
            first = int(first_words[word])
            last = int(last_words[word])
            supports[first, last] += bound_confidences[word] / (last - first + 1)
        proposals = []
        for (first, last), support in supports.items():
            mean = roles[first : last + 1, 1:].mean(0)
            entity_type = ENTITY_TYPES[entity_logits[first : last + 1].sum(0).argmax()]
            bounds = expand_to_whole_words(first, last, relations)
            span = ArgumentSpan(*bounds, 1 + int(mean.argmax()), entity_type, float(mean.max()))
            proposals.append((support * span.probability, span))
        selected: list[ArgumentSpan] = []
        for _, span in sorted(proposals, key=lambda proposal: -proposal[0]):
            overlaps = (span.first_word <= other.last_word and other.first_word <= span.last_word for other in selected)
            if span.probability >= threshold and not any(overlaps):
                selected.append(span)
        yield sorted(selected, key=lambda span: span.first_word)
