"""Frozen transformer layers, and the tensor names that every backbone converts its checkpoint to.

A layer's linear layers are `qkv`, `attention_output`, `fc1` and `fc2`, and its norms are `norm1` and `norm2`.
"""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, scaled_dot_product_attention

from mmee.runtime import Weights

type LayerTensors = dict[str, Tensor]  # one layer's fp32 tensors, by names such as "qkv.weight"
type LayerTransform = Callable[[int, LayerTensors], LayerTensors]  # takes the layer's index


def compute_attention(qkv: Tensor, head_count: int, bias: Tensor | None = None) -> Tensor:
    """qkv: [rows, tokens, 3 * width]; bias: [rows, 1, 1, tokens] -> [rows, tokens, width]."""
    queries, keys, values = qkv.unflatten(2, (3, head_count, -1)).permute(2, 0, 3, 1, 4).unbind()
    return scaled_dot_product_attention(queries, keys, values, bias).transpose(1, 2).flatten(2)


class TransformerLayer(nn.Module):
    def __init__(
        self, weights: Weights, head_count: int, epsilon: float, activation: Callable[[Tensor], Tensor] = gelu
    ) -> None:
        super().__init__()
        self.head_count = head_count
        self.activation = activation
        self.qkv = weights.build_linear("qkv")
        self.attention_output = weights.build_linear("attention_output")
        self.fc1 = weights.build_linear("fc1")
        self.fc2 = weights.build_linear("fc2")
        self.norm1 = weights.build_layer_norm("norm1", epsilon)
        self.norm2 = weights.build_layer_norm("norm2", epsilon)
        self.eval()


class PreNormLayer(TransformerLayer):
    """The layer of ViT. `states` are [rows, tokens, width], and `attention_bias` is [rows, 1, 1, tokens]."""

    def apply_attention(self, states: Tensor, attention_bias: Tensor | None) -> Tensor:
        attended = compute_attention(self.qkv(self.norm1(states)), self.head_count, attention_bias)
        update: Tensor = self.attention_output(attended)
        return states + update

    def apply_feed_forward(self, states: Tensor) -> Tensor:
        update: Tensor = self.fc2(self.activation(self.fc1(self.norm2(states))))
        return states + update

    def forward(self, states: Tensor, attention_bias: Tensor | None = None) -> Tensor:
        return self.apply_feed_forward(self.apply_attention(states, attention_bias))


class PostNormLayer(TransformerLayer):
    """The layer of BERT, with dropout in training mode."""

    def forward(self, states: Tensor, attend: Callable[[Tensor, int], Tensor]) -> Tensor:
        """states: [tokens, width]; `attend` maps [tokens, 3 * width] and the head count to [tokens, width]."""
        attended = self.attention_output(attend(self.qkv(states), self.head_count))
        states = self.norm1(dropout(attended, 0.1, self.training) + states)
        update = self.fc2(self.activation(self.fc1(states)))
        output: Tensor = self.norm2(dropout(update, 0.1, self.training) + states)
        return output
