"""Replaces candidates' probabilities with the probability that one corpus would label them."""

from collections.abc import Sequence

from mmee.components.state import Component, DocumentState
from mmee.text.corpus_rescorer import CorpusRescorer


class CorpusRescoring(Component):
    assigns = frozenset({"trigger_candidates"})
    requires = assigns | {"encoded_sentences"}

    def __init__(self, rescorer: CorpusRescorer) -> None:
        self._rescorer = rescorer

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            for candidate in state.trigger_candidates:
                self._rescorer.rescore_candidate(candidate, state.encoded_sentences[candidate.sentence_index])
