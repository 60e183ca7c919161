"""HTTP downloads with limits on duration, size and address. No other reader code uses the network."""

import socket
import string
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPException
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from threading import Timer
from urllib.parse import quote, urljoin

from urllib3 import BaseHTTPResponse, Retry
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Url, parse_url

from mmee.errors import InputError

TIMEOUT_SECONDS = 30.0  # for one download, including redirects and retries
MAX_BODY_BYTES = 50_000_000  # after decompression
_MAX_REDIRECTS = 10
_MAX_RETRIES = 3
_RETRY_STATUSES = (429, 503)
_DEFAULT_PORTS = {"http": 80, "https": 443}
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; mmee)", "Accept": "*/*", "Accept-Encoding": "gzip"}
_IPV4_EMBEDDING_NETWORKS = [ip_network(prefix) for prefix in ("::ffff:0:0/96", "64:ff9b::/96")]
_GZIP_MAGIC = b"\x1f\x8b"

type Servers = frozenset[tuple[str, str, int]]  # (host name, IP address, port)


@dataclass
class Download:
    """A complete response with status 200."""

    url: str  # after redirects
    content_type: str
    body: bytes
    trusted: Servers


def is_url(source: object) -> bool:
    """Return whether `source` is a string with the scheme http or https."""
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def is_public(address: str) -> bool:
    """Return whether the IP `address` is a globally routable unicast address."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if any(ip in network for network in _IPV4_EMBEDDING_NETWORKS):
            ip = IPv4Address(int(ip) & 0xFFFFFFFF)
        elif ip.is_site_local or ip.sixtofour:
            return False
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def download_bytes(url: str, trusted: Servers = frozenset()) -> bytes:
    """Return the body of `url`, which must be on a public address or on one of the `trusted` servers."""
    return download_url(url, trusted).body


def download_url(url: str, trusted: Servers | None) -> Download:
    """Download `url`, following redirects and retrying the statuses 429 and 503. Raise InputError on any failure.

    `trusted` lists the servers that may have a private address. It is None for a URL that the user typed, whose
    server is then trusted at its current addresses.
    """
    deadline = time.monotonic() + TIMEOUT_SECONDS
    redirect_count = 0
    retry_count = 0
    try:
        while redirect_count <= _MAX_REDIRECTS:
            target = parse_url(url)
            addresses, port, trusted = _resolve_server(target, trusted)
            with _send_request(target, addresses, port, deadline) as response:
                if response.status == 200:
                    body = _read_body(response, deadline)
                    return Download(url, response.headers.get("Content-Type", ""), body, trusted)
            if location := response.get_redirect_location():
                url = urljoin(url, _decode_location(location))
                redirect_count += 1
            else:
                _wait_for_retry(response, retry_count, deadline)
                retry_count += 1
    except (OSError, ValueError, HTTPError, HTTPException, zlib.error) as error:
        _check_deadline(deadline)
        raise InputError(f"not fetched: {error.__cause__ or error}") from error
    raise InputError(f"not fetched: over {_MAX_REDIRECTS} redirects")


def _resolve_server(target: Url, trusted: Servers | None) -> tuple[list[str], int, Servers]:
    """Return the permitted addresses of `target`, its port, and the trusted servers."""
    if target.scheme not in _DEFAULT_PORTS or not target.host or target.auth:
        raise InputError("only http and https URLs with a host and no password are fetched")
    host = target.host.strip("[]")
    port = target.port or _DEFAULT_PORTS[target.scheme]
    addresses = [str(record[4][0]) for record in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if trusted is None:
        trusted_ports = (80, 443) if port == 80 else (port,)  # allows a redirect from http to https
        trusted = frozenset((host, address, trusted_port) for address in addresses for trusted_port in trusted_ports)
    if not all((host, address, port) in trusted or is_public(address) for address in addresses):
        raise InputError(f"{target.netloc} is a private address, and is fetched only if you name it yourself")
    return addresses, port, trusted


def _decode_location(location: str) -> str:
    """Recover a Location header from its Latin-1 decoding, so that the request repeats the server's bytes."""
    encoded = location.encode("latin-1")
    try:
        return encoded.decode()
    except UnicodeDecodeError:
        return quote(encoded, safe=string.punctuation)


def _wait_for_retry(response: BaseHTTPResponse, retry_count: int, deadline: float) -> None:
    """Sleep for Retry-After, or else with exponential backoff. Raise InputError if `response` is final."""
    message = f"the server answered {response.status} {response.reason}"
    if response.status not in _RETRY_STATUSES:
        raise InputError(message)
    if retry_count == _MAX_RETRIES:
        raise InputError(f"{message} to {retry_count + 1} requests")
    delay = 2.0**retry_count
    with suppress(InvalidHeader):
        delay = Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    if time.monotonic() + delay >= deadline:
        raise InputError(f"{message}, and a retry after {delay:.0f} seconds would exceed the download's timeout")
    time.sleep(delay)


def _read_body(response: BaseHTTPResponse, deadline: float) -> bytes:
    # urllib3's zlib decoders accept a truncated stream.
    uses_zlib = response.headers.get("Content-Encoding", "").strip().lower() in ("gzip", "x-gzip", "deflate")
    body = bytearray()
    for chunk in response.stream(decode_content=not uses_zlib):
        body += chunk
        _check_size(body)
    _check_deadline(deadline)  # the shutdown at the deadline is indistinguishable from the end of the body
    return _decompress_body(bytes(body), deadline) if uses_zlib else bytes(body)


def _decompress_body(compressed: bytes, deadline: float) -> bytes:
    """Decompress gzip members, a zlib stream or raw deflate data. Trailing bytes are ignored, as in browsers."""
    has_zlib_header = compressed[:1] == b"\x78"
    window_bits = 32 + zlib.MAX_WBITS if compressed.startswith(_GZIP_MAGIC) or has_zlib_header else -zlib.MAX_WBITS
    body = bytearray()
    while True:
        decompressor = zlib.decompressobj(window_bits)
        body += decompressor.decompress(compressed, MAX_BODY_BYTES + 1 - len(body))
        _check_size(body)
        if not decompressor.eof:
            raise InputError("not fetched: the compressed body is truncated")
        compressed = decompressor.unused_data
        if not compressed.startswith(_GZIP_MAGIC):
            return bytes(body)
        _check_deadline(deadline)


def _check_size(body: bytearray) -> None:
    if len(body) > MAX_BODY_BYTES:
        raise InputError(f"the download exceeds the limit of {MAX_BODY_BYTES:,} bytes")


def _check_deadline(deadline: float) -> float:
    """Return the seconds until `deadline`. Raise InputError if it has passed."""
    remaining_seconds = deadline - time.monotonic()
    if remaining_seconds <= 0:
        raise InputError(f"the download took over {TIMEOUT_SECONDS:g} seconds")
    return remaining_seconds


@contextmanager
def _send_request(target: Url, addresses: list[str], port: int, deadline: float) -> Iterator[BaseHTTPResponse]:
    with closing(_open_connection(target, addresses, port, deadline)) as connection:
        connection.timeout = _check_deadline(deadline)
        # A socket timeout restarts at each received byte, so it does not bound a slow response.
        timer = Timer(connection.timeout, _shutdown_socket, [connection.sock])
        timer.daemon = True
        timer.start()
        try:
            headers = _HEADERS | {"Host": str(target.netloc)}
            connection.request("GET", target.request_uri, headers=headers, preload_content=False)
            with closing(connection.getresponse()) as response:
                yield response
        finally:
            timer.cancel()


def _open_connection(target: Url, addresses: list[str], port: int, deadline: float) -> HTTPConnection:
    """Connect to the first reachable of `addresses`. Resolving the host again would allow DNS rebinding."""
    timeout = _check_deadline(deadline) / len(addresses)
    connection = (
        HTTPSConnection(addresses[0], port, timeout=timeout, server_hostname=str(target.host).strip("[]"))
        if target.scheme == "https"
        else HTTPConnection(addresses[0], port, timeout=timeout)
    )
    try:
        connection.connect()
    except OSError, HTTPError:
        connection.close()
        if len(addresses) == 1:
            raise
        return _open_connection(target, addresses[1:], port, deadline)
    return connection


def _shutdown_socket(open_socket: socket.socket) -> None:
    with suppress(OSError):
        socket.socket.shutdown(open_socket, socket.SHUT_RDWR)  # bypasses TLS, whose state the reading thread uses
