"""Edge-typed, gated graph convolution, for sentence graphs and situation graphs."""

import math
import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from mmee.imports import revert_import_side_effects


@cache
def _import_scatter() -> Callable[..., Tensor]:
    with revert_import_side_effects():
        warnings.filterwarnings("ignore", r"`torch\.jit\.script` is", FutureWarning)  # its import scripts two classes
        from torch_geometric.utils import scatter

    return scatter  # type: ignore[no-any-return]


def aggregate_messages(messages: Tensor, targets: Tensor, node_count: int) -> Tensor:
    """Sum messages [edges, width] by their targets [edges]. Return [node_count, width].

    Training aggregates with torch-geometric. Inference calls the same torch kernel directly, because importing that
    library takes longer than the rest of the start-up together.
    """
    if torch.is_grad_enabled():
        return _import_scatter()(messages, targets, dim=0, dim_size=node_count, reduce="sum")
    sums = messages.new_zeros(node_count, messages.shape[1])
    return sums.scatter_add_(0, targets[:, None].expand_as(messages), messages)


class GatedGraphConvolution(nn.Module):
    """h_v += W_out gelu(W_self h_v + Σ_u g_uv (W h_u ∘ s_t + b_t)), after Marcheggiani and Titov (EMNLP 2017).

    t is the type of the edge from u to v, and g_uv = σ(w_t · W h_u + u_t · W_self h_v).
    """

    def __init__(self, width: int, hidden_width: int, edge_type_count: int, dropout: float, max_degree: float) -> None:
        super().__init__()
        self.max_degree = max_degree
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)
        self.input_projection = nn.Linear(width, 2 * hidden_width)
        self.output_projection = nn.Linear(hidden_width, width)
        self.edge_parameters = nn.Parameter(0.02 * torch.randn(edge_type_count, 4 * hidden_width))

    def forward(self, nodes: Tensor, edge_index: Tensor, edge_types: Tensor) -> Tensor:
        """nodes: [nodes, width]; edge_index: [2, edges]; edge_types: [edges] -> [nodes, width]."""
        neighbor_states, self_states = self.input_projection(self.norm(nodes)).chunk(2, -1)
        sources, targets = edge_index
        source_states = neighbor_states.index_select(0, sources)
        target_states = self_states.index_select(0, targets)
        scale, bias, source_gate, target_gate = self.edge_parameters.index_select(0, edge_types).chunk(4, -1)
        gate = torch.sigmoid((source_states * source_gate + target_states * target_gate).sum(-1, keepdim=True))
        aggregated = aggregate_messages(gate * (source_states * (1 + scale) + bias), targets, len(nodes))
        # Without this, the messages to a high-degree node, such as the head of a long list, would dominate its state.
        relative_degree = torch.bincount(targets, minlength=len(nodes)) / self.max_degree
        aggregated = aggregated / relative_degree.clamp_min(1)[:, None]
        update: Tensor = self.dropout(self.output_projection(gelu(self_states + aggregated)))
        return nodes + update


class GCN(nn.Module):
    def __init__(
        self,
        width: int,
        hidden_width: int,
        edge_type_count: int,
        layer_count: int,
        dropout: float = 0.1,
        max_degree: float = math.inf,
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            GatedGraphConvolution(width, hidden_width, edge_type_count, dropout, max_degree) for _ in range(layer_count)
        )

    def forward(self, nodes: Tensor, edges: Tensor) -> Tensor:
        """nodes: [graphs, nodes, width]; edges: [graphs, source, target] edge types, 0 for none -> like `nodes`."""
        graphs, sources, targets = edges.nonzero(as_tuple=True)
        edge_index = torch.stack([sources, targets]) + graphs * nodes.shape[1]
        edge_types = edges[graphs, sources, targets].long()
        flat_nodes = nodes.flatten(0, 1)
        for layer in self.layers:
            flat_nodes = layer(flat_nodes, edge_index, edge_types)
        return flat_nodes.view_as(nodes)
