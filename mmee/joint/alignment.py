"""Cross-modal alignment of words and image nodes (Li et al., ACL 2020, section 3.4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from mmee.nn.batching import TensorBatch, pad_with_mask
from mmee.nn.layers import MASKED_LOGIT
from mmee.text.graph_encoder import EncodedSentence
from mmee.vision.attention_graph import SituationGraphBatch

_INVERSE_TEMPERATURE = 8.0


@dataclass
class AlignmentEmbeddings(TensorBatch):
    vectors: Tensor  # [items, nodes, alignment width], unit length
    weights: Tensor  # [items, nodes]: each node's importance; they sum to 1, and are 0 at padding


def compute_weighted_attention(similarity: Tensor, weights: Tensor) -> Tensor:
    """Return the softmax of `similarity` over its last dimension, with `weights` as a prior."""
    return (_INVERSE_TEMPERATURE * similarity + weights.clamp_min(1e-30).log()).softmax(-1)


def compute_word_attention_maps(words: Tensor, image_nodes: Tensor, region_count: int) -> Tensor | None:
    """words: [..., words, width]; image_nodes: [..., nodes, width], ending in the regions -> [..., words, regions].

    Return None if the image has no region nodes.
    """
    if image_nodes.shape[-2] <= region_count:
        return None
    return (_INVERSE_TEMPERATURE * words @ image_nodes[..., -region_count:, :].mT).softmax(-1)


class Alignment(nn.Module):
    def __init__(self, width: int, region_width: int, alignment_width: int) -> None:
        super().__init__()
        output_width = alignment_width + 1  # the first output is the node's importance logit
        self.word_projection = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * width, output_width))
        self.node_projection = nn.Sequential(nn.LayerNorm(width), nn.Dropout(0.2), nn.Linear(width, output_width))
        self.region_projection = nn.Sequential(nn.Dropout(0.2), nn.Linear(region_width, output_width))
        self.plural_probe = nn.Linear(width, 1)  # whether a word may refer to several boxes
        nn.init.zeros_(self.plural_probe.weight)
        nn.init.zeros_(self.plural_probe.bias)
        self.log_scale = nn.Parameter(torch.tensor(3.0))
        self.bias = nn.Parameter(torch.tensor(-3.0))

    def embed_words(self, sentences: Sequence[EncodedSentence]) -> AlignmentEmbeddings:
        features = [torch.cat([sentence.nodes, sentence.parser_layer_states], -1) for sentence in sentences]
        states, mask = pad_with_mask(features)
        outputs = self.word_projection(states)
        weights = outputs[..., 0].masked_fill(~mask, MASKED_LOGIT).softmax(-1)
        return AlignmentEmbeddings(normalize(outputs[..., 1:], dim=-1), weights)

    def embed_images(self, graphs: SituationGraphBatch) -> AlignmentEmbeddings:
        """Embed the graph's nodes, followed by the regions if the graph has role nodes."""
        outputs = self.node_projection(graphs.nodes)
        if outputs.shape[1] > 1:
            outputs = torch.cat([outputs, self.region_projection(graphs.regions)], 1)
        return AlignmentEmbeddings(normalize(outputs[..., 1:], dim=-1), outputs[..., 0].softmax(-1))

    def predict_plural(self, sentence: EncodedSentence, word_indices: list[int]) -> list[bool]:
        is_plural: list[bool] = (self.plural_probe(sentence.parser_layer_states[word_indices])[:, 0] > 0).tolist()
        return is_plural

    def forward(self, sentences: AlignmentEmbeddings, images: AlignmentEmbeddings) -> Tensor:
        """Return [sentences, images] logits that each pair is a true one.

        Each word attends over the image's nodes, and each node over the words. A pair's similarity is the weighted
        mean similarity of its words and nodes to what they attend to.
        """
        similarity = torch.einsum("swk,ink->siwn", sentences.vectors, images.vectors)
        word_weights = sentences.weights[:, None]
        node_weights = images.weights[None]
        word_scores = (compute_weighted_attention(similarity, node_weights[:, :, None]) * similarity).sum(-1)
        node_scores = (compute_weighted_attention(similarity.mT, word_weights[:, :, None]) * similarity.mT).sum(-1)
        pair_similarity = ((word_scores * word_weights).sum(-1) + (node_scores * node_weights).sum(-1)) / 2
        return self.log_scale.exp() * pair_similarity + self.bias
