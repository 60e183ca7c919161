"""Stores one article, and assigns its reports to incidents."""

import json
import zlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, delete, insert, select, update

from mmee.events import Result
from mmee.store.clustering import match_incidents
from mmee.store.entity_linking import find_named_entities, link_entities
from mmee.store.identity import (
    ArticleIdentity,
    allocate_key,
    digest_value,
    find_earlier_version,
    find_known_version,
)
from mmee.store.images import embed_previews
from mmee.store.pair_score import compute_cosine
from mmee.store.profiles import Profile, ProfiledReport, build_reports
from mmee.store.records import IngestOutcome
from mmee.store.schema import TableRow, articles, incidents, reports, versions
from mmee.store.tables import IncidentTables
from mmee.store.terms import hash_key, sanitize_text
from mmee.store.weights import Weights

_MIN_EDIT_SIMILARITY = 0.2  # of a report and its counterpart in the article's previous version

_INSERT_ARTICLE = insert(articles)
_INSERT_VERSION = insert(versions)


class PreparedArticle(NamedTuple):
    """A result with all that can be computed before the write lock is taken."""

    result: Result
    identity: ArticleIdentity
    image_hashes: Mapping[str, int]
    outcome_digest: str
    encoded_result: bytes
    needs_retry: bool

    @classmethod
    def from_result(cls, result: Result, identity: ArticleIdentity | None = None, needs_retry: bool = False) -> Self:
        """Prepare `result`. With `needs_retry`, as after a failed download, the next ingest extracts it again."""
        identity = identity or ArticleIdentity.from_document(result)
        result, image_hashes = embed_previews(result)
        fields = result.model_dump(exclude={"mmee"})
        outcome_digest = digest_value([fields.get(name) for name in ("events", "entities", "relations", "times")])
        serialized = json.dumps(fields, default=str, ensure_ascii=False)
        if not serialized.isascii() and (sanitized := sanitize_text(serialized)) != serialized:
            serialized = sanitized  # each lone surrogate becomes one character, so offsets hold
            result = Result.model_validate(json.loads(serialized))
        return cls(result, identity, image_hashes, outcome_digest, zlib.compress(serialized.encode(), 1), needs_retry)


def store_article(tables: IncidentTables, article: PreparedArticle, weights: Weights) -> IngestOutcome:
    """Add `article` to `tables`, replacing its earlier version."""
    connection = tables.connection
    result = article.result
    identity = article.identity
    if result.status == "failed":
        return IngestOutcome(status="failed")
    previous = find_known_version(connection, identity)
    if previous is not None:
        is_superseded = previous.content_digest != identity.content_digest
        is_equal = (previous.outcome_digest, previous.needs_retry) == (article.outcome_digest, article.needs_retry)
        if is_superseded or is_equal:
            statement = select(reports.c.incident_id).where(reports.c.article_id == previous.id).order_by(reports.c.id)
            incident_ids = list(dict.fromkeys(connection.scalars(statement).all()))
            return IngestOutcome(status="unchanged", document=previous.key, incidents=incident_ids)
    else:
        previous = find_earlier_version(connection, identity, result)
    article_id, key = _write_article_row(tables, article, previous)
    items = build_reports(result, key, article.image_hashes, weights.term_weights)
    old_reports = [] if previous is None else _select_reports(tables, article_id)
    incident_ids = _assign_reports(tables, article_id, items, old_reports, weights)
    return IngestOutcome(status="added" if previous is None else "replaced", document=key, incidents=incident_ids)


def _write_article_row(tables: IncidentTables, article: PreparedArticle, previous: TableRow | None) -> tuple[int, str]:
    """Insert `article`, or update its `previous` row. Return its id and document key."""
    execute = tables.connection.execute
    identity = article.identity
    columns = {
        "name_hash": identity.name_hash,
        "url_hash": hash_key(article.result.url) if article.result.url else None,
        "origin": identity.origin,
        "run_id": identity.run_id,
        "content_digest": identity.content_digest,
        "outcome_digest": article.outcome_digest,
        "needs_retry": article.needs_retry,
        "result": article.encoded_result,
    }
    if previous is None:
        article_id = tables.allocate_id("article")
        key = allocate_key(tables.connection, identity, article.result)
        execute(_INSERT_ARTICLE, {"id": article_id, "key": key, **columns})
    else:
        article_id = previous.id
        key = previous.key
        execute(update(articles).where(articles.c.id == article_id), columns)
        # An input that still holds the old version must not restore it. An edit in place can be reverted.
        is_same_run = identity.run_id is not None and previous.run_id == identity.run_id
        is_edited_in_place = previous.origin == identity.origin and not is_same_run
        if is_edited_in_place or previous.content_digest == identity.content_digest:
            execute(delete(versions).where(versions.c.content_digest == previous.content_digest))
    execute(_INSERT_VERSION, {"content_digest": identity.content_digest, "article_id": article_id})
    return article_id, key


