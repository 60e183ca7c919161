"""Trains the entity tagger from full or partial labels, and counts the entity types of each role."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from mmee.errors import InputError
from mmee.events import Result
from mmee.spans import Span
from mmee.text.argument_head import ENTITY_TYPES
from mmee.text.candidates import MENTION_KINDS, MENTION_TYPES
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.heads.entities import EntityTagger, TagLabels, compute_role_key, compute_tag_loss
from mmee.text.word_context import WordBatch
from mmee.training.entity_data import ConventionOffsets, LabeledState, Schedule, fit_modules, iter_labeled_states
from mmee.training.head_stage import HeadTrainingContext

_SCHEDULE = Schedule(epochs=5, learning_rate=2.5e-3, batch_size=600)
_MENTION_PARTS = {"entities", "entity_names"}


@dataclass
class _Example:
    sentence: EncodedSentence
    labels: TagLabels
    convention: str | None


class _LabelBuilder:
    """Starts with every tag allowed for every word of a document, and excludes those that the labels contradict."""

    def __init__(self, labeled: LabeledState) -> None:
        self._labeled = labeled
        self._starts = [0, *accumulate(map(len, labeled.state.sentences))]
        self._tags = np.ones((self._starts[-1], len(MENTION_TYPES), len(MENTION_KINDS)), bool)
        self._boundaries = np.ones((self._starts[-1], 2), bool)

    def iter_examples(self) -> Iterator[_Example]:
        labeled = self._labeled
        if labeled.scope.parts & _MENTION_PARTS:
            self._label_outside_words()
            self._label_entities()
        else:
            self._label_arguments()
        for index, sentence in enumerate(labeled.state.encoded_sentences):
            words = slice(self._starts[index], self._starts[index + 1])
            if not self._tags[words].all():
                labels = TagLabels(torch.from_numpy(self._tags[words]), torch.from_numpy(self._boundaries[words]))
                yield _Example(sentence, labels, labeled.convention)

    def _label_outside_words(self) -> None:
        scope = self._labeled.scope
        state = self._labeled.state
        types = [name != "OBJ" and name in (scope.entity_types or MENTION_TYPES) for name in MENTION_TYPES]
        kinds = [kind == "name" or "entities" in scope.parts for kind in MENTION_KINDS]
        for first, key, sentence in zip(self._starts, state.passage_keys, state.sentences, strict=False):
            spans = (Span(start=start, end=end) for start, end in sentence.offsets)
            words = [index for index, span in enumerate(spans, first) if not scope.find_exclusion(key, span)]
            self._tags[words] = ~np.outer(types, kinds)

    def _label_entities(self) -> None:
        # Longer mentions come last, so that a name hides the mentions nested in it.
        mentions = sorted(self._labeled.iter_gold_mentions(), key=lambda item: item[1].end - item[1].start)
        for entity, mention, words in mentions:
            override = (mention.model_extra or {}).get("type")
            types = [override] if override else (entity.model_extra or {}).get("accepted_types", [entity.type])
            if unknown := [name for name in types if name not in ENTITY_TYPES]:
                raise InputError(
                    f"document {self._labeled.gold.id}: entity {entity.id} has the type {unknown[0]!r}, "
                    f"which is none of {', '.join(MENTION_TYPES)}"
                )
            self._label_mention(words, types, mention.kind)

    def _label_arguments(self) -> None:
        """Learn from typed arguments. The triggers of the same mentions are examples of words that are no entity."""
        for _, mention in self._labeled.gold.iter_text_mentions():
            typed = [argument for argument in mention.arguments if argument.entity_type in MENTION_TYPES]
            if typed and (words := self._labeled.find_words(mention, mention.trigger)):
                self._label_mention(words, ["OBJ"], None)
            for argument in typed:
                if words := self._labeled.find_words(mention, argument):
                    self._label_mention(words, [argument.entity_type], None)

    def _label_mention(self, words: tuple[int, int, int], types: Sequence[str | None], kind: str | None) -> None:
        """None stands for any of the `types` or any `kind`."""
        index, first, last = words
        rows = slice(self._starts[index] + first, self._starts[index] + last + 1)
        is_type = [name in types or None in types for name in MENTION_TYPES]
        self._tags[rows] = np.outer(is_type, [kind in (name, None) for name in MENTION_KINDS])
        self._boundaries[rows] = False, True
        self._boundaries[rows.start] = True, False


def _count_role_types(documents: Sequence[Result]) -> dict[int, list[int]]:
    """Count ENTITY_TYPES for each role. Event types share the counts of a role's name, as most types are rare."""
    counts: dict[str, Counter[str | None]] = defaultdict(Counter)
    roles = {}
    for document in documents:
        entity_types = {entity.id: entity.type for entity in document.entities or ()}
        arguments = [
            (type_name, argument.role, entity_types.get(argument.entity or "", argument.entity_type))
            for type_name, mention in document.iter_text_mentions()
            for argument in mention.arguments
        ]
        if any(entity_type for _, _, entity_type in arguments):  # otherwise a missing type does not denote a value
            for type_name, role, entity_type in arguments:
                counts[role][entity_type] += 1
                roles[compute_role_key(type_name, role)] = role
    return {key: [counts[role][name] for name in ENTITY_TYPES] for key, role in roles.items()}


def train_head(context: HeadTrainingContext) -> None:
    """Train the head `entities` on the mentions, or else the typed arguments, of `context.documents`."""
    tagger = context.model.heads[context.name]
    assert isinstance(tagger, EntityTagger)
    states = iter_labeled_states(context, {*_MENTION_PARTS, "text_arguments"})
    examples = [example for labeled in states for example in _LabelBuilder(labeled).iter_examples()]
    offsets = ConventionOffsets([example.convention for example in examples], tagger.output)
    examples += [example for example in examples if example.convention is None]  # these define the output's rules

    def compute_loss(batch: list[_Example]) -> Tensor:
        words = tagger.encoder(WordBatch.from_sentences([example.sentence for example in batch]))
        labels = TagLabels.concatenate([example.labels for example in batch])
        logits = tagger.output(words) + offsets(words, [item.convention for item in batch], [*map(_count_words, batch)])
        return compute_tag_loss(logits, labels.map_tensors(lambda tensor: tensor.to(words.device)))

    fit_modules(context, [tagger, offsets], examples, _count_words, compute_loss, _SCHEDULE)
    tagger.add_role_counts(_count_role_types(context.documents))


def _count_words(example: _Example) -> int:
    return len(example.sentence.heads)
