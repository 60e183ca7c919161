"""The tensors that pass between the image backbones, the situation graphs and box decoding."""

from dataclasses import dataclass

from torch import Tensor

from mmee.nn.batching import TensorBatch


@dataclass
class ImageFeatures(TensorBatch):
    pooled_embeddings: Tensor  # [images, encoder width], unit length
    regions: Tensor  # [images, regions, encoder width], a square grid row by row


@dataclass
class Detections(TensorBatch):
    boxes: Tensor  # [images, proposals, 4]: x1, y1, x2, y2 in fractions of the image
    embeddings: Tensor  # [images, proposals, detector width], unit length
    logits: Tensor  # [images, proposals, queries]


@dataclass
class BoxCandidates(TensorBatch):
    """A situation graph's predictions for boxes that may contain a participant."""

    role_logits: Tensor  # [images, boxes, roles]
    group_logits: Tensor  # [images, boxes]
    boxes: Tensor  # [images, boxes, 4], after regression
    proposals: Tensor  # [images, boxes, 4], before regression
