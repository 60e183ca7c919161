import torch
from hypothesis import given
from hypothesis import strategies as st

from mmee import Extractor
from mmee.text.argument_head import find_shortest_paths
from mmee.text.edges import RELATIONS, DependencyParse, convert_arcs_to_edges
from mmee.text.phrases import expand_to_noun_phrase, trim_at_separators
from mmee.text.segment import Arc, split_sentences
from mmee.text.word_encoding import split_into_windows


@given(st.integers(1, 600), st.integers(14, 200))
def test_windows_output_each_subword_once(length, size):
    windows = split_into_windows(length, size)
    assert [index for _, outputs in windows for index in outputs] == list(range(length))
    assert all(len(inputs) <= size and set(outputs) <= set(inputs) <= set(range(length)) for inputs, outputs in windows)


def test_shortest_paths_follow_edges_in_both_directions():
    edges = DependencyParse(torch.tensor([[1, 1, 3, 1]]), torch.tensor([[5, 1, 6, 7]])).build_edges()
    hop_counts, last_edges = find_shortest_paths(torch.tensor([0]), edges)
    assert hop_counts.tolist() == [[0, 1, 3, 2]]
    assert last_edges.tolist() == [[0, 1 + 5, 1 + 6 + len(RELATIONS), 1 + 7 + len(RELATIONS)]]


def test_amr_like_edges_normalize_voice_and_relative_clauses():
    # men who fled were held by police
    relations = ["nsubj:pass", "nsubj", "acl:relcl", "aux:pass", "root", "case", "obl:agent"]
    indices = torch.tensor([[RELATIONS.index(name) for name in relations]])
    parse = DependencyParse(torch.tensor([[4, 2, 0, 4, 4, 6, 4]]), indices)
    arcs = [(0, 4, "obj"), (6, 4, "nsubj"), (1, 2, "nsubj"), (0, 2, "obj")]
    assert torch.equal(parse.build_amr_like_edges()[0], convert_arcs_to_edges(arcs, 7))


def test_a_noun_phrase_includes_modifiers_but_no_preposition_or_conjunct():
    # by two men from Lyon and a boy
    heads = [2, 2, 2, 4, 2, 7, 7, 2]
    relations = ["case", "nummod", "root", "case", "nmod", "cc", "det", "conj"]
    assert [expand_to_noun_phrase(word, word, heads, relations) for word in (2, 4, 7)] == [(1, 4), (4, 4), (6, 7)]


def test_a_phrase_excludes_a_dateline_and_a_direction():
    [sentence] = split_sentences("FILE - Two tired, middle-aged men, left")
    head = sentence.words.index("men")
    phrase = trim_at_separators((0, len(sentence) - 1), head, head, sentence)
    assert sentence.get_span(*phrase)[2] == "Two tired, middle-aged men"


def test_the_shipped_parser_predicts_universal_dependencies(extractor):
    [encoded] = extractor.encoders.encode_sentences(split_sentences("Police arrested two men on Monday."))
    assert encoded.heads == [1, 1, 3, 1, 5, 1, 1]
    assert encoded.relations == ["nsubj", "root", "nummod", "obj", "case", "obl", "punct"]


def test_an_edge_changes_exactly_the_nodes_within_two_hops():
    extractor = Extractor.load(preset="base")  # in the default, a closed gate stops the second hop
    text = "Rebels attacked soldiers near the old bridge"
    [chain] = split_sentences(text)
    [relabeled] = split_sentences(text)
    chain.arcs = [Arc(index, index + 1, "nsubj") for index in range(6)]
    relabeled.arcs = [Arc(0, 1, "obj"), *chain.arcs[1:]]
    original, changed = extractor.encoders.encode_sentences([chain, relabeled])
    assert ((original.nodes - changed.nodes).abs().amax(1) > 1e-4).tolist() == [True] * 3 + [False] * 4
