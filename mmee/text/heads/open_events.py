"""Finds every predicate of a sentence and the head words of its arguments, as in dependency-based role labelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from mmee.text.argument_head import REALIS_VALUES
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.predicate_pairs import PATH_FEATURE_COUNT, find_markers, iter_argument_candidates
from mmee.text.word_context import WordBatch, WordContextEncoder, build_feature_embedding, gather_rows

# Index 0 is "no role". Whom is a What that is a person or an organisation, which the entity tagger decides.
OPEN_ROLES = ("", "Who", "What", "When", "Where", "Why", "How")


@dataclass
class PredicatePairs:
    """The candidate arguments of some predicates."""

    keys: list[tuple[int, int, int]]  # the sentence index, the predicate's word index and the candidate's
    rows: Tensor  # [pairs, 3]: the predicate, the candidate and its marker, among the words of all sentences
    features: Tensor  # [pairs, features]

    @classmethod
    def from_predicates(cls, sentences: Sequence[EncodedSentence], predicates: Sequence[Sequence[int]]) -> Self:
        """`predicates` has the word indices of each of `sentences`."""
        keys = []
        rows = []
        features = []
        offset = 0
        for index, (sentence, words) in enumerate(zip(sentences, predicates, strict=True)):
            markers = find_markers(sentence.heads, sentence.relations)
            for predicate in words:
                for word, path in iter_argument_candidates(predicate, sentence.heads, sentence.relations):
                    keys.append((index, predicate, word))
                    rows.append((offset + predicate, offset + word, offset + markers[word]))
                    features.append(path)
            offset += len(sentence.heads)
        template = sentences[0].parse.heads
        return cls(keys, template.new_tensor(rows), template.new_tensor(features))


class OpenEventTagger(nn.Module):
    thresholds: Tensor  # the minimum probabilities of a predicate and of an argument

    def __init__(self, width: int, word_width: int = 160, pair_width: int = 192) -> None:
        super().__init__()
        self.encoder = WordContextEncoder(width, word_width, layer_count=2, dropout=0.2)
        self.word_output = nn.Linear(word_width, 1 + len(REALIS_VALUES))
        self.predicate_projection = nn.Linear(word_width, pair_width)
        self.argument_projection = nn.Linear(word_width, pair_width)
        self.marker_projection = nn.Linear(word_width, pair_width, bias=False)
        self.feature_embedding = build_feature_embedding(PATH_FEATURE_COUNT, pair_width)
        self.pair_hidden = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * pair_width, pair_width // 2), nn.GELU())
        self.pair_output = nn.Linear(pair_width // 2, len(OPEN_ROLES))
        self.register_buffer("thresholds", torch.tensor([0.3, 0.25]))

    def tag_words(self, sentences: Sequence[EncodedSentence]) -> tuple[Tensor, Tensor]:
        """Return the states of the words of all `sentences`, and their logits: a predicate's, then REALIS_VALUES."""
        states = self.encoder(WordBatch.from_sentences(sentences))
        return states, self.word_output(states)

    def encode_pairs(self, states: Tensor, pairs: PredicatePairs) -> Tensor:
        """states: from `tag_words` -> [pairs, width], which `pair_output` maps to the logits of OPEN_ROLES."""
        if not pairs.keys:
            return states.new_zeros(0, self.pair_output.in_features)
        predicates = gather_rows(self.predicate_projection(states), pairs.rows[:, 0])
        arguments = gather_rows(self.argument_projection(states), pairs.rows[:, 1])
        arguments = arguments + gather_rows(self.marker_projection(states), pairs.rows[:, 2])
        sums = predicates + arguments + 3 * self.feature_embedding(pairs.features).sum(1)
        hidden: Tensor = self.pair_hidden(torch.cat([gelu(sums), predicates * arguments], -1))
        return hidden


HEAD = OpenEventTagger
