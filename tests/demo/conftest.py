from tests.render.browser import browser, http_server, page  # noqa: F401
