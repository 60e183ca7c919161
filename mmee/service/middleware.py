"""Applies the access policy to every request, and records its metrics."""

import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mmee.service.access import AccessPolicy
from mmee.service.metrics import Metrics
from mmee.service.responses import build_error_response

STATIC_PATH = "/docs/static"
_PUBLIC_PATHS = ("/", "/health", "/docs", "/openapi.json")  # they reveal no data, and a browser cannot send the token
_RESPONSE_HEADERS = {"X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}


class RequestMiddleware:
    """ASGI middleware around `app` that enforces `policy` before the body is read, and updates `metrics`."""

    def __init__(self, app: ASGIApp, policy: AccessPolicy, metrics: Metrics) -> None:
        self._app = app
        self._policy = policy
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start_time = time.monotonic()
        status_code = 500

        async def send_response(message: Message) -> None:
            nonlocal status_code
            if message["type"] == "http.response.start":
                status_code = message["status"]
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        try:
            await self._select_app(scope)(scope, receive, send_response)
        finally:
            # The route's template, unlike the path, has a bounded number of values.
            route = getattr(scope.get("route"), "path", "unmatched")
            self._metrics.requests.labels(route, status_code).inc()
            self._metrics.request_duration.labels(route).observe(time.monotonic() - start_time)

    def _select_app(self, scope: Scope) -> ASGIApp:
        is_public = scope["path"] in _PUBLIC_PATHS or scope["path"].startswith(f"{STATIC_PATH}/")
        try:
            self._policy.check_request(scope["method"], Headers(scope=scope), is_public)
        except HTTPException as error:
            return build_error_response(error.status_code, error.detail, error.headers)
        return self._app
