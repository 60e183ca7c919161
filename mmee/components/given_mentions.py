"""Takes the triggers and image event types from the document's gold labels."""

from collections.abc import Sequence

import torch
from pydantic import ValidationError

from mmee.components.state import Component, DocumentState, ImageEventCandidate
from mmee.errors import format_validation_error
from mmee.events import Result, TextMention
from mmee.ontology import Ontology
from mmee.text.candidates import TriggerCandidate


class GivenMentions(Component):
    """Replaces the prediction of event types: pair selection, fusion and event decoding."""

    requires = frozenset({"sentences", "passage_keys", "images", "image_probabilities"})
    assigns = frozenset({"type_compatibility", "trigger_candidates", "image_event_candidates"})

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            try:
                gold = Result.model_validate(dict(state.document))
            except ValidationError as error:
                state.refuse(format_validation_error(error))
            else:
                self._assign_mentions(state, gold)

    def _assign_mentions(self, state: DocumentState, gold: Result) -> None:
        for type_name, mention in gold.iter_text_mentions():
            if not self._ontology.includes_type("text", type_name):
                continue
            if location := _find_trigger_word(state, mention):
                state.trigger_candidates.append(TriggerCandidate(*location, type_name, 1, gold_mention=mention))
            else:
                state.problems.append(f"the given trigger at {mention.trigger.start} covers no word of its text")
        image_indices = {image_id: index for index, image_id in enumerate(state.images)}
        state.image_event_candidates = [
            ImageEventCandidate(image_indices[mention.image], type_name, 1, is_given=True)
            for type_name, mention in gold.iter_image_mentions()
            if mention.image in image_indices and self._ontology.includes_type("image", type_name)
        ]
        if state.sentences and state.image_probabilities is not None:
            compatibility = torch.zeros(len(state.sentences), len(state.images))
            for trigger in state.trigger_candidates:
                for image_event in state.image_event_candidates:
                    if image_event.type_name == trigger.type_name:
                        compatibility[trigger.sentence_index, image_event.image_index] = 1
            state.type_compatibility = compatibility.to(state.image_probabilities.device)


def _find_trigger_word(state: DocumentState, mention: TextMention) -> tuple[int, int] | None:
    """Return the sentence index and word index of the mention's trigger."""
    for sentence_index, (sentence, key) in enumerate(zip(state.sentences, state.passage_keys, strict=True)):
        word_index = sentence.find_trigger_word_index(mention.trigger) if key == mention.passage_key else None
        if word_index is not None:
            return sentence_index, word_index
    return None
