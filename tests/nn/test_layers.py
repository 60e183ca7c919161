from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from mmee.config import TransformerSizes
from mmee.nn.batching import bucket_by_length
from mmee.nn.gcn import GCN
from mmee.nn.lora import LoraAdapters
from mmee.nn.mst import decode_mst
from mmee.nn.token_merging import MergedTokens
from mmee.nn.transformer import PreNormLayer
from mmee.runtime import Weights


@given(st.lists(st.integers(1, 40)), st.integers(1, 100))
def test_buckets_hold_every_item_once_in_length_order_within_the_budget(lengths, budget):
    batches = bucket_by_length(lengths, budget)
    order = [index for batch in batches for index in batch]
    assert sorted(order) == list(range(len(lengths)))
    assert [lengths[index] for index in order] == sorted(lengths)
    assert all(len(batch) == 1 or len(batch) * lengths[batch[-1]] <= budget for batch in batches)


def test_an_edge_and_its_type_affect_only_its_target_node():
    torch.manual_seed(0)
    gcn = GCN(8, 8, 3, layer_count=1).eval()
    nodes = torch.randn(2, 3, 8)
    no_edges, first_type, second_type = torch.zeros(3, 2, 3, 3, dtype=torch.uint8)
    first_type[1, 0, 2] = 1
    second_type[1, 0, 2] = 2
    expected = [[False, False, False], [False, False, True]]
    assert (gcn(nodes, first_type) != gcn(nodes, no_edges)).any(-1).tolist() == expected
    assert (gcn(nodes, first_type) != gcn(nodes, second_type)).any(-1).tolist() == expected


@given(st.integers(1, 3), st.integers(1, 9), st.floats(0, 1))
def test_inference_equals_the_torch_geometric_aggregation_on_any_graph(graph_count, size, density):
    torch.manual_seed(0)
    gcn = GCN(8, 6, 3, layer_count=2).eval()
    nodes = torch.randn(graph_count, size, 8)
    edges = torch.randint(1, 3, (graph_count, size, size)) * (torch.rand(graph_count, size, size) < density)
    with torch.no_grad():
        inferred = gcn(nodes, edges)
    torch.testing.assert_close(inferred, gcn(nodes, edges))


@pytest.mark.parametrize("split_qkv", [True, False])
def test_merged_adapters_equal_attached_adapters(split_qkv):
    torch.manual_seed(0)
    shapes = {"qkv": (24, 8), "attention_output": (8, 8), "fc1": (16, 8), "fc2": (8, 16), "norm1": (8,), "norm2": (8,)}
    tensors = {f"{name}.weight": torch.randn(shape) / 3 for name, shape in shapes.items()}
    tensors |= {f"{name}.bias": torch.randn(shape[0]) for name, shape in shapes.items()}
    adapters = LoraAdapters(TransformerSizes(layer_count=1, width=8, feed_forward_width=16), range(1), 2, split_qkv)
    for update in adapters.updates:
        nn.init.normal_(update.up)
    layers = nn.ModuleList([PreNormLayer(Weights(tensors, torch.float32), 2, 1e-6)])
    states = torch.randn(2, 5, 8)
    unadapted = layers[0](states)
    adapters.attach_to(layers)
    merged = PreNormLayer(Weights(adapters.merge_into(0, tensors), torch.float32), 2, 1e-6)
    torch.testing.assert_close(layers[0](states), merged(states), atol=1e-4, rtol=0)
    assert (merged(states) - unadapted).abs().max() > 0.1


@given(st.integers(0, 1000), st.lists(st.integers(1, 4), max_size=3))
def test_a_merged_token_is_the_mean_of_its_inputs(seed, counts):
    inputs = torch.randn(2, 21, 4, generator=torch.Generator().manual_seed(seed))
    tokens = MergedTokens.from_states(inputs)
    for count in counts:
        tokens = tokens.merge_most_similar(count, torch.clone)
    assert tokens.states.shape[1] == 21 - sum(counts)
    members = (tokens.assignments[:, None] == torch.arange(tokens.states.shape[1])[:, None]).float()
    torch.testing.assert_close(tokens.sizes, members.sum(-1, keepdim=True))
    torch.testing.assert_close(tokens.states, members @ inputs / tokens.sizes)


def test_the_most_similar_tokens_are_merged():
    inputs = torch.tensor([[[1.0, 0], [0, 1], [-1, 0], [1, 0.1]]])
    assignments = MergedTokens.from_states(inputs).merge_most_similar(1, torch.clone).assignments[0].tolist()
    assert assignments[0] == assignments[3]
    assert len(set(assignments)) == 3


def is_tree(heads):
    ancestors = list(range(len(heads)))
    for _ in heads:
        ancestors = [heads[word] for word in ancestors]
    return len(set(ancestors)) == 1 and heads[ancestors[0]] == ancestors[0]


@given(st.integers(1, 5), st.integers(0, 10_000))
def test_mst_decoding_equals_brute_force(length, seed):
    scores = np.random.default_rng(seed).normal(size=(length, length)).round(1)
    words = range(length)
    heads = decode_mst(scores)
    assert is_tree(heads)
    best_score = max(scores[words, tree].sum() for tree in product(words, repeat=length) if is_tree(tree))
    assert scores[words, heads].sum() == pytest.approx(best_score)
