"""Selects detector proposals, and decodes role boxes from candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from mmee.vision.features import BoxCandidates
from mmee.vision.geometry import apply_nms, compute_box_iou

_PROPOSAL_IOU_THRESHOLD = 0.6
_FILLER_IOU_THRESHOLD = 0.4


@dataclass
class RoleFiller:
    box: list[float]
    role_index: int
    is_group: bool
    probability: float


def select_proposals(boxes: Tensor, logits: Tensor, count: int) -> Tensor:
    """Return the indices of `count` boxes: the survivors of NMS first. boxes: [boxes, 4]; logits: [boxes]."""
    ranking = logits.clone()
    ranking[apply_nms(boxes, logits, _PROPOSAL_IOU_THRESHOLD)] += 1000
    return ranking.topk(count).indices


def _decode_one_graph(candidates: BoxCandidates, threshold: float) -> list[RoleFiller]:
    probabilities, roles = candidates.role_logits.softmax(-1)[:, 1:].max(-1)
    return [
        RoleFiller(
            box=candidates.boxes[index].tolist(),
            role_index=1 + int(roles[index]),
            is_group=bool(candidates.group_logits[index] > 0),
            probability=float(probabilities[index]),
        )
        for index in apply_nms(candidates.boxes, probabilities, _FILLER_IOU_THRESHOLD)
        if probabilities[index] >= threshold
    ]


def decode_role_fillers(graphs: Sequence[BoxCandidates], threshold: float) -> list[RoleFiller]:
    """Return one image's role boxes, one for each participant. `graphs` are on the CPU, with no image dimension.

    A later graph contributes only roles that are still empty, and only boxes that overlap no earlier one.
    """
    fillers: list[RoleFiller] = []
    for candidates in graphs:
        boxes = torch.tensor([filler.box for filler in fillers]).view(-1, 4)
        filled_roles = {filler.role_index for filler in fillers}
        fillers += [
            filler
            for filler in _decode_one_graph(candidates, threshold)
            if filler.role_index not in filled_roles
            and not (compute_box_iou(torch.tensor([filler.box]), boxes) > _FILLER_IOU_THRESHOLD).any()
        ]
    return fillers


def scale_box_to_pixels(box: Sequence[float], width: int, height: int) -> tuple[int, int, int, int]:
    """Return a box of at least one pixel inside an image of `width` by `height`."""
    x1, y1, x2, y2 = box
    left = min(round(x1 * width), width - 1)
    top = min(round(y1 * height), height - 1)
    return left, top, max(round(x2 * width), left + 1), max(round(y2 * height), top + 1)
