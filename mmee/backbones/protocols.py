"""What the rest of the package requires of a pretrained model.

Constructing a backbone loads nothing. A loaded model's `layers` are those of `mmee.nn.transformer`, to which adapters
and pruning apply.
"""

from collections.abc import Sequence
from typing import Protocol

from torch import Tensor, nn

from mmee.backbones.hub import CheckpointFiles
from mmee.config import DetectorSizes, ImageEncoderSizes, TextConfig, TransformerSizes, VisionConfig
from mmee.nn.lora import LoraAdapters
from mmee.nn.pruning import NeuronPruning
from mmee.runtime import Runtime


class SubwordVocabulary(Protocol):
    start_id: int
    end_id: int

    def encode_word(self, word: str) -> list[int]:
        """Return the word's subword ids: at least one, and no special token."""

    def score_word(self, word: str) -> float:
        """Return the word's case-sensitive unigram log probability."""

    def embed_words(self, words: Sequence[str]) -> Tensor:
        """Return [words, width] on the CPU: the mean static embedding of each word's subwords."""


class TextModel(Protocol):
    layers: nn.ModuleList

    def __call__(self, sequences: Sequence[list[int]], layer_numbers: Sequence[int]) -> list[Tensor]:
        """Return [subwords, width] over the concatenated `sequences`, for each of `layer_numbers` (from 1)."""

    def run_layers(self, states: Tensor, lengths: Sequence[int], layer_indices: range) -> Tensor:
        """Apply the layers `layer_indices` to `states` [subwords, width], which has sequences of `lengths`."""


class TextBackbone(Protocol):
    files: CheckpointFiles

    def read_sizes(self) -> TransformerSizes: ...

    def get_vocabulary(self) -> SubwordVocabulary: ...

    def load_model(self, config: TextConfig, runtime: Runtime, adapters: LoraAdapters | None = None) -> TextModel:
        """Load the first `config.layers` layers, with `adapters` merged into them."""

    def embed_labels(self, texts: Sequence[str], max_length: int) -> Tensor:
        """Return [texts, LABEL_VIEW_COUNT, width] unit vectors from the unadapted model, in fp32 on the CPU."""


class ImageModel(Protocol):
    layers: nn.ModuleList

    def __call__(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """pixels: [images, side, side, 3] uint8 -> unit embeddings [images, width], and [images, regions, width]."""


class TextTower(Protocol):
    """Embeds sentences into the space of the image embeddings."""

    layers: nn.ModuleList

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Return [texts, width] unit vectors."""


class ImageBackbone(Protocol):
    files: CheckpointFiles

    def read_sizes(self) -> ImageEncoderSizes: ...

    def load_image_model(
        self, config: VisionConfig, runtime: Runtime, adapters: LoraAdapters | None = None
    ) -> ImageModel: ...

    def load_text_tower(
        self, config: VisionConfig, runtime: Runtime, pruning: NeuronPruning | None = None
    ) -> TextTower: ...

    def supports_text(self, text: str) -> bool:
        """Whether `text` is in a language that the text tower was trained on."""

    def embed_prompts(self, texts: Sequence[str]) -> Tensor:
        """Return [texts, width] unit vectors from the unmodified text tower, in fp32 on the CPU."""


class DetectorModel(Protocol):
    layers: nn.ModuleList

    def __call__(self, pixels: Tensor, queries: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """pixels: [images, side, side, 3] uint8; queries: [images, queries, embedding width].

        Return boxes [images, boxes, 4] as x1, y1, x2, y2 in fractions of the image, their unit embeddings
        [images, boxes, embedding width], and their logits [images, boxes, queries].
        """


class DetectorBackbone(Protocol):
    files: CheckpointFiles

    def read_sizes(self) -> DetectorSizes: ...

    def load_model(
        self, config: VisionConfig, runtime: Runtime, pruning: NeuronPruning | None = None
    ) -> DetectorModel: ...

    def embed_queries(self, names: Sequence[str]) -> Tensor:
        """Return [names, embedding width] unit vectors for the objects `names`, in fp32 on the CPU."""
