"""The shared space: one event classifier and one role classifier, whose classes are an embedded ontology."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import get_args

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from mmee.nn.layers import MASKED_LOGIT
from mmee.ontology import EventType, Medium, Ontology

# A label text has three embeddings: from the encoder's last layer, from its middle layer, and from its embedding table.
LABEL_VIEW_COUNT = 3
_OFFSET_DROPOUT = 0.1

type LabelEmbedder = Callable[[Sequence[str]], Tensor]  # texts -> [texts, LABEL_VIEW_COUNT, width]


def split_type_name(name: str) -> str:
    """Return the last level of a name such as "Health.DrugApproval" or "drug_approval" as words."""
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", re.split("[.:](?=.)", name)[-1])


def format_type_text(name: str, event_type: EventType) -> str:
    return " ".join([f"{name.rpartition('.')[2]}:", event_type.description, ", ".join(event_type.triggers)]).strip()


def list_label_texts(ontology: Ontology) -> list[str]:
    """Return the texts to embed: each type, then each role with its name, then each role's description alone."""
    roles = [item for event_type in ontology.types.values() for item in event_type.roles.items()]
    type_texts = [format_type_text(name, event_type) for name, event_type in ontology.types.items()]
    return type_texts + [f"{role}: {text}" for role, text in roles] + [text for _, text in roles]


@dataclass
class LabelSpace:
    """An embedded ontology. Type 0 is "no event", and role 0 of each type is "no role"."""

    type_names: list[str]
    role_names: list[list[str]]
    types: Tensor  # [types, width]
    roles: Tensor  # [types, roles, width]
    role_descriptions: Tensor  # [types, roles, LABEL_VIEW_COUNT * width]
    type_masks: dict[Medium, Tensor]  # [types]: true for the types of that medium
    role_masks: dict[Medium, Tensor]  # [types, roles]


class SharedClassifier(nn.Module):
    """A class vector is its embedded description, plus a learned offset if its type is in `training_ontology`."""

    def __init__(self, training_ontology: Ontology, width: int) -> None:
        super().__init__()
        roles = dict.fromkeys(role for event_type in training_ontology.types.values() for role in event_type.roles)
        self._type_rows = {name: row for row, name in enumerate(training_ontology.types, 1)}
        self._role_rows = {name: row for row, name in enumerate(roles, 1)}
        self.type_offsets = nn.Parameter(torch.zeros(1 + len(self._type_rows), width))
        self.role_offsets = nn.Parameter(torch.zeros(1 + len(self._role_rows), width))
        self.no_event = nn.Parameter(torch.zeros(width))
        self.no_role = nn.Parameter(torch.zeros(width))
        self.event_projection = nn.Linear(width, width)
        self.type_projection = nn.Linear(width, width, bias=False)
        self.candidate_projection = nn.Linear(width, width, bias=False)
        self.role_projection = nn.Linear(width, width)

    def get_offset_rows(self) -> dict[str, dict[str, int]]:
        """Map the name of each offset table to the row of each label in it."""
        return {"type_offsets": self._type_rows, "role_offsets": self._role_rows}

    def _look_up_offsets(self, table: Tensor, rows: list[int]) -> Tensor:
        indices = torch.tensor(rows, dtype=torch.long, device=table.device)
        is_used = indices > 0
        if self.training:  # so that the descriptions also work without offsets
            is_used &= torch.rand(len(rows), device=table.device) > _OFFSET_DROPOUT
        return table[indices] * is_used[:, None]

    def embed_ontology(self, ontology: Ontology, embed_texts: LabelEmbedder) -> LabelSpace:
        type_names = ["", *ontology.types]
        role_names = [[""], *(["", *event_type.roles] for event_type in ontology.types.values())]
        embeddings = embed_texts(list_label_texts(ontology))
        type_count = len(ontology.types)
        role_count = (len(embeddings) - type_count) // 2
        type_texts, named_roles, unnamed_roles = embeddings.split([type_count, role_count, role_count])
        type_rows = [self._type_rows.get(name, 0) for name in ontology.types]
        role_rows = [
            self._role_rows.get(role, 0) if type_row else 0
            for type_row, names in zip(type_rows, role_names[1:], strict=True)
            for role in names[1:]
        ]
        types = torch.cat([self.no_event[None], type_texts[:, 0] + self._look_up_offsets(self.type_offsets, type_rows)])

        slot_count = max(2, *map(len, role_names))
        build_mask = partial(_build_role_mask, role_names, slot_count, types.device)
        is_role = build_mask([names[1:] for names in role_names])
        roles = self.no_role.repeat(len(type_names), slot_count, 1)
        roles[is_role] = named_roles[:, 0] + self._look_up_offsets(self.role_offsets, role_rows)
        role_descriptions = roles.new_zeros(*is_role.shape, LABEL_VIEW_COUNT * types.shape[1])
        role_descriptions[is_role] = torch.cat([named_roles[:, 0], unnamed_roles[:, 1], unnamed_roles[:, 2]], -1)
        type_masks = {}
        role_masks = {}
        for medium in get_args(Medium):
            is_included = [True, *(ontology.includes_type(medium, name) for name in ontology.types)]
            type_masks[medium] = torch.tensor(is_included, device=types.device)
            role_masks[medium] = build_mask([["", *ontology.get_roles(medium, name)] for name in type_names])
        return LabelSpace(type_names, role_names, types, roles, role_descriptions, type_masks, role_masks)

    def compute_event_logits(self, nodes: Tensor, labels: LabelSpace, medium: Medium) -> Tensor:
        """nodes: [..., width] -> [..., types]."""
        return (nodes @ labels.types.T).masked_fill(~labels.type_masks[medium], MASKED_LOGIT)

    def compute_role_logits(
        self,
        events: Tensor,
        types: Tensor,
        candidates: Tensor,
        labels: LabelSpace,
        medium: Medium,
        role_offsets: Tensor | float = 0,
    ) -> Tensor:
        """events: [events, width]; types: [events]; candidates: [events, nodes, width] -> [events, nodes, roles].

        role_offsets: [events, roles, width], added to the roles' vectors.
        """
        context = self.event_projection(events) + self.type_projection(labels.types[types])
        pairs = self.role_projection(gelu(self.candidate_projection(candidates) + context[:, None])) + candidates
        logits: Tensor = pairs @ (labels.roles[types] + role_offsets).mT
        return logits.masked_fill(~labels.role_masks[medium][types][:, None], MASKED_LOGIT)


def _build_role_mask(
    role_names: list[list[str]], slot_count: int, device: torch.device, selected_names: list[list[str]]
) -> Tensor:
    rows = [
        [slot < len(names) and names[slot] in selected for slot in range(slot_count)]
        for names, selected in zip(role_names, selected_names, strict=True)
    ]
    return torch.tensor(rows, device=device)
