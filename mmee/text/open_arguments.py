"""Turns the head words of an open event's arguments into spans and roles. Word ranges include both ends."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mmee.entities import PLACE_TYPES
from mmee.text.candidates import EntityCandidate
from mmee.text.entity_decoding import list_ancestors
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.phrases import expand_to_noun_phrase, expand_to_whole_words, trim_at_separators
from mmee.text.predicate_pairs import find_markers

_ENTITY_ROLES = ("Who", "What", "Where")
_NOMINAL_RELATIONS = ("nsubj", "obj", "iobj", "obl", "nmod", "compound")
_LOCATIVE_MARKERS = ("in", "at", "on", "near", "outside", "inside", "across")
_IMPLICIT_DISCOUNT = 0.6

type Predictions = dict[int, tuple[str, float]]  # one predicate's roles and their probabilities, by head word


class OpenArgument(NamedTuple):
    role: str
    words: tuple[int, int]
    phrase_words: tuple[int, int]
    entity_mention: EntityCandidate | None
    probability: float


def _find_subtree_bounds(head: int, predicate: int, sentence: EncodedSentence) -> tuple[int, int]:
    """Return the words around `head` that descend from it, up to `predicate`, without punctuation at the ends."""
    heads = sentence.heads

    def is_descendant(word: int) -> bool:
        while word not in (head, predicate, heads[word]):
            word = heads[word]
        return word == head

    first = last = head
    while first and is_descendant(first - 1):
        first -= 1
    while last + 1 < len(heads) and is_descendant(last + 1):
        last += 1
    words = [word for word in range(first, last + 1) if word == head or sentence.relations[word] != "punct"]
    return words[0], words[-1]


def _refine_role(role: str, mention: EntityCandidate | None, relation: str, has_agent: bool) -> str:
    """The tagger's What is any participant but the agent."""
    if role != "What" or mention is None:
        return role
    if mention.entity_type in PLACE_TYPES and relation == "obl":
        return "Where"
    if mention.entity_type not in ("PER", "ORG"):
        return role
    return "Who" if relation == "nsubj" and not has_agent else "Whom"  # "five people died"


def add_implicit_adjuncts(
    predictions: Mapping[int, Predictions], sentence: EncodedSentence, entity_mentions: Sequence[EntityCandidate]
) -> None:
    """Give each predicate of `predictions` a When or a Where that its clause implies, which PropBank does not label.

    That is a place that modifies one of its arguments ("a revolt in Gaul ended"), or else the time or place of the
    predicate that controls it or is its first conjunct.
    """
    heads = sentence.heads
    relations = sentence.relations
    markers = find_markers(heads, relations)
    places = [
        mention.head_word
        for mention in entity_mentions
        if mention.entity_type in PLACE_TYPES
        and relations[mention.head_word] == "nmod"
        and sentence.sentence.words[markers[mention.head_word]].lower() in _LOCATIVE_MARKERS
    ]
    for predicate in sorted(predictions, key=lambda word: len(list_ancestors(word, heads))):
        arguments = predictions[predicate]
        implied = {place: ("Where", arguments[heads[place]][1]) for place in places if heads[place] in arguments}
        if relations[predicate] in ("xcomp", "conj"):
            implied |= predictions.get(heads[predicate], {})
        missing_roles = {"When", "Where"} - {role for role, _ in arguments.values()}
        for word, (role, probability) in implied.items():
            if role in missing_roles and word != predicate:
                arguments.setdefault(word, (role, probability * _IMPLICIT_DISCOUNT))


def iter_open_arguments(
    predicate: int,
    predictions: Predictions,
    sentence: EncodedSentence,
    entity_mentions: Sequence[EntityCandidate],
) -> Iterator[OpenArgument]:
    """Yield the arguments of the word `predicate`, which do not overlap. Each conjunct of a noun is one.

    `entity_mentions` are those of `sentence`.
    """
    heads = sentence.heads
    relations = sentence.relations
    by_word = {word: item for item in entity_mentions for word in range(item.first_word, item.last_word + 1)}
    has_agent = any(role == "Who" for role, _ in predictions.values())
    used_words = {predicate}
    for head, (role, probability) in sorted(predictions.items(), key=lambda item: -item[1][1]):
        is_nominal = head in by_word or relations[head].startswith(_NOMINAL_RELATIONS)
        conjuncts = [word for word in range(head + 1, len(heads)) if (heads[word], relations[word]) == (head, "conj")]
        for word in (head, *conjuncts) if is_nominal else (head,):
            mention = by_word.get(word) if role in _ENTITY_ROLES else None
            words = (mention.first_word, mention.last_word) if mention else expand_to_whole_words(word, word, relations)
            if is_nominal and role not in ("Why", "How"):
                phrase = trim_at_separators(expand_to_noun_phrase(*words, heads, relations), *words, sentence.sentence)
            else:
                first, last = _find_subtree_bounds(word, predicate, sentence)
                phrase = min(first, words[0]), max(last, words[1])
            if role == "When" and is_nominal and not phrase[0] <= predicate <= phrase[1]:
                words = phrase
            if used_words.isdisjoint(span := range(words[0], words[1] + 1)):
                used_words.update(span)
                refined_role = _refine_role(role, mention, relations[head], has_agent)
                yield OpenArgument(refined_role, words, phrase, mention, probability)
