"""Serves the demo on the loopback interface.

Gradio's own `launch` is not used: it fails when its request to itself is slow or goes to a proxy.
"""

import os
import socket
from pathlib import Path

import gradio as gr
import uvicorn
from fastapi import FastAPI
from fastapi.middleware.trustedhost import TrustedHostMiddleware

from mmee import Extractor, UsageError

from .app import DemoApp

_MAX_UPLOAD_SIZE = "40mb"
_LOOPBACK = "127.0.0.1"
_DEFAULT_PORT = 7860


def create_listener(port: int | None) -> socket.socket:
    """Listen on `port`. If it is None, use the default port, or a free one if that is in use."""
    try:
        return socket.create_server((_LOOPBACK, _DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return create_listener(0)
        raise UsageError(f"--port {port}: {os.strerror(error.errno or 0)}") from error


def create_server(extractor: Extractor) -> uvicorn.Server:
    """Return the server of the demo for `extractor`, which `run([listener])` starts."""
    app = FastAPI(openapi_url=None)
    # Rejects DNS rebinding: a site whose name resolves to the loopback address.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[_LOOPBACK, "localhost"])
    fonts = ["Helvetica", "Arial", "sans-serif"]  # none has to be fetched
    theme = gr.themes.Default(primary_hue="blue", font=fonts, font_mono=["monospace"])
    gr.mount_gradio_app(
        app,
        DemoApp(extractor).blocks,
        "/",
        server_name=_LOOPBACK,
        max_file_size=_MAX_UPLOAD_SIZE,
        enable_monitoring=False,
        mcp_server=False,
        run_history=False,
        ssr_mode=False,
        footer_links=[],
        theme=theme.set(body_text_color_subdued="*neutral_500"),
        css_paths=Path(__file__).with_name("views.css"),
    )
    # An open tab holds a connection, which Ctrl-C must close without logging an error.
    return uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
