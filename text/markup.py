"""Reads the sentences of text/written, whose labels are inline: python -m text.markup FILE checks one.

text/written/README.md describes the markup.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmee import Ontology, Result
from mmee.ontology import EventType

_ANNOTATION = re.compile(
    r"\{(?P<trigger>[^{}|]+?)(?P<realis>[?!]?)(?:\|(?:(?P<number>\d) )?(?P<type>[\w.-]+))?\}"
    r"|\[(?P<argument>[^\[\]|]+)(?P<roles>(?:\|(?:\d )?[\w-]+)+)\]"
)
_REALIS_BY_SUFFIX = {"": "actual", "?": "possible", "!": "negated"}


@dataclass
class WrittenType:
    descriptions: list[str] = field(default_factory=list)
    triggers: list[str] = field(default_factory=list)
    roles: list[list[tuple[str, str]]] = field(default_factory=list)  # each role's wordings: name and description

    def build_event_type(self, wording_index: int = 0) -> EventType:
        """Return the type with the description and the roles at `wording_index`, which wraps around."""
        roles = dict(wordings[wording_index % len(wordings)] for wordings in self.roles)
        if len(roles) < len(self.roles):  # two roles have the same alternative name
            roles = {wordings[0][0]: wordings[-1][1] for wordings in self.roles}
        description = self.descriptions[wording_index % len(self.descriptions)]
        return EventType(description=description, triggers=self.triggers, roles=roles)


@dataclass
class WrittenCorpus:
    types: dict[str, WrittenType] = field(default_factory=dict)
    documents: list[Result] = field(default_factory=list)

    def build_ontology(self, name: str, wording_index: int = 0) -> Ontology:
        """Return the ontology `name` of all types, each in its wording at `wording_index`."""
        types = {type_name: written.build_event_type(wording_index) for type_name, written in self.types.items()}
        return Ontology(name=name, media=["text"], types=types)


def _parse_sentence(line: str, block_type: str, document_id: str, language: str) -> Result:
    text = ""
    position = 0
    types: dict[str, str] = {}
    mentions: dict[str, dict[str, Any]] = {}
    for match in _ANNOTATION.finditer(line):
        text += line[position : match.start()]
        position = match.end()
        span_text = match["trigger"] or match["argument"]
        span = {"start": len(text), "end": len(text) + len(span_text), "text": span_text}
        text += span_text
        if match["trigger"]:
            number = match["number"] or "1"
            if (" " in span_text and language != "vi") or number in types:  # Vietnamese spaces its syllables
                raise ValueError("a trigger is one word, and each event has one")
            types[number] = match["type"] or block_type
            mention = mentions.setdefault(number, {"arguments": []})
            mention.update(trigger=span, realis=_REALIS_BY_SUFFIX[match["realis"]])
        for label in (match["roles"] or "").split("|")[1:]:
            number, _, role = label.rpartition(" ")
            mentions.setdefault(number or "1", {"arguments": []})["arguments"].append({"role": role, **span})
    text += line[position:]
    if re.search(r"[\[\]{}|]", text) or mentions.keys() != types.keys():
        raise ValueError("a malformed annotation, or an argument with no trigger")
    events = [{"type": types[number], "text_mentions": [mention]} for number, mention in mentions.items()]
    return Result.model_validate(
        {"id": document_id, "language": language, "text": text, "events": events, "labelled_for": [block_type]}
    )


def read_written(path: Path) -> WrittenCorpus:
    """Read the types and sentences in `path`. Raise `ValueError` with one line for each error."""
    written = WrittenCorpus()
    language = path.stem if path.parent.name == "news" else "en"
    block_type = ""
    errors = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        key, _, value = line.partition(" ")
        try:
            if key == "#":
                block_type = value.strip()
            elif key == "is:":
                written.types.setdefault(block_type, WrittenType()).descriptions = value.split(" | ")
            elif key == "triggers:":
                written.types[block_type].triggers = value.split(", ")
            elif key == "role":
                wordings = [wording.split(": ", 1) for wording in value.split(" | ")]
                written.types[block_type].roles.append([(name, description) for name, description in wordings])
            elif line.strip():
                written.documents.append(_parse_sentence(line, block_type, f"{path.stem}:{number}", language))
        except (ValueError, KeyError) as error:
            errors.append(f"{path.stem}:{number}: {error}")
    types = Ontology.load("news").types | {name: entry.build_event_type() for name, entry in written.types.items()}
    for document in written.documents:
        for name, mention in document.iter_text_mentions():
            if name not in types or any(argument.role not in types[name].roles for argument in mention.arguments):
                errors.append(f"{document.id}: {name} is not a type, or lacks one of the sentence's roles")
    if errors:
        raise ValueError("\n".join(errors))
    return written


if __name__ == "__main__":
    checked = read_written(Path(sys.argv[1]))
    print(f"{len(checked.types)} types and {len(checked.documents)} sentences")
