"""Cross-modal fusion: each medium's evidence updates the other's event type probabilities."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from mmee.config import FusionConfig
from mmee.joint.alignment import compute_weighted_attention
from mmee.joint.type_groups import compute_group_softmax, compute_no_event_probabilities
from mmee.nn.batching import TensorBatch
from mmee.nn.layers import MASKED_LOGIT


def fuse_words_into_event_node(
    event_node: Tensor,
    word_nodes: Tensor,
    word_similarity: Tensor,
    type_agreement: Tensor,
    weight: Tensor | float,
    config: FusionConfig,
) -> Tensor:
    """Return the mean of `event_node` [width] and an attention pool of `word_nodes` [words, width] at `weight`.

    Words are attended to by `word_similarity` [words] to the image, and by `type_agreement` [words], the probability
    that they trigger the image's type.
    """
    prior = type_agreement + config.attention_prior / len(type_agreement)
    pooled = compute_weighted_attention(word_similarity, prior) @ word_nodes
    return (event_node + weight * pooled) / (1 + weight)


@dataclass
class TextEvidence(TensorBatch):
    """What the text that is paired with each image says of each type."""

    triggers: Tensor  # [images, types]: the highest probability of a trigger, decayed by its position
    log_probabilities: Tensor  # [images, types]: the highest log probability, scaled to between 0 and 1
    similarity: Tensor  # [images, 1], of the body sentence; 0 for a caption, and if there is no text
    caption_strength: Tensor  # [images, 1]: how much the caption counts against a type that it omits
    has_caption: Tensor  # [images, 1]


def extract_text_evidence(
    word_probabilities: Tensor, similarity: float, is_caption: bool, config: FusionConfig
) -> TextEvidence:
    """Return the evidence for one image. word_probabilities: [words, types], of its caption or of a body sentence."""
    positions = torch.arange(len(word_probabilities), device=word_probabilities.device)[:, None]
    triggers = (word_probabilities * torch.exp(-positions / config.position_decay_words)).amax(0, keepdim=True)
    # Small probabilities are informative too: "coffin" triggers nothing, but is nearer to a death than "picnic" is.
    maxima = word_probabilities.amax(0, keepdim=True)
    log_probabilities = (1 + maxima.log() / config.log_evidence_range).clamp_min(0)
    weight = config.eventless_caption_weight
    strength = weight + (1 - weight) * maxima[:, 1:].amax(1, keepdim=True)
    return TextEvidence(
        triggers,
        log_probabilities,
        similarity=torch.full_like(strength, 0 if is_caption else similarity),
        caption_strength=strength * is_caption,
        has_caption=torch.full_like(strength, is_caption, dtype=torch.bool),
    )


def weigh_text_evidence(evidence: TextEvidence, config: FusionConfig) -> Tensor:
    """Return [images, types], to add to the images' logits. "No event" gets 0.

    A caption counts against the types that it omits. A body sentence, which is not written to describe the image,
    only counts for a type, in proportion to a power of its similarity.
    """
    support = (
        config.trigger_evidence_weight * evidence.triggers + config.log_evidence_weight * evidence.log_probabilities
    )
    from_caption = support - config.text_evidence_offset * evidence.caption_strength
    relevance = (evidence.similarity > 0) * evidence.similarity.clamp_min(1e-30) ** config.similarity_exponent
    from_body = relevance * (support - config.text_evidence_offset).clamp_min(0)
    weighted = config.text_evidence_weight * torch.where(evidence.has_caption, from_caption, from_body)
    return pad(weighted[:, 1:], (1, 0))


def apply_text_evidence(
    fused_probabilities: Tensor,
    unimodal_probabilities: Tensor,
    evidence: TextEvidence,
    type_groups: Tensor,
    config: FusionConfig,
) -> Tensor:
    """Both probabilities: [images, types]; type_groups: [groups, types] -> [images, types] probabilities.

    A type whose unimodal probability is under `config.min_image_probability` is excluded, whatever the text says.
    """
    no_event = compute_no_event_probabilities(fused_probabilities, type_groups)
    image_logits = fused_probabilities.clamp_min(1e-30).log() - no_event.clamp_min(1e-30).log()
    discount = config.image_logit_discount * evidence.caption_strength
    logits = image_logits * (1 - discount) + weigh_text_evidence(evidence, config)
    is_excluded = unimodal_probabilities < config.min_image_probability
    is_excluded[:, 0] = False
    return compute_group_softmax(logits.masked_fill(is_excluded, MASKED_LOGIT), type_groups)


def keep_confirmed_triggers(fused_probabilities: Tensor, unimodal_probabilities: Tensor, is_shown: Tensor) -> Tensor:
    """Both [words, types] -> [words, types]: fused where that raises a word's best type and the image shows it.

    is_shown: [types]. An image thus never weakens a trigger, nor strengthens one of another type.
    """
    best_types = 1 + unimodal_probabilities[:, 1:].argmax(1, keepdim=True)
    is_raised = fused_probabilities.gather(1, best_types) > unimodal_probabilities.gather(1, best_types)
    return torch.where(is_raised & is_shown[best_types], fused_probabilities, unimodal_probabilities)
