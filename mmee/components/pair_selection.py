"""Finds the sentence-image pairs that may share an event type. Only these are worth matching."""

from collections.abc import Sequence

from mmee.components.state import Component, DocumentState
from mmee.config import PairingConfig
from mmee.joint.classification import compute_type_compatibility


class PairSelector(Component):
    requires = frozenset({"word_probabilities", "image_probabilities"})
    assigns = frozenset({"type_compatibility"})

    def __init__(self, config: PairingConfig) -> None:
        self._min_image_probability = config.min_image_type_probability

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            if state.word_probabilities and state.image_probabilities is not None:
                state.type_compatibility = compute_type_compatibility(
                    state.word_probabilities, state.image_probabilities, self._min_image_probability
                )
