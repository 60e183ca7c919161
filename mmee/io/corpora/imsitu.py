"""imSitu (Yatskar et al. 2016) and SWiG (Pratt et al. 2020), which adds a box to each role."""

from collections.abc import Sequence
from pathlib import Path

from mmee.errors import InputError, UsageError
from mmee.events import ImageArgument, Result
from mmee.io.corpora.files import (
    ImageFinder,
    Row,
    SkipHandler,
    list_files,
    load_json,
    log_skipped,
    select_label_files,
    skip_inconsistent,
    wrap_format_errors,
)
from mmee.io.corpora.label_map import TypeMapping, read_label_map

_M2E2_MAP_NAME = "ace_sr_mapping.txt"


def find_verb_map(paths: Sequence[Path]) -> Path:
    """Return M2E2's verb map among the files and directories in `paths`."""
    for file in list_files(paths):
        if file.name == _M2E2_MAP_NAME:
            return file
    raise UsageError(f"give --map, a file that maps verbs to event types, such as M2E2's {_M2E2_MAP_NAME}")


def _read_arguments(entry: Row, mapping: TypeMapping, location: str, on_skip: SkipHandler) -> list[ImageArgument]:
    arguments = []
    for corpus_role, box in entry.get("bb", {}).items():
        with skip_inconsistent(f"{location}: role {corpus_role}", on_skip):
            role = mapping.get_role(corpus_role)
            if role and max(box) >= 0:  # a role that is not visible has a box of -1s
                argument = ImageArgument(role=role, box=box)
                if argument not in arguments:
                    arguments.append(argument)
    return arguments


def read_imsitu(
    paths: Sequence[Path], verb_map: Path | None = None, on_skip: SkipHandler = log_skipped
) -> list[Result]:
    """Read one document for each image of the splits in `paths`. Inconsistent annotations go to `on_skip`.

    An image whose verb is not in the file `verb_map` has no event.
    """
    files = list_files(paths)
    verb_map = verb_map or find_verb_map(paths)
    label_map = read_label_map(verb_map)
    image_finder = ImageFinder(files)
    split_files = [file for file in files if not file.name.startswith("imsitu_space")]  # the list of verbs and nouns
    documents = []
    for path in select_label_files([path for path in paths if path != verb_map] or paths, split_files, (".json",)):
        for name, entry in load_json(path, dict, "imSitu").items():
            location = f"{path}: image {name}"
            with wrap_format_errors(location, "imSitu"):
                image_id = Path(name).stem
                image = {"id": image_id, "path": image_finder.find_image(name, path)}
                image |= {key: entry.get(key) for key in ("width", "height", "verb")}
                fields: Row = {"id": image_id, "images": [image], "events": []}
                if mapping := label_map.find_mapping(entry["verb"]):
                    mention = {"image": image_id, "arguments": _read_arguments(entry, mapping, location, on_skip)}
                    fields["events"].append({"type": mapping.type, "image_mentions": [mention]})
                fields["labelled"] = ["image_events", "boxes"] if "bb" in entry else ["image_events"]
                documents.append(Result.model_validate(fields))
    if documents and not any(document.events for document in documents):
        raise InputError(f"{verb_map}: none of the images' verbs is in its first column")
    return documents
