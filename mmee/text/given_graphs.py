"""Aligns a user's CoNLL-U trees or AMR graphs with the text that they describe."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from unicodedata import normalize

from mmee.errors import InputError
from mmee.io.amr import Graph
from mmee.io.conllu import parse_conllu
from mmee.text.amr_alignment import convert_amr_to_arcs
from mmee.text.segment import Offsets, Sentence, normalize_word


def _list_comparable_characters(text: str) -> list[tuple[int, str]]:
    """Return (index, character) pairs that are invariant to white space, quote style and accent composition."""
    return [
        (index, part)
        for index, character in enumerate(text)
        for part in normalize("NFD", normalize_word(character))
        if not part.isspace()
    ]


def _align_parts(parts: Sequence[str], text: str, field_name: str, must_cover: bool) -> Iterator[Offsets]:
    """Yield the offsets in `text` of each of `parts`, in order. If `must_cover` is true, they may skip nothing."""
    characters = _list_comparable_characters(text)
    stream = "".join(character for _, character in characters)
    position = 0
    for part in parts:
        expected = "".join(character for _, character in _list_comparable_characters(part))
        start = stream.find(expected, position, position + len(expected) if must_cover else None)
        if start < 0 or not expected:
            offset = characters[position][0] if position < len(characters) else len(text)
            raise InputError(f"{field_name} has {part[:60]!r} where the text has {text[offset : offset + 30]!r}")
        position = start + len(expected)
        yield characters[start][0], characters[position - 1][0] + 1
    if must_cover and position < len(characters):
        raise InputError(f"{field_name} ends before the text does, at {text[characters[position][0] :][:30]!r}")


def build_sentences_from_conllu(text: str, conllu: str) -> list[Sentence]:
    """Return the sentences, words and trees of `conllu`, with offsets into `text`."""
    parsed = list(parse_conllu(conllu, "conllu"))
    forms = [token.form for _, tokens in parsed for token in tokens]
    token_offsets = iter(list(_align_parts(forms, text, "conllu", must_cover=True)))
    sentences = []
    for tree, tokens in parsed:
        offsets = [span for token, span in zip(tokens, token_offsets, strict=False) for _ in range(token.words)]
        sentences.append(Sentence(text, offsets, [normalize_word(word) for word in tree.words], tree=tree))
    return sentences


def attach_amr_graphs(sentences: list[Sentence], graphs: list[Graph]) -> list[Sentence]:
    """Return the sentences with the arcs of `graphs`. A graph's `::snt` line overrides the sentence boundaries."""
    text = sentences[0].source
    graph_texts = [graph.metadata.get("snt", "") for graph in graphs]
    if all(graph_texts):
        spans = list(_align_parts(graph_texts, text, "amr", must_cover=False))
    elif len(graphs) == 1:
        spans = [(0, len(text))]
    elif len(graphs) == len(sentences):
        spans = [(sentence.offsets[0][0], sentence.offsets[-1][1]) for sentence in sentences]
    else:
        raise InputError(f"amr has {len(graphs)} graphs for {len(sentences)} sentences; give each a '# ::snt' line")
    graph_indices = {offset: index for index, span in enumerate(spans) for offset in range(*span)}
    keyed_words = [
        (graph_indices.get(span[0], -1 - sentence_index), span, word)  # negative for a sentence with no graph
        for sentence_index, sentence in enumerate(sentences)
        for span, word in zip(sentence.offsets, sentence.words, strict=True)
    ]
    regrouped = []
    for graph_index, group in groupby(keyed_words, key=lambda item: item[0]):
        _, offsets, words = map(list, zip(*group, strict=True))
        arcs = convert_amr_to_arcs(graphs[graph_index], words) if graph_index >= 0 else None
        regrouped.append(Sentence(text, offsets, words, arcs=arcs))
    return regrouped
