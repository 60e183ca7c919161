"""What the training of the entity, entity coreference and relation heads shares."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from mmee.components import DocumentState
from mmee.components.entity_decoding import EntityDecoder
from mmee.entities import Entity, EntityMention
from mmee.errors import InputError, UsageError
from mmee.events import Result
from mmee.scoring.labels import LabelScope, read_scopes
from mmee.spans import InPassage, Span
from mmee.text.candidates import EntityCandidate
from mmee.text.entity_decoding import find_head_word
from mmee.text.heads.entities import EntityTagger
from mmee.text.word_context import split_into_chunks
from mmee.training.head_stage import HeadTrainingContext
from mmee.training.loop import ParameterGroup, Step, optimize, unfreeze_parameters

_FINE_TUNING_RATE_FACTOR = 0.15
_MIN_STEP_COUNT = 30


@dataclass
class LabeledState:
    gold: Result
    scope: LabelScope
    state: DocumentState

    @property
    def convention(self) -> str | None:
        """The name of the document's labelling rules, if they are not the output's."""
        return (self.gold.model_extra or {}).get("convention")

    def find_words(self, record: InPassage, span: Span) -> tuple[int, int, int] | None:
        """Return the sentence index, first word and last word of `span` in the passage of `record`, if it has any."""
        for index, (key, sentence) in enumerate(zip(self.state.passage_keys, self.state.sentences, strict=True)):
            overlaps = span.start < sentence.offsets[-1][1] and key == record.passage_key
            if overlaps and (words := sentence.find_word_indices(span)):
                return index, words[0], words[-1]
        return None

    def iter_gold_mentions(self) -> Iterator[tuple[Entity, EntityMention, tuple[int, int, int]]]:
        """Yield each gold mention that covers a word, between its entity and the result of `find_words`."""
        for entity in self.gold.entities or ():
            for mention in entity.mentions:
                if words := self.find_words(mention, mention):
                    yield entity, mention, words

    def align_mentions(self) -> dict[EntityCandidate, Entity]:
        """Map predicted mentions to the gold entities whose head words they contain, whatever the gold span rule."""
        by_word = {
            (mention.sentence_index, word): mention
            for mention in self.state.entity_mentions
            for word in range(mention.first_word, mention.last_word + 1)
        }
        alignments = defaultdict(list)
        for entity, _, (index, first, last) in self.iter_gold_mentions():
            head = find_head_word(first, last, self.state.encoded_sentences[index].heads)
            if mention := by_word.get((index, head)):
                alignments[mention].append((abs(last - first - mention.last_word + mention.first_word), entity))
        return {mention: min(items, key=lambda item: item[0])[1] for mention, items in alignments.items()}


def iter_labeled_states(context: HeadTrainingContext, parts: set[str]) -> Iterator[LabeledState]:
    """Encode the documents that are labelled for any of `parts`."""
    documents = context.documents
    selected = [pair for pair in zip(documents, read_scopes(documents), strict=True) if pair[1].parts & parts]
    states = context.iter_encoded_states(document for document, _ in selected)
    for (document, scope), state in zip(selected, states, strict=True):
        if state.encoded_sentences:
            yield LabeledState(document, scope, state)


def iter_tagged_states(context: HeadTrainingContext, part: str) -> Iterator[LabeledState]:
    """Encode the documents that are labelled for `part`, and predict their `entity_mentions`."""
    tagger = dict(context.model.heads.items()).get("entities")
    if not isinstance(tagger, EntityTagger):
        raise UsageError(f"heads: {context.name} needs the head entities; list that before it")
    decoder = EntityDecoder(tagger)
    for labeled in iter_labeled_states(context, {part}):
        decoder.annotate_batch([labeled.state])
        yield labeled


class ConventionOffsets(nn.Module):
    """An additional output layer for each corpus with other labelling rules. It is discarded after training."""

    def __init__(self, conventions: Sequence[str | None], output: nn.Linear) -> None:
        super().__init__()
        self.names = list(dict.fromkeys([None, *conventions]))
        self.weights = nn.Parameter(output.weight.new_zeros(len(self.names), *output.weight.shape))

    def forward(self, states: Tensor, conventions: Sequence[str | None], row_counts: Sequence[int]) -> Tensor:
        """states: [rows, width], of which `row_counts` follow each of `conventions` -> [rows, outputs]."""
        indices = torch.tensor([self.names.index(name) for name in conventions], device=states.device)
        indices = indices.repeat_interleave(indices.new_tensor(row_counts))
        offsets = torch.einsum("rw,cow->rco", states, self.weights)
        return offsets[torch.arange(len(states), device=states.device), indices] * (indices > 0)[:, None]


@dataclass(frozen=True)
class Schedule:
    """A head's default settings."""

    epochs: float
    learning_rate: float
    batch_size: int  # in the unit of the examples' sizes
    weight_decay: float = 0.1


def fit_modules[T](
    context: HeadTrainingContext,
    modules: Sequence[nn.Module],
    examples: Sequence[T],
    get_size: Callable[[T], int],
    compute_loss: Callable[[list[T]], Tensor],
    schedule: Schedule,
) -> None:
    """Minimise `compute_loss` over shuffled batches of `examples`. Raise InputError if there are none."""
    if not examples:
        raise InputError(f"heads: no document has labels that the head {context.name} can learn from")
    rng = random.Random(context.seed)

    def sample_epoch() -> list[Step]:
        shuffled = rng.sample(examples, len(examples))
        chunks = split_into_chunks([*map(get_size, shuffled)], schedule.batch_size)
        return [partial(compute_loss, shuffled[chunk]) for chunk in chunks]

    steps = sample_epoch()
    step_count = math.ceil(len(steps) * (context.settings.epochs or schedule.epochs))
    if context.settings.epochs is None:
        step_count = max(step_count, _MIN_STEP_COUNT)
    while len(steps) < step_count:
        steps += sample_epoch()
    default_rate = schedule.learning_rate * (1 if context.is_new else _FINE_TUNING_RATE_FACTOR)
    learning_rate = context.settings.learning_rate or default_rate
    group = ParameterGroup(unfreeze_parameters(*modules), learning_rate, schedule.weight_decay)
    optimize(steps[:step_count], [group], context.seed, context.state_path)
