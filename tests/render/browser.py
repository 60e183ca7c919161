"""Fixtures for the browser tests of the report and the demo."""

import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

TIMEOUT_MS = 60_000  # the demo runs the real models


@pytest.fixture(scope="module")  # Playwright holds the thread's event loop, which other tests need
def browser():
    executable_path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable_path:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable_path)


@pytest.fixture
def page(browser):
    """A Chromium page. A script error fails the test, as does a non-loopback request, which is aborted."""
    errors = []

    def reject_request(route):
        errors.append(route.request.url)
        route.abort()

    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(TIMEOUT_MS)
        context.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), reject_request)
        page = context.new_page()
        page.on("pageerror", errors.append)
        yield page
    assert not errors


@pytest.fixture
def http_server():
    """A loopback server at `url` that serves `files`, logs `requested_paths`, and calls `before_response`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requested_paths.append(self.path)
            server.before_response()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.files.get(self.path, b""))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files = {}
        server.requested_paths = []
        server.before_response = lambda: None
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
