"""Images and their boxes inside an HTML page."""

from typing import NamedTuple

from mmee.document import Photo
from mmee.errors import InputError
from mmee.events import Box
from mmee.io.images import decode_image

MAX_SIDE = 720


class EmbeddedImage(NamedTuple):
    data_uri: str | None  # None if the image cannot be decoded
    size: tuple[int, int] | None  # the width and height that box coordinates refer to


def embed_image(image: Photo, max_side: int = MAX_SIDE) -> EmbeddedImage:
    """Re-encode `image` at up to `max_side` pixels, so that a page gets its pixels and none of its metadata."""
    recorded_size = (image.width, image.height) if image.width and image.height else None
    try:
        decoded = decode_image(image)
    except InputError:
        return EmbeddedImage(None, recorded_size)
    return EmbeddedImage(decoded.as_data_uri(max_side), recorded_size or (decoded.width, decoded.height))


def format_box_style(box: Box, image_size: tuple[int, int]) -> str:
    """Return CSS that positions `box` in percent of `image_size`, with the space above it as `--space-above`."""
    x1, y1, x2, y2 = (min(max(edge, 0), side) / side for edge, side in zip(box, image_size * 2, strict=True))
    return f"left:{x1:.2%};top:{y1:.2%};width:{x2 - x1:.2%};height:{y2 - y1:.2%};--space-above:{100 * y1:.2f}cqh"
