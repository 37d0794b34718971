"""These tests share one browser, and each page is built once."""

from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from browser.pages import PAGES


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return cache(lambda kind: PAGES[kind](tmp_path_factory.mktemp(kind)))


@pytest.fixture
def visit(built, open_page):
    return lambda kind, **settings: open_page(built(kind), **settings)


@pytest.fixture
def served(built):
    """The address of the leaderboard's folder, on loopback."""
    handler = partial(SimpleHTTPRequestHandler, directory=built("leaderboard").parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()
