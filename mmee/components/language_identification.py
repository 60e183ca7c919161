"""Sets the language that times, quantities and locations are read in."""

from collections.abc import Sequence

from mmee.components.state import Component, DocumentState
from mmee.values.language import identify_language


class LanguageIdentifier(Component):
    requires = frozenset({"document", "sentences"})
    assigns = frozenset({"language"})

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            words = (word for sentence in state.sentences for word in sentence.words)
            state.language = identify_language(state.document.language, words)
