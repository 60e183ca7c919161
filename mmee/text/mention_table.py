"""A document's entity mentions as integer columns, so that features of mention pairs are array operations."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from mmee.text.candidates import MENTION_KINDS, MENTION_TYPES, EntityCandidate
from mmee.text.edges import RELATIONS
from mmee.text.entity_names import get_stated_gender, normalize_name
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.segment import Sentence

type MentionTable = NDArray[np.void]

_MAX_WORD_COUNT = 5
_STEM_LENGTH = 4
_QUOTATION_MARKS = frozenset('"\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d')
_MODIFIER_RELATIONS = ("amod", "compound", "nummod", "nmod", "nmod:poss", "nmod:desc")
_RELATION_INDICES = {name: index for index, name in enumerate(RELATIONS)}
# Word indices count from the start of the document. Strings are ids from 1, and 0 is a missing value.
_SCALAR_COLUMNS = (
    *("sentence", "paragraph", "quotation", "first", "last", "head", "governor", "grand_governor", "relation"),
    *("type", "kind", "text", "acronym", "head_text", "last_text", "surname", "numeral", "determiner"),
    *("word_count", "repeat_count", "gender"),
)
_LIST_COLUMNS = ("words", "stems", "modifiers")
_DTYPE = np.dtype(
    [(name, np.int32) for name in _SCALAR_COLUMNS] + [(name, np.int32, _MAX_WORD_COUNT) for name in _LIST_COLUMNS]
)


def _iter_word_scopes(sentences: Iterable[Sentence]) -> Iterator[tuple[int, int]]:
    """Yield each word's paragraph number, and its quotation's number or 0. A quotation ends with its paragraph."""
    paragraph = 0
    quotation_count = 0
    is_quoted = False
    previous = None
    for sentence in sentences:
        if (
            previous is None
            or previous.source is not sentence.source
            or "\n" in sentence.source[previous.offsets[-1][1] : sentence.offsets[0][0]]
        ):
            paragraph += 1
            is_quoted = False
        previous = sentence
        for word in sentence.words:
            if word in _QUOTATION_MARKS:
                is_quoted = not is_quoted
                quotation_count += 1
            yield paragraph, quotation_count * is_quoted


def _expand_acronyms(table: MentionTable) -> None:
    """Give each acronym the strings of the first name of its type that it abbreviates."""
    names = np.flatnonzero(table["kind"] == MENTION_KINDS.index("name"))
    columns = (table[name][names].tolist() for name in ("type", "text", "acronym"))
    rows = list(zip(names.tolist(), *columns, strict=True))
    expansions = {(entity_type, acronym): index for index, entity_type, _, acronym in reversed(rows) if acronym}
    for index, entity_type, text, _ in rows:
        if (entity_type, text) in expansions:
            for name in ("text", "head_text", "last_text", "surname", "word_count", "words", "stems"):
                table[name][index] = table[name][expansions[entity_type, text]]


def build_mention_table(mentions: Sequence[EntityCandidate], sentences: Sequence[EncodedSentence]) -> MentionTable:
    """Return one row for each of `mentions`, which are in document order and index into `sentences`."""
    ids: dict[Hashable, int] = {"": 0}

    def get_id(text: str) -> int:
        return ids.setdefault(text, len(ids))

    def get_padded_ids(texts: Sequence[str]) -> list[int]:
        return [*map(get_id, texts[-_MAX_WORD_COUNT:]), *[0] * (_MAX_WORD_COUNT - len(texts))]

    starts = [0, *accumulate(len(encoded.heads) for encoded in sentences)]
    scopes = list(_iter_word_scopes(encoded.sentence for encoded in sentences))
    dependents: dict[int, list[tuple[int, str, str]]] = defaultdict(list)
    for start, encoded in zip(starts, sentences, strict=False):
        for index, (head, relation) in enumerate(zip(encoded.heads, encoded.relations, strict=True)):
            if relation == "det" or relation in _MODIFIER_RELATIONS:
                dependents[start + head].append((index, relation, encoded.sentence.words[index].casefold()))
    repeat_counts: Counter[tuple[str, ...]] = Counter()
    rows = []
    for mention in mentions:
        encoded = sentences[mention.sentence_index]
        start = starts[mention.sentence_index]
        span = range(mention.first_word, mention.last_word + 1)
        source_words = encoded.sentence.words[span.start : span.stop]
        words = normalize_name(source_words)
        modifiers = [item[1:] for item in dependents[start + mention.head_word] if item[0] not in span]
        words_by_relation = dict(modifiers)
        initials = "".join(word[0] for word in source_words if word[:1].isupper()).casefold()
        governor = encoded.heads[mention.head_word]
        last_text = get_id("".join(words[-1:]))
        rows.append((
            mention.sentence_index,
            *scopes[start + mention.head_word],
            *(start + index for index in (span[0], span[-1], mention.head_word, governor, encoded.heads[governor])),
            _RELATION_INDICES[encoded.relations[mention.head_word]],
            MENTION_TYPES.index(mention.entity_type),
            MENTION_KINDS.index(mention.kind),
            get_id("".join(words)),
            get_id(initials if len(initials) > 1 else ""),
            get_id("".join(normalize_name([encoded.sentence.words[mention.head_word]]))),
            last_text,
            last_text * (mention.kind == "name"),
            get_id(words_by_relation.get("nummod", "")),
            get_id(words_by_relation.get("det", "")),
            min(len(words), _MAX_WORD_COUNT),
            repeat_counts[words],
            get_stated_gender(mention, encoded.sentence.words),
            get_padded_ids(words),
            get_padded_ids([word[:_STEM_LENGTH] for word in words]),
            get_padded_ids([word for relation, word in modifiers if relation != "det"]),
        ))  # fmt: skip
        repeat_counts[words] += 1
    table = np.array(rows, _DTYPE)
    _expand_acronyms(table)
    # A title takes the surname that follows it, which tells "Sheriff Holt" from "Sheriff Diaz".
    is_title = (table["last"][:-1] + 1 == table["first"][1:]) & (table["type"][:-1] == table["type"][1:])
    np.copyto(table["surname"][:-1], table["surname"][1:].copy(), where=is_title & (table["surname"][:-1] == 0))
    return table
