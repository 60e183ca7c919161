"""Caches the frozen image backbones' output for the training images on disk."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Self

import torch
from PIL.Image import Image
from safetensors.torch import load
from tqdm import tqdm

from mmee.components.resources import Encoders
from mmee.document import Photo
from mmee.io.images import decode_image
from mmee.joint.model import Model
from mmee.nn.batching import TensorBatch
from mmee.runtime import BatchExecutor, Runtime
from mmee.runtime.cache import compute_digest
from mmee.runtime.precision import select_precision
from mmee.runtime.storage import save_tensors
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.segment import Sentence
from mmee.vision.features import Detections, ImageFeatures

_DECODING_BATCH_SIZE = 32
_MAX_FEATURES_IN_MEMORY = 10_000
_MAX_SENTENCES_IN_MEMORY = 20_000


def iter_decoded_images(images: Sequence[Photo], description: str) -> Iterator[Image]:
    """Decode `images` under a progress bar with `description`."""
    return (decode_image(image).pixels for image in tqdm(images, desc=description, mininterval=2))


class FeatureStore[B: TensorBatch]:
    """Reads features as batches need them, since those of a large corpus do not fit in memory."""

    def __init__(self, batch_type: type[B], paths: list[Path], device: torch.device) -> None:
        self._batch_type = batch_type
        self._paths = paths
        self._device = device
        self._load_row = lru_cache(_MAX_FEATURES_IN_MEMORY)(lambda path: batch_type(**load(path.read_bytes())))

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, indices: Iterable[int]) -> B:
        batch = self._batch_type.concatenate([self._load_row(self._paths[index]) for index in indices])
        return batch.map_tensors(lambda tensor: tensor.to(self._device).float())

    def select_rows(self, indices: Iterable[int]) -> Self:
        """Return a store of the rows at `indices`, which shares this one's memory cache."""
        store = copy(self)
        store._paths = [self._paths[index] for index in indices]
        return store


def collect_pooled_embeddings(features: FeatureStore[ImageFeatures]) -> torch.Tensor:
    """Return [images, encoder width]."""
    return torch.cat([features[[index]].pooled_embeddings for index in range(len(features))])


class CachingEncoders(Encoders):
    """Encoders for the model's current adapters, which store each image's features in `directory`."""

    def __init__(self, model: Model, directory: Path) -> None:
        super().__init__(model, Runtime(model.device, select_precision(model.device), use_cache=False))
        vision = model.config.vision
        self._directory = directory
        self._encoder_key = compute_digest(vision.dump_encoder_settings(), model.backbone_adapters.image_encoder)
        self._detector_key = compute_digest(vision.dump_detector_settings(), model.backbone_adapters.detector)
        directory.mkdir(parents=True, exist_ok=True)

    def store_image_features(self, images: Iterable[Image]) -> FeatureStore[ImageFeatures]:
        return self._store_features(ImageFeatures, super().encode_images, self._encoder_key, images)

    def store_detections(self, images: Iterable[Image]) -> FeatureStore[Detections]:
        return self._store_features(Detections, super().detect_objects, self._detector_key, images)

    def encode_images(self, images: Sequence[Image]) -> ImageFeatures:
        return self.store_image_features(images)[range(len(images))]

    def detect_objects(self, images: Sequence[Image], extra_queries: Sequence[Sequence[str]] = ()) -> Detections:
        if any(extra_queries):
            return super().detect_objects(images, extra_queries)
        return self.store_detections(images)[range(len(images))]

    def _store_features[B: TensorBatch](
        self, batch_type: type[B], compute: Callable[[Sequence[Image]], B], key: str, images: Iterable[Image]
    ) -> FeatureStore[B]:
        all_paths = []
        for batch in batched(images, _DECODING_BATCH_SIZE, strict=False):
            digests = (hashlib.sha256(f"{key}{image.size}".encode() + image.tobytes()).hexdigest() for image in batch)
            paths = [self._directory / f"{digest}.safetensors" for digest in digests]
            missing = {path: image for path, image in zip(paths, batch, strict=True) if not path.exists()}
            batch_size = self.runtime.get_batch_size(len(missing))
            executor = BatchExecutor[Image, B](lambda inputs: compute(inputs).split_rows(), batch_size)
            executor.extend(missing.values())
            for path, features in zip(missing, executor.collect_results(), strict=True):
                save_tensors(vars(features.map_tensors(torch.Tensor.half)), path)
            all_paths += paths
        return FeatureStore(batch_type, all_paths, self.runtime.device)


class FrozenTextEncoders(CachingEncoders):
    """Also encodes each distinct sentence once, so the text branch must not change while it is in use."""

    def __init__(self, model: Model, directory: Path) -> None:
        super().__init__(model, directory)
        self._sentences: dict[tuple[str, ...], EncodedSentence] = {}
        self._tower_embeddings: dict[str, torch.Tensor] = {}

    def encode_sentences(self, sentences: Sequence[Sentence]) -> list[EncodedSentence]:
        if any(sentence.tree or sentence.arcs is not None for sentence in sentences):
            return super().encode_sentences(sentences)
        cache = self._sentences
        if len(cache) > _MAX_SENTENCES_IN_MEMORY:
            cache.clear()
        missing = {key: sentence for sentence in sentences if (key := tuple(sentence.words)) not in cache}
        cache.update(zip(missing, super().encode_sentences([*missing.values()]), strict=True))
        return [replace(cache[tuple(sentence.words)], sentence=sentence) for sentence in sentences]

    def embed_in_image_space(self, texts: Sequence[str]) -> dict[str, torch.Tensor]:
        cache = self._tower_embeddings
        cache.update(super().embed_in_image_space([text for text in texts if text not in cache]))
        return {text: cache[text] for text in texts if text in cache}
