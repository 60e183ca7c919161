"""Event types and their roles, from a YAML file."""

import logging
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, ValidationError, model_validator
from pydantic_core import ErrorDetails

from mmee.errors import OntologyError
from mmee.settings import Settings
from mmee.yaml_loader import YamlError, load_yaml

Medium = Literal["text", "image"]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

OPEN_TYPE = "Open"  # the one type of the built-in ontology `open`

_LOGGER = logging.getLogger(__name__)
_BUILT_IN_PATHS = {path.stem: path for path in sorted((Path(__file__).parent / "ontologies").glob("*.yaml"))}
_MAX_REPORTED_ERRORS = 3
_FILE_KEY_HINTS = {
    "name": "write one line, as in `name: hazards`",
    "extends": f"write the name of a built-in ontology ({', '.join(_BUILT_IN_PATHS)})",
    "pick": "write a list of type names, as in `pick: [Life.Die, Life.Injure]`",
    "types": "write each type's name on an indented line, and `description: ...` indented below it",
    "media": "write `media: [text]`, `media: [image]` or `media: [text, image]`",
    "format": "write `format: 1`, or omit the key",
}
_TYPE_KEY_HINTS = {
    "description": "write one line, as in `description: Water covers dry land.`",
    "triggers": "write a list of words, as in `triggers: [flood, inundate]`",
    "roles": "write each role on an indented line with its description, as in `Victim: who is hurt`",
    "pictures": "write a list of captions, as in `pictures: [a flooded street]`",
    "image_roles": "write a list of role names, as in `image_roles: [Victim]`",
}


class EventType(Settings):
    """The definition of one event type. `pictures` holds the prompts that match it in images."""

    description: Line
    triggers: list[Line] = []
    pictures: list[Line] = []
    roles: dict[Line, Line] = {}
    image_roles: list[Line] | None = None

    @model_validator(mode="after")
    def _check_image_roles(self) -> Self:
        unknown_roles = [role for role in self.image_roles or [] if role not in self.roles]
        if unknown_roles:
            raise ValueError(f"image_roles has {', '.join(unknown_roles)}, which roles does not list")
        return self


class Ontology(Settings):
    """Event types by name, and the media in which they are extracted."""

    format: Literal[1] = 1
    name: Line
    media: list[Medium] = Field(default=["text", "image"], min_length=1)
    types: dict[Line, EventType] = Field(min_length=1)

    @classmethod
    def load(cls, source: str | Path | Ontology) -> Ontology:
        """Load `source`, which is a built-in ontology's name or a YAML file's path. Raises OntologyError."""
        if isinstance(source, Ontology):
            return source
        path = _BUILT_IN_PATHS.get(source, Path(source)) if isinstance(source, str) else source
        try:
            content = path.read_bytes()
        except FileNotFoundError as error:
            built_in_names = ", ".join(_BUILT_IN_PATHS)
            raise OntologyError(f"{source}: no such file, and not a built-in ontology ({built_in_names})") from error
        except OSError as error:
            raise OntologyError(f"{source}: {error.strerror}") from error
        return cls.parse_yaml(content, str(path))

    @classmethod
    def parse_yaml(cls, content: bytes | str, source_name: str = "ontology") -> Ontology:
        """Parse an ontology file's `content`. Raises OntologyError, whose message starts with `source_name`."""
        try:
            file = _OntologyFile.model_validate(load_yaml(content))
        except YamlError as error:
            raise OntologyError(f"{source_name}:{error.line}: not valid YAML: {error.reason}") from error
        except ValidationError as error:
            messages = list(dict.fromkeys(map(_format_field_error, error.errors())))
            if len(messages) > _MAX_REPORTED_ERRORS:
                messages[_MAX_REPORTED_ERRORS:] = [f"and {len(messages) - _MAX_REPORTED_ERRORS} more"]
            raise OntologyError(f"{source_name}: {'; '.join(messages)}") from error
        types = file.get_included_types(source_name) | file.types
        if not types:
            raise OntologyError(f"{source_name}: types: give at least one type, or extends or pick")
        return cls(name=file.name, media=file.media, types=types)

    def includes_type(self, medium: Medium, type_name: str) -> bool:
        """Return whether `type_name` is extracted from `medium`."""
        event_type = self.types.get(type_name)
        return event_type is not None and medium in self.media and (medium == "text" or bool(event_type.pictures))

    def includes_open_events(self) -> bool:
        """Return whether the ontology has the type of `open`, as opposed to a custom type of the same name."""
        description = _load_built_in("open").types[OPEN_TYPE].description
        return self.includes_type("text", OPEN_TYPE) and self.types[OPEN_TYPE].description == description

    def get_roles(self, medium: Medium, type_name: str) -> list[str]:
        """Return the roles of `type_name` that are extracted from `medium`."""
        if not self.includes_type(medium, type_name):
            return []
        event_type = self.types[type_name]
        if medium == "image" and event_type.image_roles is not None:
            return event_type.image_roles
        return list(event_type.roles)

    def merge_with_training_ontology(self, trained: Ontology, keep_all: bool = False) -> Ontology:
        """Return the ontology that a model trained on `trained` scores in order to answer for this one.

        A trained name keeps its trained definition, and the wording that this overrides is logged as a warning.
        If any trained type is listed, or `keep_all` is true, the unlisted ones are scored too: without its
        class, an injury would be reported as a death.
        """
        for message in self.describe_unused_wording(trained):
            _LOGGER.warning("%s", message)
        types = dict(trained.types) if keep_all or self.types.keys() & trained.types.keys() else {}
        for name, requested in self.types.items():
            base = trained.types.get(name, requested)
            added_roles = {role: line for role, line in requested.roles.items() if role not in base.roles}
            image_roles = dict.fromkeys([*trained.get_roles("image", name), *self.get_roles("image", name)])
            changes = {
                "pictures": base.pictures or requested.pictures,
                "roles": base.roles | added_roles,
                "image_roles": list(image_roles),
            }
            types[name] = base.model_copy(update=changes)
        return Ontology(name=self.name, types=types)

    def describe_unused_wording(self, trained: Ontology) -> list[str]:
        """Return a message for each type whose wording a model trained on `trained` does not use.

        Wording that comes from a built-in ontology is not the user's, and gives no message.
        """
        messages = []
        for name, requested in self.types.items():
            base = trained.types.get(name)
            if base is None or not _find_unused_keys(requested, base, []):
                continue
            built_in_types = [_load_built_in(source).types.get(name) for source in _BUILT_IN_PATHS]
            unused_keys = _find_unused_keys(requested, base, list(filter(None, built_in_types)))
            if unused_keys:
                messages.append(
                    f"{name}: your wording of {', '.join(unused_keys)} is not used, because the model was trained on "
                    f'this type as "{base.description}" To match your wording, rename the type, as in {name}-Custom. '
                    f"To keep the trained type, copy its wording from `mmee ontology`, or write `pick: [{name}]`."
                )
        return messages


