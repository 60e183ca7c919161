"""The public interface of the incident database."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import batched
from typing import Self

from sqlalchemy import delete, func, select, update

from mmee.errors import UsageError
from mmee.events import Result
from mmee.store.assembly import select_name
from mmee.store.database import Database
from mmee.store.identity import ArticleIdentity, decode_result, find_known_version
from mmee.store.ingestion import PreparedArticle, remove_reports, store_article
from mmee.store.queries import MAX_ID, load_incidents, resolve_incident_id, select_incident_ids
from mmee.store.records import Incident, IncidentQuery, IngestOutcome, StoredEntity
from mmee.store.schema import articles, entity_links, incidents, reports, versions
from mmee.store.tables import IncidentTables
from mmee.store.terms import sanitize_text
from mmee.store.weights import Weights, load_weights

_PAGE_SIZE = 100  # incidents loaded in one transaction


class IncidentStore:
    """Articles, and the incidents and entities clustered from them. Threads and processes may share a database."""

    def __init__(self, database: Database, weights: Weights | None = None) -> None:
        self._database = database
        self._weights = weights

    @classmethod
    def open(cls, location: str | os.PathLike[str], create: bool = False) -> Self:
        """Open the SQLite file or `postgresql://` URL `location`. With `create`, missing tables are created.

        Raises DatabaseError if it is no incident database, or has a newer schema than this release reads.
        """
        return cls(Database(location, create))

    @property
    def name(self) -> str:
        """The path, or the URL without its password."""
        return self._database.name

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _edit_tables(self) -> Iterator[IncidentTables]:
        with self._database.open_transaction() as connection:
            tables = IncidentTables(connection)
            yield tables
            tables.save_counters()

    def ingest(self, result: Result) -> IngestOutcome:
        """Store `result` atomically. It replaces the earlier version of its article, if that is stored.

        The image files that `result` names are read, to hash them and store previews.
        """
        return self.ingest_batch([PreparedArticle.from_result(result)])[0]

    def ingest_batch(self, batch: Iterable[PreparedArticle]) -> list[IngestOutcome]:
        """Store the articles of `batch` in order, in one transaction."""
        weights = self._weights or load_weights()
        with self._edit_tables() as tables:
            return [store_article(tables, article, weights) for article in batch]

    def needs_extraction(self, identity: ArticleIdentity) -> bool:
        """Whether the database lacks a complete result for the input with `identity`."""
        with self._database.open_snapshot() as connection:
            row = find_known_version(connection, identity)
        return row is None or (row.needs_retry and row.content_digest == identity.content_digest)

    def query(self, query: IncidentQuery | None = None) -> Iterator[Incident]:
        """Yield the incidents that satisfy `query`, newest first. No transaction stays open between two items."""
        with self._database.open_snapshot() as connection:
            incident_ids = select_incident_ids(connection, query or IncidentQuery())
            page = load_incidents(connection, incident_ids[:_PAGE_SIZE])
        yield from page
        for page_ids in batched(incident_ids[_PAGE_SIZE:], _PAGE_SIZE, strict=False):
            with self._database.open_snapshot() as connection:
                page = load_incidents(connection, page_ids)
            yield from page

    def get_incident(self, incident_id: int) -> Incident | None:
        """Return the incident `incident_id`, or the one that it was merged into."""
        with self._database.open_snapshot() as connection:
            current_id = resolve_incident_id(connection, incident_id)
            return None if current_id is None else load_incidents(connection, [current_id])[0]

    def get_result(self, document_key: str) -> Result | None:
        """Return the article `document_key`. Each image that was readable has a `preview` data URI."""
        with self._database.open_snapshot() as connection:
            data = connection.scalar(select(articles.c.result).where(articles.c.key == sanitize_text(document_key)))
        return None if data is None else decode_result(data)

    def get_entity(self, entity_id: int, limit: int | None = _PAGE_SIZE) -> StoredEntity | None:
        """Return the entity `entity_id` with its newest `limit` incidents, or all if `limit` is None."""
        if not 0 < entity_id <= MAX_ID:
            return None
        with self._database.open_snapshot() as connection:
            statement = select(*entity_links.c["name", "type"]).where(entity_links.c.entity_id == entity_id)
            links = connection.execute(statement).all()
            incident_ids = select_incident_ids(connection, IncidentQuery(limit=limit), entity_id)
            pages = (load_incidents(connection, ids) for ids in batched(incident_ids, _PAGE_SIZE, strict=False))
            entity_incidents = [incident for page in pages for incident in page]
        if not links:
            return None
        name = select_name(link.name for link in links)
        return StoredEntity(
            id=entity_id,
            name=name,
            type=next((link.type for link in links if link.type), None),
            aliases=sorted({link.name for link in links} - {name}),
            incidents=entity_incidents,
        )

    def list_document_keys(self) -> list[str]:
        """Return the keys of all articles, including those with no incident, in the order of their first ingest."""
        with self._database.open_snapshot() as connection:
            return list(connection.scalars(select(articles.c.key).order_by(articles.c.id)))

    def count_rows(self) -> dict[str, int]:
        """Return the numbers of `articles` and `incidents`."""
        tables = {"articles": articles, "incidents": incidents}
        with self._database.open_snapshot() as connection:
            return {name: connection.scalar(select(func.count(table.c.id))) or 0 for name, table in tables.items()}

    def remove_article(self, *document_keys: str) -> None:
        """Delete the articles `document_keys` and all that only they support. Raises UsageError for an unknown key."""
        with self._edit_tables() as tables:
            for key in dict.fromkeys(document_keys):
                statement = delete(articles).where(articles.c.key == sanitize_text(key)).returning(articles.c.id)
                article_id = tables.connection.scalar(statement)
                if article_id is None:
                    raise UsageError(f"{self.name}: has no article with the key {key!r}")
                tables.connection.execute(delete(versions).where(versions.c.article_id == article_id))
                remove_reports(tables, reports.c.article_id == article_id)

    def merge_incidents(self, incident_ids: Collection[int]) -> int:
        """Merge the incidents `incident_ids`, and return the id of the result. All the ids stay valid."""
        if len(set(incident_ids)) < 2:
            raise UsageError("a merge needs at least two different incident ids")
        with self._edit_tables() as tables:
            merged_id = tables.merge_incidents({self._resolve_id(tables, key) for key in incident_ids})
            tables.mark_curated(merged_id)
            tables.update_summary(merged_id)
        return merged_id

    def split_incident(self, incident_id: int, document_keys: Collection[str]) -> int:
        """Move what the articles `document_keys` report from the incident `incident_id` to a new one. Return its id."""
        with self._edit_tables() as tables:
            incident_id = self._resolve_id(tables, incident_id)
            members = select(reports.c.id, articles.c.key).join(articles, articles.c.id == reports.c.article_id)
            rows = tables.connection.execute(members.where(reports.c.incident_id == incident_id)).all()
            member_keys = {row.key for row in rows}
            if unknown_keys := sorted(set(document_keys) - member_keys):
                raise UsageError(f"incident {incident_id} has no article with the key {unknown_keys[0]!r}")
            if not document_keys or member_keys <= set(document_keys):
                raise UsageError(f"a split must move some, but not all, of the articles of incident {incident_id}")
            new_id = tables.create_incident([], is_curated=True)
            report_ids = [row.id for row in rows if row.key in document_keys]
            tables.connection.execute(update(reports).where(reports.c.id.in_(report_ids)).values(incident_id=new_id))
            tables.mark_curated(incident_id)
            tables.rebuild_incident(incident_id)
            tables.rebuild_incident(new_id)
        return new_id

    def _resolve_id(self, tables: IncidentTables, incident_id: int) -> int:
        current_id = resolve_incident_id(tables.connection, incident_id)
        if current_id is None:
            raise UsageError(f"{self.name}: has no incident with the id {incident_id}")
        return current_id
