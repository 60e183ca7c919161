"""Reads how many people or things an argument refers to, from the dependency parse."""

import re
from functools import cached_property
from typing import NamedTuple

from mmee.entities import Qualifier, Quantity
from mmee.values.numbers import Token, merge_numbers, parse_number, split_tokens
from mmee.values.parse import ParsedWords

_MAX_BOUND_WORD_COUNT = 4
_MAX_TOLL_DISTANCE = 12  # in words
_MAX_UNGROUPED_DIGIT_COUNT = 6  # a longer number is an identifier
_BOUND_PHRASES: dict[Qualifier, str] = {
    "at_least": "at least|more than|over|upwards of|upward of|no fewer than|no less than|in excess of|a minimum of"
    "|mindestens|mehr als|über|al menos|por lo menos|más de|au moins|plus de|pelo menos|ao menos|mais de|almeno|più di"
    "|oltre|minstens|zeker|meer dan|более|не менее|как минимум|больше|свыше"
    "|至少|超过|少なくとも|sedikitnya|ít nhất|hơn",
    "at_most": "at most|up to|as many as|fewer than|less than|no more than|not more than|under|bis zu|höchstens"
    "|weniger als|hasta|menos de|moins de|até|fino a|meno di|не более|менее",
    "about": "about|around|some|nearly|almost|roughly|approximately|estimated|close to|etwa|rund|fast|knapp|ungefähr"
    "|cerca de|unos|unas|casi|alrededor de|environ|près de|quelque|quase|circa|quasi|ongeveer|bijna|около|почти|约|約",
}
_BOUNDS = {phrase: qualifier for qualifier, phrases in _BOUND_PHRASES.items() for phrase in phrases.split("|")}
_VAGUE_NUMBER = re.compile(
    "dozens|scores|hundreds|thousands|millions|tens|several|many|numerous|multiple|few|handful"
    "|dutzende|hunderte|tausende|mehrere|decenas|docenas|cientos|miles|varios|varias|dizaines|centaines|milliers"
    "|plusieurs|dezenas|centenas|milhares|vários|decine|centinaia|migliaia|tientallen|honderden|десятки|сотни"
)
_ENGLISH_NUMBER_NOUNS = {"both": 2, "pair": 2, "duo": 2, "trio": 3, "dozen": 12}
# After a number, these make it an age, a calibre, a percentage or another measure.
_UNIT = re.compile(
    r"-|%|percent|per|(year|month|week|day|hour|minute|yr|inch|mile|meter|metre|pound|ton|gauge)s?|mm|cal(ib(er|re))?"
    r"|km|kg|feet|foot|[ap]m|th|prozent|jahre?n?|jährige[nrs]?|años|ans|anos|anni|por|pour|лет|года?|岁|歲|歳|年|月|日|세"
)
_MEASURE_PREFIXES = frozenset({"aged", "age", "ages", "$", "£", "€", "#", "."})
_YEAR = re.compile(r"(19|20)(?!00)\d\d")
_PARTITIVE_PREPOSITIONS = frozenset({"of", "von", "de", "des", "d'", "dos", "das", "di", "dei", "van", "из"})
_TOLL_NOUNS = frozenset({"toll", "number", "count", "total"})
_SINGULAR_PRONOUNS = frozenset(
    {"he", "him", "his", "himself", "she", "her", "hers", "herself", "i", "me", "my", "myself", "someone", "somebody"}
)
_IRREGULAR_PLURAL = re.compile(r"\w*(men|people|children|folk|craft)|police|personnel|staff|youth|dead|\w+ed|other")
# Words in the singular that do not refer to exactly one person.
_GROUP_WORD = re.compile(
    r"they|them|their|themselves|we|us|our|you|your|it|who|whom|whose|which|that|this|these|those|all|some|any\w*"
    r"|every\w+|no\w*body|none|each|most|more|either|neither|rest|majority|family|couple|crowd|group|gang|mob|team"
    r"|crew|squad|unit|brigade|battalion|company|kin|patrol|force|army|militia|guerrilla|jury|public|population|community|audience|class|band|party"
    r"|delegation|convoy|column|cell|committee|council|panel|security|enforcement|military|media|clergy|\w+ese|\w+ish"
)
_PLURAL_SUFFIX = re.compile(r"\w+(?<!s)(?<!u)s")


