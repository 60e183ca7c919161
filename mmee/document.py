"""The input: an article's text and its images."""

import datetime
import math
import os
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from PIL.Image import Image
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, StrictBytes, StrictInt, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

FORMAT = 2


class PassageKey(NamedTuple):
    """Identifies the string that a span's offsets index: the body text, the title or one caption."""

    caption_of: str | None = None
    in_title: bool = False


BODY = PassageKey()
TITLE = PassageKey(in_title=True)


def optional_field() -> Any:
    """Return a field that defaults to None and is then omitted from the JSON."""
    return Field(default=None, exclude_if=lambda value: value is None)


def add_source_field(fields: dict[str, Any], name: str, value: Any) -> None:
    """Store the user's `value` for the reserved `name` in `fields` as `source_NAME`, repeating the prefix if taken."""
    name = f"source_{name}"
    while name in fields:
        name = f"source_{name}"
    fields[name] = value


def is_missing(value: Any) -> bool:
    """Whether `value` is None or NaN, either of which an exported table has for an empty cell."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def _drop_missing_values(fields: dict[str, Any], model: type[BaseModel]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if not (is_missing(value) and name in model.model_fields)}


class Record(BaseModel):
    """Part of the document format. Fields that the user added are kept."""

    model_config = ConfigDict(extra="allow", arbitrary_types_allowed=True, coerce_numbers_to_str=True)


class GivenGraphs(Record):
    """User-supplied graphs of a document's text, or of an image's caption."""

    conllu: str | None = optional_field()
    amr: str | None = optional_field()


class Photo(GivenGraphs):
    """An image of a document. A bare path, bytes or Pillow image is accepted as one with no caption."""

    id: str = ""
    path: str | None = optional_field()
    url: str | None = optional_field()
    caption: str | None = optional_field()
    width: PositiveInt | None = optional_field()
    height: PositiveInt | None = optional_field()
    # A callable downloads the bytes on demand. A file cannot hold a callable, so it cannot authorise a download.
    data: SkipJsonSchema[StrictBytes | Image | Callable[[], bytes] | None] = Field(
        default=None, exclude=True, repr=False
    )

    @model_validator(mode="before")
    @classmethod
    def _convert_source(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return _drop_missing_values(value, cls)
        if isinstance(value, str | os.PathLike):
            return {"path": value}
        return {"data": value} if isinstance(value, bytes | Image) else value

    @field_validator("path", mode="before")
    @classmethod
    def _convert_path(cls, path: Any) -> Any:
        return os.fspath(path) if isinstance(path, os.PathLike) else path


ImageSource = Photo | Mapping[str, Any] | str | os.PathLike[str] | bytes | Image


class Document(GivenGraphs):
    """An article. `format` is the version as read, and is in `model_fields_set` only if the input stated it."""

    format: int = FORMAT
    id: StrictInt | str | None = optional_field()
    language: str | None = optional_field()
    title: str | None = optional_field()
    date: str | None = optional_field()
    url: str | None = optional_field()
    text: str = ""
    images: list[Photo] = []

    if TYPE_CHECKING:  # the constructor accepts more types than the fields store

        def __init__(self, *, text: str = "", images: Sequence[ImageSource] = (), **fields: Any) -> None: ...

    @model_validator(mode="before")
    @classmethod
    def _normalize_fields(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        fields = _drop_missing_values(value, cls)
        if isinstance(fields.get("date"), datetime.date):
            fields["date"] = fields["date"].isoformat()
        # Format 1 passed these through with any type.
        for name in ("title", "date", "url"):
            if not isinstance(fields.get(name, ""), str):
                add_source_field(fields, name, fields.pop(name))
        version = fields.get("format", FORMAT)
        if not isinstance(version, int | float) and not str(version).replace(".", "").isdigit():
            add_source_field(fields, "format", fields.pop("format"))
        return fields

    @field_validator("format")
    @classmethod
    def _check_format(cls, version: int) -> int:
        if not 1 <= version <= FORMAT:
            raise ValueError(f"this release reads formats 1 to {FORMAT}, got {version}; a newer mmee may read it")
        return version

    @field_validator("images")
    @classmethod
    def _assign_image_ids(cls, images: list[Photo]) -> list[Photo]:
        images = [
            image.model_copy(update={"id": image.id or f"image-{image_number}"})
            for image_number, image in enumerate(images, 1)
        ]
        for image_id, count in Counter(image.id for image in images).items():
            if count > 1:
                raise ValueError(f"{count} images have the id {image_id!r}")
        return images

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if not self.model_fields_set & {"text", "images"}:
            raise ValueError("a document needs 'text' or 'images'")
        return self

    def __iter__(self) -> Generator[tuple[str, Any]]:
        """Yield (name, value) pairs. An unstated `format` is omitted, so that it stays unstated in a copy."""
        is_format_stated = "format" in self.model_fields_set
        yield from (item for item in super().__iter__() if is_format_stated or item[0] != "format")

    def get_passages(self) -> dict[PassageKey, str]:
        """Return the title if there is one, the body text, and each non-empty caption, in that order."""
        title = {TITLE: self.title} if self.title else {}
        captions = {PassageKey(caption_of=image.id): image.caption for image in self.images if image.caption}
        return title | {BODY: self.text} | captions
