"""Create the tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def _create_table(name: str, primary_key: list[str], /, nullable: tuple[str, ...] = (), **types: type) -> None:
    columns: list[sa.Column[object]] = []
    for column_name, column_type in types.items():
        is_rowid = column_name == "id"
        sql_type = sa.BigInteger().with_variant(sa.Integer(), "sqlite") if is_rowid else column_type()
        options = {"primary_key": column_name in primary_key, "nullable": column_name in nullable}
        columns.append(sa.Column(column_name, sql_type, autoincrement=False, **options))  # type: ignore[arg-type]
    op.create_table(name, *columns, sqlite_with_rowid=primary_key in ([], ["id"]))


def upgrade() -> None:
    big = sa.BigInteger
    _create_table("mmee_counters", [], article=big, report=big, incident=big, entity=big)
    op.execute("INSERT INTO mmee_counters VALUES (0, 0, 0, 0)")
    _create_table(
        "mmee_articles",
        ["id"],
        nullable=("name_hash", "url_hash", "origin", "run_id"),
        id=big,
        key=sa.Text,
        name_hash=big,
        url_hash=big,
        origin=sa.Text,
        run_id=sa.Text,
        content_digest=sa.Text,
        outcome_digest=sa.Text,
        needs_retry=sa.Boolean,
        result=sa.LargeBinary,
    )
    _create_table("mmee_versions", ["content_digest"], content_digest=sa.Text, article_id=big)
    _create_table(
        "mmee_reports",
        ["id"],
        id=big,
        article_id=big,
        incident_id=big,
        profile=sa.LargeBinary,
        content=sa.LargeBinary,
        index_entries=sa.LargeBinary,
    )
    _create_table("mmee_postings", ["key", "report_id"], key=big, report_id=big)
    _create_table(
        "mmee_incidents",
        ["id"],
        nullable=("country_code", "latitude", "longitude"),
        id=big,
        is_curated=sa.Boolean,
        earliest=sa.Integer,
        latest=sa.Integer,
        country_code=sa.Text,
        latitude=sa.Double,
        longitude=sa.Double,
    )
    _create_table("mmee_redirects", ["id"], id=big, incident_id=big)
    _create_table("mmee_labels", ["label", "incident_id"], label=sa.Text, incident_id=big)
    _create_table(
        "mmee_entity_links",
        ["report_id", "position"],
        nullable=("type", "geonames_id"),
        report_id=big,
        position=sa.Integer,
        entity_id=big,
        name_key=big,
        name=sa.Text,
        words=sa.Text,
        type=sa.Text,
        geonames_id=big,
    )
    op.create_index("ix_mmee_articles_key", "mmee_articles", ["key"], unique=True)
    op.create_index("ix_mmee_incidents_coordinates", "mmee_incidents", ["latitude", "longitude"])
    for table, *columns in (
        ("mmee_articles", "name_hash"),
        ("mmee_articles", "url_hash"),
        ("mmee_versions", "article_id"),
        ("mmee_reports", "article_id"),
        ("mmee_reports", "incident_id", "id"),
        ("mmee_incidents", "earliest", "id"),
        ("mmee_incidents", "latest"),
        ("mmee_incidents", "country_code", "earliest"),
        ("mmee_redirects", "incident_id"),
        ("mmee_labels", "incident_id"),
        ("mmee_entity_links", "entity_id"),
        ("mmee_entity_links", "name_key", "report_id"),
    ):
        op.create_index(f"ix_{table}_{columns[0]}", table, columns)
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE mmee_search USING fts5(terms, content='', detail=none, columnsize=0, tokenize=ascii)"
        )
    else:
        op.execute("CREATE TABLE mmee_search (report_id BIGINT PRIMARY KEY, terms TEXT[] NOT NULL)")
        op.execute("CREATE INDEX ix_mmee_search_terms ON mmee_search USING gin (terms)")
