"""SigLIP (Zhai et al., ICCV 2023) and SigLIP 2 (Tschannen et al., 2025) from an open_clip checkpoint.

They differ in the text tower's tokenizer and activation. Each tower loads without the other.
"""

import html
import math
import re
import string
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, gelu, interpolate, normalize, scaled_dot_product_attention

from mmee.backbones import gemma_tokenizer
from mmee.backbones.hub import CheckpointFiles
from mmee.config import Checkpoint, ImageEncoderSizes, TokenMergeSchedule, TransformerSizes, VisionConfig
from mmee.imports import revert_import_side_effects
from mmee.nn.lora import LoraAdapters
from mmee.nn.patch_embedding import PatchEmbedding, convert_patch_convolution
from mmee.nn.pruning import NeuronPruning
from mmee.nn.token_merging import MergedTokens
from mmee.nn.transformer import PreNormLayer
from mmee.runtime import Lazy, Runtime, Weights

_CONFIG_FILENAME = "open_clip_config.json"
_EPSILON = 1e-6
_TRUNK = "visual.trunk."
_IMAGE_LAYER_SOURCES = {
    "qkv": "attn.qkv.",
    "attention_output": "attn.proj.",
    "fc1": "mlp.fc1.",
    "fc2": "mlp.fc2.",
    "norm1": "norm1.",
    "norm2": "norm2.",
}
_POOLING_SOURCES = {
    "body.norm": "norm.",
    "body.pooling.query": "attn_pool.q.",
    "body.pooling.key_value": "attn_pool.kv.",
    "body.pooling.attention_output": "attn_pool.proj.",
    "body.pooling.norm": "attn_pool.norm.",
    "body.pooling.fc1": "attn_pool.mlp.fc1.",
    "body.pooling.fc2": "attn_pool.mlp.fc2.",
}
_TEXT_LAYER_SOURCES = {
    "qkv": "attn.in_proj_",
    "attention_output": "attn.out_proj.",
    "fc1": "mlp.c_fc.",
    "fc2": "mlp.c_proj.",
    "norm1": "ln_1.",
    "norm2": "ln_2.",
}
_GEMMA_VOCABULARY_SIZE = 256_000  # SigLIP 2; SigLIP has an English vocabulary
_HAN_CHARACTER = re.compile("[\u4e00-\u9fff]")
_MAX_SUBWORDS_PER_WORD = 2.4
_UNKNOWN_TOKEN_COST = 3  # in subwords
_REMOVE_PUNCTUATION = str.maketrans("", "", string.punctuation + "\u2018\u2019\u201c\u201d") | {ord("_"): " "}