class QuantityMatch(NamedTuple):
    quantity: Quantity
    first: int  # the index of the first word that expresses it, with its bound
    last: int


class _Numeral(NamedTuple):
    value: int | None  # None for "dozens"
    first: int
    last: int


class QuantityReader:
    """Reads the quantities of the arguments in one sentence."""

    def __init__(self, parse: ParsedWords) -> None:
        self._parse = parse
        self._is_english = parse.language == "en"

    def read_count(self, first: int, last: int, is_name: bool = False) -> QuantityMatch | None:
        """Return the stated number of the argument that has the words from index `first` to `last`, if any."""
        noun = self._parse.find_root(first, last)
        numeral = self._find_numeral(noun)
        if numeral is None or (is_name and first <= numeral.last <= last):  # "Flight 17"
            return None
        return QuantityMatch(*self._apply_bound(numeral), numeral.last)

    def is_one_person(self, first: int, last: int, is_name: bool) -> bool:
        """Whether the mention of people from index `first` to `last` is singular. Only English nouns are judged."""
        parse = self._parse
        noun = parse.find_root(first, last)
        word = parse.get_word(last)
        determiners = {parse.get_word(child) for child in parse.get_children(noun, "det")}
        if determiners & {"no", "every", "each", "any"} or not word[0].isalpha():
            return False
        if is_name:
            return last > first or not (determiners or (self._is_english and word.endswith("ans")))
        if not self._is_english or word in _SINGULAR_PRONOUNS:
            return self._is_english
        return not (self._is_plural(last) or _GROUP_WORD.fullmatch(word) or last in self._numerals)

    def _is_plural(self, index: int) -> bool:
        word = self._parse.get_word(index)
        has_article = any(self._parse.get_word(child) in ("a", "an") for child in self._parse.get_children(index))
        return bool(_PLURAL_SUFFIX.fullmatch(word) or (_IRREGULAR_PLURAL.fullmatch(word) and not has_article))

    @cached_property
    def _numerals(self) -> dict[int, _Numeral]:
        """The numbers that may be counts, by the index of each of their words."""
        tokens = merge_numbers(split_tokens(self._parse.words), self._parse.language)
        numerals: dict[int, _Numeral] = {}
        for index, token in enumerate(tokens):
            value = parse_number(token.text, self._parse.language)
            if self._is_english:
                value = _ENGLISH_NUMBER_NOUNS.get(token.text, value)
            is_count = isinstance(value, int) and not self._is_measure(token, tokens[index + 1 : index + 4])
            is_vague_phrase = token.text == "number" and self._parse.get_word(token.first - 1) == "a"
            if is_count or is_vague_phrase or _VAGUE_NUMBER.fullmatch(token.text):
                numeral = _Numeral(None if value is None else int(value), token.first, token.last)
                numerals |= dict.fromkeys(range(token.first, token.last + 1), numeral)
        return numerals

    def _is_measure(self, token: Token, following: list[Token]) -> bool:
        parse = self._parse
        previous = parse.get_word(token.first - 1)
        if previous in _MEASURE_PREFIXES or (following and _UNIT.fullmatch(following[0].text)):
            return True
        if not parse.words[token.first].isdecimal():
            return False
        if len(following) == 3 and following[0].text in ("and", "or") and following[1].text.isdecimal():
            return bool(_UNIT.fullmatch(following[2].text))  # "16 and 17-year-old students"
        is_age = previous in (",", "(") and parse.get_word(token.last + 1) in (",", ")", ".", "")
        is_model_name = previous == "-" and parse.heads[token.first] < token.first  # "AK-47"
        is_year = token.first == token.last and _YEAR.fullmatch(token.text)
        return bool(is_age or is_model_name or is_year or len(parse.words[token.first]) > _MAX_UNGROUPED_DIGIT_COUNT)

    def _find_numeral(self, noun: int) -> _Numeral | None:
        parse = self._parse
        numerals = self._numerals
        if noun in numerals:
            is_label = parse.get_word(noun - 1) in ("a", "an", "no") and parse.words[noun].isdecimal()  # "a 357"
            return None if is_label else numerals[noun]
        if parse.get_word(noun) in _TOLL_NOUNS:  # "the toll rose to 87"
            following = (index for index in range(noun + 1, noun + _MAX_TOLL_DISTANCE) if index in numerals)
            return next((numerals[index] for index in following if parse.get_word(index - 1) != "from"), None)
        modifiers = [index for index in parse.get_children(noun) if index in numerals]
        modifiers = [index for index in modifiers if self._is_count_modifier(index, noun)]
        # "Eleven of the 20 officers": the number before "of" is that of the participants.
        head = parse.heads[noun]
        prepositions = {parse.get_word(child) for child in parse.get_children(noun, "case")}
        if head in numerals and head < noun and not prepositions.isdisjoint(_PARTITIVE_PREPOSITIONS):
            return numerals[head]
        return numerals[modifiers[-1]] if modifiers else None

    def _is_count_modifier(self, index: int, noun: int) -> bool:
        parse = self._parse
        value = self._numerals[index].value
        if not self._is_english:
            return parse.relations[index] == "nummod" or (value is None and index < noun)
        if index > noun or parse.relations[index] not in ("nummod", "amod", "det", "compound"):
            return False
        # "a 911 caller", "a 9 mm pistol"
        return value == 1 or self._is_plural(noun) or parse.get_word(noun) == "more"

    def _apply_bound(self, numeral: _Numeral) -> tuple[Quantity, int]:
        """Return the quantity, and the index of the first word of its bound."""
        parse = self._parse
        first = numeral.first
        if numeral.value is None:
            while parse.get_word(first - 1) == "of" and first - 2 in self._numerals:  # "tens of thousands"
                first -= 2
            return Quantity(value=None, qualifier="about"), first
        value = numeral.value
        if self._is_english and parse.get_word(first - 1) == "a":
            first -= 1
        if value == 12 and parse.get_word(first - 1) == "half":
            value = 6
            first -= 1
        for lower in (self._numerals.get(first - 2), numeral):
            if lower and self._is_range_start(lower):
                return Quantity(value=lower.value, qualifier="at_least"), lower.first
        if (parse.get_word(numeral.last + 1), parse.get_word(numeral.last + 2)) == ("or", "more"):
            return Quantity(value=value, qualifier="at_least"), first
        for start in range(max(first - _MAX_BOUND_WORD_COUNT, 0), first):
            words = [parse.get_word(index) for index in range(start, first)]
            qualifier = _BOUNDS.get(" ".join(words)) or _BOUNDS.get("".join(words))
            if qualifier and not self._is_verb_particle(start):
                return Quantity(value=value, qualifier=qualifier), start
        is_rounded = value >= 10**6 and numeral.last > numeral.first  # "2.5 million"
        return Quantity(value=value, qualifier="about" if is_rounded else "exact"), first

    def _is_range_start(self, lower: _Numeral) -> bool:
        """Whether `lower` is the first number in "20 to 30" or "between 20 and 30"."""
        upper = self._numerals.get(lower.last + 2)
        if not (upper and upper.value and lower.value and lower.value < upper.value):
            return False
        previous = self._parse.get_word(lower.first - 1)
        connectives = ("and",) if previous == "between" else ("to", "or")
        return previous != "from" and self._parse.get_word(lower.last + 1) in connectives

    def _is_verb_particle(self, index: int) -> bool:
        """Whether a bound's first word belongs to the verb, as in "ran over two people"."""
        previous = self._parse.get_word(index - 1)
        return self._parse.relations[index] == "compound:prt" or previous in ("ran", "run", "running", "runs", "pulled")
