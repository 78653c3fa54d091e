"""Drive a real server with a real browser, for tests, benchmarks and the guide's pictures."""

import io
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from meltscope.app.workspace import Workspace

LAPTOP = {"width": 1366, "height": 768}


@dataclass(frozen=True)
class Server:
    url: str
    workspace: Workspace

    def add_dataset(self, table, name="Simulated", *, simulated=True, **choices):
        """Store a long table as if it had been uploaded."""
        dataset = self.workspace.create_dataset(name, simulated=simulated)
        dataset.add_file("table.csv", io.BytesIO(table.to_csv(index=False).encode()))
        dataset.read(**choices)
        return dataset

    def add_run(self, dataset, options=None, name=None):
        """Store a finished run, fitted in this process."""
        from meltscope.model.analysis import analyse
        from meltscope.model.options import Options

        run = dataset.new_run(options or Options(), name)
        run.save_result(analyse(dataset.experiment, run.options))
        run.update(state="done")
        return run


def address(run, view="proteins"):
    return f"/data/{run.dataset_id}/run/{run.id}/{view}"


@contextmanager
def live_server(data_dir, *arguments):
    port = _free_port()
    command = [sys.executable, "-m", "meltscope.app", "serve", "--port", str(port)]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([*command, "--data-dir", str(data_dir), *arguments]) as process:
        try:
            _wait_for(url, process)
            yield Server(url, Workspace(data_dir))
        finally:
            process.terminate()


def _free_port():
    """Any free port, or the first from MELTSCOPE_TEST_PORT on."""
    for port in count(int(os.environ.get("MELTSCOPE_TEST_PORT", 0))):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)) as probe:
            return probe.getsockname()[1]


def _wait_for(url, process):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), direct.open(f"{url}/healthz", timeout=5):
            return
        time.sleep(0.1)
    raise RuntimeError("The server did not start.")


def launch_browser(playwright):
    """The system's Chromium if there is one, else Playwright's own."""
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=found, args=["--enable-unsafe-swiftshader"])


@contextmanager
def watched_page(browser, url, **settings):
    """A page whose console errors, script errors and outside requests end in an AssertionError.

    A test that provokes an error on purpose removes it from `page.problems`.
    """
    context = browser.new_context(base_url=url, viewport=LAPTOP, **settings)
    page = context.new_page()
    page.problems = problems = []
    own = (f"{url}/", f"blob:{url}/", "data:")

    def on_console(message):
        if message.type == "error":
            problems.append(f"console: {message.text}")

    def on_request(request):
        if not request.url.startswith(own):
            problems.append(f"outside request: {request.url}")

    page.on("console", on_console)
    page.on("pageerror", lambda error: problems.append(f"script: {error}"))
    context.on("request", on_request)
    try:
        yield page
        if "error of its own" in page.content():
            problems.append("a callback failed: see the server's log")
    finally:
        context.close()
    assert not problems, problems


def assert_accessible(page):
    """No serious or critical finding by axe-core on the page as it stands."""
    findings = [
        f"{finding['id']}: {[node['html'][:160] for node in finding['nodes'][:3]]}"
        for finding in Axe().run(page).response["violations"]
        if finding["impact"] in ("serious", "critical")
    ]
    assert not findings, "\n".join(findings)


def title(page):
    return page.locator("#protein-title h1")


def plotted(page, id, text):
    """Wait until a plot has this text in a title, a label or its legend."""
    expect(page.locator(f"#{id}")).to_contain_text(text, timeout=60_000)


def traces(page, id):
    """A plot's traces by name; of several with one name, the last."""
    drawn = page.locator(f"#{id} .js-plotly-plot").evaluate("plot => plot.data")
    return {trace.get("name"): trace for trace in drawn}


def choose(page, id, text):
    """Press one segment of a bar of choices."""
    page.locator(f"#{id} label").filter(has=page.get_by_text(text, exact=True)).click()


def pick(page, id, text):
    """Pick from a dropdown."""
    page.locator(f"#{id}").click()
    page.locator(".dash-dropdown-content").get_by_text(text, exact=True).click()


def drag(page, element, start, end, *, release=True):
    """Between two places, each given as shares of the element's width and height."""
    box = element.bounding_box()
    start, end = (
        (box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)
    )
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    if release:
        page.mouse.up()


def brush(page, axis, top, bottom, **settings):
    """Drag down an axis of the parallel coordinates."""
    element = page.locator("#parallel .y-axis", has_text=axis).locator(".axis-brush .background")
    drag(page, element, (0.5, top), (0.5, bottom), **settings)
