"""These tests share one browser, and each page is built once."""

from functools import cache

import pytest
from browser.pages import PAGES


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return cache(lambda kind: PAGES[kind](tmp_path_factory.mktemp(kind)))


@pytest.fixture
def visit(built, open_page):
    return lambda kind, **settings: open_page(built(kind), **settings)
