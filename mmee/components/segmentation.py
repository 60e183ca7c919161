"""Splits a document's passages into sentences, and attaches the requested kind of graph."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import torch

from mmee.components.state import Component, DocumentState
from mmee.config import GraphKind
from mmee.document import Document, Photo
from mmee.errors import InputError, UsageError
from mmee.io.amr import parse_penman
from mmee.text.amr_alignment import convert_amr_to_arcs
from mmee.text.amr_parser import AMR_INSTALLATION_HINT, AmrParser, find_installed_amr_model
from mmee.text.given_graphs import attach_amr_graphs, build_sentences_from_conllu
from mmee.text.normalization import WordScorer, normalize_text, normalize_word
from mmee.text.segment import MAX_SENTENCE_WORDS, Sentence, split_sentences
from mmee.text.truecasing import truecase_sentences


class Segmenter(Component):
    """A sentence that cannot have the requested graph falls back to the predicted UD parse, and is reported."""

    requires = frozenset({"document"})
    assigns = frozenset({"sentences", "passage_keys"})

    def __init__(
        self,
        score_word: WordScorer,
        graph: GraphKind = "ud",
        amr_model: Path | None = None,
        device: torch.device | None = None,
    ) -> None:
        if graph not in get_args(GraphKind):
            raise UsageError(f"graph must be one of {', '.join(get_args(GraphKind))}, got {graph!r}")
        if amr_model and graph != "amr":
            raise UsageError("an AMR model is used only with --graph amr (graph='amr' in Python)")
        directory = amr_model or find_installed_amr_model() if graph == "amr" else None
        self._score_word = score_word
        self._graph = graph
        self._amr_parser = AmrParser(directory, device or torch.device("cpu")) if directory else None

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            self._segment_document(state)

    def _segment_document(self, state: DocumentState) -> None:
        document = state.document
        images = {image.id: image for image in document.images}
        for key, text in document.get_passages().items():
            sentences = split_sentences(text, document.language, self._score_word)
            if not key.in_title:
                graph_source = document if key.caption_of is None else images[key.caption_of]
                sentences, problems = self._attach_graphs(text, sentences, graph_source)
                prefix = f"caption of {key.caption_of}: " if key.caption_of else ""
                state.problems += [prefix + problem for problem in problems]
            if self._graph == "none":
                sentences = [replace(sentence, arcs=[]) for sentence in sentences]
            state.sentences += sentences
            state.passage_keys += [key] * len(sentences)
        state.sentences = truecase_sentences(state.sentences, self._score_word)
        has_amr_source = self._amr_parser or document.amr or any(image.amr for image in document.images)
        if self._graph == "amr" and state.sentences and not has_amr_source:
            state.refuse(
                f"the document has no AMR graphs, and there is no AMR parser. To get one, {AMR_INSTALLATION_HINT}"
            )

    def _attach_graphs(
        self, text: str, sentences: list[Sentence], source: Document | Photo
    ) -> tuple[list[Sentence], list[str]]:
        """Return the sentences with the graphs that `source` gives or the AMR parser finds, and any problems."""
        with_graphs = sentences
        try:
            if self._graph == "ud" and source.conllu:
                with_graphs = build_sentences_from_conllu(text, source.conllu)
            elif self._graph == "amr" and sentences and (graphs := parse_penman(source.amr or "", "amr")):
                with_graphs = attach_amr_graphs(sentences, graphs)
            if any(len(sentence) > MAX_SENTENCE_WORDS for sentence in with_graphs):
                raise InputError(f"a given graph has over {MAX_SENTENCE_WORDS} words")
        except InputError as error:
            return sentences, [f"{error}; read with mmee's own UD parse instead"]
        return with_graphs, list(self._parse_amr(with_graphs)) if self._graph == "amr" else []

    def _parse_amr(self, sentences: list[Sentence]) -> Iterator[str]:
        """Set the arcs of the sentences that have none. Yield a problem for each failure."""
        unparsed = [sentence for sentence in sentences if sentence.arcs is None]
        plain_texts = [normalize_text(sentence.get_span(0, -1)[2], self._score_word).text for sentence in unparsed]
        texts = [" ".join(normalize_word(text).split()) for text in plain_texts]
        graphs = self._amr_parser(texts) if self._amr_parser else ["no AMR graph was given for it"] * len(texts)
        for sentence, text, graph in zip(unparsed, texts, graphs, strict=True):
            if isinstance(graph, str):
                yield f"the sentence at {sentence.offsets[0][0]} ({text[:40]!r}) was read with a UD parse: {graph}"
            else:
                sentence.arcs = convert_amr_to_arcs(graph, sentence.words)