def _select_reports(tables: IncidentTables, article_id: int) -> Sequence[TableRow]:
    statement = (
        select(*reports.c["id", "incident_id", "profile"], incidents.c.is_curated)
        .join(incidents, incidents.c.id == reports.c.incident_id)
        .where(reports.c.article_id == article_id)
        .order_by(reports.c.id)
    )
    return tables.connection.execute(statement).all()


def _pair_with_old_reports(items: Sequence[ProfiledReport], old_reports: Sequence[TableRow]) -> dict[int, TableRow]:
    """Map the index of each of `items` to its counterpart among the `old_reports` of the same article."""
    old_profiles = [Profile.model_validate_json(row.profile) for row in old_reports]
    pairs = [
        (compute_cosine(item.profile.terms, old.terms) + (item.profile.is_main and old.is_main), index, old_index)
        for index, item in enumerate(items)
        for old_index, old in enumerate(old_profiles)
        if item.profile.family == old.family
    ]
    old_indices: dict[int, int] = {}
    for similarity, index, old_index in sorted(pairs, reverse=True):
        if similarity >= _MIN_EDIT_SIMILARITY and index not in old_indices and old_index not in old_indices.values():
            old_indices[index] = old_index
    return {index: old_reports[old_index] for index, old_index in old_indices.items()}


def _assign_reports(
    tables: IncidentTables,
    article_id: int,
    items: Sequence[ProfiledReport],
    old_reports: Sequence[TableRow],
    weights: Weights,
) -> list[int]:
    """Store `items` in place of the `old_reports` of the article `article_id`, and return their incidents' ids."""
    connection = tables.connection
    counterparts = _pair_with_old_reports(items, old_reports)
    incident_ids: list[int] = []
    for index, item in enumerate(items):
        counterpart = counterparts.get(index)
        # The old report's incident may have been merged for an earlier item.
        old_id = counterpart and connection.scalar(select(reports.c.incident_id).where(reports.c.id == counterpart.id))
        if counterpart and old_id and counterpart.is_curated:
            matches = [old_id]
        else:
            matches = match_incidents(connection, item.profile, article_id, incident_ids, weights)
            if old_id and old_id not in (*matches, *incident_ids) and _has_one_article(tables, old_id):
                matches.append(old_id)  # keeps the id valid
        incident_id = tables.merge_incidents(matches) if matches else tables.create_incident([item.profile])
        entities = find_named_entities(item.report)
        report_id = tables.add_report(article_id, incident_id, item, entities)
        existing_id = incident_id if matches else None
        link_entities(
            connection, report_id, entities, existing_id, weights.entity_pair, partial(tables.allocate_id, "entity")
        )
        if matches:
            tables.update_summary(incident_id)
        incident_ids.append(incident_id)
    if old_reports:
        remove_reports(tables, reports.c.id.in_([row.id for row in old_reports]))
    return list(dict.fromkeys(incident_ids))


def _has_one_article(tables: IncidentTables, incident_id: int) -> bool:
    statement = select(reports.c.article_id).where(reports.c.incident_id == incident_id).distinct().limit(2)
    return len(tables.connection.execute(statement).all()) == 1


def remove_reports(tables: IncidentTables, condition: ColumnElement[bool]) -> None:
    """Delete the reports that satisfy `condition`, and update their incidents."""
    rows = tables.connection.execute(select(*reports.c["id", "incident_id"]).where(condition)).all()
    tables.remove_reports([row.id for row in rows])
    for incident_id in {row.incident_id for row in rows}:
        tables.rebuild_incident(incident_id)
