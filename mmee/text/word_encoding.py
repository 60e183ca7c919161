"""Word vectors from a subword encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from mmee.backbones.protocols import SubwordVocabulary, TextModel
from mmee.config import TextConfig
from mmee.nn.batching import build_padding_mask


@dataclass
class WordStates:
    parser_layer_states: Tensor  # [sentences, words, width]
    last_hidden_states: Tensor  # [sentences, words, width], from the last layer that was run
    static_embeddings: Tensor  # [sentences, words, width] unit vectors, from the embedding table
    mask: Tensor  # [sentences, words], true at real words


def split_into_windows(length: int, size: int) -> list[tuple[range, range]]:
    """Cover `length` subwords with overlapping windows of `size`. Return each one's input and output range."""
    if length <= size:
        return [(range(length), range(length))]
    margin = size // 4
    stride = size - 2 * margin
    outputs = [range(start, min(start + stride, length)) for start in range(0, length, stride)]
    starts = [min(max(output.start - margin, 0), length - size) for output in outputs]
    return [(range(start, start + size), output) for start, output in zip(starts, outputs, strict=True)]


class WordEncoder:
    """A word's vector is the mean of its subwords' states. A long sentence is encoded in overlapping windows."""

    def __init__(
        self, config: TextConfig, vocabulary: SubwordVocabulary, model: TextModel, device: torch.device
    ) -> None:
        self._config = config
        self._vocabulary = vocabulary
        self._model = model
        self._device = device

    def count_subwords(self, words: Sequence[str]) -> int:
        """Return the sequence length of a sentence, with its two special tokens."""
        return 2 + sum(len(self._vocabulary.encode_word(word)) for word in words)

    def __call__(self, sentences: Sequence[Sequence[str]], parser_only: bool = False) -> WordStates:
        """If `parser_only` is true, the encoder stops at the parser's layer."""
        vocabulary = self._vocabulary
        max_length = max(map(len, sentences))
        discard_slot = len(sentences) * max_length  # collects special tokens and the windows' context
        sequences = []
        slots = []
        for sentence_index, words in enumerate(sentences):
            subwords = [vocabulary.encode_word(word) for word in words]
            ids = [subword for word_ids in subwords for subword in word_ids]
            word_slots = [sentence_index * max_length + index for index, parts in enumerate(subwords) for _ in parts]
            for inputs, outputs in split_into_windows(len(ids), self._config.max_sequence_length - 2):
                sequences.append([vocabulary.start_id, *ids[inputs.start : inputs.stop], vocabulary.end_id])
                window_slots = (word_slots[index] if index in outputs else discard_slot for index in inputs)
                slots += [discard_slot, *window_slots, discard_slot]

        parser_layer = self._config.parser_layer
        layer_states = self._model(sequences, [parser_layer, parser_layer if parser_only else self._config.layers])
        slot_indices = torch.tensor(slots, device=self._device)
        counts = torch.bincount(slot_indices, minlength=discard_slot + 1).clamp_min(1)[:, None]

        def average_by_word(states: Tensor) -> Tensor:
            means = states.new_zeros(discard_slot + 1, states.shape[1]).index_add(0, slot_indices, states) / counts
            return means[:discard_slot].view(len(sentences), max_length, -1)

        parser_layer_states, last_hidden_states = map(average_by_word, layer_states)
        mask = build_padding_mask([len(words) for words in sentences], self._device)
        return WordStates(parser_layer_states, last_hidden_states, self._embed_statically(sentences, mask), mask)

    def _embed_statically(self, sentences: Sequence[Sequence[str]], mask: Tensor) -> Tensor:
        # In lower case, since a capital often splits a word into different subwords.
        embeddings = self._vocabulary.embed_words([word.lower() for words in sentences for word in words])
        embeddings = normalize(embeddings, dim=-1).to(self._device)
        return embeddings.new_zeros(*mask.shape, embeddings.shape[1]).index_put((mask,), embeddings)
