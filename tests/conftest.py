import gc
import logging
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before NumPy loads: tests already run in parallel

import pytest
from helpers import tool


def pytest_collection_finish():
    # With so many libraries loaded, Python's default collections are a third of a PDF's time.
    gc.freeze()
    gc.set_threshold(700_000, 5, 5)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


def _stays_local(request):
    return request.url.startswith("file:" if request.is_navigation_request() else "data:")


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a file. Any console message, script error, dialog or request, but for a link to a file, fails the test."""
    contexts, faults = [], []

    def opened(name, **settings):
        contexts.append(browser.new_context(offline=True, **settings))
        page, address = contexts[-1].new_page(), (tmp_path / name).as_uri()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.on("request", lambda request: _stays_local(request) or faults.append(request.url))
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **settings
    ) as started:
        yield started
