"""The probability that a sentence describes an image."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mmee.config import PairingConfig, RetrievalConfig
from mmee.joint.alignment import AlignmentEmbeddings
from mmee.nn.batching import TensorBatch


@dataclass
class PairLogits(TensorBatch):
    """The last column of `projection` and of `text_tower` is for the mean of the training images."""

    alignment: Tensor  # [sentences, images]
    projection: Tensor  # [sentences, images + 1]
    text_tower: Tensor  # [sentences, images + 1]
    has_text_tower: Tensor  # [sentences, 1]: false if the text tower did not read the sentence


@dataclass
class SentenceImageScores:
    similarity: Tensor  # [sentences, images], from 0 to 1: 1 for a caption's own image, 0 if not compared
    is_scored: Tensor  # [sentences]: true for those that were compared with the images
    logits: PairLogits
    word_embeddings: dict[int, Tensor]  # [words, alignment width] for each candidate sentence and caption
    image_embeddings: AlignmentEmbeddings


def select_top_k_sentences(retrieval_logits: Tensor, candidate_mask: Tensor, top_k: int) -> Tensor:
    """Both [sentences, images] -> [sentences]: true for those among the `top_k` candidates of any image."""
    masked_logits = retrieval_logits.masked_fill(~candidate_mask, -torch.inf)
    top_indices = masked_logits.topk(min(top_k, len(retrieval_logits)), 0).indices
    return (torch.zeros_like(candidate_mask).scatter(0, top_indices, True) & candidate_mask).any(1)


def compute_retrieval_logits(logits: PairLogits, config: RetrievalConfig) -> Tensor:
    """Return [sentences, images]. The mean image's logit is subtracted, since a vague sentence matches every image."""
    return (
        config.alignment_weight * logits.alignment
        + config.projection_weight * logits.projection[:, :-1]
        - config.mean_image_weight * logits.projection[:, -1:]
        + config.bias
    )


def combine_pair_logits(logits: PairLogits, config: PairingConfig) -> Tensor:
    """Return [sentences, images] logits that the sentence describes the image.

    A sentence that the text tower did not read keeps its retrieval logit. A pair then loses `competition_weight` times
    its distance from the logit of the sentence's best image.
    """
    reranked = (
        config.alignment_weight * logits.alignment
        + config.text_tower_weight * logits.text_tower[:, :-1]
        - config.mean_image_weight * logits.text_tower[:, -1:]
        + config.bias
    )
    combined = torch.where(logits.has_text_tower, reranked, compute_retrieval_logits(logits, config.retrieval))
    return combined - config.competition_weight * (combined.amax(1, keepdim=True) - combined)
