"""An image shows at most one type of each group, so it may show a flood and also a rescue.

`type_groups` is a [groups, types] mask. Every group has "no event", and each other type is in one group. In a tensor of
probabilities, "no event" is that of the first group.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from mmee.nn.layers import MASKED_LOGIT


def build_type_groups(
    listed_groups: Sequence[Sequence[str]], type_names: Sequence[str], device: torch.device
) -> Tensor:
    """Return [groups, types]. The first group has the `type_names` that are in none of `listed_groups`."""
    indices = {name: index for index, names in enumerate(listed_groups, 1) for name in names}
    rows = [
        [not name or indices.get(name, 0) == index for name in type_names] for index in range(1 + len(listed_groups))
    ]
    return torch.tensor(rows, device=device)


def split_logits(logits: Tensor, type_groups: Tensor) -> Tensor:
    """logits: [rows, types] -> [rows, groups, types], masked outside each group."""
    return logits[:, None].masked_fill(~type_groups, MASKED_LOGIT)


def compute_group_softmax(logits: Tensor, type_groups: Tensor) -> Tensor:
    """logits: [rows, types] -> [rows, types] probabilities, normalised within each group."""
    probabilities = split_logits(logits, type_groups).softmax(-1)
    return torch.cat([probabilities[:, 0, :1], probabilities[..., 1:].sum(1)], -1)


def compute_no_event_probabilities(probabilities: Tensor, type_groups: Tensor) -> Tensor:
    """probabilities: [rows, types] -> [rows, types]: the probability of no event in each type's group."""
    remainders = (1 - probabilities[:, 1:] @ type_groups[1:, 1:].T.float()).clamp_min(1e-6)
    return torch.cat([probabilities[:, :1], remainders], -1)[:, type_groups.int().argmax(0)]


def mask_most_probable_types(probabilities: Tensor, type_groups: Tensor) -> Tensor:
    """probabilities: [rows, types] -> [rows, types]: true for the event types that rank first in their group."""
    group_maxima = (probabilities[:, None, 1:] * type_groups[:, 1:]).amax(-1)[:, type_groups.int().argmax(0)]
    return (probabilities == group_maxima) & (
        probabilities > compute_no_event_probabilities(probabilities, type_groups)
    )
