"""Clusters the named entities of reports across articles, by a learned pair score."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from sqlalchemy import Connection, bindparam, insert, select

from mmee.store.reports import Report
from mmee.store.schema import TableRow, entity_links, reports
from mmee.store.terms import encode_phonetic, hash_key, sanitize_text, split_name
from mmee.store.weights import LinearModel

_MAX_NAMESAKES = 4
_MAX_INCIDENT_LINKS = 48
_LOCATION_TYPES = frozenset({"GPE", "LOC", "FAC"})

_LINK_COLUMNS = entity_links.c["entity_id", "name", "words", "type", "geonames_id"]
_SELECT_NAMESAKES = (
    select(*_LINK_COLUMNS)
    .where(entity_links.c.name_key == bindparam("name_key"))
    .order_by(entity_links.c.report_id.desc())
    .limit(_MAX_NAMESAKES)
)
_SELECT_INCIDENT_LINKS = (
    select(*_LINK_COLUMNS)
    .join(reports, reports.c.id == entity_links.c.report_id)
    .where(reports.c.incident_id == bindparam("incident_id"))
    .order_by(reports.c.id.desc())
    .limit(_MAX_INCIDENT_LINKS)
)
_INSERT_LINK = insert(entity_links)


class NamedEntity(NamedTuple):
    """An entity of one report. `words` are those of its transliterated `name`."""

    name: str
    words: tuple[str, ...]
    type: str | None
    geonames_id: int | None = None

    @classmethod
    def from_name(cls, name: str, entity_type: str | None, geonames_id: int | None = None) -> Self:
        return cls(
            sanitize_text(name), tuple(split_name(name)), entity_type and sanitize_text(entity_type), geonames_id
        )

    @property
    def name_key(self) -> int:
        """A hash that the spellings and word orders of the name share."""
        if self.geonames_id is not None:
            return self.geonames_id
        return hash_key(" ".join(sorted(map(encode_phonetic, self.words))) or self.name)


def find_named_entities(report: Report) -> list[NamedEntity]:
    """Return the location and the named participants of `report`, one for each name."""
    entities = [NamedEntity.from_name(item.name, item.type) for item in report.participants if item.is_named]
    if report.location:
        entities.append(NamedEntity.from_name(report.location.name, "GPE", report.location.geonames_id))
    return list({entity.name: entity for entity in entities}.values())


def compute_entity_features(entity: NamedEntity, other: NamedEntity, is_same_incident: bool) -> dict[str, float] | None:
    """Return the features of a pair, or None if their names or types exclude a match."""
    types = {"GPE" if item.type in _LOCATION_TYPES else item.type for item in (entity, other)} - {None}
    shorter, longer = sorted((set(map(encode_phonetic, item.words)) for item in (entity, other)), key=len)
    is_partial = shorter != longer
    if not shorter or not shorter <= longer or (len(types) > 1 and (is_partial or not is_same_incident)):
        return None
    is_single_word = len(shorter) == 1
    shorter_words, longer_words = sorted((set(entity.words), set(other.words)), key=len)
    is_respelled = not shorter_words <= longer_words
    # A surname or a similar spelling identifies someone only within an incident.
    if not is_same_incident and (is_partial or (is_single_word and (is_respelled or types <= {"PER"}))):
        return None
    return {
        "same_incident": is_same_incident,
        "single_word": is_single_word,
        "respelled": is_respelled and _is_latin(entity.name) == _is_latin(other.name),
        "partial_person": is_partial and types <= {"PER"},
        "partial_other": is_partial and not types <= {"PER"},
    }


def _is_latin(name: str) -> bool:
    return any(character.isascii() and character.isalpha() for character in name)


def _score_entities(entity: NamedEntity, other: NamedEntity, is_same_incident: bool, model: LinearModel) -> float:
    if entity.geonames_id is not None and other.geonames_id is not None:
        return float("inf" if entity.geonames_id == other.geonames_id else "-inf")
    features = compute_entity_features(entity, other, is_same_incident)
    return float("-inf") if features is None else model.score(features)


def link_entities(
    connection: Connection,
    report_id: int,
    entities: Sequence[NamedEntity],
    incident_id: int | None,
    model: LinearModel,
    allocate_id: Callable[[], int],
) -> None:
    """Store `entities` of the report `report_id`, each with the id of its best match or one from `allocate_id`.

    `incident_id` is the existing incident that the report joins, if there is one.
    """
    if not entities:
        return
    incident_rows = (
        connection.execute(_SELECT_INCIDENT_LINKS, {"incident_id": incident_id}).all() if incident_id else []
    )
    links = []
    incident_entity_ids: set[int] = set()
    for position, entity in enumerate(entities):
        # Two entities of one report are distinct, such as relatives with one surname.
        rows = [row for row in dict.fromkeys(incident_rows) if row.entity_id not in incident_entity_ids]
        entity_id = _find_match(entity, rows, True, model)
        if entity_id is None:
            namesakes = connection.execute(_SELECT_NAMESAKES, {"name_key": entity.name_key}).all()
            entity_id = _find_match(entity, namesakes, False, model) or allocate_id()
        incident_entity_ids.add(entity_id)
        keys = {"report_id": report_id, "position": position, "entity_id": entity_id, "name_key": entity.name_key}
        links.append(entity._asdict() | keys | {"words": f" {' '.join(entity.words)} "})
    connection.execute(_INSERT_LINK, links)


def _find_match(
    entity: NamedEntity, rows: Sequence[TableRow], is_same_incident: bool, model: LinearModel
) -> int | None:
    """Return the id of the entity in `rows` that matches `entity` best, or None if none does."""
    scores: dict[int, float] = {}
    candidates = [
        (row.entity_id, NamedEntity(row.name, tuple(row.words.split()), row.type, row.geonames_id)) for row in rows
    ]
    # An entity that is known as both "Ruiz" and "Ana Ruiz" is compared by its full names, or "Luis Ruiz" would match.
    ids_with_full_name = {entity_id for entity_id, other in candidates if len(other.words) > 1}
    for entity_id, other in candidates:
        if len(entity.words) == 1 or len(other.words) > 1 or entity_id not in ids_with_full_name:
            score = _score_entities(entity, other, is_same_incident, model)
            scores[entity_id] = max(score, scores.get(entity_id, score))
    best_id = max(scores, key=scores.__getitem__, default=None)
    return best_id if best_id is not None and scores[best_id] > 0 else None
