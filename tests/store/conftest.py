import pytest

from benchmarks.incidents.postgres import find_binary_directory, start_postgres
from mmee.store import IncidentStore


@pytest.fixture(scope="session")
def postgres_server():
    binary_directory = find_binary_directory()
    if binary_directory is None:
        pytest.skip("PostgreSQL is not installed")
    with start_postgres(binary_directory) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """The path or URL of an empty database."""
    if request.param == "sqlite":
        return str(tmp_path / "incidents.db")
    return request.getfixturevalue("postgres_server").create_database()


@pytest.fixture
def store(location):
    with IncidentStore.open(location, create=True) as store:
        yield store
