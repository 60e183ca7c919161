"""Admits article requests up to the queue's size, and extracts their events."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from mmee.document import Document
from mmee.errors import InputError
from mmee.events import Result
from mmee.service.articles import MAX_BODY_BYTES, parse_article
from mmee.service.batcher import Batcher, Pipe
from mmee.service.metrics import Metrics

BODY_TIMEOUT_SECONDS = 60.0  # a stalled upload would otherwise keep its queue slot, and block a shutdown
_RETRY_AFTER_SECONDS = 2


class ExtractionQueue:
    """Feeds `pipe` with at most `queue_size` pending articles. It is used from one event loop."""

    def __init__(self, pipe: Pipe, metrics: Metrics, queue_size: int, fetch_images: bool) -> None:
        self.batcher = Batcher(pipe, metrics)
        self._metrics = metrics
        self._queue_size = queue_size
        self._fetch_images = fetch_images
        self._pending_count = 0
        metrics.pending_articles.set_function(lambda: self._pending_count)

    @asynccontextmanager
    async def admit_request(self, request: Request) -> AsyncIterator[Document]:
        """Hold a queue slot, and yield the article in `request`. The slot is taken first, which bounds memory."""
        if self._pending_count >= self._queue_size:
            message = f"the queue is full, with {self._queue_size} pending articles; send the request again later"
            raise HTTPException(429, message, {"Retry-After": str(_RETRY_AFTER_SECONDS)})
        self._pending_count += 1
        try:
            yield await run_in_threadpool(parse_article, await _read_json_body(request), self._fetch_images)
        finally:
            self._pending_count -= 1

    async def extract_events(self, document: Document) -> Result:
        """Return the result of `document`. Raises InputError if its status would be "failed"."""
        result = await asyncio.wrap_future(self.batcher.submit_document(document))
        self._metrics.articles.labels(result.status).inc()
        if result.status == "failed":
            raise InputError("; ".join(result.problems))
        # The default id is the document's index in the batch, which depends on other requests.
        return result.model_copy(update={"id": document.id})


async def _read_json_body(request: Request) -> bytes:
    content_type = request.headers.get("content-type", "")
    if content_type.partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, f"Content-Type must be application/json, got {content_type!r}")
    size_error = HTTPException(413, f"the body exceeds the limit of {MAX_BODY_BYTES:,} bytes")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise size_error
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise size_error
    except (TimeoutError, ClientDisconnect) as error:
        message = f"the body did not arrive within {BODY_TIMEOUT_SECONDS:g} seconds"
        raise HTTPException(408, message, {"Connection": "close"}) from error
    return bytes(body)
