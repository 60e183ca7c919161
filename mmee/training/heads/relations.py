"""Trains the relation classifier on the tagger's mentions, from relations between gold entities."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from mmee.entities import RELATION_SIGNATURES
from mmee.errors import InputError
from mmee.text.heads.relations import UNLABELED, UNRELATED, RelationClassifier, compute_relation_loss
from mmee.text.relation_pairs import (
    RELATION_LABELS,
    RelationKey,
    RelationLabel,
    SentencePairs,
    build_relation_key,
    iter_sentence_pairs,
    list_allowed_labels,
)
from mmee.training.entity_data import ConventionOffsets, LabeledState, Schedule, fit_modules, iter_tagged_states
from mmee.training.head_stage import HeadTrainingContext

_SCHEDULE = Schedule(epochs=4, learning_rate=2e-3, batch_size=150)


@dataclass
class _Example:
    sentences: list[SentencePairs]
    groups: Tensor  # [pairs, RELATION_LABELS], as for `compute_relation_loss`
    convention: str | None


def _number_relations(labeled: LabeledState) -> dict[RelationKey, int]:
    numbers: dict[RelationKey, int] = {}
    for relation in labeled.gold.relations or ():
        if relation.type not in RELATION_SIGNATURES:
            raise InputError(
                f"document {labeled.gold.id}: the relation type {relation.type!r} "
                f"is none of {', '.join(RELATION_SIGNATURES)}"
            )
        key = build_relation_key(RelationLabel(relation.type, is_reversed=False), relation.head, relation.tail)
        numbers.setdefault(key, len(numbers) + 1)
    return numbers


def _iter_examples(labeled: LabeledState) -> Iterator[_Example]:
    """Yield the document's example, if it has a pair."""
    for mention, entity in labeled.align_mentions().items():
        mention.entity_id = entity.id
    sentences = list(iter_sentence_pairs(labeled.state.encoded_sentences, labeled.state.entity_mentions))
    numbers = _number_relations(labeled)
    related_ids = {frozenset({key.head, key.tail}) for key in numbers}
    labeled_types = labeled.scope.relation_types or RELATION_SIGNATURES
    rows = []
    for first, second in (pair for sentence in sentences for pair in sentence.pairs):
        allowed = list_allowed_labels(first.entity_type, second.entity_type)
        keys = {
            index: build_relation_key(RELATION_LABELS[index], first.entity_id, second.entity_id) for index in allowed
        }
        if any(key in numbers for key in keys.values()):  # a pair has one relation, so all other types are negatives
            groups = {index: numbers.get(key, UNRELATED) for index, key in keys.items()}
        elif frozenset({first.entity_id, second.entity_id}) in related_ids:  # it does not fit the predicted types
            groups = {}
        else:
            groups = {index: UNRELATED for index, key in keys.items() if key.type in labeled_types}
        rows.append([groups.get(index, UNLABELED) for index in range(len(RELATION_LABELS))])
    if rows:
        yield _Example(sentences, torch.tensor(rows), labeled.convention)


def train_head(context: HeadTrainingContext) -> None:
    """Train the head `relations` on the relations of `context.documents`."""
    classifier = context.model.heads[context.name]
    assert isinstance(classifier, RelationClassifier)
    examples = [example for labeled in iter_tagged_states(context, "relations") for example in _iter_examples(labeled)]
    offsets = ConventionOffsets([example.convention for example in examples], classifier.output)
    examples += [example for example in examples if example.convention is None]  # these define the output's rules

    def compute_loss(batch: list[_Example]) -> Tensor:
        pairs = classifier.encode_pairs([sentence for example in batch for sentence in example.sentences])
        logits = classifier.output(pairs) + offsets(
            pairs, [item.convention for item in batch], [*map(_count_pairs, batch)]
        )
        # Each document numbers its relations from 1.
        stride = max(int(example.groups.max()) for example in batch)
        groups = [item.groups + index * stride * (item.groups > UNRELATED) for index, item in enumerate(batch)]
        return compute_relation_loss(logits, torch.cat(groups).to(logits.device)) / _SCHEDULE.batch_size

    fit_modules(context, [classifier, offsets], examples, _count_pairs, compute_loss, _SCHEDULE)


def _count_pairs(example: _Example) -> int:
    return len(example.groups)
