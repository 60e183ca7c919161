"""Trains the event coreference head on the pairs of predicted mentions that gold events label."""

from collections import Counter
from dataclasses import dataclass

import torch
from torch import Tensor

from mmee.components.event_coreference import EventCoreferenceResolver, index_article
from mmee.text.event_pairs import build_coreference_pair, iter_candidate_pairs
from mmee.text.heads.event_coreference import EventCoreferenceScorer
from mmee.text.pair_scorer import PairBatch
from mmee.training.entity_data import LabeledState, Schedule, fit_modules
from mmee.training.event_data import align_gold_events, iter_predicted_states
from mmee.training.head_stage import HeadTrainingContext

_SCHEDULE = Schedule(epochs=8, learning_rate=1e-2, batch_size=100, weight_decay=0.3)


@dataclass
class _Example:
    pairs: PairBatch
    targets: Tensor  # [pairs]
    weights: Tensor  # [pairs]


def _build_example(labeled: LabeledState) -> _Example | None:
    article = index_article(labeled.state)
    triggers = article.triggers
    gold_events = align_gold_events(labeled)
    indices = [pair for pair in iter_candidate_pairs(triggers) if gold_events.keys() >= set(pair)]
    if not indices:
        return None
    pairs = [build_coreference_pair(article, triggers[first], triggers[second]) for first, second in indices]
    batch = PairBatch.from_pairs(article.sentences, pairs)
    targets = [gold_events[first] is gold_events[second] for first, second in indices]
    # The number of pairs is quadratic, so without weights the few largest events would dominate.
    antecedent_counts = Counter(second for _, second in indices)
    weights = [antecedent_counts[second] ** -0.5 for _, second in indices]
    return _Example(batch, batch.words.new_tensor(targets), batch.words.new_tensor(weights))


def train_head(context: HeadTrainingContext) -> None:
    """Train the head `event_coreference` on the documents that are labelled for `event_coreference`."""
    scorer = context.model.heads[context.name]
    assert isinstance(scorer, EventCoreferenceScorer)
    states = iter_predicted_states(context, "event_coreference", "entities", EventCoreferenceResolver)
    examples = list(filter(None, map(_build_example, states)))

    def compute_loss(batch: list[_Example]) -> Tensor:
        losses = [scorer.compute_loss(example.pairs, example.targets, example.weights) for example in batch]
        return torch.stack(losses).sum() / _SCHEDULE.batch_size

    fit_modules(context, [scorer], examples, lambda example: len(example.targets), compute_loss, _SCHEDULE)
