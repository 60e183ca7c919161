"""Expands word ranges to whole words and noun phrases, by the dependency parse. Ranges include both ends."""

from collections.abc import Sequence

from mmee.text.segment import Sentence

_DASHES = ("\u2013", "\u2014", "|")
_BRACKETS = {"(": ")", "[": "]"}
_MODIFIER_RELATIONS = {
    *("amod", "clf", "compound", "det", "fixed", "flat", "goeswith"),
    *("nmod", "nmod:desc", "nmod:poss", "nmod:unmarked", "nummod"),
}


def expand_to_whole_words(first: int, last: int, relations: Sequence[str]) -> tuple[int, int]:
    """Include the other syllables of the range's words, which Vietnamese separates with spaces."""
    while first and relations[first] == "goeswith":
        first -= 1
    while last + 1 < len(relations) and relations[last + 1] == "goeswith":
        last += 1
    return first, last


def _find_unmatched_brackets(words: Sequence[str], indices: range) -> list[int]:
    unmatched: list[int] = []
    for index in indices:
        if unmatched and words[index] == _BRACKETS.get(words[unmatched[-1]]):
            unmatched.pop()
        elif words[index] in (*_BRACKETS, *_BRACKETS.values()):
            unmatched.append(index)
    return unmatched


def trim_at_separators(phrase: tuple[int, int], first: int, last: int, sentence: Sentence) -> tuple[int, int]:
    """Cut `phrase` at the separators nearest to the words `first` to `last`, as in "FILE - Two men, left".

    A bracket whose partner is outside `phrase` is a separator too.
    """
    unmatched_brackets = _find_unmatched_brackets(sentence.words, range(phrase[0], phrase[1] + 1))

    def is_separator(index: int) -> bool:
        if index in unmatched_brackets:
            return True
        end = sentence.offsets[index][1]
        precedes_space = sentence.source[end : end + 1].isspace()
        marks = ("-", ":", ",") if index > last else ("-", ":")
        return sentence.words[index] in _DASHES or (precedes_space and sentence.words[index] in marks)

    start = max((index + 1 for index in range(phrase[0], first) if is_separator(index)), default=phrase[0])
    end = min((index - 1 for index in range(last + 1, phrase[1] + 1) if is_separator(index)), default=phrase[1])
    return start, end


def expand_to_noun_phrase(first: int, last: int, heads: Sequence[int], relations: Sequence[str]) -> tuple[int, int]:
    """Include the range's modifiers, but not its preposition, clauses, appositions or conjuncts."""
    span = range(first, last + 1)
    roots = {index for index in span if heads[index] not in span or heads[index] == index}
    roots |= {heads[index] for index in roots if relations[index] == "flat"}

    def is_in_modifier(index: int) -> bool:
        while heads[index] != index:
            if heads[index] in roots or heads[index] in span:
                return relations[index] in _MODIFIER_RELATIONS
            index = heads[index]
        return False

    modifiers = [index for index in range(len(heads)) if relations[index] != "punct" and is_in_modifier(index)]
    return min([first, *roots, *modifiers]), max([last, *roots, *modifiers])
