"""Writes the directed graph of incidents, their events and the entities in them as GraphML."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, BinaryIO
from xml.sax.saxutils import escape

from mmee.store.exports.rows import COLUMNS, build_incident_row
from mmee.store.records import Incident, IncidentLocation, IncidentParticipant

_GRAPHML_TYPES = {"string": "string", "int64": "long", "double": "double", "bool": "boolean"}
# Readers take "id" for the node's identifier, and show "label".
_NODE_ATTRIBUTES = {"kind": "string", "label": "string"} | {
    name: column_type for name, column_type in COLUMNS.items() if name not in ("id", "title")
}
_EDGE_ATTRIBUTES = {"label": "string", "role": "string", "attribution": "string"}
_NON_XML_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_graphml(incidents: Iterable[Incident], sink: BinaryIO) -> None:
    """Write `incidents` to `sink`. A named entity is one node, which connects all of its incidents."""
    sink.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for domain, attributes in ("node", _NODE_ATTRIBUTES), ("edge", _EDGE_ATTRIBUTES):
        for name, column_type in attributes.items():
            declaration = f'for="{domain}" attr.name="{name}" attr.type="{_GRAPHML_TYPES[column_type]}"'
            sink.write(f'<key id="{domain}_{name}" {declaration}/>\n'.encode())
    sink.write(b'<graph edgedefault="directed">\n')
    written_ids: set[str] = set()
    for incident in incidents:
        sink.writelines(element.encode() for element in _iter_elements(incident, written_ids))
    sink.write(b"</graph>\n</graphml>\n")


def _iter_elements(incident: Incident, written_ids: set[str]) -> Iterator[str]:
    """Yield the nodes and edges of `incident`. Entity nodes that are not in `written_ids` are added to it."""
    incident_id = f"incident-{incident.id}"
    yield _format_node(incident_id, build_incident_row(incident) | {"kind": "incident", "label": incident.title})
    for index, event in enumerate(incident.events):
        source_count = len({source.document for source in event.sources})
        attributes = {"kind": "event", "label": event.type, "type": event.type, "source_count": source_count}
        yield _format_node(f"{incident_id}-event-{index}", attributes)
        yield _format_edge(incident_id, f"{incident_id}-event-{index}", {"label": "has event"})
    unnamed_ids: dict[str, str] = {}  # "police" is one node in an incident, and another in the next

    def iter_entity_elements(
        source_id: str, entity: IncidentParticipant | IncidentLocation, edge_attributes: Mapping[str, str]
    ) -> Iterator[str]:
        node_id = f"entity-{entity.entity}"
        if entity.entity is None:
            node_id = unnamed_ids.setdefault(entity.name, f"{incident_id}-entity-{len(unnamed_ids)}")
        if node_id not in written_ids:
            written_ids.add(node_id)
            yield _format_node(node_id, dict(entity) | {"kind": "entity", "label": entity.name})
        yield _format_edge(source_id, node_id, edge_attributes)

    if incident.location:
        yield from iter_entity_elements(incident_id, incident.location, {"label": "located in"})
    for participant in incident.participants:
        label = f"alleged {participant.role}" if participant.attribution == "alleged" else participant.role
        edge_attributes = {"label": label, "role": participant.role, "attribution": participant.attribution}
        event_index = _find_event_index(incident, participant)
        source_id = incident_id if event_index is None else f"{incident_id}-event-{event_index}"
        yield from iter_entity_elements(source_id, participant, edge_attributes)


def _find_event_index(incident: Incident, participant: IncidentParticipant) -> int | None:
    """Of several events of the participant's event type, prefer the one that shares most of its sentences."""
    sentences = {evidence.sentence for evidence in participant.evidence}
    overlaps = {
        index: sum(evidence.sentence in sentences for evidence in event.evidence)
        for index, event in enumerate(incident.events)
        if event.type == participant.event_type
    }
    return max(overlaps, key=overlaps.__getitem__, default=None)


def _format_node(node_id: str, attributes: Mapping[str, Any]) -> str:
    return f'<node id="{node_id}">{_format_data("node", _NODE_ATTRIBUTES, attributes)}</node>\n'


def _format_edge(source_id: str, target_id: str, attributes: Mapping[str, Any]) -> str:
    data = _format_data("edge", _EDGE_ATTRIBUTES, attributes)
    return f'<edge source="{source_id}" target="{target_id}">{data}</edge>\n'


def _format_data(domain: str, declared_names: Iterable[str], attributes: Mapping[str, Any]) -> str:
    values = {name: attributes[name] for name in declared_names if attributes.get(name) is not None}
    texts = {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in values.items()}
    elements = (f'<data key="{domain}_{name}">{escape(text)}</data>' for name, text in texts.items())
    return _NON_XML_CHARACTER.sub("\ufffd", "".join(elements))
