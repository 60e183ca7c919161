import os
import struct
from io import BytesIO
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from mmee import InputError, Photo
from mmee.io.images import FORMATS, decode_image, is_image_content
from mmee.io.validation import load_document, validate_input

pytestmark = pytest.mark.filterwarnings("error")


def encode_image(image, format_name, **options):
    buffer = BytesIO()
    image.save(buffer, format_name, **options)
    return buffer.getvalue()


def get_colour(decoded_image, x, y):
    return decoded_image.pixels.getpixel((int(x * decoded_image.pixels.width), int(y * decoded_image.pixels.height)))


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_decoded_upright(format_name, orientation):
    stored = Image.new("RGB", (60, 40), "white")
    stored.paste("red", (0, 0, 30, 20))
    stored.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(stored)
    decoded_image = decode_image(Photo(data=encode_image(stored, format_name, exif=stored.getexif())))
    assert (decoded_image.width, decoded_image.height) == upright.size
    assert np.abs(np.asarray(decoded_image.pixels, float) - np.asarray(upright)).mean() < 8


def test_a_large_image_is_downscaled_and_reports_its_full_size():
    stored = Image.new("RGB", (4000, 3000))
    stored.getexif()[0x0112] = 6
    decoded_image = decode_image(Photo(data=encode_image(stored, "JPEG", exif=stored.getexif())))
    assert (decoded_image.width, decoded_image.height, decoded_image.pixels.size) == (3000, 4000, (750, 1000))


@pytest.mark.parametrize(
    ("image", "format_name", "colour"),
    [
        (Image.fromarray(np.full((8, 8), 100 * 257, np.uint16)), "PNG", (100, 100, 100)),
        (Image.fromarray(np.full((8, 8), 100 * 257, ">u2")), "TIFF", (100, 100, 100)),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("F", (8, 8), 0.4), "TIFF", (102, 102, 102)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("RGB", (8, 8), "blue").quantize(), "GIF", (0, 0, 255)),
    ],
)
def test_colours_are_preserved(image, format_name, colour):
    assert get_colour(decode_image(Photo(data=encode_image(image, format_name))), 0.5, 0.5) == pytest.approx(
        colour, abs=2
    )


def test_bad_images_name_the_file_and_the_cause(tmp_path, repository_root):
    (tmp_path / "cut.png").write_bytes((repository_root / "demo" / "example" / "march.png").read_bytes()[:3000])
    (tmp_path / "page.jpg").write_text("<html>")
    Image.new("1", (15000, 15000)).save(tmp_path / "huge.png")
    causes = {
        "cut.png": "truncated",
        "page.jpg": "not an image",
        "huge.png": "exceeds the limit",
        "no.jpg": "no such file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=rf"image p \(.*{name}\): .*{cause}"):
            decode_image(Photo(id="p", path=tmp_path / name))
    with pytest.raises(InputError, match="not fetched"):
        decode_image(Photo(url="https://example.org/p.jpg"))


def test_the_pixel_limit_holds_for_a_pillow_image_too():
    with pytest.raises(InputError, match="exceeds the limit of 160,000,000 pixels"):
        decode_image(Photo(data=Image.new("1", (16001, 10000))))


def test_an_animation_gives_its_first_frame():
    first = Image.new("RGB", (8, 8), "blue")
    second = Image.new("RGB", (8, 8), "red")
    for format_name in "GIF", "WEBP", "PNG", "AVIF":
        decoded_image = decode_image(
            Photo(data=encode_image(first, format_name, save_all=True, append_images=[second]))
        )
        assert get_colour(decoded_image, 0.5, 0.5) == pytest.approx((0, 0, 255), abs=4)


def test_the_callers_image_is_not_modified():
    image = Image.new("RGB", (6, 4))
    image.getexif()[0x0112] = 6
    assert decode_image(Photo(data=image)).pixels.size == (4, 6)
    assert (image.size, image.getexif()[0x0112]) == ((6, 4), 6)


def test_published_samples_match_their_references(repository_root):
    if not (
        directory := Path(os.environ.get("MMEE_DATA", repository_root / "../shared/data")) / "image-formats"
    ).is_dir():
        pytest.skip("no image samples in MMEE_DATA")
    pixels = {path.stem: np.asarray(decode_image(Photo(path=path)).pixels, float) for path in directory.glob("*/*.*g")}
    pairs = [(f"Landscape_{n}", "Landscape_1") for n in range(2, 9)]
    pairs += [(name, name.replace("basi", "basn")) for name in pixels if name.startswith("basi")]
    pairs += [(name, "tbwn3p08") for name in ("tbbn2c16", "tbgn2c16", "tbrn2c08", "tbbn3p08", "tbyn3p08", "tp1n3p08")]
    assert [name for name, reference in pairs if np.abs(pixels[name] - pixels[reference]).mean() > 5] == []
    assert [name for name in pixels if name.startswith("tb") and pixels[name][0, 0].min() < 255] == []


def encode_heic(image, **options):
    buffer = BytesIO()
    pillow_heif.from_pillow(image).save(buffer, **options)
    return buffer.getvalue()


def test_heic_is_decoded_by_content_without_registering_a_plugin(tmp_path):
    stored = Image.new("RGB", (64, 32), "blue")
    stored.getexif()[0x0112] = 6
    (tmp_path / "heic.jpg").write_bytes(
        encode_heic(Image.new("RGB", (64, 32), "blue"), exif=stored.getexif().tobytes())
    )
    (tmp_path / "jpeg.heic").write_bytes(encode_image(stored, "JPEG", exif=stored.getexif()))
    registered_formats = set(Image.registered_extensions().values())
    for path in tmp_path.iterdir():
        decoded_image = decode_image(Photo(path=path))
        assert (decoded_image.width, decoded_image.height) == decoded_image.pixels.size == (32, 64)
        assert get_colour(decoded_image, 0.5, 0.5) == pytest.approx((0, 0, 255), abs=6)
    assert set(Image.registered_extensions().values()) == registered_formats


def test_signatures_distinguish_images_from_text():
    image = Image.new("RGB", (8, 8))
    assert all(is_image_content(encode_image(image, format_name)[:32]) for format_name in FORMATS)
    assert is_image_content(encode_heic(image)[:32])
    assert not any(map(is_image_content, [b"BMW recalls 300 cars after a fire.", b"P1 is the first page.", b""]))


def test_a_large_image_emits_no_warning():
    assert decode_image(Photo(data=encode_image(Image.new("1", (10_000, 9_000)), "PNG"))).width == 10_000


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP"])
def test_damaged_exif_emits_no_warning_and_keeps_its_orientation(format_name):
    dangling_entry = struct.pack("<HHII", 0x010F, 2, 500, 9_999)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 3) + dangling_entry + struct.pack("<HHII", 0x0112, 3, 1, 6)
    encoded = encode_image(Image.new("RGB", (6, 4)), format_name, exif=exif)
    assert decode_image(Photo(data=encoded)).pixels.size == (4, 6)


