"""Compares the names and genders of people, and chooses an entity's name."""

from collections.abc import Sequence

from mmee.text.candidates import EntityCandidate
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.phrases import expand_to_noun_phrase, trim_at_separators

type Name = tuple[str, ...]  # its words, in lower case and without punctuation

_MIN_STEM_LENGTH = 4
_MAX_SUFFIX_LENGTH = 3
# The closed classes that state a gender in English. The gender of any other word is learned from its embedding.
_PRONOUN_GENDERS = {"he": 1, "him": 1, "his": 1, "himself": 1, "she": 2, "her": 2, "hers": 2, "herself": 2}
_HONORIFIC_GENDERS = {"mr": 1, "mrs": 2, "ms": 2, "miss": 2}

GENDER_COUNT = 3  # 0 is unknown


def normalize_name(words: Sequence[str]) -> Name:
    """Return the letters and digits of each of `words` that has any, in lower case."""
    return tuple(filter(None, ("".join(filter(str.isalnum, word)).casefold() for word in words)))


def _are_variants(first: str, second: str, allows_inflection: bool) -> bool:
    shorter, longer = sorted((first, second), key=len)
    # "J" and "Chris" abbreviate a name, but "Paul" does not abbreviate "Paula".
    if longer.startswith(shorter) and (len(shorter) in (1, len(longer)) or len(longer) - len(shorter) > 2):
        return True
    stem_length = next((index for index, letter in enumerate(shorter) if letter != longer[index]), len(shorter))
    return allows_inflection and stem_length >= max(_MIN_STEM_LENGTH, len(longer) - _MAX_SUFFIX_LENGTH)


def are_compatible_names(first: Name, second: Name) -> bool:
    """Whether one person may have both names: each word of the shorter is a variant of a word of the longer."""
    shorter, longer = sorted((first, second), key=len)
    # An inflected or misspelled surname is a variant. Beside an equal surname, a similar given name is another person.
    allows_inflection = first[-1:] != second[-1:]
    return all(any(_are_variants(word, other, allows_inflection) for other in longer) for word in shorter)


def get_stated_gender(mention: EntityCandidate, words: Sequence[str]) -> int:
    """Return the gender of a pronoun, or of the honorific before a name, else 0. `words` are the sentence's."""
    if mention.kind == "pronoun":
        return _PRONOUN_GENDERS.get(words[mention.head_word].casefold(), 0)
    preceding = [word for word in words[max(mention.first_word - 2, 0) : mention.first_word] if word != "."]
    is_titled = mention.kind == "name" and preceding and preceding[-1][:1].isupper()
    return _HONORIFIC_GENDERS.get(preceding[-1].rstrip(".").casefold(), 0) if is_titled else 0


def get_noun_phrase(mention: EntityCandidate, encoded: EncodedSentence) -> str:
    """Return the source text of `mention` with its modifiers. `encoded` is its sentence."""
    bounds = mention.first_word, mention.last_word
    phrase = expand_to_noun_phrase(*bounds, encoded.heads, encoded.relations)
    return encoded.sentence.get_span(*trim_at_separators(phrase, *bounds, encoded.sentence))[2]


def choose_entity_name(mentions: Sequence[EntityCandidate], sentences: Sequence[EncodedSentence]) -> str:
    """Return the fullest name among `mentions`, else the first noun phrase, else the first pronoun."""

    def get_text(mention: EntityCandidate) -> str:
        return sentences[mention.sentence_index].sentence.get_span(mention.first_word, mention.last_word)[2]

    def rank_name(mention: EntityCandidate) -> tuple[bool, int, bool]:
        is_adjective = sentences[mention.sentence_index].relations[mention.head_word] == "amod"  # "Syrian"
        text = get_text(mention)
        return not is_adjective, len(text), not text.isupper()

    if names := [mention for mention in mentions if mention.kind == "name"]:
        name = get_text(max(names, key=rank_name))
    elif nominal := next((mention for mention in mentions if mention.kind == "nominal"), None):
        name = get_noun_phrase(nominal, sentences[nominal.sentence_index])
    else:
        name = get_text(mentions[0])
    return " ".join(name.split())
