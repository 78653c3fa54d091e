"""How long the pages of a simulated PISA screen take, timed as in `browser`."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.browser import Stopwatch, settle
from benchmarks.exports import screen
from benchmarks.operations import QUIET
from meltscope.app.jobs.tasks import CHANCE
from meltscope.app.store.archive import imported
from meltscope.app.store.workspace import Workspace
from meltscope.model import api
from tests.app.pages import live
from tests.app.running import running_server


def actions(page, analysis):
    """Each with the function that sets the page up for a repeat and returns what is timed."""
    page.set_default_timeout(120_000)
    page.goto(live.address(analysis, "export"))
    overview = page.locator("#top-bar").get_by_role("link", name="Overview")

    def heatmap(_):
        live.go_to(page, "Export")
        page.locator("#export-ids").wait_for()
        settle(page)
        return lambda: (
            overview.click(),
            page.locator("#screen-heatmap .hm image").first.wait_for(),
        )

    yield "Heatmap", heatmap
    page.goto(live.address(analysis))
    page.locator("#curves .trace").first.wait_for(state="attached")
    settle(page)
    yield "Next protein", lambda _: partial(page.keyboard.press, "ArrowDown")

    def click(number):
        """Upwards from the last row in sight, so that none was read ahead."""
        return page.locator(f"#ids [row-index='{11 - number}'] [col-id=q_value]").click

    yield "A clicked protein", click


def stored_analysis(folder, asked):
    saved = asked.saved
    if saved is None:
        experiment = api.read(screen(asked.ids, asked.compounds), assay="ratio")
        saved = api.fit(experiment).save(folder)
    with saved.open("rb") as file:
        (analysis,) = imported(Workspace(folder / "workspace"), file).analyses()
    analysis.new_task(CHANCE, {}).update(state="cancelled")  # It would run beside what is timed.
    return analysis


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ids", type=int, default=8000)
    parser.add_argument("--compounds", type=int, default=100)
    parser.add_argument("--saved", type=Path, help="a screen's .meltscope file, to time instead")
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 5))
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        analysis = stored_analysis(Path(scratch), asked)
        with (
            running_server(Path(scratch) / "workspace", **QUIET) as server,
            live.watched_page(live.launch_browser(playwright), server.url) as page,
        ):
            stopwatch = Stopwatch(page, server)
            print(f"{'':<28}{'ms':>11}{'server CPU':>12}{'page CPU':>12}")
            for name, prepare in actions(page, analysis):
                first, *others = (stopwatch.time(prepare(at)) for at in range(asked.repeats + 1))
                for turn, times in (("first", first), ("median", np.median(others, axis=0))):
                    print(f"{name + ', ' + turn:<27}", *(f"{x:11,.0f}" for x in times), flush=True)


if __name__ == "__main__":
    main()
