"""Changes to the reports and incidents of a database, which keep its derived rows consistent."""

import json
import zlib
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from sqlalchemy import Connection, bindparam, delete, insert, select, text, update

from mmee.store import indexes
from mmee.store.consensus import MAX_VOTER_COUNT, find_first_publication, select_location, select_time
from mmee.store.entity_linking import NamedEntity
from mmee.store.profiles import Profile, ProfiledReport, build_index_keys
from mmee.store.reports import Report
from mmee.store.schema import counters, entity_links, incidents, labels, redirects, reports
from mmee.store.terms import hash_key, sanitize_text

type IdKind = Literal["article", "report", "incident", "entity"]

MULTIMEDIA_LABEL = "multimedia"
_MAX_LABEL_LENGTH = 200

_INSERT_REPORT = insert(reports)
_INSERT_INCIDENT = insert(incidents)
_UPDATE_INCIDENT = update(incidents).where(incidents.c.id == bindparam("incident_id"))
_INSERT_LABEL = text(f"INSERT INTO {labels.name} VALUES (:label, :incident_id) ON CONFLICT DO NOTHING")
_SELECT_VOTERS = (
    select(reports.c.profile)
    .where(reports.c.incident_id == bindparam("incident_id"))
    .order_by(reports.c.id.desc())
    .limit(MAX_VOTER_COUNT)
)


def build_type_label(event_type: str) -> str:
    """Return the label of the incidents that have an event of `event_type`, which may be a part of a type's name."""
    return f"type {sanitize_text(event_type).casefold()[:_MAX_LABEL_LENGTH]}"


def hash_entity_word(word: str) -> int:
    """Return the key in `postings` of the reports with an entity whose name has `word`."""
    return hash_key(f"entity {word}")


def decode_report(content: bytes) -> Report:
    """Return the report in the column `reports.content`."""
    return Report.model_validate_json(zlib.decompress(content))


class IncidentTables:
    """Edits the tables through `connection`, which holds the write lock. Call `save_counters` before the commit."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._counters: dict[str, int] = {}

    def allocate_id(self, kind: IdKind) -> int:
        """Return an id that no row of `kind` has had."""
        self._counters = self._counters or self.connection.execute(select(counters)).one()._asdict()
        self._counters[kind] += 1
        return self._counters[kind]

    def save_counters(self) -> None:
        if self._counters:
            self.connection.execute(update(counters), self._counters)

    def create_incident(self, profiles: Sequence[Profile], is_curated: bool = False) -> int:
        """Add an incident for the reports with `profiles`, and return its id."""
        incident_id = self.allocate_id("incident")
        self.connection.execute(_INSERT_INCIDENT, {"id": incident_id, "is_curated": is_curated, **_summarize(profiles)})
        return incident_id

    def add_report(
        self, article_id: int, incident_id: int, item: ProfiledReport, entities: Sequence[NamedEntity]
    ) -> int:
        """Store and index `item`, which has the named `entities`, and return its id."""
        report_id = self.allocate_id("report")
        keys = set(map(hash_key, build_index_keys(item.profile)))
        keys.update(hash_entity_word(word) for entity in entities for word in entity.words)
        row = {
            "id": report_id,
            "article_id": article_id,
            "incident_id": incident_id,
            "profile": item.profile.model_dump_json().encode(),
            "content": zlib.compress(item.report.model_dump_json().encode(), 1),
            "index_entries": zlib.compress(json.dumps([list(keys), item.search_terms]).encode(), 1),
        }
        self.connection.execute(_INSERT_REPORT, row)
        indexes.add_postings(self.connection, report_id, keys)
        indexes.add_search_terms(self.connection, report_id, item.search_terms)
        self._add_labels(incident_id, [item.report])
        return report_id

    def remove_reports(self, report_ids: Collection[int]) -> None:
        """Delete the reports `report_ids` and their index entries. Their incidents need `rebuild_incident`."""
        for report_id in report_ids:
            statement = delete(reports).where(reports.c.id == report_id).returning(reports.c.index_entries)
            keys, terms = json.loads(zlib.decompress(self.connection.execute(statement).scalar_one()))
            indexes.remove_postings(self.connection, report_id, set(keys))
            indexes.remove_search_terms(self.connection, report_id, terms)
            self.connection.execute(delete(entity_links).where(entity_links.c.report_id == report_id))

    def _add_labels(self, incident_id: int, incident_reports: Iterable[Report]) -> None:
        events = [event for report in incident_reports for event in report.events]
        names = {build_type_label(part) for event in events for part in (event.type, *event.type.split("."))}
        names.update(MULTIMEDIA_LABEL for event in events if event.is_multimedia)
        self.connection.execute(_INSERT_LABEL, [{"label": name, "incident_id": incident_id} for name in names])

    def update_summary(self, incident_id: int) -> None:
        """Recompute the indexed time and location of the incident `incident_id`."""
        rows = self.connection.scalars(_SELECT_VOTERS, {"incident_id": incident_id}).all()
        summary = _summarize([Profile.model_validate_json(row) for row in reversed(rows)])
        self.connection.execute(_UPDATE_INCIDENT, {"incident_id": incident_id, **summary})

    def rebuild_incident(self, incident_id: int) -> None:
        """Recompute the derived rows of the incident `incident_id`, or delete it if it has no report left."""
        execute = self.connection.execute
        contents = execute(select(reports.c.content).where(reports.c.incident_id == incident_id)).scalars().all()
        execute(delete(labels).where(labels.c.incident_id == incident_id))
        if contents:
            self._add_labels(incident_id, map(decode_report, contents))
            self.update_summary(incident_id)
        else:
            execute(delete(incidents).where(incidents.c.id == incident_id))
            execute(delete(redirects).where(redirects.c.incident_id == incident_id))

    def merge_incidents(self, incident_ids: Collection[int]) -> int:
        """Merge `incident_ids` into the oldest of them, to which the other ids then redirect. Return its id."""
        execute = self.connection.execute
        target_id, *source_ids = sorted(incident_ids)
        for source_id in source_ids:
            for table in reports, redirects:
                execute(update(table).where(table.c.incident_id == source_id).values(incident_id=target_id))
            execute(insert(redirects).values(id=source_id, incident_id=target_id))
            names = execute(delete(labels).where(labels.c.incident_id == source_id).returning(labels.c.label)).scalars()
            if rows := [{"label": name, "incident_id": target_id} for name in names.all()]:
                execute(_INSERT_LABEL, rows)
            if execute(delete(incidents).where(incidents.c.id == source_id).returning(incidents.c.is_curated)).scalar():
                self.mark_curated(target_id)
        return target_id

    def mark_curated(self, incident_id: int) -> None:
        """Record that a user merged or split the incident `incident_id`."""
        self.connection.execute(_UPDATE_INCIDENT, {"incident_id": incident_id, "is_curated": True})


def _summarize(profiles: Sequence[Profile]) -> dict[str, object]:
    """Return the indexed columns of an incident whose reports have `profiles`, oldest first."""
    time_index = select_time(profiles)
    location_index = select_location(profiles)
    days = None if time_index is None else profiles[time_index].days
    earliest, latest = days or [find_first_publication(profiles) or 0] * 2
    located = None if location_index is None else profiles[location_index]
    latitude, longitude = (located and located.coordinates) or (None, None)
    country_code = sanitize_text(located.country_code).upper()[:8] if located and located.country_code else None
    return {
        "earliest": earliest,
        "latest": latest,
        "country_code": country_code,
        "latitude": latitude,
        "longitude": longitude,
    }
