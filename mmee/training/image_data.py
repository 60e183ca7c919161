"""Converts labelled documents to images with their event types and role boxes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from mmee.document import Photo
from mmee.errors import InputError
from mmee.events import ImageArgument, ImageMention, Result
from mmee.io.images import decode_image
from mmee.nn.label_space import LabelSpace
from mmee.scoring.labels import get_labelled_parts
from mmee.training.labeled_documents import check_labels


@dataclass
class BoxedEvent:
    image: Photo
    type_index: int
    arguments: list[ImageArgument]


@dataclass
class LabeledImage:
    image: Photo
    story: str
    type_indices: list[int]  # for each group of types, the one that the image shows, or 0
    boxed_events: list[BoxedEvent]  # those of its events that have box labels


def get_story(document: Result) -> str:
    """Return the news story that `document` belongs to, or else its id."""
    return str(getattr(document, "story", document.id))


def has_box_labels(document: Result, mention: ImageMention) -> bool:
    """A mention's own `labelled` list overrides its document's."""
    return "boxes" in getattr(mention, "labelled", get_labelled_parts(document))


def normalize_boxes(arguments: Sequence[ImageArgument], image: Photo) -> Tensor:
    """Return [arguments, 4], in fractions of the image."""
    size = image if image.width and image.height else decode_image(image)
    boxes = torch.tensor([argument.box for argument in arguments], dtype=torch.float32).view(-1, 4)
    return boxes / torch.tensor([size.width, size.height] * 2)


def iter_labeled_images(document: Result, labels: LabelSpace, type_groups: Tensor) -> Iterator[LabeledImage]:
    """type_groups: [groups, types]. Raise InputError if an image has two events of one group."""
    group_indices = type_groups.int().argmax(0).tolist()
    for image in document.images:
        labeled = LabeledImage(image, get_story(document), [0] * len(type_groups), [])
        for name, mention in document.iter_image_mentions():
            if mention.image != image.id:
                continue
            check_labels(document, "image", name, [argument.role for argument in mention.arguments], labels)
            type_index = labels.type_names.index(name)
            if other_index := labeled.type_indices[group_indices[type_index]]:
                raise InputError(
                    f"document {document.id}: image {image.id} has both {labels.type_names[other_index]} and {name}, "
                    "but may have only one event of each group in model.vision.type_groups"
                )
            labeled.type_indices[group_indices[type_index]] = type_index
            if has_box_labels(document, mention):
                labeled.boxed_events.append(BoxedEvent(image, type_index, mention.arguments))
        yield labeled
