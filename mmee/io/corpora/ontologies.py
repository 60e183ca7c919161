"""Fits a corpus's labels to an ontology, and derives the ontology that a corpus is labelled for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from io import BytesIO
from typing import Any

from ruamel.yaml import YAML

from mmee.entities import Participant
from mmee.events import Event, ImageArgument, ImageMention, Result, TextArgument, TextMention
from mmee.io.corpora.label_map import LabelMap
from mmee.io.corpora.names import LEVEL_SEPARATOR, find_spelling, find_type
from mmee.ontology import EventType, Medium, Ontology

type LabelInventory = dict[Medium, dict[str, dict[str, None]]]  # each medium's types, and their roles in order


class _LabelFitter:
    def __init__(self, ontology: Ontology, fallback_map: LabelMap) -> None:
        self.removed: Counter[str] = Counter()
        self._ontology = ontology
        self._fallback_map = fallback_map
        self._get_type = cache(self._find_type)
        self._get_role = cache(self._find_role)

    def _find_type(self, corpus_type: str) -> str | None:
        type_name = find_type(corpus_type, self._ontology.types)
        mapping = self._fallback_map.find_mapping(corpus_type)
        return type_name or (find_spelling(mapping.type, self._ontology.types) if mapping else None)

    def _find_role(self, medium: Medium, corpus_type: str, corpus_role: str) -> str | None:
        roles = self._ontology.get_roles(medium, self._get_type(corpus_type) or "")
        mapping = self._fallback_map.find_mapping(corpus_type)
        # ACE's Time-Within is a Time.
        candidates = [corpus_role, corpus_role.partition("-")[0], mapping.get_role(corpus_role) if mapping else None]
        return next(filter(None, (find_spelling(name, roles) for name in candidates if name)), None)

    def _fit_roles[T: (TextArgument, ImageArgument, Participant)](
        self, medium: Medium, corpus_type: str, arguments: list[T]
    ) -> dict[int, T]:
        """Return the `arguments` that fit, renamed, by their former index."""
        roles = (self._get_role(medium, corpus_type, argument.role) for argument in arguments)
        return {index: arguments[index].model_copy(update={"role": role}) for index, role in enumerate(roles) if role}

    def _fit_mentions(self, medium: Medium, corpus_type: str, mentions: list[Any]) -> list[dict[int, int]]:
        """Fit `mentions` in place. Return each remaining one's new argument indices by their former index."""
        if not self._ontology.includes_type(medium, self._get_type(corpus_type) or ""):
            self.removed.update([corpus_type] * len(mentions))
            mentions.clear()
        index_maps = []
        for mention in mentions:
            fitted = self._fit_roles(medium, corpus_type, mention.arguments)
            unfitted = (argument for index, argument in enumerate(mention.arguments) if index not in fitted)
            self.removed.update(f"role {argument.role}" for argument in unfitted)
            mention.arguments = list(fitted.values())
            index_maps.append({former_index: index for index, former_index in enumerate(fitted)})
        return index_maps

    def fit_event(self, event: Event) -> None:
        text_maps = self._fit_mentions("text", event.type, event.text_mentions)
        image_maps = self._fit_mentions("image", event.type, event.image_mentions)
        if not (text_maps and image_maps):
            event.links = []
        for link in event.links:
            text_map = text_maps[link.text_mention]
            image_map = image_maps[link.image_mention]
            link.arguments = [
                (text_map[text], image_map[image])
                for text, image in link.arguments
                if text in text_map and image in image_map
            ]
        if event.participants:
            event.participants = list(self._fit_roles("text", event.type, event.participants).values())
        event.type = self._get_type(event.type) or event.type


def fit_labels(documents: Iterable[Result], ontology: Ontology, fallback_map: LabelMap | None = None) -> Counter[str]:
    """Rename the labels of `documents` in place as `ontology` spells them. Remove the others, and count them by name.

    `fallback_map` is consulted for a type or role that fits no name of `ontology`.
    """
    fitter = _LabelFitter(ontology, fallback_map or LabelMap())
    for document in documents:
        for event in document.events:
            fitter.fit_event(event)
        document.events = [event for event in document.events if event.text_mentions or event.image_mentions]
    return fitter.removed


def collect_labels(documents: Iterable[Result]) -> LabelInventory:
    """Return the types and roles that occur in each medium of `documents`."""
    inventory: LabelInventory = defaultdict(lambda: defaultdict(dict))
    for document in documents:
        mentions: list[tuple[str, TextMention | ImageMention]]
        mentions = [*document.iter_text_mentions(), *document.iter_image_mentions()]
        for type_name, mention in mentions:
            roles = inventory["text" if isinstance(mention, TextMention) else "image"][type_name]
            roles.update((argument.role, None) for argument in mention.arguments)
    return inventory


def _describe_name(name: str) -> str:
    """`Attack:PatchVulnerability` gives "attack patch vulnerability"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", LEVEL_SEPARATOR.sub(" ", name)).lower().split()
    return " ".join(dict.fromkeys(word for word in words if word != "unspecified")) or name


def build_ontology(name: str, inventory: LabelInventory, base: Ontology) -> Ontology:
    """Return an ontology `name` with exactly the labels of `inventory`.

    Descriptions come from `base` or, for a label that it lacks, from the label's name.
    """
    text_types = inventory.get("text", {})
    image_types = inventory.get("image", {})
    types = {}
    for type_name in sorted(filter(str.strip, text_types | image_types)):
        definition = base.types.get(type_name) or EventType(description=_describe_name(type_name))
        roles = filter(str.strip, text_types.get(type_name, {}) | image_types.get(type_name, {}))
        fields: dict[str, Any] = {"pictures": [], "image_roles": None}
        fields["roles"] = {role: definition.roles.get(role) or _describe_name(role) for role in roles}
        if type_name in image_types:
            fields["pictures"] = definition.pictures or [definition.description]
            fields["image_roles"] = [role for role in image_types[type_name] if role in fields["roles"]]
        types[type_name] = definition.model_copy(update=fields)
    return Ontology(name=name, media=sorted(inventory, reverse=True), types=types)


def serialize_ontology(ontology: Ontology) -> bytes:
    """Return `ontology` as the content of an ontology file."""
    file = BytesIO()
    YAML().dump(ontology.model_dump(exclude_defaults=True), file)
    return file.getvalue()
