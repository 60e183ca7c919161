"""Converts an AMR graph to edges between a sentence's words. Every word stays a node, aligned or not."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from mmee.imports import revert_import_side_effects
from mmee.io.amr import Graph
from mmee.text.segment import Arc

_MIN_SIMILARITY = 0.5
_PREFIX_MISMATCH_PENALTY = 0.15
_DISTANCE_PENALTY = 1e-4  # small enough only to break ties
_MAX_SEARCH_DEPTH = 3
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {str(number): name for number, name in enumerate(_MONTH_NAMES.split(), 1)}
# Words whose spelling is too different from their concept's.
_IRREGULAR_CONCEPTS = {
    word: concept
    for concept, words in {
        "i": "me my", "we": "us our", "he": "him his", "she": "her", "they": "them their", "person": "people",
        "-": "no not n't never without", "die": "dead death deaths dying", "go": "went", "buy": "bought",
        "leave": "left", "pay": "paid", "say": "said", "take": "took", "bear": "born birth", "try": "trial",
    }.items()
    for word in words.split()
}  # fmt: skip
_CONJUNCTIONS = {"and", "or", "multi-sentence"}
_ABSTRACT_CONCEPT = re.compile(r"name$|.*-(entity|quantity|organization|91)$")
_SENSE_SUFFIX = re.compile(r"-.*\d$")
_UD_RELATIONS = {":ARG0": "nsubj", ":ARG1": "obj"} | dict.fromkeys(
    (":mod", ":quant", ":poss", ":polarity", ":degree", ":ord", ":unit", ":day", ":month", ":year", ":weekday"), "amod"
)


class _Edge(NamedTuple):
    source: str
    role: str
    target: str


def convert_amr_to_arcs(graph: Graph, words: Sequence[str]) -> list[Arc]:
    """Align the concepts of `graph` to `words`, and return its edges as arcs with UD relations."""
    concepts = {node: str(concept).lower() for node, _, concept in graph.instances()}
    edges, lemmas = _extract_edges_and_lemmas(graph, concepts)
    alignment = _align_nodes(lemmas, edges, words)
    outgoing_edges: dict[str, list[_Edge]] = defaultdict(list)
    predicates: dict[str, list[str]] = defaultdict(list)
    for edge in sorted(edges, key=lambda edge: edge.role != ":name"):
        outgoing_edges[edge.source].append(edge)
        if edge.role.startswith(":ARG"):
            predicates[edge.target].append(edge.source)

    def find_word_indices(node: str, depth: int = _MAX_SEARCH_DEPTH) -> list[int]:
        """Resolve a conjunction to all its operands, and another unaligned node to its nearest aligned neighbour."""
        if node in alignment:
            return [alignment[node]]
        if depth == 0:
            return []
        if concepts.get(node) in _CONJUNCTIONS:
            operands = [edge.target for edge in outgoing_edges[node] if edge.role.startswith(":op")]
            return [index for operand in operands for index in find_word_indices(operand, depth - 1)]
        neighbors = [edge.target for edge in outgoing_edges[node]] + predicates[node][-1:]
        return next(filter(None, (find_word_indices(neighbor, depth - 1) for neighbor in neighbors)), [])

    arcs = []
    for source, role, target in edges:
        heads = find_word_indices(source)
        relation = _UD_RELATIONS.get(role, "obl")
        if role.startswith(":op") and concepts.get(source) in (*_CONJUNCTIONS, "name"):
            heads = heads[:1]
            relation = "flat" if concepts[source] == "name" else "conj"
        dependents = find_word_indices(target)
        arcs += [Arc(dependent, head, relation) for head in heads for dependent in dependents if dependent != head]
    return arcs


def _extract_edges_and_lemmas(graph: Graph, concepts: Mapping[str, str]) -> tuple[list[_Edge], dict[str, str]]:
    """Return the edges of `graph`, with each constant as a node, and the lemma of each node that a word may express."""
    edges = []
    lemmas = {
        node: _SENSE_SUFFIX.sub("", concept)
        for node, concept in concepts.items()
        if concept not in _CONJUNCTIONS and not _ABSTRACT_CONCEPT.match(concept)
    }
    for index, (source, role, target) in enumerate(graph.triples):
        if role in (":instance", ":wiki") or target is None:
            continue
        if target not in concepts:
            value = str(target).strip('"').lower()
            target = f"constant {index}"
            lemmas[target] = _MONTHS.get(value, value) if role == ":month" else value
        elif role == ":name":  # "country" in (country :name France) is not a word of the sentence
            lemmas.pop(source, None)
        edges.append(_Edge(source, role, str(target)))
    return edges, lemmas


def _align_nodes(lemmas: Mapping[str, str], edges: Sequence[_Edge], words: Sequence[str]) -> dict[str, int]:
    """Match nodes to word indices one to one, by spelling. A second pass breaks ties by distance to the neighbours."""
    with revert_import_side_effects():
        from scipy.optimize import linear_sum_assignment  # slow to import

    nodes = list(lemmas)
    similarity = np.array(
        [[_compute_similarity(lemmas[node], word.lower()) for word in words] for node in nodes], ndmin=2
    )
    similarity[similarity < _MIN_SIMILARITY] = 0
    alignment: dict[str, int] = {}
    for _ in range(2):
        distance = np.zeros_like(similarity)
        for source, _role, target in edges:
            for node, neighbor in ((source, target), (target, source)):
                if node in lemmas and neighbor in alignment:
                    distance[nodes.index(node)] += abs(np.arange(len(words)) - alignment[neighbor])
        rows, columns = linear_sum_assignment(similarity * (1 - _DISTANCE_PENALTY * distance), maximize=True)
        alignment = {
            nodes[row]: int(column) for row, column in zip(rows, columns, strict=True) if similarity[row, column]
        }
    return alignment


def _compute_similarity(lemma: str, word: str) -> float:
    if lemma in (word, _IRREGULAR_CONCEPTS.get(word), word.replace(",", "").rstrip(".")):
        return 1
    if lemma[:1] != word[:1] or min(len(lemma), len(word)) < 3:
        return 0
    return SequenceMatcher(None, lemma, word).ratio() - _PREFIX_MISMATCH_PENALTY * (lemma[:3] != word[:3])
