"""An HTTP server on loopback for the tests that download."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

ARTICLE_TEXT = "Police arrested two men outside the town hall of Port Averly on Monday, after a protest at the café."


class RouteHandler(BaseHTTPRequestHandler):
    """Serves `server.routes`: (status, headers, body), or a list of them in sequence, of which the last repeats."""

    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.host_header = self.headers["Host"]
        route = self.server.routes.get(self.path, (404, {}, b""))
        status, headers, body = pop_unless_last(route) if isinstance(route, list) else route
        with suppress(OSError):
            if status:
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
            for chunk in body() if callable(body) else [body]:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass


def pop_unless_last(sequence):
    return sequence.pop(0) if len(sequence) > 1 else sequence[0]


@contextmanager
def run_server(address="127.0.0.1", port=0, tls_context=None):
    try:
        server = ThreadingHTTPServer((address, port), RouteHandler)
    except OSError:
        pytest.skip(f"cannot listen on {address}")
    if tls_context:
        server.socket = tls_context.wrap_socket(server.socket, server_side=True)
    server.requests = []
    server.routes = {}
    server.url = f"http://{address}:{server.server_port}"
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def make_markup(*image_sources):
    figures = "".join(
        f'<figure><img src="{source}"><figcaption>Image {index}.</figcaption></figure>'
        for index, source in enumerate(image_sources)
    )
    return f"<html><body><article><h1>Arrests</h1><p>{ARTICLE_TEXT}</p>{figures}</article>"


def make_page_route(*image_sources):
    return 200, {"Content-Type": "text/html; charset=iso-8859-1"}, make_markup(*image_sources).encode("latin-1")
