"""Decides which requests may reach the service: by Host header, browser origin and bearer token."""

import re
from dataclasses import dataclass, field
from hashlib import sha256
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from mmee.errors import UsageError

TOKEN_VARIABLE = "MMEE_TOKEN"
MIN_TOKEN_LENGTH = 16
_TOKEN = re.compile(rf"[!-~]{{{MIN_TOKEN_LENGTH},}}")
_HOST_HEADER = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::\d*)?")
_READ_ONLY_METHODS = ("GET", "HEAD", "OPTIONS")


def is_loopback(host: str) -> bool:
    """Return whether `host` is "localhost" or a loopback IP address. No name is resolved."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class AccessPolicy:
    """The rules of a service that listens on `host`. Raises UsageError if `token` is missing or too weak."""

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.host):
            raise UsageError(
                f"--host {self.host!r} is not a loopback address, so it needs a token: "
                f"set {TOKEN_VARIABLE}, or give --token-file"
            )
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise UsageError(f"the token must be at least {MIN_TOKEN_LENGTH} ASCII characters, with no whitespace")

    def check_request(self, method: str, headers: Headers, is_public: bool) -> None:
        """Raise HTTPException unless a request with `method` and `headers` is allowed. `is_public` waives the token."""
        # A site whose name resolves to the loopback address (DNS rebinding) still sends that name.
        host_match = _HOST_HEADER.fullmatch(headers.get("host", ""))
        if is_loopback(self.host) and not (host_match and is_loopback(host_match[1] or host_match[2])):
            raise HTTPException(400, "the Host header must be localhost or a loopback address")
        if method not in _READ_ONLY_METHODS and _is_cross_origin(headers):
            raise HTTPException(403, f"a page from another origin may not send {method} requests")
        if self.token is None or is_public:
            return
        scheme, _, token = headers.get("authorization", "").partition(" ")
        # Digests have equal lengths, so the comparison does not reveal the token's length either.
        is_token_valid = compare_digest(sha256(token.strip().encode()).digest(), sha256(self.token.encode()).digest())
        if scheme.lower() != "bearer" or not is_token_valid:
            message = "the request needs the header 'Authorization: Bearer TOKEN', with the service's token"
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _is_cross_origin(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site or Origin, and pages cannot alter either. Other clients send neither."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    if "origin" not in headers:
        return False
    try:
        return urlsplit(headers["origin"]).netloc.lower() != headers.get("host", "").lower()
    except ValueError:
        return True
