"""A temporary PostgreSQL server on a Unix socket, for the benchmarks and the tests."""

import os
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

_UNPRIVILEGED_USER = "nobody"  # PostgreSQL refuses to run as root


def find_binary_directory() -> Path | None:
    """Return the directory of the server's programs, which Debian keeps off PATH, or None if none is installed."""
    path = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(path).resolve().parent if path else None


class PostgresServer:
    """A running server whose socket and data are in `directory`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @property
    def pid(self) -> int:
        return int((self.directory / "data/postmaster.pid").read_text().split()[0])

    def create_database(self) -> str:
        """Create an empty database and return its URL."""
        name = f"mmee_{uuid.uuid4().hex}"
        with psycopg.connect(host=str(self.directory), user="mmee", dbname="postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}".encode())
        return f"postgresql://mmee@/{name}?host={self.directory}"


@contextmanager
def start_postgres(binary_directory: Path) -> Iterator[PostgresServer]:
    """Run a server with default settings from `binary_directory`, and delete its data afterwards."""
    user = _UNPRIVILEGED_USER if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="mmee-postgres-") as directory:
        if user:
            shutil.chown(directory, user)

        def run_program(name: str, *arguments: str) -> None:
            command = [str(binary_directory / name), "--pgdata", f"{directory}/data", *arguments]
            subprocess.run(command, user=user, cwd=directory, check=True, stdout=subprocess.DEVNULL)

        run_program("initdb", "--username=mmee", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        run_program("pg_ctl", "start", f"--log={directory}/log", f"--options=-k {directory} -c listen_addresses=''")
        try:
            yield PostgresServer(Path(directory))
        finally:
            run_program("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def create_temporary_database(backend: str) -> Iterator[tuple[str, PostgresServer | None]]:
    """Yield the location of an empty database of `backend`, "sqlite" or "postgresql", and its server."""
    if backend == "sqlite":
        with tempfile.TemporaryDirectory() as directory:
            yield f"{directory}/incidents.db", None
        return
    binary_directory = find_binary_directory()
    if binary_directory is None:
        raise SystemExit("PostgreSQL is not installed")
    with start_postgres(binary_directory) as server:
        yield server.create_database(), server
