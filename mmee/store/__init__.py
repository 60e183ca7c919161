"""The incident database: schema, migrations, clustering and queries."""

from mmee.store.database import DatabaseError
from mmee.store.incident_store import IncidentStore
from mmee.store.records import Incident, IncidentQuery, IngestOutcome, StoredEntity

__all__ = ["DatabaseError", "Incident", "IncidentQuery", "IncidentStore", "IngestOutcome", "StoredEntity"]
