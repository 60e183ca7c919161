"""Sliding-window crops of very wide or tall images. A box is x1, y1, x2, y2 in fractions of its image."""

import math
from collections.abc import Sequence

from PIL.Image import Image

type Crop = tuple[float, float, float, float]

WHOLE_IMAGE: Crop = (0, 0, 1, 1)

_MIN_PANORAMA_ASPECT = 2.5  # beyond this, resizing to a square distorts an image more than the encoder tolerates
_CROP_ASPECT = 4 / 3  # width over height, also in a tall image: the classifier is trained mostly on landscape images
_MAX_CROP_COUNT = 9
_MIN_SHORT_SIDE = 64  # in pixels


def list_panorama_crops(width: int, height: int) -> list[Crop]:
    """Return an odd number of overlapping crops along the long side, or none if the aspect ratio is ordinary."""
    aspect = max(width, height) / min(width, height)
    if aspect < _MIN_PANORAMA_ASPECT or min(width, height) < _MIN_SHORT_SIDE:
        return []
    fraction = (_CROP_ASPECT if width > height else 1 / _CROP_ASPECT) / aspect  # of the long side
    count = min(2 * math.ceil(1 / fraction) - 1, _MAX_CROP_COUNT)
    length = max(fraction, 2 / (count + 1))
    starts = [(1 - length) * index / (count - 1) for index in range(count)]
    return [(start, 0, start + length, 1) if width > height else (0, start, 1, start + length) for start in starts]


def crop_image(image: Image, crop: Crop) -> Image:
    if crop == WHOLE_IMAGE:
        return image
    x1, y1, x2, y2 = crop
    return image.crop((x1 * image.width, y1 * image.height, x2 * image.width, y2 * image.height))


def map_box_from_crop(box: Sequence[float], crop: Crop) -> list[float]:
    """Convert a box in fractions of `crop` to fractions of the whole image."""
    x1, y1, x2, y2 = crop
    return [start + value * (end - start) for value, start, end in zip(box, (x1, y1) * 2, (x2, y2) * 2, strict=True)]
