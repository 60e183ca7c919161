"""The tables. A change here needs a new revision in `migrations/versions`."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Row,
    Table,
    Text,
)

type TableRow = Row[*tuple[Any, ...]]

SCHEMA_VERSION = "1"
VERSION_TABLE = "mmee_schema_version"
# The full-text index is an FTS5 table in SQLite and an array with a GIN index in PostgreSQL. See `indexes.py`.
SEARCH_TABLE = "mmee_search"

_Id = BigInteger().with_variant(Integer(), "sqlite")  # only INTEGER is an alias of SQLite's rowid
metadata = MetaData()


def _create_id_column() -> Column[int]:
    return Column("id", _Id, primary_key=True, autoincrement=False)


# One row with the last id of each kind. Ids are never reused, and a writer locks this row.
counters = Table(
    "mmee_counters",
    metadata,
    *(Column(name, BigInteger, nullable=False) for name in ("article", "report", "incident", "entity")),
)
articles = Table(
    "mmee_articles",
    metadata,
    _create_id_column(),
    Column("key", Text, nullable=False, index=True, unique=True),
    Column("name_hash", BigInteger, index=True),  # of the document's id or, for a file, of its path
    Column("url_hash", BigInteger, index=True),
    Column("origin", Text),
    Column("run_id", Text),
    Column("content_digest", Text, nullable=False),
    Column("outcome_digest", Text, nullable=False),
    Column("needs_retry", Boolean, nullable=False),
    Column("result", LargeBinary, nullable=False),  # compressed JSON
)
# The content digests of each article's current version, and of the superseded ones that an input may still hold.
versions = Table(
    "mmee_versions",
    metadata,
    Column("content_digest", Text, primary_key=True),
    Column("article_id", BigInteger, nullable=False, index=True),
    sqlite_with_rowid=False,
)
reports = Table(
    "mmee_reports",
    metadata,
    _create_id_column(),
    Column("article_id", BigInteger, nullable=False, index=True),
    Column("incident_id", BigInteger, nullable=False),
    Column("profile", LargeBinary, nullable=False),  # JSON
    Column("content", LargeBinary, nullable=False),  # compressed JSON
    Column("index_entries", LargeBinary, nullable=False),  # its postings and search terms, for their removal
    Index("ix_mmee_reports_incident_id", "incident_id", "id"),
)
# The candidate index. It also maps the words of entity names to reports.
postings = Table(
    "mmee_postings",
    metadata,
    Column("key", BigInteger, primary_key=True),
    Column("report_id", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)
incidents = Table(
    "mmee_incidents",
    metadata,
    _create_id_column(),
    Column("is_curated", Boolean, nullable=False),  # a user merged or split it
    # Day numbers of its time or, without one, of its first article. Both are 0 if neither is known.
    Column("earliest", Integer, nullable=False),
    Column("latest", Integer, nullable=False, index=True),
    Column("country_code", Text),
    Column("latitude", Double),
    Column("longitude", Double),
    Index("ix_mmee_incidents_earliest", "earliest", "id"),
    Index("ix_mmee_incidents_country_code", "country_code", "earliest"),
    Index("ix_mmee_incidents_coordinates", "latitude", "longitude"),
)
redirects = Table(
    "mmee_redirects",
    metadata,
    _create_id_column(),  # of an incident that was merged into another
    Column("incident_id", BigInteger, nullable=False, index=True),
)
# The event types of each incident, and whether it is multimedia.
labels = Table(
    "mmee_labels",
    metadata,
    Column("label", Text, primary_key=True),
    Column("incident_id", BigInteger, primary_key=True, index=True),
    sqlite_with_rowid=False,
)
# The named entities of each report. The rows with one `entity_id` are one entity.
entity_links = Table(
    "mmee_entity_links",
    metadata,
    Column("report_id", BigInteger, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("entity_id", BigInteger, nullable=False, index=True),
    Column("name_key", BigInteger, nullable=False),
    Column("name", Text, nullable=False),
    Column("words", Text, nullable=False),  # of the transliterated name, each between spaces
    Column("type", Text),
    Column("geonames_id", BigInteger),
    Index("ix_mmee_entity_links_name_key", "name_key", "report_id"),
    sqlite_with_rowid=False,
)
