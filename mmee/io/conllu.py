"""The reader of Universal Dependencies trees in CoNLL-U."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from mmee.errors import InputError
from mmee.io.text_files import read_text


class ParsedSentence(NamedTuple):
    """A dependency tree, with one entry in each list for each word."""

    words: list[str]
    heads: list[int]  # zero-based; the head of the root is the root
    relations: list[str]
    plural: list[bool | None]  # None for a word without the Number feature


class Token(NamedTuple):
    """A surface token. A multiword token, such as Spanish "del" for "de el", has several words."""

    form: str
    words: int
    space_after: bool


def _is_forest(heads: list[int]) -> bool:
    """Return whether every chain of `heads` ends at a root, by pointer jumping."""
    if not all(0 <= head < len(heads) for head in heads):
        return False
    ancestors = heads
    for _ in range(len(heads).bit_length()):
        ancestors = [ancestors[index] for index in ancestors]
    return all(heads[index] == index for index in ancestors)


def _parse_sentence(lines: Iterable[tuple[int, str]], source: str) -> tuple[ParsedSentence, list[Token]]:
    sentence = ParsedSentence([], [], [], [])
    tokens = []
    last_covered_id = 0
    for line_number, line in lines:
        if line.startswith("#") or "." in line.partition("\t")[0]:  # a comment or an empty node
            continue
        try:
            id_range, form, _, _, _, features, head, relation, *other_columns = line.split("\t")
            range_start, _, range_end = id_range.partition("-")
            word_id = int(range_start)
            if word_id != len(sentence.words) + 1:
                raise ValueError(f"word {len(sentence.words) + 1} was expected, or a blank line")
            if word_id > last_covered_id:
                last_covered_id = int(range_end or range_start)
                tokens.append(Token(form, last_covered_id - word_id + 1, "SpaceAfter=No" not in "".join(other_columns)))
            if not range_end:
                sentence.heads.append((int(head) or word_id) - 1)
                sentence.words.append(form)
                sentence.relations.append(relation)
                sentence.plural.append("Number=Plur" in features if "Number=" in features else None)
        except ValueError as error:
            cause = error if line.count("\t") >= 7 else "it needs ten columns, separated by tabs"
            raise InputError(f"{source}:{line_number}: not a CoNLL-U word line with a head: {cause}") from error
    if last_covered_id != len(sentence.words) or not _is_forest(sentence.heads):
        raise InputError(f"{source}:{line_number}: the sentence that ends here lacks words, or its heads form a loop")
    return sentence, tokens


def parse_conllu(text: str, source: str) -> Iterator[tuple[ParsedSentence, list[Token]]]:
    """Yield the tree and the surface tokens of each sentence of `text`. `source` names it in errors."""
    lines = enumerate((line.strip() for line in re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))), 1)
    for is_blank, block in groupby(lines, key=lambda numbered_line: not numbered_line[1]):
        if is_blank:
            continue
        sentence, tokens = _parse_sentence(block, source)
        if sentence.words:
            yield sentence, tokens


def read_conllu(path: Path) -> Iterator[ParsedSentence]:
    """Yield the tree of each sentence of the file `path`."""
    return (sentence for sentence, _ in parse_conllu(read_text(path), str(path)))


def extract_conllu_text(text: str, source: str) -> str:
    """Return the surface text of the sentences of `text`, one paragraph each. `source` names it in errors."""
    return "\n\n".join(
        "".join(token.form + " " * token.space_after for token in tokens).strip()
        for _, tokens in parse_conllu(text, source)
    )
