"""The demo's Incidents tab: fictional example reports, clustered together with the articles of one session."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from mmee import Result
from mmee.render import IncidentPage
from mmee.store import IncidentStore

REPORTS_DIRECTORY = Path(__file__).parent / "example" / "reports"


def build_incident_page(results: Iterable[Result]) -> IncidentPage:
    """Return the page of the incidents in `results`. Their database is deleted, so that sessions share nothing."""
    with TemporaryDirectory() as directory, IncidentStore.open(Path(directory, "demo.db"), create=True) as store:
        for result in results:
            # Pasted articles share one default id, under which each would replace the previous one.
            store.ingest(result.model_copy(update={"id": None}))
        return IncidentPage(store.query(), store.get_result)
