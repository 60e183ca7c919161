"""Opening, migrating and sharing a database, and recovering from failures."""

import socket
import sqlite3
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, text

from benchmarks.incidents.durability import ingest_with_kills, read_contents
from benchmarks.incidents.generation import generate_results
from mmee import MmeeError
from mmee.store import DatabaseError, IncidentStore
from mmee.store.database import Database
from mmee.store.ingestion import PreparedArticle
from mmee.store.schema import SCHEMA_VERSION, SEARCH_TABLE, VERSION_TABLE, metadata
from tests.store.samples import build_flood, build_shooting, get_clusters


def test_migrations_create_declared_schema(location):
    with closing(Database(location, create=True)) as database, database.open_snapshot() as connection:
        options = {"version_table": VERSION_TABLE, "include_name": lambda name, *_: SEARCH_TABLE not in (name or "")}
        context = MigrationContext.configure(connection, opts=options)
        assert context.get_current_revision() == SCHEMA_VERSION
        assert compare_metadata(context, metadata) == []


def test_newer_schema_is_refused(location):
    with closing(Database(location, create=True)) as database, database.open_transaction() as connection:
        connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '99'"))
    with pytest.raises(DatabaseError, match=r"schema version 99.*upgrade mmee"):
        IncidentStore.open(location, create=True)


def test_database_is_created_only_on_request(location, tmp_path):
    with pytest.raises(DatabaseError, match=r"no such database|not an mmee incident database"):
        IncidentStore.open(location)
    assert not list(tmp_path.iterdir())


def test_other_files_are_refused_unchanged(tmp_path):
    (tmp_path / "notes.txt").write_text("An article that was given as the database. " * 9)
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE accounts (name)")
    for path in list(tmp_path.iterdir()):
        content = path.read_bytes()
        with pytest.raises(DatabaseError, match=path.name):
            IncidentStore.open(path, create=True)
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://ana:s3cret@127.0.0.1:{port}/news",
        "postgres://ana@127.0.0.1:{port}/news?password=s3cret",
        "postgresql://ana:x@s3cret@127.0.0.1:{port}/news",
        "postgresql://ana:s3cret/news",
        "postgresql:/ana:s3cret@127.0.0.1:{port}/news",
        "mysql://ana:s3cret@127.0.0.1:{port}/news",
        "host=127.0.0.1 password=s3cret",
    ],
)
def test_password_is_absent_from_errors(template):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        with pytest.raises(MmeeError) as caught:
            IncidentStore.open(template.format(port=closed_socket.getsockname()[1]), create=True)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


def test_failure_at_any_statement_stores_nothing(location):
    database = Database(location, create=True)
    with IncidentStore(database) as store:
        store.ingest(build_shooting("a"))
        expected = read_contents(location)
        countdown = []

        @event.listens_for(database._engine, "before_cursor_execute")
        def raise_when_exhausted(*_):
            countdown.pop()

        for statement_count in range(1, 100):
            countdown[:] = range(statement_count)
            try:
                store.ingest(build_shooting("a", count=4))
                break
            except IndexError:
                assert read_contents(location) == expected
    assert statement_count > 10
    assert read_contents(location) != expected


def test_full_disk_keeps_earlier_articles(tmp_path):
    path = tmp_path / "incidents.db"
    database = Database(path, create=True)
    with IncidentStore(database) as store:
        store.ingest(build_flood())
        with database.open_snapshot() as connection:
            connection.exec_driver_sql("PRAGMA max_page_count = 1")  # limits the file to its current size
        with pytest.raises(DatabaseError, match="disk is full"):
            store.ingest_batch(map(PreparedArticle.from_result, generate_results(20)))
    with IncidentStore.open(path) as store:
        store.ingest(build_shooting("a"))
        assert get_clusters(store) == [["a"], ["flood"]]


def test_concurrent_writers_store_each_article_once(location):
    results = list(generate_results(18))

    def ingest_results(order):
        with IncidentStore.open(location, create=True) as store, ThreadPoolExecutor(2) as executor:
            return [outcome.status for outcome in executor.map(store.ingest, results[::order])]

    with ThreadPoolExecutor() as executor:
        statuses = [status for batch in executor.map(ingest_results, [1, -1]) for status in batch]
    assert sorted(statuses) == ["added"] * 18 + ["unchanged"] * 18
    assert sorted(map(len, read_contents(location)[2])) == [3] * 6


def test_killed_writers_lose_nothing(location, tmp_path):
    results = list(generate_results(120))
    paths = [tmp_path / "even.jsonl", tmp_path / "odd.jsonl"]
    for offset, path in enumerate(paths):
        path.write_text("".join(f"{result.model_dump_json()}\n" for result in results[offset::2]))
    ingest_with_kills(paths, location, kill_count=4, article_count=len(results))
    stored_results, events, _ = read_contents(location)
    assert stored_results == {result.id: str(result) for result in results}
    assert events == {(result.id, event.id) for result in results for event in result.events}
