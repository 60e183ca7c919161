"""A BERT encoder, such as multilingual MiniLM, on unpadded sequences."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, groupby, pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize

from mmee.backbones.hub import CheckpointFiles
from mmee.config import Checkpoint, TextConfig, TransformerSizes
from mmee.nn.batching import bucket_by_length
from mmee.nn.lora import LoraAdapters
from mmee.nn.transformer import PostNormLayer, compute_attention
from mmee.runtime import Lazy, Runtime, Weights

_MAX_SUBWORDS_PER_WORD = 12
_TABLE_NAME = "embeddings.word_embeddings.weight"
_LAYER_SOURCES = {
    "qkv": [f"attention.self.{name}." for name in ("query", "key", "value")],
    "attention_output": "attention.output.dense.",
    "norm1": "attention.output.LayerNorm.",
    "fc1": "intermediate.dense.",
    "fc2": "output.dense.",
    "norm2": "output.LayerNorm.",
}


def _find_model_prefix(files: CheckpointFiles) -> str:
    """Return "bert." for a checkpoint that was saved with a task head, else ""."""
    names = (name for name in files.list_tensor_names() if name.endswith(_TABLE_NAME))
    return next(names, _TABLE_NAME).removesuffix(_TABLE_NAME)


class BertVocabulary:
    """The tokenizer and the embedding table. The table is most of the checkpoint, and stays on disk."""

    def __init__(self, files: CheckpointFiles) -> None:
        self.tokenizer = files.read_tokenizer()
        table_name = _find_model_prefix(files) + _TABLE_NAME
        self.embed_subwords = partial(files.read_rows, table_name)
        self._size = len(files.map_tensor(table_name))
        self.start_id, self.end_id = self.tokenizer.encode("").ids
        self._space_id = self.tokenizer.token_to_id("\u2581")
        self._unknown_id = self.tokenizer.encode("<unk>").ids[1]
        self._encode_word_cached = lru_cache(maxsize=100_000)(self._encode_word)

    def _encode_word(self, word: str) -> list[int]:
        ids = self.tokenizer.encode(word, add_special_tokens=False).ids
        return [subword for subword in ids if subword != self._space_id][:_MAX_SUBWORDS_PER_WORD] or [self._unknown_id]

    def encode_word(self, word: str) -> list[int]:
        return self._encode_word_cached(word)

    def score_word(self, word: str) -> float:
        """Apply Zipf's law to the subword ids, which are sorted by frequency. The tokenizer exposes no scores."""
        normalizer = math.log(self._size)
        return -sum(math.log((subword + 1) * normalizer) for subword in self.encode_word(word))

    def embed_words(self, words: Sequence[str]) -> Tensor:
        subwords = [self.encode_word(word) for word in words]
        ids = torch.tensor([subword for word_ids in subwords for subword in word_ids])
        offsets = torch.tensor([0, *accumulate(map(len, subwords[:-1]))])
        return embedding_bag(torch.arange(len(ids)), self.embed_subwords(ids), offsets)


def _attend_within_sequences(shapes: list[tuple[int, int]], qkv: Tensor, head_count: int) -> Tensor:
    """shapes: the count and length of each run of equally long sequences; qkv: [subwords, 3 * width]."""
    runs = qkv.split([count * length for count, length in shapes])
    attended = [
        compute_attention(run.unflatten(0, shape), head_count).flatten(0, 1)
        for run, shape in zip(runs, shapes, strict=True)
    ]
    return torch.cat(attended)


