"""Incidents as a table for a terminal."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, TextIO

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from mmee.entities import TimeRange
from mmee.render.records import QUALIFIER_PREFIXES, format_time_range
from mmee.render.role_labels import get_role_label
from mmee.render.summary import escape_control_characters, format_count

if TYPE_CHECKING:
    from mmee.store.records import Count, Incident, IncidentParticipant

_MAX_PARTICIPANTS = 4


def print_incident_table(incidents: Iterable[Incident], file: TextIO, max_rows: int | None = None) -> None:
    """Print one row for each of the first `max_rows` of `incidents` to `file`, wrapped to the terminal's width."""
    headers = ("ID", "Date", "Incident", "Location", "Counts", "Sources")
    columns = (Column(header, overflow="fold", min_width=10 if header == "Date" else None) for header in headers)
    table = Table(*columns, box=box.HORIZONTALS, show_edge=False, show_lines=True, pad_edge=False, padding=0)
    remaining_incidents = iter(incidents)
    for incident in islice(remaining_incidents, max_rows):
        table.add_row(*(Text("\n".join(map(escape_control_characters, lines))) for lines in _format_cells(incident)))
    console = Console(file=file, highlight=False)
    if table.row_count:
        console.print(table)
    has_more = next(remaining_incidents, None) is not None
    console.print(format_count(table.row_count, "incident") + "; --limit N or -o FILE gives the older ones" * has_more)


def format_participant(participant: IncidentParticipant) -> str:
    """Return text such as "Ana Ruiz (alleged Perpetrator in Life.Die)"."""
    prefix = "alleged " if participant.attribution == "alleged" else ""
    label = get_role_label(participant.event_type, participant.role)
    return f"{participant.name} ({prefix}{label} in {participant.event_type})"


def _format_cells(incident: Incident) -> list[list[str]]:
    """Return the lines of each cell."""
    time = incident.time and format_time_range(TimeRange(earliest=incident.time.earliest, latest=incident.time.latest))
    fallback_time = [] if incident.first_reported is None else ["reported", incident.first_reported]
    location = incident.location
    return [
        [str(incident.id)],
        [time] if time else fallback_time,
        [incident.title, incident.type, *map(format_participant, _select_participants(incident))],
        [", ".join(filter(None, [location.name, location.country_code]))] if location else [],
        [_format_incident_count(name, count) for name, count in incident.counts if count],
        [str(incident.source_count)],
    ]


def _select_participants(incident: Incident) -> list[IncidentParticipant]:
    """Return one role for each of the first named entities, which is an alleged one if it has any."""
    participants_by_entity: dict[int, IncidentParticipant] = {}
    for participant in sorted(incident.participants, key=lambda participant: participant.attribution != "alleged"):
        if participant.entity is not None:
            participants_by_entity.setdefault(participant.entity, participant)
    return list(participants_by_entity.values())[:_MAX_PARTICIPANTS]


def _format_incident_count(name: str, count: Count) -> str:
    figure = "unspecified" if count.value is None else f"{QUALIFIER_PREFIXES[count.qualifier]}{count.value:,}"
    return f"{figure} {name}" + ("" if count.minimum == count.maximum else f" ({count.minimum}-{count.maximum})")
