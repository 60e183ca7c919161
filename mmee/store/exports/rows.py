"""Flattens an incident into one table row."""

from mmee.io.table_rows import Row
from mmee.render.incident_table import format_participant
from mmee.store.records import Counts, Incident

_LIST_SEPARATOR = " | "
_COUNT_COLUMNS = {
    "": "double",
    "_qualifier": "string",
    "_minimum": "double",
    "_maximum": "double",
    "_sentence": "string",
}

# The Arrow type of each column.
COLUMNS = {
    "id": "int64",
    "title": "string",
    "type": "string",
    "earliest": "string",
    "latest": "string",
    "first_reported": "string",
    "location": "string",
    "country_code": "string",
    "latitude": "double",
    "longitude": "double",
    "geonames_id": "int64",
    **{name + suffix: column_type for name in Counts.model_fields for suffix, column_type in _COUNT_COLUMNS.items()},
    "participants": "string",
    "event_types": "string",
    "source_count": "int64",
    "sources": "string",
    "image_count": "int64",
    "multimedia": "bool",
}


def build_incident_row(incident: Incident) -> Row:
    """Return the value of each of COLUMNS for `incident`, which is None where it is unknown."""
    row: Row = dict.fromkeys(COLUMNS)
    row |= incident.model_dump(include={"id", "title", "type", "first_reported", "source_count"})
    if incident.time:
        row |= incident.time.model_dump(include={"earliest", "latest"})
    if incident.location:
        row["location"] = incident.location.name
        row |= incident.location.model_dump(include={"country_code", "latitude", "longitude", "geonames_id"})
    for name, count in incident.counts:
        if count:
            row[name] = count.value
            row[f"{name}_qualifier"] = count.qualifier
            row[f"{name}_minimum"] = count.minimum
            row[f"{name}_maximum"] = count.maximum
            row[f"{name}_sentence"] = next((item.sentence for item in count.evidence if item.sentence), None)
    lists = {
        "participants": map(format_participant, incident.participants),
        "event_types": (event.type for event in incident.events),
        "sources": (article.url or article.document for article in incident.articles if article.copy_of is None),
    }
    row |= {column: _LIST_SEPARATOR.join(dict.fromkeys(items)) or None for column, items in lists.items()}
    row |= {"image_count": len(incident.images), "multimedia": incident.is_multimedia}
    # JSON can hold half of a surrogate pair, and UTF-8 cannot.
    return row | {
        column: cell.encode(errors="replace").decode() for column, cell in row.items() if isinstance(cell, str)
    }
