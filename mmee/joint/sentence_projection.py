"""Estimates the text tower's embedding of a sentence from the text branch's states, in any language of that branch."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from mmee.text.graph_encoder import EncodedSentence

VIEW_COUNT = 4  # vectors of each word
_POSITION_DECAY_WORDS = 25  # a sentence describes a scene first, and its background later


def pool_word_states(sentences: Sequence[EncodedSentence]) -> Tensor:
    """Return [sentences, VIEW_COUNT * width]: a weighted mean of each sentence's word vectors."""
    rows = []
    for sentence in sentences:
        states = torch.cat([sentence.nodes, sentence.parser_layer_states, sentence.lexical_embeddings.flatten(1)], 1)
        weights = (-torch.arange(len(states), device=states.device) / _POSITION_DECAY_WORDS).softmax(0)
        rows.append(weights @ states)
    return torch.stack(rows)


class SentenceProjection(nn.Module):
    def __init__(self, width: int, encoder_width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(VIEW_COUNT * width, encoder_width)

    def forward(self, sentences: Sequence[EncodedSentence]) -> Tensor:
        """Return [sentences, encoder width] unit vectors."""
        return normalize(self.linear(pool_word_states(sentences)), dim=-1)
