import pytest

from tests.render.browser import browser, http_server, page  # noqa: F401
from tests.service.helpers import GatedPipe, run_service


@pytest.fixture(scope="module")
def client():
    with run_service(GatedPipe()) as client:
        yield client
