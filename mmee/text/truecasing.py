"""Restores sentence case in sentences that are in upper case or Title Case, which the encoder reads poorly."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from mmee.text.line_breaks import FUNCTION_WORDS
from mmee.text.normalization import WordScorer
from mmee.text.segment import Sentence

_MIN_UPPERCASE_FRACTION = 0.8  # of the words, which allows for "McDONALD"
# Names come in runs, so a word's log odds of being capitalised include those of its likelier neighbour.
_NEIGHBOR_WEIGHT = 0.5
_MAX_NEIGHBOR_LOG_ODDS = 2.0
_MIN_CAPITALIZED_LOG_ODDS = 1.0

_INITIALISM = re.compile(r"(?:\w\.)+\w?")


def truecase_sentences(sentences: Sequence[Sentence], score_word: WordScorer) -> list[Sentence]:
    """Return a document's `sentences`, with new `words` for those in upper case or Title Case.

    A word takes its most frequent form in the other sentences, or else the form that maximises `score_word`, a
    case-sensitive log probability. `score_word` is not called if all sentences are in sentence case.
    """
    needs_truecasing = [_is_uppercase(sentence.words) or _is_title_case(sentence.words) for sentence in sentences]
    if not any(needs_truecasing):
        return list(sentences)
    form_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence, is_excluded in zip(sentences, needs_truecasing, strict=True):
        if not is_excluded:
            for word in _get_alphabetic_words(sentence.words)[1:]:
                form_counts[word.lower()][word] += 1
    document_forms = {key: counts.most_common(1)[0][0] for key, counts in form_counts.items()}
    return [
        replace(sentence, words=_truecase_words(sentence.words, document_forms, score_word)) if is_needed else sentence
        for sentence, is_needed in zip(sentences, needs_truecasing, strict=True)
    ]


def _is_cased(word: str) -> bool:
    return word.lower() != word.upper()


def _get_alphabetic_words(words: Sequence[str]) -> list[str]:
    return [word for word in words if word[:1].isalpha()]


def _is_uppercase(words: Sequence[str]) -> bool:
    alphabetic_words = _get_alphabetic_words(words)
    return sum(map(str.isupper, alphabetic_words)) >= max(1, _MIN_UPPERCASE_FRACTION * len(alphabetic_words))


def _is_title_case(words: Sequence[str]) -> bool:
    if words[0] == "(" and words[-1] == ")":  # a credit, which consists of names
        return False
    # The second part of a compound may be in lower case: "Ex-wife", "Drive-by".
    words = _get_alphabetic_words([word for previous, word in pairwise(["", *words]) if previous != "-"])
    lowercase_words = [word for word in words if not word[0].isupper()]
    if not all(word in FUNCTION_WORDS or word == "n't" or word[1:] != word[1:].lower() for word in lowercase_words):
        return False
    return len(words) - len(lowercase_words) > max(1, len(lowercase_words))


def _truecase_words(words: Sequence[str], document_forms: Mapping[str, str], score_word: WordScorer) -> list[str]:
    is_uppercase = _is_uppercase(words)
    first_index = next(index for index, word in enumerate(words) if word[:1].isalnum())
    log_odds = [
        score_word(word.capitalize()) - score_word(word.lower())
        if word[:1].isupper() and index != first_index
        else -_MAX_NEIGHBOR_LOG_ODDS
        for index, word in enumerate(words)
    ]
    truecased = []
    for index, word in enumerate(words):
        # In Title Case, "NATO" and "McCain" already have their usual form.
        has_usual_form = word.islower() or (not is_uppercase and word[:1].isalpha() and word[1:] != word[1:].lower())
        if not _is_cased(word) or (has_usual_form and not word.istitle() and "'" not in word):
            truecased.append(word)
            continue
        neighbors = [*log_odds[max(index - 1, 0) : index], *log_odds[index + 1 : index + 2], -_MAX_NEIGHBOR_LOG_ODDS]
        context_log_odds = log_odds[index] + _NEIGHBOR_WEIGHT * min(max(neighbors), _MAX_NEIGHBOR_LOG_ODDS)
        form = document_forms.get(word.lower()) or _select_form(word, context_log_odds, score_word)
        truecased.append(form.capitalize() if index == first_index and form.islower() else form)
    return truecased


def _select_form(word: str, capitalized_log_odds: float, score_word: WordScorer) -> str:
    if _INITIALISM.fullmatch(word):
        return word.upper()
    if not word[0].isalpha():
        return word.lower()
    if len(word) > 1 and score_word(word.upper()) > max(score_word(word.lower()), score_word(word.capitalize())):
        return word.upper()
    return word.capitalize() if capitalized_log_odds > _MIN_CAPITALIZED_LOG_ODDS else word.lower()
