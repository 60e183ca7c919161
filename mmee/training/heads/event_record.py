"""Trains the choice of each event's cause, time and location."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mmee.components.event_coreference import index_article
from mmee.components.event_record import EventRecordResolver
from mmee.events import Event
from mmee.pipeline.results import build_result
from mmee.scoring.alignment import align_spans
from mmee.scoring.document_metrics import iter_entity_items
from mmee.text.article_index import list_containers, map_containers
from mmee.text.heads.event_record import ChoiceBatch, RecordRanker
from mmee.text.record_candidates import TASKS, Choice, RecordCandidates, Task
from mmee.training.entity_data import LabeledState, Schedule, fit_modules
from mmee.training.event_data import align_gold_events, iter_predicted_states
from mmee.training.head_stage import HeadTrainingContext

_SCHEDULE = Schedule(epochs=10, learning_rate=1e-2, batch_size=120, weight_decay=0.3)

type _Target = set[Hashable] | None  # the correct values, or None if the labels do not determine them


@dataclass
class _Example:
    task: Task
    choices: ChoiceBatch
    is_correct: Tensor  # [outputs, choices, options]


def _mark_correct_options(choice: Choice, target: _Target) -> list[bool]:
    """The null option is correct if no candidate is."""
    is_correct = [target is None or value in target for value in choice.values]
    is_correct[0] = target is None or not any(is_correct)
    return is_correct


class _ExampleBuilder:
    """A predicted event has the labels of the gold event that holds most of its mentions."""

    def __init__(self, labeled: LabeledState) -> None:
        state = labeled.state
        self._article = index_article(state)
        self._candidates = RecordCandidates(self._article, state.events, state.document_date)
        by_mention = {
            id(state.text_mentions[index].mention): gold for index, gold in align_gold_events(labeled).items()
        }
        self._gold_events: dict[str | None, Event] = {}
        for event in state.events:
            if matches := [by_mention[id(mention)] for mention in event.text_mentions if id(mention) in by_mention]:
                counts = Counter(map(id, matches))
                self._gold_events[event.id] = max(matches, key=lambda gold: counts[id(gold)])
        self._predicted_ids: dict[str | None, set[Hashable]] = defaultdict(set)
        alignment = align_spans(list(iter_entity_items(build_result(state))), list(iter_entity_items(labeled.gold)))
        for gold_item, item in alignment.items():
            self._predicted_ids[gold_item.referent.id].add(item.referent.id)
        self._gold_types = {entity.id: entity.type for entity in labeled.gold.entities or ()}
        self._gold_containers = map_containers(labeled.gold.relations or ())

    def iter_examples(self, tasks: Sequence[Task]) -> Iterator[_Example]:
        for task in tasks:
            choices = [choice for choice in self._candidates.iter_choices(task) if choice.event.id in self._gold_events]
            if not choices:
                continue
            batch = ChoiceBatch.from_choices(self._article.sentences, choices)
            rows = []
            for choice in choices:
                targets = self._list_targets(task, self._gold_events[choice.event.id])
                rows.append(batch.mask.new_tensor([_mark_correct_options(choice, target) for target in targets]).T)
                if task == "part_of":  # the later tasks have the cause as a feature
                    choice.event.part_of = next(
                        (str(value) for value in choice.values if value in (targets[0] or ())), None
                    )
            yield _Example(task, batch, pad_sequence(rows, batch_first=True).permute(2, 0, 1))

    def _list_targets(self, task: Task, gold: Event) -> list[_Target]:
        if task == "part_of":
            return [{key for key, event in self._gold_events.items() if gold.part_of and event.id == gold.part_of}]
        if task == "time":
            return [{(gold.time.earliest, gold.time.latest)} if gold.time else set()]
        if not gold.location:
            return [set(), None]
        chain = (gold.location, *list_containers(self._gold_containers, gold.location))
        gpe_ids = (self._predicted_ids[entity_id] for entity_id in chain if self._gold_types.get(entity_id) == "GPE")
        city_ids = next((ids for ids in gpe_ids if not any(self._article.is_region(str(item)) for item in ids)), None)
        return [self._predicted_ids[gold.location], city_ids]


def train_head(context: HeadTrainingContext) -> None:
    """Train the head `event_record` on the documents that are labelled for `event_records`.

    Of `part_of`, `time` and `location`, only the fields that some gold event has are learned.
    """
    ranker = context.model.heads[context.name]
    assert isinstance(ranker, RecordRanker)
    events = [event for document in context.documents for event in document.events]
    tasks = [task for task in TASKS if any(getattr(event, task) for event in events)]
    states = iter_predicted_states(context, "event_records", "event_coreference", EventRecordResolver)
    examples = [example for labeled in states for example in _ExampleBuilder(labeled).iter_examples(tasks)]

    def compute_loss(batch: list[_Example]) -> Tensor:
        losses = [ranker.compute_loss(example.task, example.choices, example.is_correct) for example in batch]
        return torch.stack(losses).sum() / _SCHEDULE.batch_size

    fit_modules(context, [ranker], examples, lambda example: len(example.choices.mask), compute_loss, _SCHEDULE)
