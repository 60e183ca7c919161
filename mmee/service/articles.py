"""Converts a request's body to a document that names no local file and is within the service's limits."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from mmee.document import Document, Photo
from mmee.errors import InputError, format_validation_error
from mmee.io import read_html
from mmee.io.image_access import ImageAccessPolicy
from mmee.io.images import is_data_uri, read_image_size
from mmee.io.json_values import MAX_LINE_VALUES, parse_json_values
from mmee.io.validation import MAX_CHARACTERS, check_size
from mmee.io.web import is_url

MAX_BODY_BYTES = 32_000_000
MAX_IMAGES = 32
MAX_IMAGE_PIXELS = 64_000_000
_FETCH_THREAD_COUNT = 8
# The other fields through which a document can supply an image.
_FORBIDDEN_IMAGE_FIELDS = ("path", "data", "preview")
_EXAMPLE: dict[str, Any] = {
    "id": "ferry",
    "date": "2026-03-04",
    "text": "Police arrested two men outside the town hall on Monday, and one officer was injured.",
}


class ImageRequest(BaseModel):
    """An image of an article. Further fields are returned unchanged."""

    model_config = ConfigDict(
        extra="allow", strict=True, json_schema_extra={"propertyNames": {"not": {"enum": [*_FORBIDDEN_IMAGE_FIELDS]}}}
    )

    id: str | None = None
    url: str = Field(
        description=f"A `data:image/jpeg;base64,...` URI of at most {MAX_IMAGE_PIXELS:,} pixels, "
        "or an http(s) URL, which is fetched only if the service runs with `--fetch-images`."
    )
    caption: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _check_source(cls, fields: Any) -> Any:
        url = fields.get("url") if isinstance(fields, dict) else None
        has_valid_url = isinstance(url, str) and (is_data_uri(url) or is_url(url))
        if not has_valid_url or not fields.keys().isdisjoint(_FORBIDDEN_IMAGE_FIELDS):
            raise ValueError(
                'an image must be {"url": "data:image/jpeg;base64,..."} or have an http(s) url, '
                f"with none of the fields {', '.join(_FORBIDDEN_IMAGE_FIELDS)}: the service reads no local file"
            )
        return fields


class ArticleRequest(BaseModel):
    """An article, given by `text`, `images` or `html`. Further fields are returned unchanged."""

    model_config = ConfigDict(extra="allow", strict=True, json_schema_extra={"examples": [_EXAMPLE]})

    id: int | str | None = None
    title: str | None = None
    date: str | None = Field(default=None, description="The publication date in ISO 8601, which resolves 'Monday'.")
    url: str | None = Field(default=None, description="The article's address. It is never fetched.")
    language: str | None = None
    text: str | None = Field(default=None, description=f"At most {MAX_CHARACTERS:,} characters with the captions.")
    html: str | None = Field(default=None, description="A whole web page. It is read if there is no `text`.")
    images: list[ImageRequest] = Field(default=[], max_length=MAX_IMAGES)


def build_article_schema() -> dict[str, Any]:
    """Return the JSON Schema of a request's body, without references."""
    schema = ArticleRequest.model_json_schema()
    schema["properties"]["images"]["items"] = schema.pop("$defs")[ImageRequest.__name__]
    return schema


def parse_article(body: bytes, fetch_images: bool) -> Document:
    """Return the document in the JSON `body`. Remote images are downloaded if `fetch_images`. Raises InputError."""
    try:
        fields, *other_values = parse_json_values(body.decode("utf-8-sig"), MAX_LINE_VALUES)
        if other_values or not isinstance(fields, dict):
            raise InputError("the body must be one JSON object; send one request for each article")
        request = ArticleRequest.model_validate(fields)
        if request.html is not None and request.text is None:
            page = read_html(fields.pop("html"), name="page", url=request.url)
            stated_fields = {name: value for name, value in fields.items() if value is not None}
            fields = dict(page) | {"id": None, "images": page.images[:MAX_IMAGES]} | stated_fields
        document = Document.model_validate(fields)
    except UnicodeDecodeError as error:
        raise InputError(f"the body is not UTF-8: {error.reason} at byte {error.start}") from error
    except ValidationError as error:
        raise InputError(format_validation_error(error)) from error
    check_size(characters=sum(map(len, document.get_passages().values())))
    if fetch_images:
        # A slow server would delay every request of a batch if the extractor downloaded the images.
        with ThreadPoolExecutor(_FETCH_THREAD_COUNT) as pool:
            document.images = list(pool.map(_download_image, document.images))
    for image in document.images:
        pixel_count = math.prod(read_image_size(image) or [0])
        if pixel_count > MAX_IMAGE_PIXELS:
            raise InputError(f"image {image.id} has {pixel_count:,} pixels; the limit is {MAX_IMAGE_PIXELS:,}")
    return document


def _download_image(image: Photo) -> Photo:
    """Only public addresses are contacted. A failure becomes a problem of the result, as in `mmee extract`."""
    image = ImageAccessPolicy(fetch=True).attach_download(image)
    if callable(image.data):
        try:
            image.data = image.data()
        except InputError as error:
            message = str(error)

            def raise_download_error() -> NoReturn:
                raise InputError(message)

            image.data = raise_download_error
    return image