def causes_casualties(type_name: str) -> bool:
    """Return whether deaths and injuries may be part of an event of the type `type_name`."""
    is_emergency = type_name.startswith(("Disaster.", "Accident.")) and type_name != "Disaster.Rescue"
    return is_emergency or type_name in ("Conflict.Attack", "Health.Outbreak")


class _OntologyFile(Ontology):
    """A file may include a built-in ontology, whole or in part."""

    extends: Line | None = None
    pick: Annotated[list[Line], Field(min_length=1)] | None = None
    types: dict[Line, EventType] = {}

    def get_included_types(self, source_name: str) -> dict[str, EventType]:
        if not (self.extends or self.pick):
            return {}
        base_name = self.extends or "news"
        if base_name not in _BUILT_IN_PATHS:
            raise OntologyError(f"{source_name}: extends: {_FILE_KEY_HINTS['extends']}, not {base_name}")
        base_types = Ontology.load(base_name).types
        for name in self.pick or []:
            if name not in base_types:
                hint = "".join(f"; did you mean {match}?" for match in get_close_matches(name, base_types, 1, 0.4))
                raise OntologyError(f"{source_name}: pick: {base_name} has no type {name}{hint}")
        return {name: base_types[name] for name in self.pick or base_types}


@cache
def _load_built_in(name: str) -> Ontology:
    return Ontology.load(name)


def _list_wording(event_type: EventType) -> list[tuple[str, str]]:
    """Return each line that the model embeds, with the key that holds it."""
    return [
        ("description", event_type.description),
        *(("triggers", trigger) for trigger in event_type.triggers),
        *(("pictures", prompt) for prompt in event_type.pictures),
        *((f"roles.{role}", line) for role, line in event_type.roles.items()),
    ]


def _find_unused_keys(requested: EventType, trained: EventType, alternatives: list[EventType]) -> list[str]:
    """Return the keys that `trained` overrides and for which `requested` has a line that no other definition has."""
    overridden_keys = {"triggers", *(key for key, _ in _list_wording(trained))}
    known_wording = {item for event_type in (trained, *alternatives) for item in _list_wording(event_type)}
    new_keys = dict.fromkeys(key for key, line in _list_wording(requested) if (key, line) not in known_wording)
    return [key for key in new_keys if key in overridden_keys]


def _format_field_error(error: ErrorDetails) -> str:
    """Replace pydantic's message with what to write at the invalid key."""
    location = [str(part) for part in error["loc"] if part != "[key]"]
    if not location:
        return "write keys and values, such as `name: hazards` and, on the next line, `extends: news`"
    is_type_key = location[0] == "types" and len(location) > 2
    hints = _TYPE_KEY_HINTS if is_type_key else _FILE_KEY_HINTS
    key = location[2 if is_type_key else 0]
    if key not in hints:
        matches = get_close_matches(key.lower(), hints, 1)
        reason = f"unknown key; write {matches[0]}" if matches else f"unknown key; the keys here are {', '.join(hints)}"
    elif error["type"] == "value_error":
        reason = error["msg"].removeprefix("Value error, ")
    elif error["type"] == "missing":
        reason = f"missing; {hints[key]}"
    elif error["type"] == "string_type" and not isinstance(error["input"], list | dict | None):
        reason = f"{error['input']} is not read as text; put it in quotes"
    else:
        reason = hints[key]
    return f"{'.'.join(location)}: {reason}"
