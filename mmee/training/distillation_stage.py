"""Trains the adapters of an image encoder with few tokens to reproduce the full-sized encoder's output."""

import random
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from mmee.backbones import get_image_backbone
from mmee.config import VisionConfig
from mmee.document import Photo
from mmee.errors import InputError
from mmee.io.images import decode_image
from mmee.joint.model import Model
from mmee.nn.patch_embedding import stack_images
from mmee.runtime import Runtime
from mmee.training.config import DistillationTraining
from mmee.training.feature_store import CachingEncoders, collect_pooled_embeddings, iter_decoded_images
from mmee.training.loop import Step, sample_batches

_REGION_LOSS_WEIGHT = 0.3
_PROMPT_LOSS_WEIGHT = 2


def _create_teacher(student: Model) -> Model:
    """Return a model whose image encoder has the default input size, no token merging and no adapters."""
    full_size = VisionConfig.model_fields["encoder_size"].default
    overrides = {"encoder_size": full_size, "token_merge_schedule": {}, "adapter_rank": 0}
    config = student.config.model_copy(update={"vision": student.config.vision.model_copy(update=overrides)})
    return Model(config, student.backbone_sizes, student.ontology, student.trained_types, student.device)


class DistillationStage:
    def __init__(self, model: Model, images: list[Photo], feature_directory: Path) -> None:
        if not images:
            raise InputError("distillation.images: no document has an image")
        self._images = images
        self._config = model.config.vision
        self._device = model.device
        teacher = CachingEncoders(_create_teacher(model), feature_directory)
        self._targets = teacher.store_image_features(iter_decoded_images(images, "teacher"))
        embeddings = collect_pooled_embeddings(self._targets)
        self._mean = embeddings.mean(0)
        # The student cannot retain everything, so the directions that separate the ontology's prompts weigh more.
        prompts = model.embed_prompts(model.ontology).embeddings
        prompts = prompts - prompts.mean(0)
        self._prompts = prompts / ((embeddings - self._mean) @ prompts.T).square().sum(1).mean().sqrt().clamp_min(0.1)
        runtime = Runtime.create_for_training(model.device)
        self._student = get_image_backbone(self._config).load_image_model(self._config, runtime)
        model.backbone_adapters.image_encoder.attach_to(self._student.layers)

    def build_steps(self, settings: DistillationTraining, seed: int) -> list[Step]:
        batches = sample_batches(len(self._images), settings.batch_images, settings.steps, random.Random(seed))
        return [partial(self._compute_loss, batch) for batch in batches]

    def _compute_loss(self, indices: list[int]) -> Tensor:
        images = [decode_image(self._images[index]).pixels for index in indices]
        pixels = stack_images(images, self._config.encoder_size).to(self._device)
        is_flipped = torch.rand(len(indices), 1, 1, 1, device=self._device) < 0.5
        embeddings, regions = self._student(torch.where(is_flipped, pixels.flip(2), pixels))
        targets = self._targets[indices]
        grid = targets.regions.unflatten(1, (self._config.region_grid_size, -1))
        target_regions = torch.where(is_flipped, grid.flip(2), grid).flatten(1, 2)
        region_loss = 1 - cosine_similarity(regions, target_regions, dim=-1).mean()
        # Centred, since the component that all images share is easy to match and distinguishes none.
        pooled_loss = 1 - cosine_similarity(embeddings - self._mean, targets.pooled_embeddings - self._mean).mean()
        prompt_loss = ((embeddings - targets.pooled_embeddings) @ self._prompts.T).square().sum(1).mean()
        return pooled_loss + _REGION_LOSS_WEIGHT * region_loss + _PROMPT_LOSS_WEIGHT * prompt_loss
