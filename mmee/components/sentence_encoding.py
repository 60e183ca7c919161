"""Runs the text encoder, the parser and the GCN, once for each sentence."""

from collections.abc import Sequence
from itertools import islice

from mmee.components.resources import Encoders
from mmee.components.state import Component, DocumentState


class SentenceEncoder(Component):
    requires = frozenset({"sentences"})
    assigns = frozenset({"encoded_sentences"})

    def __init__(self, encoders: Encoders) -> None:
        self._encoders = encoders

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        encoded = iter(self._encoders.encode_sentences([sentence for state in states for sentence in state.sentences]))
        for state in states:
            state.encoded_sentences = list(islice(encoded, len(state.sentences)))
