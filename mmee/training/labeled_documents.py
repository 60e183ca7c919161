"""Reads partly labelled files, and keeps what they do not label out of the loss."""

from pathlib import Path

import torch
from torch import Tensor

from mmee.errors import InputError
from mmee.events import Result
from mmee.io.jsonl import read_results
from mmee.nn.label_space import LabelSpace
from mmee.nn.layers import MASKED_LOGIT
from mmee.ontology import Medium
from mmee.scoring.labels import EVENT_PARTS, get_labelled_parts, read_scopes


def read_labeled_documents(path: Path) -> list[Result]:
    """A part that no document of the file has counts as unlabelled, unless a document's `labelled` lists it."""
    documents = list(read_results(path))
    text_mentions = [mention for document in documents for _, mention in document.iter_text_mentions()]
    image_mentions = [mention for document in documents for _, mention in document.iter_image_mentions()]
    is_present = {
        "triggers": text_mentions,
        "text_arguments": any(mention.arguments for mention in text_mentions),
        "image_events": image_mentions,
        "boxes": any(mention.arguments for mention in image_mentions),
    }
    event_parts = {part for part, present in is_present.items() if present}
    return [
        document
        if hasattr(document, "labelled")
        else document.model_copy(update={"labelled": sorted(scope.parts - EVENT_PARTS | event_parts)})
        for document, scope in zip(documents, read_scopes(documents), strict=True)
    ]


def select_documents_with_part(documents: list[Result], part: str) -> list[Result]:
    return [document for document in documents if part in get_labelled_parts(document)]


def remove_image_data(document: Result) -> Result:
    """Return `document` with its captions, but with no image that could be decoded."""
    images = [image.model_copy(update={"path": None, "url": None, "data": None}) for image in document.images]
    return document.model_copy(update={"images": images})


def check_labels(document: Result, medium: Medium, type_name: str, roles: list[str], labels: LabelSpace) -> None:
    """Raise InputError unless `labels` has the type and the roles in `medium`."""
    index = labels.type_names.index(type_name) if type_name in labels.type_names else 0
    if not index or not labels.type_masks[medium][index]:
        raise InputError(f"document {document.id}: the ontology has no {medium} type {type_name}")
    role_mask = labels.role_masks[medium][index].tolist()
    known_roles = {role for role, is_allowed in zip(labels.role_names[index], role_mask, strict=False) if is_allowed}
    if unknown := ", ".join(sorted(set(roles) - known_roles)):
        raise InputError(f"document {document.id}: the ontology gives {type_name} no {medium} role {unknown}")


def marginalize_unlabeled_types(logits: Tensor, is_unlabeled: Tensor) -> Tensor:
    """logits: [..., types]; is_unlabeled: broadcasts to it. Add those types to "no event" for the loss."""
    unlabeled_logits = logits.masked_fill(~is_unlabeled, MASKED_LOGIT)
    no_event = torch.cat([logits[..., :1], unlabeled_logits], -1).logsumexp(-1, keepdim=True)
    return torch.cat([no_event, logits.masked_fill(is_unlabeled, MASKED_LOGIT)[..., 1:]], -1)
