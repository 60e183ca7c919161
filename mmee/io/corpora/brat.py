"""The brat standoff format (Stenetorp et al. 2012): a `.txt` file, and its annotations in an `.ann` file."""

import re
from codecs import BOM_UTF8
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from mmee.events import Result
from mmee.io.corpora.files import (
    Row,
    SkipHandler,
    log_skipped,
    read_file_groups,
    skip_inconsistent,
    wrap_format_errors,
)
from mmee.io.corpora.names import normalize_ace_type
from mmee.io.corpora.tokens import fill_span_texts, split_lines
from mmee.io.text_files import UTF8_ADVICE, decode_text

_TEXT_BOUND_LINE = re.compile(r"(T\S*)\s+\S+ (\d+ \d+(?:;\d+ \d+)*)\s(.*)")
_EVENT_LINE = re.compile(r"(E\S*)((?:\s+\S+:\S+)+)\s*")


@dataclass
class _TextBound:
    fragments: list[tuple[int, int]]
    quoted_text: str

    def matches_text(self, text: str) -> bool:
        if not all(start < end <= len(text) for start, end in self.fragments):
            return False
        covered_text = "".join(text[start:end] for start, end in self.fragments)
        return "".join(covered_text.split()) == "".join(self.quoted_text.split())


@dataclass
class _EventLine:
    location: str
    type: str
    trigger_id: str
    arguments: list[tuple[str, str]]  # role and annotation id


def _parse_annotations(path: PurePath, content: bytes) -> tuple[dict[str, _TextBound], dict[str, _EventLine]]:
    text_bounds = {}
    event_lines = {}
    with wrap_format_errors(str(path), "brat"):
        lines = split_lines(decode_text(content, advice=UTF8_ADVICE))
    for number, line in enumerate(lines, 1):
        location = f"{path}:{number}"
        with wrap_format_errors(location, "brat"):
            if match := _TEXT_BOUND_LINE.fullmatch(line):
                fragments = [(int(start), int(end)) for start, end in map(str.split, match[2].split(";"))]
                text_bounds[match[1]] = _TextBound(fragments, match[3])
            elif match := _EVENT_LINE.fullmatch(line):
                (type_name, trigger_id), *arguments = (field.rpartition(":")[::2] for field in match[2].split())
                event_lines[match[1]] = _EventLine(location, type_name, trigger_id, arguments)
            elif line.strip() and line[0] not in "RAMN#*":
                raise ValueError("the line is no span, event, relation, attribute or note")
    return text_bounds, event_lines


def _decode_annotated_text(content: bytes, text_bounds: Collection[_TextBound]) -> tuple[str, str]:
    """Return the text and the padding that makes the offsets of most `text_bounds` index `padding + text`.

    Tools differ on whether a carriage return or a byte order mark counts as a character.
    """
    decoded = decode_text(content, advice=UTF8_ADVICE)
    paddings = ["", " "] if content.startswith(BOM_UTF8) else [""]
    candidates = [(text, padding) for text in (decoded, decoded.replace("\r\n", "\n")) for padding in paddings]

    def count_matches(candidate: tuple[str, str]) -> int:
        padded_text = candidate[1] + candidate[0]
        return sum(bound.matches_text(padded_text) for bound in text_bounds)

    return max(dict.fromkeys(candidates), key=count_matches)


def _normalize_role(role: str, roles: Collection[str]) -> str:
    """brat numbers a repeated role, as `Theme2`, and its ACE configuration appends `-Arg` to some roles."""
    unnumbered = role.rstrip("0123456789")
    return unnumbered.removesuffix("-Arg") if unnumbered in roles or unnumbered.endswith("-Arg") else role


def _read_document(document_id: str, path: PurePath, contents: dict[str, bytes], on_skip: SkipHandler) -> Result:
    text_bounds, event_lines = _parse_annotations(path, contents[".ann"])
    with wrap_format_errors(str(path.with_suffix(".txt")), "brat"):
        text, padding = _decode_annotated_text(contents[".txt"], text_bounds.values())
    padded_text = padding + text

    def get_span(annotation_id: str) -> Row:
        """An event stands for its trigger, and a discontinuous span for its whole extent."""
        bound_id = event_lines[annotation_id].trigger_id if annotation_id in event_lines else annotation_id
        bound = text_bounds.get(bound_id)
        if bound is None:
            raise ValueError(f"no span has the id {bound_id}")
        if not bound.matches_text(padded_text):
            raise ValueError(f"the text at the offsets of {bound_id} is not {bound.quoted_text!r}; was it changed?")
        end = max(end for _, end in bound.fragments)
        return {"start": max(0, min(bound.fragments)[0] - len(padding)), "end": end - len(padding)}

    events = []
    for line in event_lines.values():
        with skip_inconsistent(line.location, on_skip):
            mention: Row = {"trigger": get_span(line.trigger_id), "arguments": []}
            roles = [role for role, _ in line.arguments]
            for role, annotation_id in line.arguments:
                with skip_inconsistent(f"{line.location}: argument {role}", on_skip):
                    mention["arguments"].append({"role": _normalize_role(role, roles), **get_span(annotation_id)})
            events.append({"type": normalize_ace_type(line.type), "text_mentions": [mention]})
    return fill_span_texts(Result.model_validate({"id": document_id, "text": text, "events": events}))


def read_brat(paths: Sequence[Path], on_skip: SkipHandler = log_skipped) -> list[Result]:
    """Read the files, directories or tar archives in `paths`. Inconsistent annotations go to `on_skip`."""
    groups = read_file_groups(paths, (".ann", ".txt"))
    stems_are_unique = len({path.stem for path in groups}) == len(groups)
    return [
        _read_document(path.stem if stems_are_unique else path.with_suffix("").as_posix(), path, contents, on_skip)
        for path, contents in groups.items()
    ]
