"""Connections, transactions and migrations for SQLite and PostgreSQL."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from mmee.errors import MmeeError, UsageError
from mmee.store.schema import SCHEMA_VERSION, VERSION_TABLE

_LOCK_TIMEOUT_SECONDS = 600
_CONNECT_TIMEOUT_SECONDS = 10
_JOURNAL_MODE_RETRY_SECONDS = 0.05
_ADVISORY_LOCK_KEY = int.from_bytes(b"mmee")
_MIGRATION_LOCK = threading.Lock()  # Alembic keeps its context in module globals
_URL_PREFIX = re.compile(r"[A-Za-z][\w+]+:/|postgres\w*:|.*\bpassword\s*=")
_URL_HINT = "a database is a file path or postgresql://USER:PASSWORD@HOST/NAME, with special characters percent-encoded"


class DatabaseError(MmeeError):
    """The database cannot be opened, read or written. A failed write changes nothing."""


def _parse_location(location: str | os.PathLike[str]) -> URL:
    """Return the URL for a path or URL. No message quotes `location`, which may hold a password."""
    if not isinstance(location, str) or not _URL_PREFIX.match(location):
        location = URL.create("sqlite", database=os.fspath(location))  # type: ignore[assignment]
    try:
        url = make_url(location)  # type: ignore[arg-type]
    except ArgumentError, ValueError:
        raise UsageError(f"the database URL is not valid; {_URL_HINT}") from None
    if url.get_backend_name() == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise UsageError("a SQLite database needs a file path")
        return URL.create("sqlite", database=os.path.abspath(os.path.expanduser(url.database or "")))
    # An unescaped "@" or "/" moves part of the password into the host or the database name.
    if url.get_backend_name() not in ("postgres", "postgresql") or "@" in f"{url.host}{url.database}":
        raise UsageError(f"the database URL is not valid; {_URL_HINT}")
    return url.set(drivername="postgresql+psycopg")


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.execute("PRAGMA cache_size = -32000")
    connection.execute("PRAGMA wal_autocheckpoint = 8000")


def _create_engine(url: URL) -> Engine:
    if url.get_backend_name() == "sqlite":
        # With no isolation level, the driver leaves BEGIN to `Database`.
        arguments = {"timeout": _LOCK_TIMEOUT_SECONDS, "isolation_level": None}
        engine = create_engine(url, connect_args=arguments, max_overflow=-1)
        event.listen(engine, "connect", _configure_sqlite)
        return engine
    defaults = {"connect_timeout": str(_CONNECT_TIMEOUT_SECONDS), "client_encoding": "utf8"}
    try:
        return create_engine(url.set(query={**defaults, **url.query}), pool_pre_ping=True, pool_timeout=None)
    except ImportError as error:
        raise UsageError("PostgreSQL needs the postgres extra: pip install 'mmee[postgres]'") from error
    except ArgumentError:
        raise UsageError(f"the database URL is not valid; {_URL_HINT}") from None


class Database:
    """The database at the path or URL `location`, migrated to the current schema. `create` permits a new one."""

    def __init__(self, location: str | os.PathLike[str], create: bool) -> None:
        url = _parse_location(location)
        self.path = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        public_url = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
        self.name = os.fspath(location) if self.path else public_url.render_as_string()
        secrets = [url.password, *(value for name, value in url.query.items() if "password" in name)]
        self._secrets = [form for secret in secrets if secret for form in (str(secret), unquote(str(secret)))]
        self._write_lock = threading.Lock()
        if self.path and not create and not self.path.exists():
            raise DatabaseError(f"{self.name}: no such database; mmee ingest creates one")
        if self.path and not self.path.parent.is_dir():
            raise DatabaseError(f"{self.name}: its directory does not exist")
        self._engine = _create_engine(url)
        try:
            self._migrate_schema(create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Close the idle connections."""
        self._engine.dispose()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            cause = " ".join(str(error.orig).split())
            for secret in self._secrets:
                cause = cause.replace(secret, "***")
            raise DatabaseError(f"{self.name}: {cause}") from None

    @contextmanager
    def open_snapshot(self) -> Iterator[Connection]:
        """Yield a connection that reads one snapshot."""
        with self._connect() as connection:
            connection.exec_driver_sql("BEGIN" if self.path else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def open_transaction(self) -> Iterator[Connection]:
        """Yield a connection in a transaction that excludes all other writers, and commit it unless the body raises."""
        with self._write_lock, self._connect() as connection:
            if self.path:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # Every statement of a writer is an index lookup. Statistics lag behind a growing table, and a cached
                # sequential plan from when it was small would make the cost of an article grow with the database.
                connection.exec_driver_sql(
                    f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK_KEY}), set_config('enable_seqscan', 'off', true), "
                    "set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)"
                )
            yield connection
            connection.commit()

    def _needs_migration(self, connection: Connection, create: bool) -> bool:
        table_names = inspect(connection).get_table_names()
        if VERSION_TABLE not in table_names:
            if not create or (self.path and table_names):
                raise DatabaseError(f"{self.name}: is not an mmee incident database")
            return True
        version = str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
        if not version.isdecimal() or int(version) > int(SCHEMA_VERSION):
            raise DatabaseError(
                f"{self.name}: has schema version {version}, but this release reads {SCHEMA_VERSION}; upgrade mmee"
            )
        return version != SCHEMA_VERSION

    def _enable_write_ahead_log(self) -> None:
        """Let readers run beside a writer. SQLite does not wait for the lock that this change needs."""
        deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
        with self._connect() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                    return
                except DBAPIError as error:
                    if getattr(error.orig, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                time.sleep(_JOURNAL_MODE_RETRY_SECONDS)

    def _migrate_schema(self, create: bool) -> None:
        with self.open_snapshot() as connection:
            if not self._needs_migration(connection, create):
                return
        from alembic import command
        from alembic.config import Config

        if self.path:
            self._enable_write_ahead_log()
        with _MIGRATION_LOCK, self.open_transaction() as connection:
            if self._needs_migration(connection, create):  # another process may have migrated it meanwhile
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", "mmee.store:migrations")
                command.upgrade(config, "head")
