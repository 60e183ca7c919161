"""The criterion by which a predicted box matches a gold box."""

from mmee.events import Box

MATCH_IOU = 0.5


def compute_iou(first: Box, second: Box) -> float:
    """Return the intersection over union of the boxes `first` and `second`, each [x1, y1, x2, y2]."""
    width = max(0, min(first[2], second[2]) - max(first[0], second[0]))
    height = max(0, min(first[3], second[3]) - max(first[1], second[1]))
    union = sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (first, second)) - width * height
    return width * height / union if union else 0.0
