"""A live server and a browser page that fails its test on any console error or outside request."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from meltscope.model.simulate import simulate
from tests.app.pages.live import launch_browser, live_server, watched_page

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all tests. Prepare data for a test through `server.workspace`."""
    with live_server(tmp_path_factory.mktemp("workspace")) as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        browser = launch_browser(playwright)
        yield browser
        browser.close()


@pytest.fixture
def page(browser, server):
    """`page.goto("/data/...")` is relative to the server."""
    with watched_page(browser, server.url) as page:
        yield page


@pytest.fixture(scope="session")
def finished(server):
    """A finished analysis that no test changes, with the table and the truth that it came from."""
    made = simulate(120, shifted=0.1, shift=6, noise=0.03, outliers=0.02)
    return SimpleNamespace(
        analysis=server.add_analysis(server.add_dataset(made.table)), **vars(made)
    )
