"""An ontology as text for a terminal."""

from collections.abc import Iterator

from mmee.ontology import Ontology
from mmee.render.role_labels import get_role_label
from mmee.render.summary import format_count, join_lines


def format_ontology(ontology: Ontology) -> str:
    """List the types of `ontology` with their media, descriptions, example triggers and roles."""
    return join_lines(_iter_lines(ontology))


def _iter_lines(ontology: Ontology) -> Iterator[tuple[int, str]]:
    yield 0, f"{ontology.name}: {format_count(len(ontology.types), 'type')}"
    for name, event_type in ontology.types.items():
        media = " and ".join(medium for medium in ontology.media if ontology.includes_type(medium, name))
        yield 0, ""
        yield 0, f"{name} ({media or 'nowhere'})"
        yield 1, event_type.description
        if event_type.triggers:
            yield 1, f"triggers such as: {', '.join(event_type.triggers)}"
        image_roles = ontology.get_roles("image", name)
        for role, description in event_type.roles.items():
            label = get_role_label(name, role)
            notes = [f"shown as {label}"] * (label != role) + ["also as a box"] * (role in image_roles)
            yield 1, f"- {role}: {description}" + (f" ({'; '.join(notes)})" if notes else "")
