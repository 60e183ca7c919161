"""Spellings of types and roles, which differ between corpora: Conflict:Attack, Conflict||Attack, conflict.attack."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache, lru_cache

from mmee.ontology import Ontology

LEVEL_SEPARATOR = re.compile(r"\.|:|\|\|")


@cache
def load_ace_ontology() -> Ontology:
    """Return the built-in `ace` ontology, which is loaded once."""
    return Ontology.load("ace")


@lru_cache(maxsize=4096)
def normalize_label(name: str) -> str:
    """Return `name` without case and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()


def find_spelling(name: str, known_names: Collection[str]) -> str | None:
    """Return the one of `known_names` that differs from `name` at most in case and punctuation."""
    if name in known_names:
        return name
    normalized = normalize_label(name)
    return next((known for known in known_names if normalize_label(known) == normalized), None)


@cache
def normalize_ace_type(name: str) -> str:
    """Return the ACE type `name` as this package spells it. Any other name is returned unchanged."""
    return find_spelling(name, load_ace_ontology().types) or name


def format_corpus_type(name: str) -> str:
    """Return the ACE type `name` as M2E2, OneIE and TextEE spell it. Any other name is returned unchanged."""
    return name.replace(".", ":") if name in load_ace_ontology().types else name


def iter_type_ancestors(name: str) -> Iterator[str]:
    """Yield the type `name`, then its parent, and so on up to its first level."""
    yield name
    for separator in reversed(list(LEVEL_SEPARATOR.finditer(name))):
        yield name[: separator.start()]


def find_type(name: str, types: Collection[str]) -> str | None:
    """Return the one of `types` that is `name`, else its nearest ancestor, else the only one with it as last level."""
    for ancestor in iter_type_ancestors(name):
        if spelling := find_spelling(ancestor, types):
            return spelling
    normalized = normalize_label(name)
    matches = [known for known in types if normalize_label(LEVEL_SEPARATOR.split(known)[-1]) == normalized]
    return matches[0] if len(matches) == 1 else None
