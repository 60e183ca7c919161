"""Classifies images by their similarity to the prompts in an ontology's `pictures`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize


@dataclass
class PromptEmbeddings:
    embeddings: Tensor  # [prompts, encoder width]
    positive_mask: Tensor  # [types, prompts]; type 0 has the background prompts
    negative_mask: Tensor  # [types, prompts]

    @classmethod
    def from_prompts(
        cls,
        type_prompts: Sequence[Sequence[str]],
        negative_prompts: Sequence[str],
        embed_texts: Callable[[Sequence[str]], Tensor],
        synonym_cosine: float,
    ) -> Self:
        """`negative_prompts` are the negatives of each type, except where they are synonyms of its own prompts."""
        texts = list(dict.fromkeys([*negative_prompts, *(text for prompts in type_prompts for text in prompts)]))
        embeddings = embed_texts(texts)
        device = embeddings.device
        positive_mask = torch.tensor([[text in prompts for text in texts] for prompts in type_prompts], device=device)
        # Otherwise a user's type Parade would compete with the background prompt "a parade".
        is_synonym = positive_mask.float() @ (embeddings @ embeddings.T >= synonym_cosine).float() > 0
        is_negative = torch.arange(len(texts), device=device) < len(set(negative_prompts))
        return cls(embeddings, positive_mask, is_negative & ~is_synonym)


class ZeroShotImageClassifier(nn.Module):
    """Its few weights are shared by all types, so they transfer to untrained ones."""

    def __init__(self, logit_scale: float) -> None:
        super().__init__()
        self.logit_scale = logit_scale
        self.prior_weights = nn.Parameter(torch.tensor([0.3, 0.45]))
        self.zero_shot_weights = nn.Parameter(torch.tensor([0.17, 0.18, -0.5]))

    def _pool_logits(self, logits: Tensor, mask: Tensor) -> Tensor:
        """logits: [images, prompts]; mask: [types, prompts] -> [images, types] log-sum-exp."""
        maxima = logits.amax(1, keepdim=True)
        return maxima + ((logits - maxima).exp() @ mask.T.float()).clamp_min(1e-30).log()

    def forward(self, images: Tensor, mean_image: Tensor, prompts: PromptEmbeddings) -> tuple[Tensor, Tensor]:
        """images: [images, encoder width]; mean_image: [encoder width].

        Return a prior to add to the trained logits, and the logits from the prompts alone, both [images, types].
        """
        logits = self.logit_scale * images @ prompts.embeddings.T
        positives = prompts.positive_mask.float()
        positive_counts = prompts.positive_mask.sum(-1).clamp_min(1)
        pooled = self._pool_logits(logits, prompts.positive_mask)
        prior = torch.stack([pooled, logits @ positives.T / positive_counts], -1) @ self.prior_weights

        margin = pooled - positive_counts.log() - self._pool_logits(logits, prompts.negative_mask)
        positive_centroids = normalize(positives @ prompts.embeddings, dim=-1)
        negative_counts = prompts.negative_mask.sum(-1, keepdim=True).clamp_min(1)
        negative_centroids = prompts.negative_mask.float() @ prompts.embeddings / negative_counts
        directions = normalize(positive_centroids - negative_centroids, dim=-1)
        contrast = self.logit_scale * (images - mean_image) @ directions.T
        features = torch.stack([margin, contrast, torch.full_like(margin, 5)], -1)
        return prior - prior[:, :1], features @ self.zero_shot_weights
