"""Matches a predicted mention to the gold labels, to make the targets of the head `attribution`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mmee.events import Result, TextArgument, TextMention
from mmee.nn.batching import TensorBatch
from mmee.spans import Span
from mmee.text.argument_head import REALIS_VALUES
from mmee.text.heads.attribution import ROLE_COUNT, Vocabulary
from mmee.text.mention_windows import MentionWindow

UNLABELED = -1
_OUTSIDE_WORD_WEIGHT = 0.3  # of a word that is no predicted argument


@dataclass
class AttributionLabels(TensorBatch):
    """The shapes are those of one mention. Integer labels may be UNLABELED."""

    is_mention: Tensor  # [1]
    realis: Tensor  # [1]
    accepted_roles: Tensor  # [words, ROLE_COUNT]; all true if unlabelled
    is_alleged: Tensor  # [words]
    is_confirmed: Tensor  # [words]
    word_weights: Tensor  # [words]; those of a predicted argument add up to 1
    accepted_sources: Tensor  # [1 + words]; all false if unlabelled

    @classmethod
    def stack(cls, labels: Sequence[Self], device: torch.device) -> Self:
        """Return the zero-padded batch of `labels`."""
        names = vars(labels[0])
        return cls(**{name: pad_sequence([getattr(item, name) for item in labels], True).to(device) for name in names})


def find_gold_mention(gold: Result, type_name: str, predicted: TextMention) -> TextMention | None:
    """Return the mention of `gold` with the type `type_name` whose trigger overlaps that of `predicted`."""
    trigger = predicted.trigger
    for name, mention in gold.iter_text_mentions():
        overlaps = mention.trigger.start < trigger.end and trigger.start < mention.trigger.end
        if overlaps and (name, mention.passage_key) == (type_name, predicted.passage_key):
            return mention
    return None


class LabelBuilder:
    """Builds the labels of the mentions predicted in `gold`, which is labelled for `parts`."""

    def __init__(self, gold: Result, parts: set[str], vocabulary: Vocabulary) -> None:
        self._gold = gold
        self._parts = parts
        self._vocabulary = vocabulary
        self._entity_mentions = {entity.id: entity.mentions for entity in gold.entities or ()}

    def build_labels(self, window: MentionWindow) -> AttributionLabels:
        mention = find_gold_mention(self._gold, window.type_name, window.mention)
        roles = np.ones((len(window), ROLE_COUNT), bool)
        flags = np.full((2, len(window)), UNLABELED)
        weights = np.full(len(window), _OUTSIDE_WORD_WEIGHT, np.float32)
        sources = np.zeros(1 + len(window), bool)
        for words in filter(None, window.argument_words):
            weights[words] = 1 / len(words)
        if mention and "text_arguments" in self._parts:
            self._label_arguments(window, mention, roles, flags)
        if mention and "sources" in self._parts:
            sources[0] = mention.source is None
            sources[1:][self._find_entity_words(window, mention.source)] = True
        is_mention = int(mention is not None) if mention or "triggers" in self._parts else UNLABELED
        realis = REALIS_VALUES.index(mention.realis) if mention and mention.realis else UNLABELED
        return AttributionLabels(*map(torch.as_tensor, ([is_mention], [realis], roles, *flags, weights, sources)))

    def _find_entity_words(self, window: MentionWindow, entity_id: str | None, *spans: Span) -> list[int]:
        """Return the words of `window` that are in `spans` or in a mention of the entity."""
        mentions = self._entity_mentions.get(entity_id or "", [])
        spans += tuple(mention for mention in mentions if mention.passage_key == window.mention.passage_key)
        return [word for span in spans for word in window.sentence.sentence.find_word_indices(span)]

    def _label_arguments(self, window: MentionWindow, gold: TextMention, roles: np.ndarray, flags: np.ndarray) -> None:
        """Fill `roles` and `flags`. A predicted argument may be any mention of the gold argument's entity."""
        role_mask = self._vocabulary.role_masks[self._vocabulary.get_type_index(window.type_name)]
        roles[:] = False
        for argument in gold.arguments:
            role_index = self._vocabulary.get_role_index(argument.role)
            entity_words = set(self._find_entity_words(window, argument.entity, argument))
            overlapping = [
                (predicted.role, words)
                for predicted, words in zip(window.mention.arguments, window.argument_words, strict=True)
                if entity_words.intersection(words)
            ]
            words = [word for role, words in overlapping if role == argument.role for word in words]
            if words:  # the entity's other words are neither right nor wrong
                optional_words = list(entity_words.difference(words))
                roles[optional_words, 0] = roles[optional_words, role_index] = True
            else:
                words = window.sentence.sentence.find_word_indices(argument)
            roles[words, role_index] = True
            flags[:, words] = np.array(self._get_flags(argument))[:, None]
        roles[~roles.any(1), 0] = True
        roles[~(roles & role_mask).any(1)] = True
        for argument, words in zip(window.mention.arguments, window.argument_words, strict=True):
            if not self._vocabulary.has_role(window.type_name, argument.role):
                roles[words] = True

    def _get_flags(self, argument: TextArgument) -> tuple[int, int]:
        """Return the labels `is_alleged` and `is_confirmed`. The second is an optional extra field."""
        if "attribution" not in self._parts:
            return UNLABELED, UNLABELED
        is_alleged = argument.attribution == "alleged"
        return is_alleged, 0 if is_alleged else (argument.model_extra or {}).get("is_confirmed", UNLABELED)
