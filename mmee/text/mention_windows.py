"""The words around each event mention, with their positions in the dependency tree relative to one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from mmee.events import TextMention
from mmee.text.graph_encoder import EncodedSentence

_WINDOW_LENGTH = 97  # in words; attention is quadratic in it
_SQUARING_COUNT = 5  # finds the ancestors that are up to 2 ** 5 arcs away


@dataclass
class MentionWindow:
    """Word indices are relative to `sentence`, which starts at word `offset` of the whole sentence."""

    type_name: str
    mention: TextMention
    sentence: EncodedSentence  # shared by the mentions of a sentence that needs no cropping
    offset: int
    trigger_word: int
    argument_words: list[list[int]]  # for each argument; empty if it is outside the window

    @classmethod
    def from_mention(cls, type_name: str, mention: TextMention, encoded: EncodedSentence) -> Self:
        """Return the window of `mention` in its sentence `encoded`."""
        trigger_word = encoded.sentence.find_trigger_word_index(mention.trigger) or 0
        offset = max(min(trigger_word - _WINDOW_LENGTH // 2, len(encoded.sentence) - _WINDOW_LENGTH), 0)
        if len(encoded.sentence) > _WINDOW_LENGTH:
            encoded = encoded.crop_words(offset, _WINDOW_LENGTH)
        argument_words = [encoded.sentence.find_word_indices(argument) for argument in mention.arguments]
        return cls(type_name, mention, encoded, offset, trigger_word - offset, argument_words)

    def __len__(self) -> int:
        return len(self.sentence.sentence)


def index_distinct_sentences(windows: Sequence[MentionWindow]) -> tuple[list[EncodedSentence], list[int]]:
    """Return the distinct sentences of `windows`, and the index of each window's sentence among them."""
    sentences = {id(window.sentence): window.sentence for window in windows}
    indices = {key: index for index, key in enumerate(sentences)}
    return list(sentences.values()), [indices[id(window.sentence)] for window in windows]


def count_upward_arcs(heads: Tensor) -> Tensor:
    """heads: [sentences, words], in which a root is its own head -> [sentences, i, j].

    Return the number of arcs from word i up to its lowest common ancestor with word j. Separate trees meet in a
    virtual root.
    """
    identity = torch.eye(heads.shape[1], device=heads.device)
    is_ancestor = (identity + identity[heads]).clamp_max(1)
    for _ in range(_SQUARING_COUNT):
        is_ancestor = (is_ancestor @ is_ancestor).clamp_max(1)
    return (is_ancestor.sum(-1, keepdim=True) - is_ancestor @ is_ancestor.mT).long()


def build_path_mask(upward_arcs: Tensor, end_words: Tensor) -> Tensor:
    """Return [rows, i, j]: whether word j is on the path from word i to `end_words` [rows], both ends included.

    upward_arcs: [rows, words, words], from `count_upward_arcs`.
    """
    distances = upward_arcs + upward_arcs.mT
    to_end = distances[torch.arange(len(distances), device=distances.device), end_words]
    return distances + to_end[:, None] == to_end[:, :, None]
