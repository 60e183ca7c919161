"""Lists of images with their captions and no event labels, which train the alignment."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path

from mmee.errors import InputError
from mmee.events import Result
from mmee.io.corpora.files import (
    JSON_SUFFIXES,
    ImageFinder,
    Row,
    SkipHandler,
    has_suffix,
    iter_json_rows,
    list_files,
    log_skipped,
    select_label_files,
    wrap_format_errors,
)
from mmee.io.corpora.tokens import split_lines
from mmee.io.images import has_image_suffix
from mmee.io.spreadsheet import normalize_name, read_table
from mmee.io.text_files import read_text

_URL_KEYS = ("url", "imageurl")
_IMAGE_KEYS = ("image", "path", "imagepath", "file", "filename", "filepath", "imagename", *_URL_KEYS)
_CAPTION_KEYS = ("caption", "cap", "text", "title")


def _iter_json_entries(path: Path) -> Iterator[tuple[str, Row]]:
    for location, row in iter_json_rows(path):
        if not all(isinstance(images, dict) for images in row.values()):
            yield location, row
            continue
        # The VOA layout: by article id, then by image number.
        for article_id, images in row.items():
            for number, image in images.items():
                image_location = f"{path}: {article_id}: {number}"
                with wrap_format_errors(image_location, "VOA"):
                    entry = {**image, "image": f"{article_id}_{number}", "doc_id": article_id}
                yield image_location, entry


def _iter_table_entries(path: Path, on_skip: SkipHandler) -> Iterator[tuple[str, Row]]:
    text = read_text(path)
    lines = [(number, line) for number, line in enumerate(split_lines(text), 1) if line.strip()]
    # The Flickr8k token file has no header, and numbers each image's captions after a #.
    if lines and "\t" in lines[0][1] and has_image_suffix(Path(re.split("[\t#]", lines[0][1])[0])):
        for number, line in lines:
            image, _, caption = line.partition("\t")
            yield f"{path}:{number}", {"image": re.sub(r"#\d+$", "", image), "caption": caption}
        return
    try:
        table = read_table(BytesIO(text.encode()), [_IMAGE_KEYS, _CAPTION_KEYS])
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for row in table.rows:
        if row.error:
            on_skip(f"{path}:{row.line_number}: {row.error}")
        else:
            yield (
                f"{path}:{row.line_number}",
                dict.fromkeys(table.header) | dict(zip(table.header, row.cells, strict=False)),
            )


def _get_first_value(entry: Row, keys: Sequence[str]) -> str:
    values = ((entry.get(key) or "").strip() for key in keys)
    return next(filter(None, values), "")


def _build_fields(name: str, entry: Row, list_path: Path, image_finder: ImageFinder) -> Row:
    image = {"url": _get_first_value(entry, _URL_KEYS) or None}
    if re.match("https?://", name):
        image["url"] = name
    else:
        # VOA's file names have an underscore for each dot of the article id.
        spellings = [name] if has_image_suffix(Path(name)) else [name, name.replace(".", "_")]
        candidates = [image_finder.find_image(spelling, list_path) for spelling in spellings]
        existing_paths = (candidate for candidate in candidates if Path(candidate).is_file())
        image["path"] = next(existing_paths, None if image["url"] else candidates[0])
    return {"id": name, "images": [image]} | ({"doc_id": entry["docid"]} if entry.get("docid") else {})


def read_captions(paths: Sequence[Path], on_skip: SkipHandler = log_skipped) -> list[Result]:
    """Read one document for each image in the lists in `paths`. An entry that cannot be used goes to `on_skip`.

    An image's first caption becomes its `caption`, and any others become the document's text.
    """
    files = list_files(paths)
    image_finder = ImageFinder(files)
    fields_by_name: dict[str, Row] = {}
    captions_by_name: dict[str, list[str]] = defaultdict(list)
    for path in select_label_files(paths, files, (*JSON_SUFFIXES, ".csv", ".tsv", ".txt")):
        entries = _iter_json_entries(path) if has_suffix(path, JSON_SUFFIXES) else _iter_table_entries(path, on_skip)
        for location, raw_entry in entries:
            with wrap_format_errors(location, "caption list"):
                entry = {normalize_name(key): value for key, value in raw_entry.items()}
                if entry.keys().isdisjoint(_IMAGE_KEYS) or entry.keys().isdisjoint(_CAPTION_KEYS):
                    raise ValueError("an entry needs an image and a caption")
                name = _get_first_value(entry, _IMAGE_KEYS)
                if not name:
                    on_skip(f"{location}: the image name is empty")
                    continue
                if name not in fields_by_name:
                    fields_by_name[name] = _build_fields(name, entry, path, image_finder)
                if caption := _get_first_value(entry, _CAPTION_KEYS):
                    captions_by_name[name].append(caption)
    documents = []
    for name, fields in fields_by_name.items():
        captions = captions_by_name[name]
        fields["images"][0]["caption"] = captions[0] if captions else None
        documents.append(Result.model_validate(fields | {"text": "\n\n".join(captions[1:]), "labelled": []}))
    return documents
