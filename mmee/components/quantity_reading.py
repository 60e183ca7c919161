"""Gives each argument that is a person or a thing its `quantity`."""

from collections.abc import Sequence

from mmee.components.state import Component, DocumentState
from mmee.entities import Quantity
from mmee.events import TextArgument
from mmee.text.segment import Sentence
from mmee.values.parse import ParsedWords
from mmee.values.quantities import QuantityReader


class QuantityAnnotator(Component):
    """An argument's `phrase` is extended to the words of its quantity."""

    assigns = frozenset({"text_mentions"})
    requires = assigns | {"encoded_sentences", "entities", "language"}

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            _annotate_document(state)


def _annotate_document(state: DocumentState) -> None:
    mentions = (mention for entity in state.entities or () for mention in entity.mentions)
    name_starts = {(mention.passage_key, mention.start) for mention in mentions if mention.kind == "name"}
    readers = {}
    for typed in state.text_mentions:
        encoded = state.encoded_sentences[typed.source_index]
        if typed.source_index not in readers:
            parse = ParsedWords(encoded.sentence.words, encoded.heads, encoded.relations, state.language)
            readers[typed.source_index] = QuantityReader(parse)
        for argument in typed.mention.arguments:
            is_name = (typed.mention.passage_key, argument.start) in name_starts
            _annotate_argument(argument, is_name, encoded.sentence, readers[typed.source_index])


def _annotate_argument(argument: TextArgument, is_name: bool, sentence: Sentence, reader: QuantityReader) -> None:
    indices = sentence.find_word_indices(argument)
    if not (indices and argument.entity_type):
        return
    if match := reader.read_count(indices[0], indices[-1], is_name):
        argument.quantity = match.quantity
        _extend_phrase(argument, sentence.source, sentence.offsets[match.first][0], sentence.offsets[match.last][1])
    elif argument.entity_type == "PER" and reader.is_one_person(indices[0], indices[-1], is_name):
        argument.quantity = Quantity(value=1, qualifier="exact")


def _extend_phrase(argument: TextArgument, source: str, start: int, end: int) -> None:
    """Make the phrase of `argument` cover the offsets from `start` to `end` of `source`."""
    phrase = argument.phrase or source[argument.start : argument.end]
    phrase_start = source.find(phrase, max(argument.end - len(phrase), 0), argument.start + len(phrase))
    if phrase_start >= 0:
        argument.phrase = source[min(start, phrase_start) : max(end, phrase_start + len(phrase))]
