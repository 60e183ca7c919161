"""Predicts each candidate trigger's extent, realis and arguments."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState
from mmee.events import round_score
from mmee.nn.batching import bucket_by_length
from mmee.runtime import map_batches
from mmee.text.argument_head import REALIS_VALUES, TriggerBatch
from mmee.text.candidates import ArgumentCandidate, TriggerCandidate
from mmee.text.decoding import ArgumentSpan, decode_argument_spans
from mmee.text.graph_encoder import EncodedSentence, SentenceGraphBatch
from mmee.text.phrases import expand_to_noun_phrase, expand_to_whole_words, trim_at_separators

_CONTEXT_RADIUS = 64  # in words; without a limit, a sentence would cost its length cubed


class _ContextWindow(NamedTuple):
    candidate: TriggerCandidate
    sentence: EncodedSentence  # cropped
    offset: int  # the index of its first word in the whole sentence


def _crop_to_context_window(candidate: TriggerCandidate, sentence: EncodedSentence) -> _ContextWindow:
    size = 2 * _CONTEXT_RADIUS + 1
    if len(sentence.nodes) <= size:
        return _ContextWindow(candidate, sentence, 0)
    offset = min(max(candidate.word_index - _CONTEXT_RADIUS, 0), len(sentence.nodes) - size)
    return _ContextWindow(candidate, sentence.crop_words(offset, size), offset)


class ArgumentDecoder(Component):
    assigns = frozenset({"trigger_candidates"})
    requires = assigns | {"encoded_sentences"}

    def __init__(self, context: PipelineContext, threshold: float) -> None:
        self._model = context.model
        self._runtime = context.encoders.runtime
        self._labels = context.labels
        self._threshold = threshold

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        windows = [
            _crop_to_context_window(candidate, state.encoded_sentences[candidate.sentence_index])
            for state in states
            for candidate in state.trigger_candidates
        ]
        lengths = [len(window.sentence.nodes) for window in windows]
        batches = bucket_by_length(lengths, self._runtime.get_token_budget(sum(lengths)))
        map_batches(self._decode_batch, windows, batches)

    def _decode_batch(self, windows: list[_ContextWindow]) -> list[TriggerCandidate]:
        model = self._model
        type_indices = [self._labels.type_names.index(window.candidate.type_name) for window in windows]
        word_indices = [window.candidate.word_index - window.offset for window in windows]
        triggers = TriggerBatch(*torch.tensor([range(len(windows)), word_indices, type_indices], device=model.device))
        graphs = SentenceGraphBatch.from_sentences([window.sentence for window in windows])
        logits = model.text.argument_head(graphs, triggers, model.classifier, self._labels)

        trigger_index = triggers.sentence_indices, triggers.word_indices
        first_words = logits.starts[trigger_index].argmax(-1).tolist()
        last_words = logits.ends[trigger_index].argmax(-1).tolist()
        realis_indices = logits.realis.argmax(-1).tolist()
        all_spans = decode_argument_spans(logits, [window.sentence.relations for window in windows], self._threshold)
        for row, (window, spans) in enumerate(zip(windows, all_spans, strict=True)):
            candidate = window.candidate
            is_multiword = candidate.type_name in model.config.text.multiword_trigger_types
            first = first_words[row] if is_multiword else word_indices[row]
            last = last_words[row] if is_multiword else word_indices[row]
            first, last = expand_to_whole_words(first, last, window.sentence.relations)
            candidate.first_word = window.offset + first
            candidate.last_word = window.offset + last
            candidate.realis = REALIS_VALUES[realis_indices[row]]
            role_names = self._labels.role_names[type_indices[row]]
            candidate.arguments = [_build_argument(span, role_names[span.role_index], window) for span in spans]
        return [window.candidate for window in windows]


def _build_argument(span: ArgumentSpan, role: str, window: _ContextWindow) -> ArgumentCandidate:
    sentence = window.sentence
    phrase = expand_to_noun_phrase(span.first_word, span.last_word, sentence.heads, sentence.relations)
    phrase_start, phrase_end = trim_at_separators(phrase, span.first_word, span.last_word, sentence.sentence)
    return ArgumentCandidate(
        role=role,
        first_word=window.offset + span.first_word,
        last_word=window.offset + span.last_word,
        phrase_words=(window.offset + phrase_start, window.offset + phrase_end),
        entity_type=span.entity_type,
        probability=round_score(span.probability),
    )
