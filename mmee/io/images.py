"""Decodes images of any supported format to upright RGB."""

import math
import re
import struct
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, cast

from PIL import ExifTags, Image, ImageCms, ImageOps
from PIL.JpegImagePlugin import JpegImageFile
from w3lib.url import parse_data_uri

from mmee.document import Photo
from mmee.errors import InputError
from mmee.io.image_metadata import read_caption, read_orientation

# Pillow reads more formats, but some of its other decoders run external programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "PPM", "JPEG2000")
MAX_PIXELS = 160_000_000
_TOO_LARGE = f"it exceeds the limit of {MAX_PIXELS:,} pixels"
_HEIF_SUFFIXES = (".heic", ".heif", ".hif")
# Stricter than Pillow's prefix tests, which accept a text that starts with "BM" or "P1".
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG\r\n|RIFF....WEBP|GIF8[79]a|II[*+]\0|MM\0[*+]|BM.{12}[\x0c-\x7c]\0\0\0"
    rb"|P[1-6]\s+(?:#[^\n]*\n\s*)*\d+\s+\d+\s|\0\0\0\x0cjP  |\xff\x4f\xff\x51"
    rb"|\0...ftyp(?:avi[fs]|hei[cxms]|hev[cxms]|mif1|msf1)",
    re.DOTALL,
)
_WORKING_SIDE = 512  # no backbone has a larger input


@dataclass
class DecodedImage:
    """Upright RGB `pixels`, possibly downscaled, with the `width` and `height` of the upright, full-size image."""

    pixels: Image.Image
    width: int
    height: int

    def as_data_uri(self, longest_side: int = 720) -> str:
        """Return a WebP thumbnail of at most `longest_side` pixels, without metadata."""
        # Pillow's `thumbnail` rounds the short side of a strip such as 5000 by 1 to 0, which cannot be encoded.
        scale = min(1, longest_side / max(self.pixels.size))
        width, height = (max(1, round(side * scale)) for side in self.pixels.size)
        thumbnail = self.pixels.resize((width, height), reducing_gap=2)
        encoded = BytesIO()
        thumbnail.save(encoded, "WEBP", quality=60, method=2, exif=b"", xmp=b"", icc_profile=b"")
        return f"data:image/webp;base64,{b64encode(encoded.getvalue()).decode()}"


def has_image_suffix(path: Path) -> bool:
    """Whether the suffix of `path` is that of a supported image format."""
    suffix = path.suffix.lower()
    return suffix in _HEIF_SUFFIXES or Image.registered_extensions().get(suffix) in FORMATS


def is_image_content(head: bytes) -> bool:
    """Whether `head`, the first 32 or more bytes of a file, starts with the signature of a supported image format."""
    return _SIGNATURE.match(head) is not None


def is_data_uri(url: str) -> bool:
    """Whether `url` has the `data:` scheme."""
    return url[:5].lower() == "data:"


def is_unfetched(image: Photo) -> bool:
    """Whether `image` has only a remote URL, and no permission to download it."""
    return image.data is None and not image.path and image.url is not None and not is_data_uri(image.url)


def read_image_size(image: Photo) -> tuple[int, int] | None:
    """Return (width, height) from the header of `image`, or None. Nothing is downloaded or decoded."""
    if not callable(image.data):
        with suppress(InputError), _open_image(image) as opened_image:
            return opened_image.size
    return None


def read_embedded_caption(image: Photo) -> str | None:
    """Return the XMP or IPTC caption in the header of `image`, or None. Nothing is downloaded or decoded."""
    if not callable(image.data):
        with suppress(InputError), _open_image(image) as opened_image:
            return read_caption(opened_image)
    return None


def decode_image(image: Photo, max_pixels: int | None = None) -> DecodedImage:
    """Decode `image`, downscaled to `max_pixels` if it has more. Raises InputError with its id and the cause."""
    with _open_image(image) as opened_image:
        size = opened_image.size
        if not all(size):
            raise InputError("it has no pixels")
        if math.prod(size) > MAX_PIXELS:
            raise InputError(_TOO_LARGE)
        is_callers_image = opened_image is image.data
        if not is_callers_image:
            opened_image.draft("RGB", (_WORKING_SIDE, _WORKING_SIDE))
        opened_image.load()  # Pillow transposes a TIFF while loading it, and then removes the orientation tag
        if is_callers_image:
            orientation = opened_image.getexif().get(ExifTags.Base.Orientation, 1)
        else:
            orientation = read_orientation(opened_image)
        # Downscaling before transposing avoids a full-size copy.
        pixels = _downscale_image(_convert_to_rgb(opened_image), max_pixels)
        pixels.info = {}
        pixels.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(pixels, in_place=True)
        width, height = size[::-1] if orientation in (5, 6, 7, 8) else size
        return DecodedImage(pixels, width, height)