class SiglipTokenizer:
    """Tokenises as in training: in lower case, with no punctuation."""

    def __init__(self, files: CheckpointFiles) -> None:
        settings = files.read_json(_CONFIG_FILENAME)["model_cfg"]["text_cfg"]
        self._context_length: int = settings["context_length"]
        self._is_multilingual = settings["vocab_size"] == _GEMMA_VOCABULARY_SIZE
        self._encode_canonical: Callable[[str], list[int]]
        if self._is_multilingual:
            vocabulary = files.parse_file("tokenizer.json", gemma_tokenizer.parse_vocabulary)
            self._encode_canonical = partial(gemma_tokenizer.encode_text, vocabulary=vocabulary)
            special_ids = [vocabulary[token] for token in ("<eos>", "<pad>", "<unk>")]
        else:
            tokenizer = files.read_tokenizer()
            self._encode_canonical = lambda text: tokenizer.encode(text, add_special_tokens=False).ids
            special_ids = self._encode_canonical("</s></s><unk>")
        self._end_id, self._padding_id, self._unknown_id = special_ids

    def _encode_text(self, text: str) -> list[int]:
        canonical = " ".join(html.unescape(text).translate(_REMOVE_PUNCTUATION).lower().split())
        return self._encode_canonical(canonical.encode(errors="ignore").decode())  # without surrogates

    def supports_text(self, text: str) -> bool:
        """In an English vocabulary, other languages split into many subwords, and other scripts are unknown.

        SigLIP 2 tokenises Chinese, but hardly tells one Chinese sentence from another.
        """
        if self._is_multilingual:
            return 2 * len(_HAN_CHARACTER.findall(text)) < sum(map(str.isalpha, text))
        ids = self._encode_text(text)
        cost = len(ids) + _UNKNOWN_TOKEN_COST * ids.count(self._unknown_id)
        return 0 < cost <= _MAX_SUBWORDS_PER_WORD * len(text.split())

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Return [texts, context length] ids, truncated or padded."""
        rows = [[*self._encode_text(text)[: self._context_length - 1], self._end_id] for text in texts]
        return torch.tensor([row + [self._padding_id] * (self._context_length - len(row)) for row in rows])


def _build_layers(
    weights: Weights, layer_count: int, head_count: int, activation: Callable[[Tensor], Tensor] = gelu
) -> nn.ModuleList:
    return nn.ModuleList(
        PreNormLayer(weights.get_child(f"body.layers.{index}"), head_count, _EPSILON, activation)
        for index in range(layer_count)
    )


class AttentionPooling(nn.Module):
    """Multi-head attention pooling with one learned query."""

    def __init__(self, weights: Weights, head_count: int) -> None:
        super().__init__()
        self._head_count = head_count
        self._latent = weights["latent"]
        self.query = weights.build_linear("query")
        self.key_value = weights.build_linear("key_value")
        self.attention_output = weights.build_linear("attention_output")
        self.norm = weights.build_layer_norm("norm", _EPSILON)
        self.fc1 = weights.build_linear("fc1")
        self.fc2 = weights.build_linear("fc2")

    def forward(self, states: Tensor, attention_bias: Tensor | None) -> Tensor:
        """states: [images, tokens, width]; attention_bias: [images, 1, 1, tokens] -> [images, width]."""
        latent = self._latent.expand(len(states), -1, -1)
        queries = self.query(latent).unflatten(2, (self._head_count, -1)).transpose(1, 2)
        keys, values = self.key_value(states).unflatten(2, (2, self._head_count, -1)).permute(2, 0, 3, 1, 4).unbind()
        attended = scaled_dot_product_attention(queries, keys, values, attention_bias).transpose(1, 2).flatten(2)
        pooled: Tensor = self.attention_output(attended)
        update: Tensor = self.fc2(gelu(self.fc1(self.norm(pooled))))
        return (pooled + update)[:, 0]


class SiglipImageModel(nn.Module):
    def __init__(self, weights: Weights, config: VisionConfig, layer_count: int, head_count: int) -> None:
        super().__init__()
        self._config = config
        self._dtype = weights.dtype
        self._positions = weights["position_embeddings"]
        self.patch_embedding = PatchEmbedding(weights.get_child("body.patch_embedding"))
        self.layers = _build_layers(weights, layer_count, head_count)
        self.norm = weights.build_layer_norm("body.norm", _EPSILON)
        self.pooling = AttentionPooling(weights.get_child("body.pooling"), head_count)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        tokens = MergedTokens.from_states((self.patch_embedding(pixels) + self._positions).to(self._dtype))
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, PreNormLayer)
            tokens = tokens.merge_most_similar(self._config.token_merge_schedule.get(index, 0), layer.norm1)
            tokens.states = layer(tokens.states, tokens.compute_attention_bias())
        states = self.norm(tokens.states)
        pooled = self.pooling(states, tokens.compute_attention_bias()).float()
        grid_size = pixels.shape[1] // self.patch_embedding.patch_size
        grid = tokens.unmerge_states(states.float()).mT.unflatten(2, (grid_size, grid_size))
        return normalize(pooled, dim=-1), adaptive_avg_pool2d(grid, self._config.region_grid_size).flatten(2).mT


class SiglipTextTower(nn.Module):
    def __init__(
        self,
        weights: Weights,
        tokenizer: SiglipTokenizer,
        embed_subwords: Callable[[Tensor], Tensor],
        schedule: TokenMergeSchedule,
        settings: dict[str, Any],
    ) -> None:
        super().__init__()
        self._tokenizer = tokenizer
        self._embed_subwords = embed_subwords
        self._schedule = schedule
        self._dtype = weights.dtype
        self._positions = weights["position_embeddings"]
        activation = partial(gelu, **settings.get("act_kwargs", {}))
        self.layers = _build_layers(weights, settings["layers"], settings["heads"], activation)
        self.norm = weights.build_layer_norm("norm", _EPSILON)
        self.projection = weights.build_linear("projection")

    def forward(self, texts: Sequence[str]) -> Tensor:
        embeddings = self._embed_subwords(self._tokenizer(texts)).to(self._positions.device)
        tokens = MergedTokens.from_states((embeddings + self._positions).to(self._dtype))
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, PreNormLayer)
            tokens = tokens.merge_most_similar(self._schedule.get(index, 0), layer.norm1)
            states = layer.apply_attention(tokens.states, tokens.compute_attention_bias())
            if index == len(self.layers) - 1:  # the embedding is read from the last token only
                states = tokens.unmerge_states(states)[:, -1:]
            tokens.states = layer.apply_feed_forward(states)
        return normalize(self.projection(self.norm(tokens.states[:, 0].float())), dim=-1)


class SiglipBackbone:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.files = CheckpointFiles(checkpoint, "open_clip_model.safetensors", [_CONFIG_FILENAME, "tokenizer.json"])
        self._tokenizer = Lazy(lambda: SiglipTokenizer(self.files))

    def _read_model_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = self.files.read_json(_CONFIG_FILENAME)["model_cfg"]
        return settings

    def _read_tower_sizes(self, layer_prefix: str, fc1_source: str) -> TransformerSizes:
        suffix = f"{fc1_source}weight"
        names = [name for name in self.files.list_tensor_names() if name.startswith(layer_prefix)]
        feed_forward_width, width = self.files.map_tensor(f"{layer_prefix}.0.{suffix}").shape
        layer_count = sum(name.endswith(suffix) for name in names)
        return TransformerSizes(layer_count=layer_count, width=width, feed_forward_width=feed_forward_width)

    def read_sizes(self) -> ImageEncoderSizes:
        return ImageEncoderSizes(
            image_tower=self._read_tower_sizes(f"{_TRUNK}blocks", _IMAGE_LAYER_SOURCES["fc1"]),
            text_tower=self._read_tower_sizes("text.transformer.resblocks", _TEXT_LAYER_SOURCES["fc1"]),
            logit_scale=round(math.exp(self.files.map_tensor("logit_scale").item()), 1),
            logit_bias=round(self.files.map_tensor("logit_bias").item(), 1),
        )

    def _read_image_tensors(
        self, image_size: int, layer_count: int, adapters: LoraAdapters | None
    ) -> Iterator[tuple[str, Tensor]]:
        files = self.files
        transform = adapters.merge_into if adapters else None
        yield from files.iter_layer_tensors(_IMAGE_LAYER_SOURCES, f"{_TRUNK}blocks", layer_count, transform)
        yield from files.read_modules(_POOLING_SOURCES, _TRUNK).items()
        yield "body.pooling.latent", files.map_tensor(f"{_TRUNK}attn_pool.latent")

        preprocessing = files.read_json(_CONFIG_FILENAME)["preprocess_cfg"]
        kernel = files.map_tensor(f"{_TRUNK}patch_embed.proj.weight")
        yield from convert_patch_convolution(
            "body.patch_embedding", kernel, preprocessing["mean"], preprocessing["std"]
        )
        yield "body.patch_embedding.projection.bias", files.map_tensor(f"{_TRUNK}patch_embed.proj.bias")

        positions = files.map_tensor(f"{_TRUNK}pos_embed").mT
        trained_grid = positions.unflatten(2, (math.isqrt(positions.shape[2]), -1))
        grid_size = image_size // kernel.shape[-1]
        # The corners are aligned because the encoder uses positions on the border as registers.
        grid = interpolate(trained_grid, (grid_size, grid_size), mode="bicubic", align_corners=True)
        yield "position_embeddings", grid.flatten(2).mT

    def load_image_model(
        self, config: VisionConfig, runtime: Runtime, adapters: LoraAdapters | None = None
    ) -> SiglipImageModel:
        sizes = self._read_tower_sizes(f"{_TRUNK}blocks", _IMAGE_LAYER_SOURCES["fc1"])
        read_tensors = partial(self._read_image_tensors, config.encoder_size, sizes.layer_count, adapters)
        weights = runtime.load_weights(read_tensors, self.files.checkpoint, "image", config.encoder_size, adapters)
        text_settings = self._read_model_settings()["text_cfg"]
        head_width = text_settings["width"] // text_settings["heads"]  # the same in both towers
        return SiglipImageModel(weights, config, sizes.layer_count, sizes.width // head_width)

    def _read_text_tensors(self, layer_count: int, pruning: NeuronPruning | None) -> Iterator[tuple[str, Tensor]]:
        files = self.files
        transform = pruning.prune_layer if pruning else None
        yield from files.iter_layer_tensors(_TEXT_LAYER_SOURCES, "text.transformer.resblocks", layer_count, transform)
        yield from files.read_modules({"norm": "text.ln_final.", "projection": "text.text_projection."}).items()
        yield "position_embeddings", files.map_tensor("text.positional_embedding")

    def load_text_tower(
        self, config: VisionConfig, runtime: Runtime, pruning: NeuronPruning | None = None
    ) -> SiglipTextTower:
        settings = self._read_model_settings()["text_cfg"]
        read_tensors = partial(self._read_text_tensors, settings["layers"], pruning)
        weights = runtime.load_weights(read_tensors, self.files.checkpoint, "text", pruning)
        embed = partial(self.files.read_rows, "text.token_embedding.weight")
        return SiglipTextTower(weights, self._tokenizer.get(), embed, config.text_token_merge_schedule, settings)

    def supports_text(self, text: str) -> bool:
        return self._tokenizer.get().supports_text(text)

    @torch.no_grad()
    def embed_prompts(self, texts: Sequence[str]) -> Tensor:
        with revert_import_side_effects():
            import open_clip

        settings = self._read_model_settings()
        with torch.device("meta"):
            model = open_clip.CustomTextCLIP(settings["embed_dim"], settings["vision_cfg"], settings["text_cfg"])
        tower = model.text.eval()
        tower.load_state_dict(self.files.map_submodule("text."), assign=True)
        return normalize(torch.cat([tower(ids) for ids in self._tokenizer.get()(texts).split(32)]), dim=-1)


BACKBONE = SiglipBackbone
