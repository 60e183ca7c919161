"""Selects and loads incidents."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from sqlalchemy import ColumnElement, Connection, Select, false, or_, select

from mmee.geodesy import EARTH_RADIUS_KM, compute_haversine_km
from mmee.store.assembly import StoredReport, assemble_incident
from mmee.store.indexes import build_search_condition
from mmee.store.profiles import Profile
from mmee.store.records import Incident, IncidentQuery
from mmee.store.schema import entity_links, incidents, labels, postings, redirects, reports
from mmee.store.tables import MULTIMEDIA_LABEL, build_type_label, decode_report, hash_entity_word
from mmee.store.terms import split_name, split_terms

MAX_ID = 2**63 - 1
_MAX_ENTITY_WORDS = 32


def select_incident_ids(connection: Connection, query: IncidentQuery, entity_id: int | None = None) -> list[int]:
    """Return the ids of the incidents that satisfy `query` and have the entity `entity_id`, newest first."""
    statement = (
        select(*incidents.c["id", "latitude", "longitude"])
        .where(*_iter_conditions(connection, query))
        .order_by(incidents.c.earliest.desc(), incidents.c.id.desc())
    )
    if entity_id is not None:
        statement = statement.where(_build_entity_condition(entity_links.c.entity_id == entity_id))
    limit = None if query.limit is None else min(query.limit, MAX_ID)
    if query.near is None:
        return list(connection.scalars(statement.limit(limit)))
    latitude, longitude, radius = query.near
    with connection.execute(statement) as rows:
        incident_ids = (
            row[0] for row in rows if compute_haversine_km((latitude, longitude), (row[1], row[2])) <= radius
        )
        return list(islice(incident_ids, limit))


def _iter_conditions(connection: Connection, query: IncidentQuery) -> Iterator[ColumnElement[bool]]:
    if query.type:
        yield _build_label_condition(build_type_label(query.type.strip()))
    if query.multimedia:
        yield _build_label_condition(MULTIMEDIA_LABEL)
    if query.country:
        yield incidents.c.country_code == query.country.upper()
    if query.since:
        yield incidents.c.latest >= query.since.toordinal()
    if query.until:
        yield incidents.c.earliest.between(1, query.until.toordinal())
    if query.near:
        yield from _iter_bounding_box_conditions(*query.near)
    if query.entity:
        words = split_name(query.entity)[:_MAX_ENTITY_WORDS]
        yield _build_entity_condition(entity_links.c.entity_id.in_(_select_entities(words))) if words else false()
    if query.search:
        terms = split_terms(query.search)
        matches = select(reports.c.incident_id).where(build_search_condition(connection, terms))
        yield incidents.c.id.in_(matches) if terms else false()


def _build_label_condition(label: str) -> ColumnElement[bool]:
    return incidents.c.id.in_(select(labels.c.incident_id).where(labels.c.label == label))


def _build_entity_condition(link_condition: ColumnElement[bool]) -> ColumnElement[bool]:
    linked_reports = select(reports.c.incident_id).join(entity_links, entity_links.c.report_id == reports.c.id)
    return incidents.c.id.in_(linked_reports.where(link_condition))


def _select_entities(words: Sequence[str]) -> Select[int]:
    """Select the ids of the entities that have a name with all `words`, which are alphanumeric."""
    links = entity_links.alias()
    return (
        select(links.c.entity_id)
        .join(postings, postings.c.report_id == links.c.report_id)
        .where(postings.c.key == hash_entity_word(max(words, key=len)))
        .where(*(links.c.words.contains(f" {word} ") for word in words))
    )


def _iter_bounding_box_conditions(latitude: float, longitude: float, radius: float) -> Iterator[ColumnElement[bool]]:
    angle = radius / EARTH_RADIUS_KM + 1e-9
    yield incidents.c.latitude.between(latitude - math.degrees(angle), latitude + math.degrees(angle))
    if abs(latitude) + math.degrees(angle) < 90:  # otherwise the circle covers a pole, and so all longitudes
        width = math.degrees(math.asin(min(math.sin(angle) / math.cos(math.radians(latitude)), 1)))
        centres = (longitude + shift for shift in (-360, 0, 360) if abs(longitude + shift) - width <= 180)
        yield or_(*(incidents.c.longitude.between(centre - width, centre + width) for centre in centres))


def resolve_incident_id(connection: Connection, incident_id: int) -> int | None:
    """Return the current id of the incident that has or had `incident_id`, or None if there is none."""
    if not 0 < incident_id <= MAX_ID:
        return None
    current_id: int | None = connection.scalar(select(incidents.c.id).where(incidents.c.id == incident_id))
    return current_id or connection.scalar(select(redirects.c.incident_id).where(redirects.c.id == incident_id))


def load_incidents(connection: Connection, incident_ids: Sequence[int]) -> list[Incident]:
    """Return the incidents with the current ids `incident_ids` in that order, without those that no longer exist."""
    is_selected = reports.c.incident_id.in_(incident_ids)
    entity_ids = defaultdict[int, dict[str, int]](dict)
    links = select(*entity_links.c["report_id", "name", "entity_id"]).join(
        reports, reports.c.id == entity_links.c.report_id
    )
    for report_id, name, entity_id in connection.execute(links.where(is_selected)).all():
        entity_ids[report_id][name] = entity_id
    members = defaultdict[int, list[StoredReport]](list)
    rows = connection.execute(select(*reports.c["id", "incident_id", "content", "profile"]).where(is_selected)).all()
    for row in sorted(rows, key=lambda row: row.id):
        profile = Profile.model_validate_json(row.profile)
        members[row.incident_id].append(StoredReport(decode_report(row.content), profile, entity_ids[row.id]))
    return [assemble_incident(key, members[key]) for key in incident_ids if key in members]