@contextmanager
def _open_image(image: Photo) -> Iterator[Image.Image]:
    """Any failure, also while the image is in use, becomes an InputError that names it."""
    try:
        if isinstance(image.data, Image.Image):
            yield image.data
        else:
            with _open_source(image) as file, _read_header(file) as opened_image:
                yield opened_image
        return
    except Image.DecompressionBombError:
        cause = _TOO_LARGE
    except Exception as error:  # Pillow's decoders raise errors of many types on a damaged file
        cause = getattr(error, "strerror", None) or str(error)
    location = image.path or (image.url and not is_data_uri(image.url) and image.url)
    raise InputError(f"image {image.id}{f' ({location})' if location else ''}: {cause}")


def _open_source(image: Photo) -> BinaryIO:
    if isinstance(image.data, bytes):
        return BytesIO(image.data)
    if callable(image.data):
        return BytesIO(image.data())
    if not image.path:
        for uri in (image.url, getattr(image, "preview", None)):
            if isinstance(uri, str) and is_data_uri(uri):
                return BytesIO(parse_data_uri(uri).data)
        raise InputError("it was not fetched" if image.url else "it has no path and no url")
    if not Path(image.path).is_file():
        raise InputError("no such file")
    return Path(image.path).open("rb")


class _JpegWithoutExif(JpegImageFile):
    """Pillow parses a JPEG's EXIF block on opening, for its resolution, and warns if the block is damaged."""

    def getexif(self) -> Image.Exif:
        return Image.Exif()


def _read_header(file: BinaryIO) -> Image.Image:
    """Open `file` with the plugin that accepts its content.

    `Image.open` warns about sizes within MAX_PIXELS, and would need HEIF registered for the whole process.
    """
    head = file.read(64)
    if head[4:8] == b"ftyp" and is_image_content(head) and not re.search(b"avi[fs]", head):
        from pillow_heif import HeifImageFile

        file.seek(0)
        return HeifImageFile(file)  # type: ignore[no-untyped-call]
    for format_name in FORMATS:
        if format_name not in Image.OPEN:
            Image.init()
        factory, accepts = Image.OPEN[format_name]
        with suppress(SyntaxError, IndexError, TypeError, struct.error):  # how a plugin rejects another format
            if accepts and accepts(head[:16]) is True:
                file.seek(0)
                return _JpegWithoutExif(file) if format_name == "JPEG" else factory(file, "")
    raise InputError(f"not an image, or not one of {', '.join(FORMATS)}, HEIC")


def _downscale_image(image: Image.Image, max_pixels: int | None) -> Image.Image:
    """Return a copy of `image` whose sides are under 4 * _WORKING_SIDE, with at most `max_pixels` pixels."""
    x_factor, y_factor = (max(1, side // (2 * _WORKING_SIDE)) for side in image.size)
    image = image.reduce((x_factor, y_factor))
    if max_pixels is None or math.prod(image.size) <= max_pixels:
        return image
    scale = math.sqrt(max_pixels / math.prod(image.size))
    width, height = (max(1, int(side * scale)) for side in image.size)
    return image.resize((width, height), Image.Resampling.BICUBIC)


def _convert_to_rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F":  # levels range from 0 to 1, unless the maximum is higher
        scale = 255 / max(1.0, cast(float, image.getextrema()[1]))
        image = image.point(lambda level: level * scale).convert("L")
    elif image.mode.startswith("I"):
        image = image.convert("I").point(lambda level: level / 257).convert("L")
        if "transparency" in image.info:
            image.info["transparency"] //= 257
    elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):  # with a damaged profile, the colours are approximate
            srgb_profile = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, BytesIO(profile), srgb_profile, outputMode="RGB") or image
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")
