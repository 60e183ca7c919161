"""The server's copy of one browser tab's form, and the rules that turn the form into a document."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from uuid import uuid4

from mmee import Document, InputError, Photo, Result, parse_document_date

MAX_IMAGES = 12
MAX_RESULTS = 10
_SHINGLE_LENGTH = 16  # characters, as some scripts have no spaces
_MIN_EDIT_OVERLAP = 0.4  # the fraction of the shorter text's shingles that an edit keeps


class TextFields(NamedTuple):
    text: str = ""
    title: str = ""
    date: str = ""


@dataclass(frozen=True)
class ImageSlot:
    """One image of the form. It never moves to another index, and a request names it by `key`.

    A request can wait in the queue while others change the slots, so an index alone could name the wrong image.
    """

    image: Photo
    is_from_source: bool  # it came with the example or a page, and is removed with that text
    key: str = field(default_factory=lambda: uuid4().hex)


class Session:
    """The form's state, starting from the document `source`."""

    def __init__(self, source: Document) -> None:
        self.slots: list[ImageSlot | None] = [None] * MAX_IMAGES
        self.source = Document(text="")  # the example, a page or plain text; its images are in `slots`
        self._submitted_fields = TextFields()
        self.submitted: Document | None = None  # what the results belong to
        self.results: list[Result] = []  # of the latest distinct articles, for the Incidents tab
        self.set_source(source, TextFields())

    def get_text_fields(self) -> TextFields:
        """Return the fields of the source."""
        return TextFields(self.source.text, self.source.title or "", self.source.date or "")

    def get_slot_keys(self) -> list[str | None]:
        """Return each slot's key, or None for an empty slot."""
        return [slot.key if slot else None for slot in self.slots]

    def set_captions(self, captions_by_key: Mapping[str | None, str]) -> None:
        """Store the captions as typed. A slot that `captions_by_key` lacks is newer than the request."""
        for index, slot in enumerate(self.slots):
            if slot and slot.key in captions_by_key:
                image = slot.image.model_copy(update={"caption": captions_by_key[slot.key] or None})
                self.slots[index] = replace(slot, image=image)

    def set_source(self, source: Document, fields: TextFields) -> tuple[TextFields, list[str]]:
        """Replace the previous article, with its title, date and images, by `source`. What the user entered stays.

        Return the new value of `fields`, and the ids of the images that exceed `MAX_IMAGES`.
        """
        title = _merge_field(fields.title, self._submitted_fields.title, self.source.title, source.title)
        date = _merge_field(fields.date, self._submitted_fields.date, self.source.date, source.date)
        self.source = source.model_copy(update={"images": []})
        self.remove_source_images()
        dropped_ids = [image.id for image in source.images if not self.add_image(image, is_from_source=True)]
        return TextFields(source.text, title, date), dropped_ids

    def is_replaced_by(self, text: str) -> bool:
        """Return whether `text` is another article, as opposed to an edit of the source's text."""
        return not _is_edit(self.source.text, text)

    def add_result(self, result: Result) -> None:
        """Append `result` to `results`, in place of any earlier version of its article."""
        other_results = [other for other in self.results if not _is_edit(other.text, result.text)]
        self.results = [*other_results, result][-MAX_RESULTS:]

    def remove_source_images(self) -> None:
        """Empty the slots of the images that came with the example or a page."""
        self.slots = [None if slot is None or slot.is_from_source else slot for slot in self.slots]

    def add_image(self, image: Photo, is_from_source: bool = False) -> bool:
        """Put `image` in a slot, and return False if none is free.

        An upload and a page's image with the same file name share a slot: the upload's pixels, the page's caption.
        """
        for index, slot in enumerate(self.slots):
            if slot is None or slot.is_from_source == is_from_source:
                continue
            upload, page_image = (slot.image, image) if is_from_source else (image, slot.image)
            if not isinstance(page_image.data, bytes) and _get_file_name(page_image) == upload.path:
                caption = upload.caption or page_image.caption
                merged = page_image.model_copy(update={"path": upload.path, "data": upload.data, "caption": caption})
                self.slots[index] = replace(slot, image=merged, is_from_source=True)
                return True
        if None not in self.slots:
            return False
        self.slots[self.slots.index(None)] = ImageSlot(image, is_from_source)
        return True

    def remove_image(self, key: str | None) -> None:
        """Empty the slot that has `key`, if there still is one."""
        self.slots = [None if slot and slot.key == key else slot for slot in self.slots]

    def clear(self) -> None:
        """Remove the article and all images."""
        self.slots = [None] * MAX_IMAGES
        self.source = Document(text="")
        self._submitted_fields = TextFields()
        self.submitted = None

    def submit(self, fields: TextFields) -> None:
        """Set `submitted` to the document that `fields` and the slots describe. Raises InputError."""
        images = _make_ids_unique(slot.image for slot in self.slots if slot)
        if not (fields.text.strip() or fields.title.strip() or images):
            raise InputError("There is nothing to read: paste an article, or add a photo.")
        if fields.date.strip() and fields.date != self.source.date:
            parse_document_date(fields.date, self.source.language or "en")  # raises InputError
        self.source = self.source.model_copy(update={"text": fields.text})
        self._submitted_fields = fields
        metadata = {"title": fields.title.strip() or None, "date": fields.date.strip() or None}
        self.submitted = self.source.model_copy(update={"id": self.source.id or "article", "images": images} | metadata)


def _merge_field(value: str, submitted_value: str, old_source_value: str | None, new_source_value: str | None) -> str:
    """Prefer what was typed since the last run, then the new source's value, then what was typed earlier."""
    typed_value = "" if value == old_source_value else value
    return typed_value if typed_value and typed_value != submitted_value else new_source_value or typed_value


def _is_edit(old_text: str, new_text: str) -> bool:
    old_shingles = _get_shingles(old_text)
    new_shingles = _get_shingles(new_text)
    return len(old_shingles & new_shingles) >= _MIN_EDIT_OVERLAP * min(len(old_shingles), len(new_shingles))


def _get_shingles(text: str) -> set[str]:
    normalized = " ".join(text.split())
    starts = range(max(1, len(normalized) - _SHINGLE_LENGTH + 1))
    return {normalized[start : start + _SHINGLE_LENGTH] for start in starts}


def _get_file_name(image: Photo) -> str:
    return PurePosixPath(unquote(urlsplit(image.url or image.path or "").path)).name


def _make_ids_unique(images: Iterable[Photo]) -> list[Photo]:
    images_by_id: dict[str, Photo] = {}
    for image in images:
        candidates = [image.id, *(f"{image.id} ({number})" for number in range(2, MAX_IMAGES + 1))]
        image_id = next(candidate for candidate in candidates if candidate not in images_by_id)
        images_by_id[image_id] = image.model_copy(update={"id": image_id})
    return list(images_by_id.values())
