"""Finds the time expressions of each passage, and resolves them against the document's date."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby

from mmee.components.state import Component, DocumentState
from mmee.document import BODY, PassageKey
from mmee.entities import TimeExpression
from mmee.errors import InputError
from mmee.text.graph_encoder import EncodedSentence
from mmee.values.dates import parse_document_date
from mmee.values.parse import ParsedWords
from mmee.values.times import TimeTagger

# The sentence splitter may cut a time after these, as in "at 10 p.m. New Year's Eve" and "am 4. März".
_OPEN_TIME = re.compile(r"(\b[ap]\.m|(?<![\d.,])\d\d?)\.$", re.IGNORECASE)


class TimeAnnotator(Component):
    """A `date` that cannot be read is reported in `problems`, and relative times then have no value."""

    requires = frozenset({"document", "encoded_sentences", "passage_keys", "entities", "language"})
    assigns = frozenset({"times", "document_date"})

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            state.document_date = _read_date(state)
            state.times = []
            keyed_sentences = zip(state.passage_keys, state.encoded_sentences, strict=True)
            name_offsets = _index_name_offsets(state)
            for key, group in groupby(keyed_sentences, key=lambda pair: pair[0]):
                sentences = [sentence for _, sentence in group]
                state.times += _tag_passage(state, key, sentences, name_offsets)


def _read_date(state: DocumentState) -> date | None:
    text = (state.document.date or "").strip()
    if not (text and state.encoded_sentences):
        return None
    try:
        return parse_document_date(text, state.language)
    except InputError as error:
        state.problems.append(f"{error}. Relative times have no value")
        return None


def _index_name_offsets(state: DocumentState) -> set[tuple[PassageKey, int]]:
    """Return the passage and offset of every character in an entity's name."""
    mentions = (mention for entity in state.entities or () for mention in entity.mentions if mention.kind == "name")
    return {(mention.passage_key, offset) for mention in mentions for offset in range(mention.start, mention.end)}


def _group_cut_sentences(sentences: Sequence[EncodedSentence]) -> Iterator[list[EncodedSentence]]:
    """Yield each sentence alone, or with the next one if a time may continue there."""
    group = []
    for encoded in sentences:
        group.append(encoded)
        end = encoded.sentence.offsets[-1][1]
        source = encoded.sentence.source
        if len(group) > 2 or source[end : end + 1] == "\n" or not _OPEN_TIME.search(source, max(end - 4, 0), end):
            yield group
            group = []
    if group:
        yield group


def _tag_passage(
    state: DocumentState,
    key: PassageKey,
    sentences: Sequence[EncodedSentence],
    name_offsets: set[tuple[PassageKey, int]],
) -> Iterator[TimeExpression]:
    tagger = TimeTagger(state.document_date, is_narrative=key != BODY)
    for group in _group_cut_sentences(sentences):
        heads: list[int] = []
        for encoded in group:
            heads += [len(heads) + head for head in encoded.heads]
        words = [word for encoded in group for word in encoded.sentence.words]
        relations = [relation for encoded in group for relation in encoded.relations]
        offsets = [span for encoded in group for span in encoded.sentence.offsets]
        name_indices = {index for index, (start, _) in enumerate(offsets) if (key, start) in name_offsets}
        for time in tagger.tag_sentence(ParsedWords(words, heads, relations, state.language), name_indices):
            start = offsets[time.first][0]
            end = offsets[time.last][1]
            text = group[0].sentence.source[start:end]
            yield TimeExpression(**key._asdict(), start=start, end=end, text=text, value=time.value)