def test_the_images_of_one_document_share_a_pixel_budget(monkeypatch):
    monkeypatch.setattr("mmee.io.validation.DECODED_PIXEL_BUDGET", 1_500_000)
    large = encode_image(Image.new("RGB", (1600, 900)), "PNG")
    small = encode_image(Image.new("RGB", (640, 640)), "PNG")
    assert load_document({"images": [large]}, 1).images["image-1"].pixels.size == (1600, 900)
    *large_images, small_image = load_document({"images": [large] * 4 + [small]}, 1).images.values()
    assert [(image.width, image.pixels.size) for image in large_images] == [(1600, (853, 480))] * 4
    assert small_image.pixels.size == (640, 640)


CAPTION = "Zoë & José march."
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:description><rdf:Alt>'
    '<rdf:li xml:lang="fr">Une marche.</rdf:li><rdf:li xml:lang="x-default">Zoë &amp; José march.</rdf:li>'
    "</rdf:Alt></dc:description></rdf:Description></rdf:RDF></x:xmpmeta>"
)


def encode_iptc_jpeg(caption):
    record = b"\x1c\x02\x78" + struct.pack(">H", len(caption)) + caption
    segment = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(record)) + record
    jpeg = encode_image(Image.new("RGB", (8, 8)), "JPEG")
    return jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment + jpeg[2:]


def read_captions(images, **fields):
    return [image.caption for image in validate_input({"images": images, **fields}, 1).document.images]


def test_an_iptc_or_xmp_caption_is_read_from_the_header():
    image = Image.new("RGB", (8, 8))
    png_info = PngImagePlugin.PngInfo()
    png_info.add_itxt("XML:com.adobe.xmp", XMP)
    files = [
        encode_iptc_jpeg(CAPTION.encode()),
        encode_iptc_jpeg(CAPTION.encode("latin-1")),
        encode_image(image, "JPEG", xmp=XMP.encode()),
        encode_image(image, "WEBP", xmp=XMP.encode()),
        encode_image(image, "PNG", pnginfo=png_info),
        encode_heic(image, xmp=XMP.encode()),
    ]
    assert read_captions(files) == [CAPTION] * len(files)


def test_an_embedded_caption_is_only_a_fallback():
    jpeg = encode_iptc_jpeg(CAPTION.encode())
    downloads = []
    images = [{"data": jpeg, "caption": "Given."}, {"data": lambda: downloads.append(1) or jpeg}, b"not an image"]
    assert read_captions(images) == ["Given.", None, None]
    assert not downloads
    assert read_captions([jpeg], events=[]) == [None]


@pytest.mark.parametrize(("size", "expected"), [((5000, 1), (720, 1)), ((1, 5000), (1, 720)), ((30, 20), (30, 20))])
def test_thumbnail_sides_are_at_least_one_pixel(size, expected):
    data_uri = decode_image(Photo(data=Image.new("RGB", size))).as_data_uri()
    assert decode_image(Photo(url=data_uri)).pixels.size == expected
