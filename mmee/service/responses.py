"""Responses that several routes share, and their descriptions in the OpenAPI schema."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from starlette.responses import Response

from mmee.io.json_values import serialize_json
from mmee.service.articles import MAX_BODY_BYTES, build_article_schema

_ERROR_DESCRIPTIONS = {
    400: "The Host header is not a loopback name.",
    401: "The token is missing or wrong.",
    403: "A page from another origin sent the request.",
    404: "There is no record with this id.",
    408: "The body did not arrive in time.",
    413: f"The body exceeds {MAX_BODY_BYTES:,} bytes.",
    415: "The Content-Type is not application/json.",
    422: "The input is invalid, exceeds a limit or cannot be read.",
    429: "The queue is full. Send the request again after the seconds in Retry-After.",
    503: "The model or the database is unavailable.",
}


class ErrorResponse(BaseModel):
    detail: str


def describe_errors(*status_codes: int) -> dict[int | str, dict[str, Any]]:
    """Return the `responses` option of a route that may fail with `status_codes`."""
    return {code: {"model": ErrorResponse, "description": _ERROR_DESCRIPTIONS[code]} for code in status_codes}


def describe_article_route() -> dict[str, Any]:
    """Return the options of a route that reads an article with `ExtractionQueue.admit_request`."""
    request_body = {"required": True, "content": {"application/json": {"schema": build_article_schema()}}}
    errors = describe_errors(403, 408, 413, 415, 422, 429, 503)
    return {"openapi_extra": {"requestBody": request_body}, "responses": errors}


def build_json_response(value: Any, status_code: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Return `value` as JSON. Unlike JSONResponse, this accepts lone surrogates and NaN, which a request may hold."""
    return Response(serialize_json(value).encode(errors="backslashreplace"), status_code, headers, "application/json")


def build_error_response(status_code: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    """Return an ErrorResponse with the message `detail`."""
    return build_json_response({"detail": detail}, status_code, headers)
