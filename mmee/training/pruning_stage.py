"""Selects the neurons to prune, by Fisher information per unit of compute (after Kwon et al., NeurIPS 2022)."""

import random
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from tqdm import tqdm

from mmee.backbones import get_detector_backbone, get_image_backbone
from mmee.document import Photo
from mmee.errors import InputError
from mmee.io.images import decode_image
from mmee.joint.model import Model
from mmee.nn.patch_embedding import stack_images
from mmee.nn.pruning import NeuronPruning
from mmee.runtime import Runtime
from mmee.training.feature_store import CachingEncoders, collect_pooled_embeddings, iter_decoded_images
from mmee.training.loop import sample_batches

_BATCH_SIZE = 8
_BATCH_COUNT = 64
_MEAN_BATCH_COUNT = 12  # batches that estimate the mean activations
_BLOCK_SIZE = 64  # neurons; the int8 kernel is fastest on whole blocks
_BOX_WEIGHT = 10

type OutputProbe = Callable[[list[int]], Tensor]  # item indices -> a random scalar projection of the model's output


def select_neurons(
    pruning: NeuronPruning, output_layers: Sequence[nn.Module], probe: OutputProbe, batches: list[list[int]]
) -> None:
    """Set `pruning`'s mask and means. `output_layers` are the linear layers whose inputs are the neurons."""

    def capture_activations(batch: list[int]) -> tuple[Tensor, list[Tensor]]:
        """Return the probe's value, and each layer's [items, tokens, neurons]."""
        activations: list[Tensor] = []
        hooks = [
            layer.register_forward_pre_hook(lambda _, inputs: activations.append(inputs[0].requires_grad_()))
            for layer in output_layers
        ]
        value = probe(batch)
        for hook in hooks:
            hook.remove()
        return value, activations

    means = [
        torch.stack([activation.detach().float().mean((0, 1)) for activation in capture_activations(batch)[1]])
        for batch in batches[:_MEAN_BATCH_COUNT]
    ]
    pruning.mean_activations.copy_(torch.stack(means).mean(0).half())  # rounded as they will be stored
    importance = torch.zeros_like(pruning.mean_activations)
    for batch in tqdm(batches, desc="pruning", mininterval=2):
        value, activations = capture_activations(batch)
        gradients = torch.autograd.grad(value, activations)
        for index, (activation, gradient) in enumerate(zip(activations, gradients, strict=True)):
            deviation = activation.detach() - pruning.mean_activations[index]
            importance[index] += (gradient.float() * deviation).sum(1).square().sum(0)

    importance, neuron_order = importance.sort(1, descending=True)
    blocks = importance.unflatten(1, (-1, _BLOCK_SIZE)).sum(2)
    blocks[:, 0] = torch.inf  # every layer keeps one block
    costs = blocks.new_tensor([activation.shape[1] for activation in activations])[:, None].expand_as(blocks)
    pruning_order = (blocks / costs).flatten().argsort()
    cumulative_costs = costs.flatten()[pruning_order].cumsum(0)[pruning_order.argsort()].view_as(blocks)
    keep_blocks = (cumulative_costs > pruning.fraction * costs.sum()) | blocks.isinf()
    pruning.keep_mask.scatter_(1, neuron_order, keep_blocks.float().repeat_interleave(_BLOCK_SIZE, 1))


def _prune_layers(
    pruning: NeuronPruning, layers: nn.ModuleList, probe: OutputProbe, item_count: int, seed: int
) -> None:
    torch.manual_seed(seed)
    batches = sample_batches(item_count, _BATCH_SIZE, min(item_count, _BATCH_COUNT), random.Random(seed))
    select_neurons(pruning, [layer.get_submodule("fc2") for layer in layers], probe, batches)


def prune_detector(model: Model, images: Sequence[Photo], seed: int) -> None:
    config = model.config.vision
    detector = get_detector_backbone(config).load_model(config, Runtime.create_for_training(model.device))
    queries = model.embedding_caches["queries"](config.object_queries)

    def probe_output(indices: list[int]) -> Tensor:
        pixels = stack_images([decode_image(images[index]).pixels for index in indices], config.detector_size)
        boxes, embeddings, logits = detector(pixels.to(model.device), queries.expand(len(indices), -1, -1))
        # Most patches contain no object, and their outputs are never used.
        patch_weights = logits.detach().amax(-1, keepdim=True).sigmoid().sqrt()
        query_weights = logits.detach().softmax(-1).sqrt()
        outputs = patch_weights * torch.cat([_BOX_WEIGHT * boxes, embeddings, query_weights * logits], -1)
        return (outputs * torch.randn_like(outputs)).sum()

    _prune_layers(model.backbone_adapters.detector, detector.layers, probe_output, len(images), seed)


def prune_text_tower(model: Model, images: Sequence[Photo], encoders: CachingEncoders, seed: int) -> None:
    config = model.config.vision
    backbone = get_image_backbone(config)
    captions = [image.caption for image in images if image.caption and backbone.supports_text(image.caption)]
    if not captions:
        raise InputError("images: model.vision.text_tower_pruning needs images with English captions")
    tower = backbone.load_text_tower(config, Runtime.create_for_training(model.device))
    embeddings = collect_pooled_embeddings(
        encoders.store_image_features(iter_decoded_images(images, "labelled images"))
    )
    centered = embeddings - embeddings.mean(0)

    def probe_output(indices: list[int]) -> Tensor:
        similarity = tower([captions[index] for index in indices]) @ centered.T
        return (similarity * torch.randn_like(similarity)).sum()

    _prune_layers(model.backbone_adapters.text_tower, tower.layers, probe_output, len(captions), seed)
