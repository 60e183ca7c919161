"""OWL-ViT (Minderer et al., ECCV 2022), an open-vocabulary detector with one box for each patch."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, gelu, normalize

from mmee.backbones.hub import CheckpointFiles
from mmee.config import Checkpoint, DetectorSizes, TransformerSizes, VisionConfig
from mmee.imports import revert_import_side_effects
from mmee.nn.patch_embedding import PatchEmbedding, convert_patch_convolution
from mmee.nn.pruning import NeuronPruning
from mmee.nn.transformer import PreNormLayer
from mmee.runtime import Runtime, Weights

_TOKENIZER_FILENAMES = ("tokenizer_config.json", "vocab.json", "merges.txt")
_VISION = "owlvit.vision_model."
_LAYER_SOURCES = {
    "qkv": [f"self_attn.{name}_proj." for name in "qkv"],
    "attention_output": "self_attn.out_proj.",
    "fc1": "mlp.fc1.",
    "fc2": "mlp.fc2.",
    "norm1": "layer_norm1.",
    "norm2": "layer_norm2.",
}
_HEAD_SOURCES = {
    "input_norm": f"{_VISION}pre_layernorm.",
    "output_norm": f"{_VISION}post_layernorm.",
    "patch_norm": "layer_norm.",
    **{f"body.box_head.{index}": f"box_head.dense{index}." for index in range(3)},
    "class_projection": "class_head.dense0.",
    "logit_shift": "class_head.logit_shift.",
    "logit_scale": "class_head.logit_scale.",
}


def _apply_quick_gelu(inputs: Tensor) -> Tensor:
    return inputs * (1.702 * inputs).sigmoid_()


def _compute_box_bias(grid_size: int) -> Tensor:
    """Return [patches, 4]: the logits of the centre and size of a box that equals its patch."""
    steps = torch.arange(1, grid_size + 1, dtype=torch.float32) / grid_size
    centers = torch.cartesian_prod(steps, steps).flip(1)
    boxes = torch.cat([centers, torch.ones_like(centers) / grid_size], -1)
    return torch.log(boxes + 1e-4) - torch.log1p(-boxes + 1e-4)


class OwlVitModel(nn.Module):
    """Treats a small image as the top left corner of a full-sized one, so its position embeddings are as trained.

    Interpolating them, as transformers does, needs 256 patches to reach the recall that this has with 100.
    """

    def __init__(self, weights: Weights, settings: dict[str, Any], image_size: int) -> None:
        super().__init__()
        epsilon = settings["layer_norm_eps"]
        self._dtype = weights.dtype
        self._zoom = settings["image_size"] / image_size
        self._cls_embedding = weights["cls_embedding"]
        self._positions = weights["position_embeddings"]
        self._box_bias = weights["box_bias"]
        self.patch_embedding = PatchEmbedding(weights.get_child("body.patch_embedding"))
        self.input_norm = weights.build_layer_norm("input_norm", epsilon)
        self.layers = nn.ModuleList(
            PreNormLayer(
                weights.get_child(f"body.layers.{index}"), settings["num_attention_heads"], epsilon, _apply_quick_gelu
            )
            for index in range(settings["num_hidden_layers"])
        )
        self.output_norm = weights.build_layer_norm("output_norm", epsilon)
        self.patch_norm = weights.build_layer_norm("patch_norm", epsilon)
        self.box_head = nn.ModuleList(weights.build_linear(f"body.box_head.{index}") for index in range(3))
        self.class_projection = weights.build_linear("class_projection")
        self.logit_shift = weights.build_linear("logit_shift")
        self.logit_scale = weights.build_linear("logit_scale")

    def forward(self, pixels: Tensor, queries: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        cls_embedding = self._cls_embedding.expand(len(pixels), -1, -1)
        states = torch.cat([cls_embedding, self.patch_embedding(pixels) + self._positions], 1)
        states = self.input_norm(states).to(self._dtype)
        for layer in self.layers:
            states = layer(states)
        states = self.output_norm(states.float())
        patches = self.patch_norm(states[:, 1:] * states[:, :1])

        hidden = gelu(self.box_head[1](gelu(self.box_head[0](patches.to(self._dtype)))))
        centers, sizes = (self._zoom * (self.box_head[2](hidden) + self._box_bias).sigmoid()).chunk(2, -1)
        boxes = torch.cat([centers - 0.5 * sizes, centers + 0.5 * sizes], -1).clamp(0, 1)

        embeddings = self.class_projection(patches)
        embeddings = embeddings / (embeddings.norm(dim=-1, keepdim=True) + 1e-6)
        cosines = embeddings @ (queries / (queries.norm(dim=-1, keepdim=True) + 1e-6)).mT
        logits = (cosines + self.logit_shift(patches)) * (elu(self.logit_scale(patches)) + 1)
        return boxes, normalize(embeddings, dim=-1), logits


class OwlVitBackbone:
    def __init__(self, checkpoint: Checkpoint) -> None:
        other_filenames = ["config.json", "preprocessor_config.json", *_TOKENIZER_FILENAMES]
        self.files = CheckpointFiles(checkpoint, "model.safetensors", other_filenames)

    def read_sizes(self) -> DetectorSizes:
        settings = self.files.read_json("config.json")
        vision_settings = settings["vision_config"]
        image_tower = TransformerSizes(
            layer_count=vision_settings["num_hidden_layers"],
            width=vision_settings["hidden_size"],
            feed_forward_width=vision_settings["intermediate_size"],
        )
        return DetectorSizes(image_tower=image_tower, embedding_width=settings["projection_dim"])

    def _read_tensors(
        self, settings: dict[str, Any], image_size: int, pruning: NeuronPruning | None
    ) -> Iterator[tuple[str, Tensor]]:
        files = self.files
        transform = pruning.prune_layer if pruning else None
        layer_count = settings["num_hidden_layers"]
        yield from files.iter_layer_tensors(_LAYER_SOURCES, f"{_VISION}encoder.layers", layer_count, transform)
        yield from files.read_modules(_HEAD_SOURCES).items()

        preprocessing = files.read_json("preprocessor_config.json")
        kernel = files.map_tensor(f"{_VISION}embeddings.patch_embedding.weight")
        yield from convert_patch_convolution(
            "body.patch_embedding", kernel, preprocessing["image_mean"], preprocessing["image_std"]
        )

        trained_grid_size = settings["image_size"] // settings["patch_size"]
        grid_size = image_size // settings["patch_size"]
        corner = torch.arange(trained_grid_size**2).view(trained_grid_size, -1)[:grid_size, :grid_size].flatten()
        positions = files.map_tensor(f"{_VISION}embeddings.position_embedding.weight")
        yield "cls_embedding", positions[None, :1] + files.map_tensor(f"{_VISION}embeddings.class_embedding")
        yield "position_embeddings", positions[1 + corner]
        yield "box_bias", _compute_box_bias(trained_grid_size)[corner]

    def load_model(self, config: VisionConfig, runtime: Runtime, pruning: NeuronPruning | None = None) -> OwlVitModel:
        settings = self.files.read_json("config.json")["vision_config"]
        read_tensors = partial(self._read_tensors, settings, config.detector_size, pruning)
        weights = runtime.load_weights(read_tensors, self.files.checkpoint, config.detector_size, pruning)
        return OwlVitModel(weights, settings, config.detector_size)

    @torch.no_grad()
    def embed_queries(self, names: Sequence[str]) -> Tensor:
        with revert_import_side_effects():
            from transformers import CLIPTokenizer, OwlViTConfig, OwlViTTextModel

        files = self.files
        paths = [files.verify_file(filename) for filename in ("config.json", *_TOKENIZER_FILENAMES)]
        tokenizer = CLIPTokenizer.from_pretrained(paths[0].parent)
        texts = [f"a photo of {name}" for name in names]
        tokens = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        with torch.device("meta"):
            model = OwlViTTextModel(OwlViTConfig.from_pretrained(paths[0].parent).text_config).text_model.eval()
        tensors = files.map_submodule("owlvit.text_model.")
        tensors.pop("embeddings.position_ids", None)
        model.load_state_dict(tensors, assign=True)
        positions = torch.arange(tokens.input_ids.shape[1])[None]
        pooled = model(tokens.input_ids, tokens.attention_mask, positions).pooler_output
        return normalize(pooled @ files.map_tensor("owlvit.text_projection.weight").T, dim=-1)


BACKBONE = OwlVitBackbone
