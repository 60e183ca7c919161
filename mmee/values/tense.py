"""Decides whether a time expression lies before or after the document's date, from the clause that governs it."""

import re
from collections.abc import Collection
from typing import Literal

from mmee.values.parse import ParsedWords

# "likely_past" is the default of news, where the clause's own verb gives no evidence.
type Tense = Literal["past", "likely_past", "future", "unknown"]

_FUTURE_AUXILIARIES = frozenset({"will", "'ll", "\u2019ll", "wo", "shall"})
_MODALS = frozenset({"would", "could", "should", "may", "might", "must", "can"})
_PAST_AUXILIARIES = frozenset({"was", "were", "had", "did", "has", "have", "been", "'ve"})
_PRESENT_AUXILIARIES = frozenset({"is", "are", "'s", "am"})
# Predicates whose time modifier or infinitive lies ahead, whatever their own tense.
_PROSPECTIVE = re.compile(
    r"(re)?schedul\w+|expect\w*|plan(s|ned|ning)?|slated|set|due|going|intend\w*|hope[sd]?|likely|poised|aims?"
    r"|postponed|adjourned|delayed|payable|effective|upcoming|deadline"
)
_IRREGULAR_PAST_FORMS = frozenset(
    """arose ate became began begun bit blew bore bought broke broken brought built burnt came caught chose cut dealt
    drew driven drove fell felt fled flew fought found froze gave given got grew heard held hid hit hung hurt kept knew
    laid lay led left lost made meant met paid put quit ran rang rode rose said sank sat saw seen sent shook shot shown
    shut slain slid sold sought sped spent split spoke spread stole stolen stood struck swept swore sworn taken taught
    thought threw thrown told took tore went withdrew woke won wore wrote""".split()  # noqa: SIM905
)
_CLAUSE_RELATIONS = frozenset({"root", "ccomp", "advcl", "acl", "acl:relcl", "parataxis", "conj", "xcomp", "csubj"})
_FUTURE_SUFFIXES = {
    "es": re.compile(r"\w+rán?"),
    "pt": re.compile(r"\w{2,}r(á|ão)(?<!verão)"),
    "it": re.compile(r"\w+r(à|anno)"),
    "fr": re.compile(r"\w*[eiudr]r(a|ont)(?<!caméra)"),
}
# The languages whose future markers are known, so that a clause without one is past.
_LANGUAGES_WITH_TENSE = frozenset({"de", "nl", "ru", "zh", *_FUTURE_SUFFIXES})


def infer_tense(parse: ParsedWords, index: int, is_narrative: bool, future_markers: Collection[int]) -> Tense:
    """Return the tense that applies to the time expression whose root is at `index`.

    is_narrative: whether the present tense reports the past, as in a title or a caption.
    future_markers: the indices of the words that mark the future in a language other than English.
    """
    if parse.language == "en":
        return _infer_english_tense(parse, index, is_narrative)
    suffix = _FUTURE_SUFFIXES.get(parse.language)
    for ancestor in parse.iter_ancestors(index):
        group = [ancestor, *parse.get_children(ancestor, "aux", "aux:pass", "cop", "advmod", "mark")]
        if any(word in future_markers or (suffix and suffix.fullmatch(parse.get_word(word))) for word in group):
            return "future"
        if parse.get_children(ancestor, "nsubj", "nsubj:pass"):
            break
    return "likely_past" if parse.language in _LANGUAGES_WITH_TENSE else "unknown"


def _infer_english_tense(parse: ParsedWords, index: int, is_narrative: bool) -> Tense:
    prepositions = {parse.get_word(child) for child in parse.get_children(index, "case")}
    if "since" in prepositions:
        return "past"
    if parse.get_word(min([index, *parse.get_children(index)]) - 1) in ("payable", "effective", "due"):
        return "future"
    is_deadline = bool(prepositions & {"by", "until", "till", "through", "before"})
    is_infinitive = False
    modifies_noun = False
    child = index
    for ancestor in (index, *parse.iter_ancestors(index)):
        word = parse.get_word(ancestor)
        auxiliaries = {parse.get_word(other) for other in parse.get_children(ancestor, "aux", "aux:pass", "cop")}
        markers = {parse.get_word(other) for other in parse.get_children(ancestor, "mark", "case")}
        if ancestor != index and markers & {"after", "following", "since"}:
            return "past"
        if "ahead" in markers:
            return "future"
        if parse.relations[ancestor] not in _CLAUSE_RELATIONS and not auxiliaries:
            modifies_noun = ancestor != index
        elif modifies_noun and parse.relations[child] in ("obl", "nmod") and not is_infinitive:
            # "will be charged over Monday's shooting": the verb's tense says nothing about the noun.
            return "future" if auxiliaries & _FUTURE_AUXILIARIES and not word.endswith("ed") else "likely_past"
        elif auxiliaries & _FUTURE_AUXILIARIES:
            return "future"
        elif _PROSPECTIVE.fullmatch(word) and (is_infinitive or prepositions & {"for", "until", "to"} or auxiliaries):
            return "past" if auxiliaries & {"had", "were", "was"} and is_infinitive else "future"
        elif auxiliaries & _PAST_AUXILIARIES:
            return "likely_past" if is_infinitive or modifies_noun or is_deadline else "past"
        elif auxiliaries & _MODALS:
            return "future"
        elif "to" in markers:
            is_infinitive = True
            if is_narrative and parse.relations[ancestor] in ("root", "acl"):  # "Minister to visit Monday"
                return "future"
        elif word.endswith("ed") or word in _IRREGULAR_PAST_FORMS:
            return "likely_past" if is_infinitive or modifies_noun or is_deadline else "past"
        elif auxiliaries & _PRESENT_AUXILIARIES or parse.get_children(ancestor, "nsubj"):
            is_scheduled = (ancestor == index or not auxiliaries or is_infinitive) and not modifies_noun
            return "future" if is_scheduled and not is_narrative else "likely_past"
        child = ancestor
    return "likely_past"
