"""Event type probabilities of words and images, over trained and zero-shot types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from mmee.joint.type_groups import compute_group_softmax
from mmee.nn.label_space import LabelSpace, SharedClassifier
from mmee.nn.layers import MASKED_LOGIT
from mmee.ontology import Medium
from mmee.vision.attention_graph import SituationGraphBatch


def combine_zero_shot_probabilities(
    zero_shot_logits: Tensor, is_zero_shot: Tensor, logits: Tensor, type_groups: Tensor | None = None
) -> Tensor:
    """zero_shot_logits: [rows, zero-shot types]; is_zero_shot: [types]; logits: [rows, types] -> [rows, types].

    The trained types divide the probability that the zero-shot types leave, so that a user's Evacuation takes
    precedence over the broader Movement.Transport. With `type_groups` [groups, types], each group divides it.
    """
    zero_shot_probabilities = pad(zero_shot_logits, (1, 0)).softmax(-1)
    logits = logits.masked_fill(is_zero_shot, MASKED_LOGIT)
    trained_probabilities = logits.softmax(-1) if type_groups is None else compute_group_softmax(logits, type_groups)
    probabilities = zero_shot_probabilities[:, :1] * trained_probabilities
    probabilities[:, is_zero_shot] = zero_shot_probabilities[:, 1:]
    return probabilities


def select_best_types(
    probabilities: Tensor, threshold: float, is_reported: Sequence[bool]
) -> Iterator[tuple[int, int, float]]:
    """probabilities: [rows, types]. Yield (row, type, probability) for each row's best event type.

    A row is skipped if that probability is under `threshold`, or if `is_reported` is false for the type.
    """
    best_probabilities, best_types = probabilities[:, 1:].max(-1)
    rows = (best_probabilities >= threshold).nonzero()[:, 0]
    for row, type_offset, probability in zip(
        rows.tolist(), best_types[rows].tolist(), best_probabilities[rows].tolist(), strict=True
    ):
        if is_reported[1 + type_offset]:
            yield row, 1 + type_offset, probability


@dataclass
class EventTypeClassifier:
    """The shared classifier bound to one ontology."""

    classifier: SharedClassifier
    labels: LabelSpace
    zero_shot_masks: dict[Medium, Tensor]  # [types]
    trigger_temperature: float
    type_groups: Tensor  # [groups, types], for images

    def classify_words(self, nodes: Tensor, zero_shot_logits: Tensor, prior: Tensor | float = 0) -> Tensor:
        """nodes: [words, width]; zero_shot_logits: [words, zero-shot types]; prior: [types] -> [words, types]."""
        logits = (self.classifier.compute_event_logits(nodes, self.labels, "text") + prior) / self.trigger_temperature
        return combine_zero_shot_probabilities(zero_shot_logits, self.zero_shot_masks["text"], logits)

    def classify_images(self, event_nodes: Tensor, graphs: SituationGraphBatch) -> Tensor:
        """event_nodes: [images, width] -> [images, types] probabilities."""
        is_zero_shot = self.zero_shot_masks["image"]
        logits = self.classifier.compute_event_logits(event_nodes, self.labels, "image") + graphs.prompt_prior
        zero_shot_logits = graphs.zero_shot_logits[:, is_zero_shot]
        return combine_zero_shot_probabilities(zero_shot_logits, is_zero_shot, logits, self.type_groups)


def compute_type_compatibility(
    word_probabilities: Sequence[Tensor], image_probabilities: Tensor, min_image_probability: float
) -> Tensor:
    """Return [sentences, images]: the sentence's highest probability of a type that is plausible for the image.

    word_probabilities: [words, types] for each sentence; image_probabilities: [images, types].
    """
    sentence_probabilities = torch.stack([probabilities[:, 1:].amax(0) for probabilities in word_probabilities])
    return (sentence_probabilities[:, None] * (image_probabilities[:, 1:] >= min_image_probability)).amax(-1)
