"""Perceptual hashes and previews of an article's images."""

from contextlib import suppress

import numpy as np
from PIL import Image

from mmee.document import Photo
from mmee.errors import InputError
from mmee.events import Result
from mmee.io.images import decode_image, is_data_uri

_MAX_HAMMING_DISTANCE = 8
_MAX_DECODED_PIXELS = 1024 * 1024
_THUMBNAIL_SIDE = 32
_MIN_STANDARD_DEVIATION = 4.0  # of the grey levels; a blank image identifies nothing
_BAND_COUNT = 4
_DCT_BASIS = np.cos(np.pi / _THUMBNAIL_SIDE * np.outer(np.arange(1, 9), np.arange(_THUMBNAIL_SIDE) + 0.5))


def hash_image(pixels: Image.Image) -> int | None:
    """Return the 64-bit DCT hash of `pixels` (Zauner 2010), or None if the image is blank."""
    thumbnail = pixels.convert("L").resize((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), Image.Resampling.LANCZOS)
    levels = np.asarray(thumbnail, dtype=np.float64)
    if levels.std() < _MIN_STANDARD_DEVIATION:
        return None
    coefficients = _DCT_BASIS @ levels @ _DCT_BASIS.T
    return int.from_bytes(np.packbits(coefficients > np.median(coefficients)).tobytes())


def is_same_image(image_hash: int, other_hash: int) -> bool:
    """Whether two hashes are of one image, up to scaling and compression."""
    return (image_hash ^ other_hash).bit_count() <= _MAX_HAMMING_DISTANCE


def split_hash_bands(image_hash: int) -> list[str]:
    """Return index keys, of which two hashes that differ in fewer than four bits share at least one."""
    return [f"{band}:{image_hash >> 16 * band & 0xFFFF}" for band in range(_BAND_COUNT)]


def embed_previews(result: Result) -> tuple[Result, dict[str, int]]:
    """Return `result` with a `preview` for each readable image, and the hashes of those images by id.

    The previews make the database independent of the image files. Nothing is downloaded.
    """
    images = []
    hashes = {}
    for image in result.images:
        preview = getattr(image, "preview", None)
        has_preview = isinstance(preview, str) and is_data_uri(preview)
        source = Photo(url=preview) if has_preview else image
        if not callable(source.data):
            with suppress(InputError):
                decoded_image = decode_image(source, _MAX_DECODED_PIXELS)
                if (image_hash := hash_image(decoded_image.pixels)) is not None:
                    hashes[image.id] = image_hash
                if not has_preview:
                    size = {"width": image.width or decoded_image.width, "height": image.height or decoded_image.height}
                    image = image.model_copy(update={"preview": decoded_image.as_data_uri(), **size})
        images.append(image)
    return result.model_copy(update={"images": images}), hashes
