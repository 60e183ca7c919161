"""The loss on the candidate boxes of both situation graphs."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence
from torchvision.ops import generalized_box_iou_loss

from mmee.nn.label_space import LabelSpace
from mmee.nn.layers import MASKED_LOGIT
from mmee.ontology import Ontology
from mmee.scoring.boxes import MATCH_IOU
from mmee.training.image_data import BoxedEvent, normalize_boxes
from mmee.training.loop import create_step_rng
from mmee.vision.features import BoxCandidates
from mmee.vision.geometry import compute_box_iou, compute_region_coverage

_REGRESSION_WEIGHT = 4
_ZERO_SHOT_STEP_FRACTION = 0.25


def convert_to_zero_shot(ontology: Ontology) -> Ontology:
    """Return the types as a user would write them: with untrained names, and with every role allowed in images."""
    types = {
        f"described.{name}": event_type.model_copy(update={"image_roles": None})
        for name, event_type in ontology.types.items()
    }
    return Ontology(name="described", types=types)


def sample_zero_shot_step() -> bool:
    """Return whether this step sees the types in their zero-shot form, which trains the boxes of new types."""
    return create_step_rng().random() < _ZERO_SHOT_STEP_FRACTION


class BoxTargets:
    """Row 0 of each event's targets is the background."""

    def __init__(self, events: Sequence[BoxedEvent], labels: LabelSpace) -> None:
        device = labels.types.device
        self._role_count = labels.roles.shape[1]
        self._boxes = []
        self._roles = []
        self._groups = []
        for event in events:
            roles = [labels.role_names[event.type_index].index(argument.role) for argument in event.arguments]
            self._boxes.append(torch.cat([torch.ones(1, 4), normalize_boxes(event.arguments, event.image)]).to(device))
            self._roles.append(torch.tensor([0, *roles], device=device))
            self._groups.append(torch.tensor([0.0, *(argument.group for argument in event.arguments)], device=device))

    def build_attention_targets(self, indices: list[int], region_count: int) -> Tensor:
        """Return [events, roles, regions]: each role's distribution over the regions, or zeros if it has no box."""
        boxes = pad_sequence([self._boxes[index][1:] for index in indices], batch_first=True)
        roles = pad_sequence([self._roles[index][1:] for index in indices], batch_first=True)
        targets = boxes.new_zeros(len(indices), self._role_count, region_count)
        targets.scatter_add_(
            1, roles[..., None].expand(-1, -1, region_count), compute_region_coverage(boxes, region_count)
        )
        return targets / targets.sum(-1, keepdim=True).clamp_min(1e-6)

    def compute_loss(self, indices: list[int], candidates: BoxCandidates) -> Tensor:
        """Assign each candidate the gold box of an allowed role with the highest IoU, if it reaches MATCH_IOU."""
        assigned = []
        for index, proposals, logits in zip(
            indices, candidates.proposals, candidates.role_logits.detach(), strict=True
        ):
            is_allowed = logits[:, self._roles[index]] > MASKED_LOGIT / 2
            ious = compute_box_iou(proposals, self._boxes[index]).nan_to_num() * is_allowed
            ious[:, 0] = MATCH_IOU
            assigned.append([targets[index][ious.argmax(1)] for targets in (self._roles, self._groups, self._boxes)])
        roles, groups, boxes = map(torch.stack, zip(*assigned, strict=True))
        is_positive = roles > 0
        group_loss = binary_cross_entropy_with_logits(
            candidates.group_logits[is_positive], groups[is_positive], reduction="sum"
        )
        box_loss: Tensor = generalized_box_iou_loss(candidates.boxes[is_positive], boxes[is_positive], reduction="sum")
        role_loss = cross_entropy(candidates.role_logits.flatten(0, 1), roles.flatten())
        return role_loss + (group_loss + _REGRESSION_WEIGHT * box_loss) / is_positive.numel()
