"""Selects candidate triggers and image events from their type probabilities."""

from collections.abc import Sequence

from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState, ImageEventCandidate
from mmee.events import round_score
from mmee.joint.classification import select_best_types
from mmee.text.candidates import TriggerCandidate
from mmee.text.decoding import TriggerWord, merge_adjacent_triggers


class EventDecoder(Component):
    requires = frozenset({"encoded_sentences", "word_probabilities", "image_probabilities"})
    assigns = frozenset({"trigger_candidates", "image_event_candidates"})

    def __init__(self, context: PipelineContext, trigger_threshold: float) -> None:
        self._type_names = context.labels.type_names
        self._text_mask = context.build_reported_mask("text")
        self._image_mask = context.build_reported_mask("image")
        self._type_groups = context.type_classifier.type_groups
        self._trigger_threshold = trigger_threshold
        self._image_threshold = context.decoding.image_event_threshold

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            for sentence_index, probabilities in enumerate(state.word_probabilities):
                words = select_best_types(probabilities, self._trigger_threshold, self._text_mask)
                relations = state.encoded_sentences[sentence_index].relations
                state.trigger_candidates += [
                    TriggerCandidate(sentence_index, word_index, self._type_names[type_index], round_score(probability))
                    for word_index, type_index, probability in merge_adjacent_triggers(
                        map(TriggerWord._make, words), relations
                    )
                ]
            if state.image_probabilities is not None:
                by_group = (state.image_probabilities[:, None] * self._type_groups).flatten(0, 1)
                rows = select_best_types(by_group, self._image_threshold, self._image_mask)
                state.image_event_candidates = [
                    ImageEventCandidate(row // len(self._type_groups), self._type_names[type_index], probability)
                    for row, type_index, probability in rows
                ]
