"""CoNLL-U with entity brackets in the `Entity=` field, as in GUM (Zeldes 2017)."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from mmee.errors import InputError
from mmee.events import Result
from mmee.io.corpora.files import Row, SkipHandler, list_files, log_skipped, select_label_files, wrap_format_errors
from mmee.io.corpora.span_corpora import convert_span_row
from mmee.io.corpora.tokens import split_lines
from mmee.io.text_files import read_text

# An opening bracket with its attributes, which may close at once, or a closing bracket with its entity id.
_BRACKET = re.compile(r"\((?P<opening>[^()]+)(?P<closed>\))?|(?P<closing>[^()]+)\)")
_MENTION_KINDS = {"PROPN": "name", "PRON": "pronoun"}
_NAME_CONNECTORS = ("of", "for", "the", "-", "&")


class _Word(NamedTuple):
    start: int
    end: int
    form: str
    tag: str
    head_index: int  # -1 for the root
    brackets: str


@dataclass
class _Article:
    fields: Row
    text: str = ""
    mentions: list[Row] = field(default_factory=list)

    def append_sentence(self, lines: list[list[str]]) -> list[_Word]:
        """Append the text of a sentence's word `lines`, and return its words."""
        words: list[_Word] = []
        token_start = last_word_number = 0
        for number, form, _, universal_tag, penn_tag, _, head, _, _, misc in lines:
            if "." in number:  # an empty node
                continue
            attributes = dict(attribute.partition("=")[::2] for attribute in misc.split("|"))
            first, _, last = number.partition("-")
            if int(first) > last_word_number:
                last_word_number = int(last or first)
                token_start = len(self.text)
                self.text += form if attributes.get("SpaceAfter") == "No" else f"{form} "
            if last:
                continue
            # The words of a multiword token are its substrings, or else each covers all of the remainder.
            is_substring = self.text.startswith(form, token_start)
            end = token_start + len(form) if is_substring else len(self.text) - self.text.endswith(" ")
            tag = "PROPN" if penn_tag.startswith("NNP") else universal_tag  # the "United" of a name is an ADJ or a VERB
            words.append(_Word(token_start, end, form, tag, int(head) - 1, attributes.get("Entity", "")))
            token_start = end if is_substring else token_start
        return words


def _find_head_span(words: list[_Word], first: int, last: int) -> Row:
    """Reduce a phrase to the span that an entity mention has: its whole name, its head noun or its pronoun."""
    indices = range(first, last + 1)
    start = end = next((index for index in indices if words[index].head_index not in indices), first)
    kind = _MENTION_KINDS.get(words[start].tag, "nominal")
    if kind == "name":
        while start - 2 >= first and words[start - 1].form == "," and words[start - 2].tag == "PROPN":
            start = end = start - 2  # the syntactic head of "Lyon, France" is "France"
        while start > first and words[start - 1].tag == "PROPN" and start <= words[start - 1].head_index <= end:
            start -= 1
        for index in range(end + 1, last + 1):
            if words[index].tag == "PROPN":
                end = index
            elif words[index].form not in _NAME_CONNECTORS:
                break
    return {"start": words[start].start, "end": words[end].end, "kind": kind}


def _read_mentions(words: list[_Word], location: str, on_skip: SkipHandler) -> list[Row]:
    mentions = []
    open_brackets: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for index, word in enumerate(words):
        for bracket in _BRACKET.finditer(word.brackets):
            entity_id, _, attributes = (bracket["opening"] or bracket["closing"]).partition("-")
            if bracket["opening"]:
                open_brackets[entity_id].append((index, attributes.partition("-")[0]))
                if not bracket["closed"]:
                    continue
            if not open_brackets[entity_id]:
                on_skip(f"{location}: the bracket of entity {entity_id} closes but does not open")
                continue
            first, entity_type = open_brackets[entity_id].pop()
            mentions.append(_find_head_span(words, first, index) | {"type": entity_type, "cluster": entity_id})
    for entity_id in filter(open_brackets.get, open_brackets):
        on_skip(f"{location}: the bracket of entity {entity_id} opens but does not close")
    return mentions


def _read_articles(path: Path, on_skip: SkipHandler) -> list[_Article]:
    articles: list[_Article] = []
    numbered_lines = enumerate((line.strip() for line in split_lines(read_text(path))), 1)
    for is_sentence, group in groupby(numbered_lines, lambda numbered: bool(numbered[1])):
        if not is_sentence:
            continue
        numbers, lines = zip(*group, strict=True)
        pairs = (line[1:].partition("=") for line in lines if line.startswith("#"))
        comments = {key.strip(): value.strip() for key, _, value in pairs}
        if not articles or comments.keys() & {"newdoc", "newdoc id"}:
            article_id = comments.get("newdoc id") or f"{path.name}:{numbers[0]}"
            fields = {"date": comments.get("meta::dateCreated"), "url": comments.get("meta::sourceURL")}
            articles.append(_Article({"id": article_id, **fields}))
        article = articles[-1]
        if article.text:
            article.text = article.text.rstrip(" ") + ("\n\n" if "newpar" in comments else " ")
        location = f"{path}:{numbers[0]}"
        with wrap_format_errors(location, "CoNLL-U"):
            word_lines = [line.split("\t") for line in lines if not line.startswith("#")]
            if any(len(columns) != 10 for columns in word_lines):
                raise ValueError("a word line needs ten tab-separated columns")
            article.mentions += _read_mentions(article.append_sentence(word_lines), location, on_skip)
    if not any(article.mentions for article in articles):
        raise InputError(f"{path}: no word has an Entity= field")
    return articles


def read_gum(paths: Sequence[Path], on_skip: SkipHandler = log_skipped) -> list[Result]:
    """Read one document for each `newdoc` of the files in `paths`. Inconsistent annotations go to `on_skip`."""
    documents = []
    for path in select_label_files(paths, list_files(paths), (".conllu",)):
        for article in _read_articles(path, on_skip):
            row = article.fields | {"text": article.text.rstrip(), "entities": article.mentions}
            documents.append(convert_span_row("gum", row, f"{path}: {row['id']}", on_skip))
    return documents
