"""The routes that write to and read from the incident database."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Annotated, Any, BinaryIO

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from mmee.events import Result
from mmee.service.extraction import ExtractionQueue
from mmee.service.responses import describe_article_route, describe_errors
from mmee.store import Incident, IncidentStore, IngestOutcome, StoredEntity
from mmee.store.exports import ExportFormat, write_incidents
from mmee.store.identity import ArticleIdentity
from mmee.store.ingestion import PreparedArticle
from mmee.store.query_text import parse_query

MAX_QUERY_LIMIT = 1000
_CHUNK_BYTES = 1 << 20
_MEDIA_TYPES: dict[ExportFormat, str] = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "geojson": "application/geo+json",
    "graphml": "application/graphml+xml",
    "html": "text/html",
}


class Filters(BaseModel):
    """The options of `mmee query`. An unknown one is refused, as ignoring it would return too many incidents."""

    model_config = ConfigDict(extra="forbid")

    type: str | None = Field(default=None, description="Of any event: Conflict.Attack, Conflict or Attack.")
    entity: str | None = Field(default=None, description="Words of a participant's or a location's name.")
    country: str | None = Field(default=None, description="A two-letter code such as FR.")
    near: str | None = Field(default=None, description="LAT,LON,KM")
    since: str | None = Field(default=None, description="A date such as 2026-03-04, inclusive.")
    until: str | None = Field(default=None, description="A date, inclusive.")
    search: str | None = Field(default=None, description="Words, all of which one article uses about the incident.")
    multimedia: bool = False
    limit: int | None = Field(default=None, ge=0)


class LimitedFilters(Filters):
    limit: int = Field(default=100, ge=0, le=MAX_QUERY_LIMIT)


class QueryResponse(BaseModel):
    incidents: list[Incident]
    has_more: bool = Field(description="Whether `limit` left out older incidents.")


def create_incident_router(store: IncidentStore, queue: ExtractionQueue) -> APIRouter:
    """Return the routes of `store`. Articles are extracted through `queue`."""
    router = APIRouter(responses=describe_errors(422, 503))

    def store_result(result: Result, identity: ArticleIdentity) -> IngestOutcome:
        # A partial result lacks an image, which a later request may be able to fetch.
        article = PreparedArticle.from_result(result, identity, needs_retry=result.status == "partial")
        return store.ingest_batch([article])[0]

    @router.post("/ingest", **describe_article_route())
    async def ingest_article(request: Request) -> IngestOutcome:
        """Extract and store one article. An edit replaces its earlier version. A repeated request runs no model."""
        async with queue.admit_request(request) as document:
            identity = await run_in_threadpool(ArticleIdentity.from_document, document)
            if not await run_in_threadpool(store.needs_extraction, identity):
                return IngestOutcome(status="unchanged")
            return await run_in_threadpool(store_result, await queue.extract_events(document), identity)

    @router.get("/query")
    def query_incidents(filters: Annotated[LimitedFilters, Query()]) -> QueryResponse:
        """Return the newest incidents that satisfy all filters."""
        incidents = list(store.query(parse_query(dict(filters) | {"limit": filters.limit + 1})))
        return QueryResponse(incidents=incidents[: filters.limit], has_more=len(incidents) > filters.limit)

    export_content: dict[str, Any] = {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}

    @router.get("/export/{export_format}", response_class=Response, responses={200: export_content})
    def export_incidents(export_format: ExportFormat, filters: Annotated[Filters, Query()]) -> Response:
        """Return all incidents that satisfy the filters, as the file that `mmee query -o` writes."""
        # The file is complete before the response starts, so that a database error cannot truncate a 200 response.
        file = TemporaryFile()  # noqa: SIM115
        try:
            write_incidents(store.query(parse_query(dict(filters))), file, export_format, store.get_result)
        except BaseException:
            file.close()
            raise
        return StreamingResponse(_iter_chunks(file), media_type=_MEDIA_TYPES[export_format])

    @router.get("/incidents/{incident_id}", responses=describe_errors(404))
    def get_incident(incident_id: int) -> Incident:
        """Return one incident, or the one that it was merged into."""
        return _require_record(store.get_incident(incident_id), f"incident with the id {incident_id}")

    @router.get("/entities/{entity_id}", responses=describe_errors(404))
    def get_entity(entity_id: int) -> StoredEntity:
        """Return a participant's or a location's entity, with its newest incidents."""
        return _require_record(store.get_entity(entity_id), f"entity with the id {entity_id}")

    return router


def _require_record[T](record: T | None, description: str) -> T:
    if record is None:
        raise HTTPException(404, f"there is no {description}")
    return record


def _iter_chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
