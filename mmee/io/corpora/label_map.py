"""Maps from a corpus's event types and roles to those of an ontology."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from mmee.entities import Participant
from mmee.errors import InputError
from mmee.events import ImageArgument, Result, TextArgument
from mmee.io.corpora.names import iter_type_ancestors, normalize_ace_type, normalize_label
from mmee.io.text_files import read_text

WIKIEVENTS_TO_ACE = Path(__file__).parent / "wikievents-ace.tsv"


@dataclass
class TypeMapping:
    """The target `type` of one corpus type, and the target of each of its normalised `roles`."""

    type: str
    roles: dict[str, str] = field(default_factory=dict)

    def get_role(self, corpus_role: str) -> str | None:
        """Return the target of `corpus_role`, or None if it has none."""
        return self.roles.get(normalize_label(corpus_role))


class LabelMap(dict[str, TypeMapping]):
    """Mappings by normalised corpus type."""

    def find_mapping(self, corpus_type: str) -> TypeMapping | None:
        """Return the mapping of `corpus_type` or else of its nearest ancestor."""
        mappings = (self.get(normalize_label(name)) for name in iter_type_ancestors(corpus_type))
        return next(filter(None, mappings), None)

    def rename_labels(self, documents: Iterable[Result]) -> int:
        """Rename the mapped types and roles of `documents` in place, and return the number of mapped events."""
        mapped_count = 0
        for event in (event for document in documents for event in document.events):
            if mapping := self.find_mapping(event.type):
                mapped_count += 1
                event.type = mapping.type
                fillers: list[TextArgument | ImageArgument | Participant] = [*(event.participants or ())]
                fillers += (argument for mention in event.text_mentions for argument in mention.arguments)
                fillers += (argument for mention in event.image_mentions for argument in mention.arguments)
                for filler in fillers:
                    filler.role = mapping.get_role(filler.role) or filler.role
        return mapped_count


def read_label_map(path: Path) -> LabelMap:
    """Read `path`, whose lines are a corpus type, its role, a type and that type's role; or only the two types."""
    label_map = LabelMap()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = line.split("\t") if "\t" in line else re.split(r"[\s,;]", line)
        fields = list(filter(None, (cell.strip().strip('"') for cell in cells)))
        if not fields or line.startswith("#"):
            continue
        if len(fields) not in (2, 4):
            raise InputError(
                f"{path}:{number}: expected a corpus type or verb, its role, a type and that type's role, "
                f"or only the two types; got {len(fields)} fields"
            )
        target_type = normalize_ace_type(fields[len(fields) // 2])
        mapping = label_map.setdefault(normalize_label(fields[0]), TypeMapping(target_type))
        if mapping.type != target_type:
            raise InputError(f"{path}:{number}: {fields[0]} is both {mapping.type} and {target_type}")
        if len(fields) == 4:
            mapping.roles[normalize_label(fields[1])] = fields[3]
    return label_map
