"""Converts labelled documents to sentences with word-level labels."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import accumulate

from mmee.events import Result, TextMention
from mmee.io.conllu import ParsedSentence
from mmee.nn.label_space import LabelSpace
from mmee.scoring.labels import get_labelled_parts
from mmee.text.argument_head import ENTITY_TYPES, REALIS_VALUES
from mmee.text.normalization import WordScorer
from mmee.text.segment import Sentence, normalize_word, split_sentences
from mmee.text.truecasing import truecase_sentences
from mmee.training.labeled_documents import check_labels

IGNORE_INDEX = -100  # torch's losses skip this label


@dataclass
class LabeledEvent:
    """A trigger and, for each word of its sentence, the labels of the argument that contains the word."""

    word_index: int
    type_index: int
    realis: int
    roles: list[int]
    entity_types: list[int]
    starts: list[int]
    ends: list[int]


@dataclass
class LabeledSentence:
    words: list[str]
    events: list[LabeledEvent]
    exhaustive_types: set[int]  # the types of which every mention is known to be labelled
    is_partial: bool = False  # whether its document is labelled only for the types in its `labelled_for`


def iter_labeled_sentences(
    document: Result, labels: LabelSpace, multiword_types: Collection[str] = (), score_word: WordScorer | None = None
) -> Iterator[LabeledSentence]:
    """With `score_word`, the words are normalised and truecased as in extraction."""
    declared_names = (document.model_extra or {}).get("labelled_for", [])
    declared_types = {labels.type_names.index(name) for name in declared_names if name in labels.type_names}
    has_arguments = "text_arguments" in get_labelled_parts(document)
    for passage_key, text in document.get_passages().items():
        if passage_key.in_title and not document.has_title_labels:
            continue
        mentions = [item for item in document.iter_text_mentions() if item[1].passage_key == passage_key]
        for name, mention in mentions:
            check_labels(document, "text", name, [argument.role for argument in mention.arguments], labels)
        sentences = split_sentences(text, document.language, score_word)
        for sentence in truecase_sentences(sentences, score_word) if score_word else sentences:
            events = [
                _label_words(name, mention, sentence, labels, has_arguments, name in multiword_types)
                for name, mention in mentions
                if sentence.find_word_indices(mention.trigger)
            ]
            exhaustive_types = {event.type_index for event in events} | declared_types
            yield LabeledSentence(sentence.words, events, exhaustive_types, is_partial=bool(declared_names))


def _label_words(
    type_name: str,
    mention: TextMention,
    sentence: Sentence,
    labels: LabelSpace,
    has_arguments: bool,
    is_multiword: bool,
) -> LabeledEvent:
    type_index = labels.type_names.index(type_name)
    length = len(sentence)
    event = LabeledEvent(
        word_index=sentence.find_trigger_word_index(mention.trigger) or 0,
        type_index=type_index,
        realis=REALIS_VALUES.index(mention.realis) if mention.realis else IGNORE_INDEX,
        roles=[0 if has_arguments else IGNORE_INDEX] * length,
        entity_types=[IGNORE_INDEX] * length,
        starts=[IGNORE_INDEX] * length,
        ends=[IGNORE_INDEX] * length,
    )
    # None is the label of times and sums, but only in a corpus that has entity types.
    has_entity_types = any(argument.entity_type for argument in mention.arguments)
    for argument in mention.arguments:
        indices = sentence.find_word_indices(argument)
        for index in indices:
            event.roles[index] = labels.role_names[type_index].index(argument.role)
            event.starts[index] = indices[0]
            event.ends[index] = indices[-1]
            if has_entity_types and argument.entity_type in ENTITY_TYPES:
                event.entity_types[index] = ENTITY_TYPES.index(argument.entity_type)
    if is_multiword:
        indices = sentence.find_word_indices(mention.trigger)
        event.starts[event.word_index] = indices[0]
        event.ends[event.word_index] = indices[-1]
    return event


def split_words_at_spaces(tree: ParsedSentence) -> ParsedSentence:
    """Split a Vietnamese treebank's words into syllables, as ICU does, and join those with `goeswith` arcs."""
    syllables = [normalize_word(word).split() or [word] for word in tree.words]
    first_indices = [0, *accumulate(map(len, syllables))]
    result = ParsedSentence([], [], [], [])
    for first, parts, head, relation in zip(first_indices, syllables, tree.heads, tree.relations, strict=False):
        result.words.extend(parts)
        result.heads.extend([first_indices[head], *[first] * (len(parts) - 1)])
        result.relations.extend([relation, *["goeswith"] * (len(parts) - 1)])
    return result
