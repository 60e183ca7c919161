"""Box overlaps, box features and spatial edges. A box is x1, y1, x2, y2 in fractions of its image.

IoU and NMS are implemented here because importing torchvision would double the start-up time.
"""

import math

import numpy as np
import torch
from torch import Tensor

BOX_FEATURE_COUNT = 11
# The edge types from a source node to a target node. 0 is no edge.
FROM_EVENT, TO_EVENT, CONTAINS, INSIDE, COINCIDES, INTERSECTS = range(1, 7)
EDGE_TYPE_COUNT = 7

_ATTENTION_FLOOR = 0.2  # as a fraction of a map's maximum
_MAX_RELATIVE_OFFSET = 0.3  # of a box's side; under 0.5, so that its corners stay in order


def _compute_area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).prod(-1).clamp_min(1e-6)


def _compute_intersection(first: Tensor, second: Tensor) -> Tensor:
    """[..., m, 4] and [..., n, 4] -> [..., m, n] areas."""
    first = first[..., :, None, :]
    second = second[..., None, :, :]
    return (first[..., 2:].minimum(second[..., 2:]) - first[..., :2].maximum(second[..., :2])).clamp_min(0).prod(-1)


def build_region_boxes(region_count: int, device: torch.device) -> Tensor:
    """Return [regions, 4]: the cells of a square grid, row by row."""
    grid_size = math.isqrt(region_count)
    steps = torch.arange(grid_size, device=device)
    corners = torch.cartesian_prod(steps, steps).flip(1)
    return torch.cat([corners, corners + 1], 1) / grid_size


def _compute_coverage(boxes: Tensor, others: Tensor) -> Tensor:
    """[..., m, 4] and [..., n, 4] -> [..., m, n]: the fraction of each of `boxes` inside each of `others`."""
    return _compute_intersection(boxes, others) / _compute_area(boxes)[..., None]


def compute_box_iou(first: Tensor, second: Tensor) -> Tensor:
    """[m, 4] and [n, 4] -> [m, n]."""
    intersection = _compute_intersection(first, second)
    return intersection / (_compute_area(first)[:, None] + _compute_area(second) - intersection)


def apply_nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> list[int]:
    """Return the indices that survive non-maximum suppression, by descending score. boxes: [boxes, 4], on the CPU."""
    is_duplicate = (compute_box_iou(boxes, boxes) > iou_threshold).numpy()
    is_suppressed = np.zeros(len(boxes), dtype=bool)
    selected = []
    for index in scores.argsort(descending=True, stable=True).tolist():
        if not is_suppressed[index]:
            selected.append(index)
            is_suppressed |= is_duplicate[index]
    return selected


def compute_region_coverage(boxes: Tensor, region_count: int) -> Tensor:
    """boxes: [..., boxes, 4] -> [..., boxes, regions]: the fraction of each box in each region of a square grid."""
    return _compute_coverage(boxes, build_region_boxes(region_count, boxes.device))


def fit_boxes_to_attention(attention: Tensor) -> Tensor:
    """attention: [..., regions] -> [..., 4]: the box whose uniform distribution has the map's mean and variance."""
    region_count = attention.shape[-1]
    weights = (attention - _ATTENTION_FLOOR * attention.amax(-1, keepdim=True)).clamp_min(0)
    weights = weights / weights.sum(-1, keepdim=True)
    regions = build_region_boxes(region_count, attention.device)
    centers = (regions[:, :2] + regions[:, 2:]) / 2
    mean = weights @ centers
    half_sides = (3 * (weights @ centers.square() - mean.square()).clamp_min(0) + 0.25 / region_count).sqrt()
    return torch.cat([mean - half_sides, mean + half_sides], -1).clamp(0, 1)


def apply_box_offsets(boxes: Tensor, offsets: Tensor) -> Tensor:
    """Both [..., 4]. Each coordinate moves by a bounded fraction of its box's side."""
    sides = (boxes[..., 2:] - boxes[..., :2]).tile(2)
    return (boxes + _MAX_RELATIVE_OFFSET * offsets.tanh() * sides).clamp(0, 1)


def build_box_features(boxes: Tensor) -> Tensor:
    """boxes: [images, boxes, 4] -> [images, boxes, BOX_FEATURE_COUNT]: position, size, rank by area, aspect ratio."""
    sides = (boxes[..., 2:] - boxes[..., :2]).clamp_min(1e-3)
    area = _compute_area(boxes)[..., None]
    center_distance = ((boxes[..., :2] + boxes[..., 2:]) / 2 - 0.5).abs()
    larger_fraction = (area.mT > area).float().mean(-1, keepdim=True)
    features = [
        4 * (boxes - 0.5),
        sides.log() + 1.5,
        4 * center_distance - 1,
        4 * area.sqrt() - 1,
        4 * larger_fraction - 2,
        (sides[..., :1] / sides[..., 1:]).log(),
    ]
    return torch.cat(features, -1)


def build_star_edges(image_count: int, leaf_count: int, device: torch.device) -> Tensor:
    """Return [images, 1 + leaves, 1 + leaves] edge types, with the event at node 0."""
    edges = torch.zeros(image_count, 1 + leaf_count, 1 + leaf_count, dtype=torch.uint8, device=device)
    edges[:, 0, 1:] = FROM_EVENT
    edges[:, 1:, 0] = TO_EVENT
    return edges


def build_object_edges(boxes: Tensor) -> Tensor:
    """boxes: [images, boxes, 4] -> star edges, plus edges between overlapping boxes, such as a sign and its holder."""
    coverage = _compute_coverage(boxes, boxes)
    is_inside = coverage > 0.7
    edges = build_star_edges(len(boxes), boxes.shape[1], boxes.device)
    box_edges = edges[:, 1:, 1:]
    box_edges[coverage.maximum(coverage.mT) > 0.3] = INTERSECTS
    box_edges[is_inside] = INSIDE
    box_edges[is_inside.mT] = CONTAINS
    box_edges[is_inside & is_inside.mT] = COINCIDES
    box_edges.diagonal(dim1=1, dim2=2).zero_()
    return edges
