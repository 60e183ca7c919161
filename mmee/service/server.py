"""Runs the service's application on a socket."""

import socket
from typing import TYPE_CHECKING

import uvicorn
from fastapi import FastAPI
from PIL import Image

from mmee.document import Document
from mmee.errors import UsageError

if TYPE_CHECKING:
    from mmee.pipeline import Extractor

_KEEP_ALIVE_SECONDS = 75  # longer than proxies and clients keep an idle connection, so that they close it first


def create_listener(host: str, port: int) -> socket.socket:
    """Listen on `host` and `port`, which is any free port if it is 0. Raises UsageError."""
    # The access policy takes "localhost" for loopback, so the name must not depend on the resolver.
    address = "127.0.0.1" if host.lower() == "localhost" else host
    try:
        return socket.create_server((address, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"cannot listen on {host} port {port}: {error.strerror}") from error


def get_listener_url(listener: socket.socket) -> str:
    """Return the base URL of `listener`, without a trailing slash."""
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def load_backbones(extractor: Extractor) -> None:
    """Run `extractor` once, so that its lazy loading delays the start and not the first requests."""
    list(extractor.pipe([Document(text="Police arrested two men.", images=[Image.new("RGB", (64, 64))])]))


def create_server(app: FastAPI) -> uvicorn.Server:
    """Return the server of `app`, which `run([listener])` starts. A stop waits for the requests in flight."""
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_keep_alive=_KEEP_ALIVE_SECONDS)
    return uvicorn.Server(config)
