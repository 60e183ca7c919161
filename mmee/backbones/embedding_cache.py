"""Embeddings of an ontology's texts."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Literal

import torch
from torch import Tensor

from mmee.backbones import get_detector_backbone, get_image_backbone, get_text_backbone
from mmee.config import ModelConfig
from mmee.runtime.cache import get_or_create_tensors
from mmee.runtime.lazy import ProcessLock

type EmbeddingKind = Literal["labels", "prompts", "queries"]

# Embedding imports the model libraries, whose imports are not thread-safe, and loads a whole fp32 model.
_embedding_lock = ProcessLock()


class TextEmbeddingCache:
    """Embeds each text once. The embeddings from training are stored with the model, and so need no backbone.

    With `disk_cache_key`, the settings that `embed_texts` depends on, embeddings are also cached for later runs.
    """

    def __init__(
        self, embed_texts: Callable[[Sequence[str]], Tensor], device: torch.device, disk_cache_key: object = None
    ) -> None:
        self._embed_texts = embed_texts
        self._device = device
        self._disk_cache_key = disk_cache_key
        self.embeddings: dict[str, Tensor] = {}

    def add_texts(self, texts: Iterable[str]) -> None:
        missing = [text for text in dict.fromkeys(texts) if text not in self.embeddings]
        if not missing:
            return
        compute = partial(self._compute_embeddings, missing)
        tensors = get_or_create_tensors((self._disk_cache_key, missing), compute) if self._disk_cache_key else compute()
        self.embeddings.update(zip(missing, tensors["embeddings"], strict=True))

    def _compute_embeddings(self, texts: list[str]) -> dict[str, Tensor]:
        with _embedding_lock.get():
            return {"embeddings": self._embed_texts(texts).half()}  # as stored, so saving a model changes nothing

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Return [texts, ...] in fp32."""
        self.add_texts(texts)
        return torch.stack([self.embeddings[text] for text in texts]).to(self._device, torch.float32)


def create_embedding_caches(config: ModelConfig, device: torch.device) -> dict[EmbeddingKind, TextEmbeddingCache]:
    """Return an empty cache for each backbone's text encoder."""
    text = config.text
    vision = config.vision
    embed_labels = partial(get_text_backbone(text).embed_labels, max_length=text.max_sequence_length)
    return {
        "labels": TextEmbeddingCache(embed_labels, device, (text.encoder, text.max_sequence_length)),
        "prompts": TextEmbeddingCache(get_image_backbone(vision).embed_prompts, device, vision.encoder),
        "queries": TextEmbeddingCache(get_detector_backbone(vision).embed_queries, device, vision.detector),
    }
