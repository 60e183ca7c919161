"""Trains entity coreference on the tagger's mentions, so that a corpus's span rule does not matter."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mmee.text.antecedents import PairFeatureBuilder, select_antecedents
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.heads.entity_coreference import CoreferenceScorer, MentionPairs, compute_coreference_loss
from mmee.text.mention_table import MentionTable, build_mention_table
from mmee.training.entity_data import LabeledState, Schedule, fit_modules, iter_tagged_states
from mmee.training.head_stage import HeadTrainingContext

_SCHEDULE = Schedule(epochs=4, learning_rate=2e-3, batch_size=60)


@dataclass
class _Example:
    sentences: list[EncodedSentence]
    table: MentionTable
    pairs: MentionPairs
    is_coreferent: Tensor  # [pairs]
    mention_count: int  # of those that are labelled


def _build_example(labeled: LabeledState, device: torch.device) -> _Example | None:
    """A predicted mention that the gold lacks is in no pair, but still counts in the distances."""
    state = labeled.state
    entities = labeled.align_mentions()
    if len(entities) < 2:
        return None
    entity_ids = np.array([id(entities[mention]) if mention in entities else 0 for mention in state.entity_mentions])
    table = build_mention_table(state.entity_mentions, state.encoded_sentences)
    anaphors, antecedents = select_antecedents(table)
    is_labeled = (entity_ids[anaphors] != 0) & (entity_ids[antecedents] != 0)
    if not is_labeled.any():
        return None
    pairs = MentionPairs.from_indices(PairFeatureBuilder(table), anaphors[is_labeled], antecedents[is_labeled], device)
    is_coreferent = torch.tensor((entity_ids[anaphors] == entity_ids[antecedents])[is_labeled], device=device)
    return _Example(state.encoded_sentences, table, pairs, is_coreferent, len(entities))


def train_head(context: HeadTrainingContext) -> None:
    """Train the head `entity_coreference` on the entities of `context.documents`."""
    scorer = context.model.heads[context.name]
    assert isinstance(scorer, CoreferenceScorer)
    states = iter_tagged_states(context, "entity_coreference")
    examples = [example for labeled in states if (example := _build_example(labeled, context.model.device))]

    def compute_document_loss(example: _Example) -> Tensor:
        logits = scorer(scorer.encode_mentions(example.sentences, example.table), example.pairs)
        return compute_coreference_loss(logits, example.pairs.anaphors, example.is_coreferent)

    def compute_loss(batch: list[_Example]) -> Tensor:
        return torch.stack([*map(compute_document_loss, batch)]).sum() / sum(item.mention_count for item in batch)

    fit_modules(context, [scorer], examples, lambda example: example.mention_count, compute_loss, _SCHEDULE)