class BertModel(nn.Module):
    """Concatenates its sequences. Padding would cost time and change low-order bits, which int8 amplifies."""

    def __init__(
        self, weights: Weights, vocabulary: BertVocabulary, layer_count: int, head_count: int, epsilon: float
    ) -> None:
        super().__init__()
        self._vocabulary = vocabulary
        self._dtype = weights.dtype
        self._positions = weights["position_embeddings"]
        self._token_type = weights["token_type_embedding"]
        self.embedding_norm = weights.build_layer_norm("embedding_norm", epsilon)
        self.layers = nn.ModuleList(
            PostNormLayer(weights.get_child(f"body.layers.{index}"), head_count, epsilon)
            for index in range(layer_count)
        )

    def forward(self, sequences: Sequence[list[int]], layer_numbers: Sequence[int]) -> list[Tensor]:
        device = self._positions.device
        ids = torch.tensor([subword for sequence in sequences for subword in sequence])
        positions = torch.tensor([index for sequence in sequences for index in range(len(sequence))], device=device)
        embeddings = self._vocabulary.embed_subwords(ids).to(device) + self._token_type + self._positions[positions]
        lengths = [len(sequence) for sequence in sequences]
        outputs = {0: self.embedding_norm(embeddings)}
        for start, stop in pairwise(sorted({0, *layer_numbers})):
            outputs[stop] = self.run_layers(outputs[start], lengths, range(start, stop))
        return [outputs[number] for number in layer_numbers]

    def run_layers(self, states: Tensor, lengths: Sequence[int], layer_indices: range) -> Tensor:
        shapes = [(len(list(run)), length) for length, run in groupby(lengths)]
        attend = partial(_attend_within_sequences, shapes)
        states = states.to(self._dtype)
        for index in layer_indices:
            states = self.layers[index](states, attend)
        return states.float()


class BertBackbone:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.files = CheckpointFiles(checkpoint, "model.safetensors", ["config.json", "tokenizer.json"])
        self._vocabulary = Lazy(lambda: BertVocabulary(self.files))

    def read_sizes(self) -> TransformerSizes:
        config = self.files.read_json("config.json")
        return TransformerSizes(
            layer_count=config["num_hidden_layers"],
            width=config["hidden_size"],
            feed_forward_width=config["intermediate_size"],
        )

    def get_vocabulary(self) -> BertVocabulary:
        return self._vocabulary.get()

    def _read_tensors(self, layer_count: int, adapters: LoraAdapters | None) -> Iterator[tuple[str, Tensor]]:
        files = self.files
        prefix = _find_model_prefix(files)
        transform = adapters.merge_into if adapters else None
        yield from files.iter_layer_tensors(_LAYER_SOURCES, f"{prefix}encoder.layer", layer_count, transform)
        yield "position_embeddings", files.map_tensor(f"{prefix}embeddings.position_embeddings.weight")
        yield "token_type_embedding", files.map_tensor(f"{prefix}embeddings.token_type_embeddings.weight")[0]
        yield from files.read_modules({"embedding_norm": "embeddings.LayerNorm."}, prefix).items()

    def load_model(self, config: TextConfig, runtime: Runtime, adapters: LoraAdapters | None = None) -> BertModel:
        read_tensors = partial(self._read_tensors, config.layers, adapters)
        cache_key = (self.files.checkpoint, config.layers, config.frozen_layers, adapters)
        weights = runtime.load_weights(read_tensors, *cache_key)
        settings = self.files.read_json("config.json")
        head_count = settings["num_attention_heads"]
        return BertModel(weights, self.get_vocabulary(), config.layers, head_count, settings["layer_norm_eps"])

    @torch.no_grad()
    def embed_labels(self, texts: Sequence[str], max_length: int) -> Tensor:
        """The middle layer is included because it still distinguishes "who saves" from "who is saved"."""
        vocabulary = self.get_vocabulary()
        layer_count = self.read_sizes().layer_count
        config = TextConfig(layers=layer_count, parser_layer=layer_count)
        model = self.load_model(config, Runtime(torch.device("cpu"), "fp32"))
        sequences = [vocabulary.tokenizer.encode(text).ids[:max_length] for text in texts]
        embeddings: dict[int, Tensor] = {}
        for indices in bucket_by_length([len(sequence) for sequence in sequences], 1024):
            batch = [sequences[index] for index in indices]
            lengths = [len(sequence) for sequence in batch]
            middle_states, last_states = model(batch, [layer_count // 2, layer_count])
            static_states = vocabulary.embed_subwords(torch.tensor([subword for ids in batch for subword in ids]))
            views = (states.split(lengths) for states in (last_states, middle_states, static_states))
            for index, last, middle, static in zip(indices, *views, strict=True):
                sums = [last.sum(0), middle[1:-1].sum(0), static[1:-1].sum(0)]
                embeddings[index] = normalize(torch.stack(sums), dim=-1)
        return torch.stack([embeddings[index] for index in range(len(texts))])


BACKBONE = BertBackbone
