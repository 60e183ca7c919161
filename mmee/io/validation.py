"""Validates a stream item as a document, and decodes its images."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any

from pydantic import ValidationError

from mmee.document import Document, Photo
from mmee.errors import InputError, format_validation_error
from mmee.events import find_outcome_fields
from mmee.io.images import DecodedImage, decode_image, is_unfetched, read_embedded_caption
from mmee.io.jsonl import DocumentReadFailure, get_record_id
from mmee.io.web import is_url

DocumentInput = Document | Mapping[str, Any] | DocumentReadFailure

# Limits for one document.
MAX_CHARACTERS = 1_000_000  # of the title, the text and the captions
MAX_IMAGES = 500
MAX_FETCH_SECONDS = 180.0
# Decoded images share DECODED_PIXEL_BUDGET equally, but each may keep MIN_PIXEL_ALLOWANCE. A pixel takes 4 bytes.
DECODED_PIXEL_BUDGET = 64_000_000
MIN_PIXEL_ALLOWANCE = 640 * 640


@dataclass
class ValidatedDocument:
    """A `document` with the `problems` met so far. If it is `refused`, no part of it is to be processed."""

    document: Document
    problems: list[str] = field(default_factory=list)
    images: dict[str, DecodedImage] = field(default_factory=dict)  # the decoded images, by id
    refused: bool = False

    def decode_images(self) -> Iterator[DecodedImage]:
        """Decode each image, add it to `images` and yield it. Each failure is added to `problems`."""
        images = [] if self.refused else self.document.images
        readable_images = list(filterfalse(is_unfetched, images))
        max_pixels = max(MIN_PIXEL_ALLOWANCE, DECODED_PIXEL_BUDGET // max(1, len(readable_images)))
        deadline = time.monotonic() + MAX_FETCH_SECONDS
        for image in readable_images:
            try:
                if callable(image.data) and time.monotonic() > deadline:
                    cause = f"not fetched, as the others took {MAX_FETCH_SECONDS:g} seconds"
                    raise InputError(f"image {image.id}: {cause}")
                self.images[image.id] = decode_image(image, max_pixels)
            except InputError as error:
                self.problems.append(str(error))
            else:
                yield self.images[image.id]
        if unfetched_ids := [image.id for image in images if is_unfetched(image)]:
            subject = f"image{'s' * (len(unfetched_ids) > 1)} {', '.join(unfetched_ids)}"
            self.problems.append(f"{subject}: on the web, and not fetched without --fetch-images")

    def with_image_metadata(self, image: Photo) -> Photo:
        """Return `image` with its size. A downloaded image, which has no file for a report to show, gets a preview."""
        decoded_image = self.images.get(image.id)
        if decoded_image is None:
            return image
        is_downloaded = not image.path and is_url(image.url)
        preview = {"preview": decoded_image.as_data_uri(), "data": None} if is_downloaded else {}
        return image.model_copy(update={"width": decoded_image.width, "height": decoded_image.height, **preview})


def validate_input(item: DocumentInput, number: int) -> ValidatedDocument:
    """Validate `item`, and caption its images from their headers. `number` is its default id. Never raises."""
    if not isinstance(item, Document | DocumentReadFailure):
        try:
            item = Document.model_validate(item)
        except ValidationError as error:
            item = DocumentReadFailure(get_record_id(item, str(number)), format_validation_error(error))
    if isinstance(item, DocumentReadFailure):
        return ValidatedDocument(Document(id=item.id, text=""), [item.problem], refused=True)
    document = item if item.id is not None else item.model_copy(update={"id": str(number)})
    try:
        check_size(images=len(document.images))
        document = _add_embedded_captions(document)
        check_size(characters=sum(map(len, document.get_passages().values())))
    except InputError as error:
        return ValidatedDocument(document.model_copy(update={"text": "", "images": []}), [str(error)], refused=True)
    return ValidatedDocument(document)


def _add_embedded_captions(document: Document) -> Document:
    if all(image.caption for image in document.images):
        return document
    # Predictions for a gold document are scored against the passages that were labelled, so it gains none.
    if "events" in find_outcome_fields(document) and not getattr(document, "model", None):
        return document
    images = [
        image if image.caption else image.model_copy(update={"caption": read_embedded_caption(image) or image.caption})
        for image in document.images
    ]
    return document.model_copy(update={"images": images})


def load_document(item: DocumentInput, number: int) -> ValidatedDocument:
    """Validate `item` as `validate_input` does with `number`, and decode all its images."""
    validated_document = validate_input(item, number)
    list(validated_document.decode_images())
    return validated_document


def check_size(characters: int = 0, images: int = 0) -> None:
    """Raise InputError if one document's count of `characters` or of `images` exceeds its limit."""
    if characters > MAX_CHARACTERS:
        raise InputError(f"its text has {characters:,} characters, which exceeds the limit of {MAX_CHARACTERS:,}")
    if images > MAX_IMAGES:
        raise InputError(f"it has {images:,} images, which exceeds the limit of {MAX_IMAGES:,}")
