"""Reads the orientation and the caption from an opened image's EXIF, XMP and IPTC blocks."""

import struct
from contextlib import suppress

from lxml import etree
from PIL import ExifTags, Image, ImageFile, IptcImagePlugin

MAX_CAPTION_CHARACTERS = 10_000

_IPTC_CAPTION = (2, 120)
_XMP_DESCRIPTION = "{http://purl.org/dc/elements/1.1/}description"
_XMP_LIST_ITEM = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}li"
_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_EXIF_SHORT = 3
_EXIF_ENTRY_SIZE = 12


def read_orientation(image: Image.Image) -> int:
    """Return the EXIF orientation of the loaded `image`, else its XMP orientation, else 1."""
    if orientation := _parse_exif_orientation(image.info.get("exif") or b""):
        return orientation
    metadata_holder = Image.Image()
    metadata_holder.info = {key: value for key, value in image.info.items() if key != "exif"}
    return int(metadata_holder.getexif().get(ExifTags.Base.Orientation, 1))


def _parse_exif_orientation(exif: bytes) -> int | None:
    """Read this one tag, as Pillow's parser emits a warning for each damaged tag in the block."""
    while exif.startswith(b"Exif\0\0"):
        exif = exif[6:]
    byte_order = "<" if exif.startswith(b"II") else ">"
    with suppress(struct.error):
        [directory_offset] = struct.unpack_from(f"{byte_order}I", exif, 4)
        [entry_count] = struct.unpack_from(f"{byte_order}H", exif, directory_offset)
        for entry_index in range(entry_count):
            entry_offset = directory_offset + 2 + entry_index * _EXIF_ENTRY_SIZE
            tag, value_type = struct.unpack_from(f"{byte_order}HH", exif, entry_offset)
            if tag == ExifTags.Base.Orientation:
                value_format = "H" if value_type == _EXIF_SHORT else "I"
                return int(struct.unpack_from(byte_order + value_format, exif, entry_offset + 8)[0])
    return None


def read_caption(image: Image.Image) -> str | None:
    """Return the XMP description of `image`, else its IPTC caption, else None. IPTC often has a truncated copy."""
    caption = _read_xmp_caption(image) or _read_iptc_caption(image)
    return caption if 0 < len(caption) <= MAX_CAPTION_CHARACTERS else None


def _decode_metadata(raw: bytes) -> str:
    """Writers use UTF-8 or Latin-1 and rarely declare which. Accented Latin-1 text is almost never valid UTF-8."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace")  # Latin-1 with curly quotes and dashes


def _read_xmp_caption(image: Image.Image) -> str:
    packet = image.info.get("xmp")
    if not isinstance(packet, bytes):
        return ""
    parser = etree.XMLParser(encoding="utf-8", recover=True, resolve_entities=False)
    try:
        root = etree.fromstring(_decode_metadata(packet).strip("\0").encode(), parser)
    except etree.XMLSyntaxError:
        return ""
    for element in root.iter(etree.Element) if root is not None else ():
        if caption := element.get(_XMP_DESCRIPTION, "").strip():
            return caption
        if element.tag == _XMP_DESCRIPTION:
            translations = sorted(element.iter(_XMP_LIST_ITEM), key=lambda item: item.get(_XML_LANGUAGE) != "x-default")
            return next(filter(None, ((item.text or "").strip() for item in (*translations, element))), "")
    return ""


def _read_iptc_caption(image: Image.Image) -> str:
    if not isinstance(image, ImageFile.ImageFile):
        return ""
    caption = (IptcImagePlugin.getiptcinfo(image) or {}).get(_IPTC_CAPTION) or b""
    parts = caption if isinstance(caption, list) else [caption]
    return _decode_metadata(b" ".join(filter(None, parts))).replace("\0", "").strip()
