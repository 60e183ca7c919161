"""The service's ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, RedirectResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from mmee.errors import InputError, MmeeError, UsageError
from mmee.events import Result
from mmee.service.access import AccessPolicy
from mmee.service.batcher import Pipe
from mmee.service.extraction import ExtractionQueue
from mmee.service.incidents import create_incident_router
from mmee.service.metrics import Metrics
from mmee.service.middleware import STATIC_PATH, RequestMiddleware
from mmee.service.responses import build_error_response, build_json_response, describe_article_route, describe_errors
from mmee.store import DatabaseError, IncidentStore


class Health(BaseModel):
    status: Literal["ok"]


def create_app(
    pipe: Pipe, *, policy: AccessPolicy, queue_size: int, fetch_images: bool = False, store: IncidentStore | None = None
) -> FastAPI:
    """Return the application that extracts events with `pipe`, which is an extractor's method.

    policy: decides which requests are allowed.
    queue_size: the number of pending articles above which a request gets status 429.
    fetch_images: whether images at public URLs are downloaded.
    store: the database of the ingest and query routes, which are absent without one.
    """
    metrics = Metrics()
    queue = ExtractionQueue(pipe, metrics, queue_size, fetch_images)

    @asynccontextmanager
    async def run_batcher(app: FastAPI) -> AsyncIterator[None]:
        with queue.batcher:
            yield

    app = FastAPIOffline(
        title="mmee",
        summary="Events and incidents from news articles and their images.",
        version=version("mmee"),
        redoc_url=None,
        static_url=STATIC_PATH,
        swagger_ui_parameters={"validatorUrl": None},  # else the page sends its URL to swagger.io
        generate_unique_id_function=lambda route: route.name,
        lifespan=run_batcher,
        responses=describe_errors(400),
        exception_handlers={MmeeError: _handle_mmee_error, RequestValidationError: _handle_validation_error},
    )
    app.add_middleware(RequestMiddleware, policy=policy, metrics=metrics)
    # The middleware checks the token. This dependency only declares it in the schema.
    token_dependencies = [Security(HTTPBearer(auto_error=False))] if policy.token else []
    router = APIRouter(dependencies=token_dependencies, responses=describe_errors(401) if policy.token else None)

    @router.post("/extract", response_model=Result, **describe_article_route())
    async def extract_article(request: Request) -> Response:
        """Return the events of one article, as one line of `mmee extract` has them."""
        async with queue.admit_request(request) as document:
            return build_json_response((await queue.extract_events(document)).model_dump())

    @router.get("/metrics", response_class=PlainTextResponse)
    async def get_metrics() -> Response:
        """Return the metrics in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    if store:
        router.include_router(create_incident_router(store, queue))
    app.include_router(router)

    @app.get("/health", response_model=Health, responses=describe_errors(503))
    async def get_health() -> Response:
        """Answer once the models are loaded, also while the queue is full. The database must be readable."""
        if store:
            try:
                await run_in_threadpool(store.get_incident, 1)
            except DatabaseError:  # this route needs no token, and the message names the database
                return build_error_response(503, "the database cannot be read")
        return build_json_response({"status": "ok"})

    @app.get("/", include_in_schema=False)
    async def redirect_to_docs() -> Response:
        return RedirectResponse("docs")

    return app


async def _handle_mmee_error(request: Request, error: MmeeError) -> Response:
    return build_error_response(422 if isinstance(error, InputError | UsageError) else 503, str(error))


async def _handle_validation_error(request: Request, error: RequestValidationError) -> Response:
    causes = (f"{item['loc'][-1]}: {item['msg'].removeprefix('Value error, ')}" for item in error.errors())
    return build_error_response(422, "; ".join(causes))
