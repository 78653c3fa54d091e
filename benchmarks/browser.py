"""How long the dashboard takes to answer, from a key or the mouse to the last thing drawn."""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.baselines import real_data
from benchmarks.operations import QUIET
from meltscope.app.store.workspace import Workspace
from meltscope.model.simulate import simulate
from tests.app.pages import live
from tests.app.running import add_analysis, add_dataset, running_server

# The folders of one experiment for each assay, and the files to take from them.
REAL = {
    "staurosporine": "staurosporine.csv",
    "panobinostat_dose": "*",
    "panobinostat_2d": "*",
    "methotrexate_pisa": "*",
}
TABS = ("Explore", "Biology", "Overview", "Checks", "Export", "Data", "Quality")

# Finished means: no request is open, and nothing has been drawn for a while. The time runs from
# the user's event to the frame after the last change to a plot, a table or a text.
STOPWATCH = """
let began = 0, drawn = 0, heard = 0, open = 0;
for (const name of ["keydown", "mouseup", "input"])
  addEventListener(name, (event) => (began = Math.max(began, event.timeStamp)), true);
const send = window.fetch;
window.fetch = (...request) => {
  open++;
  return send(...request).finally(() => { open--; heard = performance.now(); });
};
// Dash marks that a callback runs, also the one that reads ahead; the grid tells screen readers.
const isUnseen = ({ target }) =>
  target.matches?.("#react-entry-point, .ag-aria-description-container");
new MutationObserver((changes) => {
  if (changes.every(isUnseen)) return;
  heard = performance.now();
  requestAnimationFrame(() => setTimeout(() => (drawn = performance.now())));
}).observe(document, {
  subtree: true, childList: true, characterData: true, attributeFilter: ["d"],
});
window.settled = async () => {
  heard = performance.now();
  do await new Promise((resolve) => setTimeout(resolve, 50));
  while (open || performance.now() - heard < 350);
  return drawn - began;
};
"""


class Stopwatch:
    """Beside the time, the CPU time of the server and of the page's thread, which other work on
    the machine hardly changes. They include what is done ahead for the next action."""

    def __init__(self, page, server):
        self._page, self._server = page, psutil.Process(server.process.pid)
        page.add_init_script(STOPWATCH)
        self._browser = page.context.new_cdp_session(page)
        self._browser.send("Performance.enable", {"timeDomain": "threadTicks"})

    def time(self, action):
        """In milliseconds."""
        before = self._cpu_seconds()
        action()
        elapsed = settle(self._page)
        assert elapsed > 0, "An action changed nothing on the page."
        return [elapsed, *1000 * (self._cpu_seconds() - before)]

    def _cpu_seconds(self):
        metrics = self._browser.send("Performance.getMetrics")["metrics"]
        page = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
        return np.array([sum(self._server.cpu_times()[:2]), page])


def settle(page):
    return page.evaluate("settled()")


# Each of the three parts yields a name and a function, which sets the page up for the repeat with
# this number and returns the action to be timed.


def tabs(page, analysis):
    """From the list of data sets, in a browser that has nothing in its cache."""
    page.goto("/")
    first = page.locator(f"a[href='{live.address(analysis)}']")
    others = {tab: page.get_by_role("link", name=tab, exact=True) for tab in TABS}
    for tab, link in {"Proteins": first, **others}.items():
        link.wait_for()
        settle(page)
        yield f"Open {tab}", lambda _, link=link: link.click


def proteins(page, analysis):
    page.goto(live.address(analysis))
    page.locator("#curves .trace").first.wait_for(state="attached")
    settle(page)
    step = partial(page.keyboard.press, "ArrowDown")
    yield "Next protein", lambda _: step

    def click(number):
        """Upwards from the last row in sight, so that none was read ahead."""
        return page.locator(f"#ids [row-index='{13 - number}'] [col-id=q_value]").click

    yield "A clicked protein", click

    def toggle(_):
        """Two proteins on each time: previews are remembered, and the next one is read ahead."""
        live.choose(page, "toggle-lengthscales", "1")
        step()
        step()
        settle(page)
        return partial(live.choose, page, "toggle-lengthscales", "2")

    if analysis.result.assay == "melting":
        yield "A toggle's refit", toggle


def explore(page, analysis):
    page.goto(live.address(analysis, "explore?coordinates=open"))
    live.plotted(page, "parallel", "Noise SD")
    settle(page)
    ids = analysis.result.fits["id"]

    def afresh(prepare):
        def prepared(number):
            if (clear := page.locator("#select-clear")).is_visible():
                clear.click()
                settle(page)
            action = prepare(number)
            settle(page)
            return action

        return prepared

    def sort(_):
        page.locator(".ag-header-cell[col-id=name]").hover()
        page.mouse.down()
        # A tooltip would appear later, and count as part of the answer.
        return lambda: (page.mouse.up(), page.mouse.move(0, 0))

    def brush(number):
        live.brush(page, "Noise SD", 0.2 + 0.01 * number, 0.7, release=False)
        return page.mouse.up

    def box(number):
        plot = page.locator("#volcano .nsewdrag")
        live.drag(page, plot, (0.4 + 0.005 * number, 0.02), (0.98, 0.98), release=False)
        return page.mouse.up

    def show(_):
        page.locator("#select-show").click()
        page.locator(".dash-dropdown-content").get_by_text("Without outliers").hover()
        page.mouse.down()
        return page.mouse.up

    def search(number):
        return partial(page.locator("#select-search").fill, str(10 + number))

    def paste(number):
        names = ", ".join(ids.sample(200, random_state=number))
        return partial(page.locator("#select-names").fill, names)

    yield "Sort", sort
    yield "Brush", afresh(brush)
    yield "Box", afresh(box)
    yield "Filter", afresh(show)
    yield "Search", afresh(search)
    yield "Paste 200", afresh(paste)


PARTS = {"tabs": tabs, "proteins": proteins, "explore": explore}


def stored_analysis(workspace, case):
    """`case` is one of REAL, or a number of IDs to simulate."""
    name = case if case in REAL else f"{case} simulated"
    for dataset in workspace.datasets():
        if dataset.name == name and dataset.analyses():
            return dataset.analyses()[0]
    if case in REAL:
        dataset = workspace.create_dataset(name, simulated=False)
        for path in sorted((real_data() / case).glob(REAL[case])):
            with path.open("rb") as file:
                dataset.add_file(path.name, file)
        dataset.read()
    else:
        dataset = add_dataset(workspace, simulate(int(case), outliers=0.02).table, name)
    first = add_analysis(dataset)
    copy = dataset.new_analysis(first.options)  # So that Compare has two.
    copy.save_result(first.result)
    copy.update(state="done")
    return copy


def measure(browser, server, part, analysis, repeats):
    """A tab is opened once. The rest is repeated, after a turn that warms up."""
    with live.watched_page(browser, server.url) as page:
        stopwatch = Stopwatch(page, server)
        for name, prepare in part(page, analysis):
            turns = range(1 if part is tabs else repeats + 1)
            times = [stopwatch.time(prepare(number)) for number in turns]
            yield name, np.median(times[-repeats:], axis=0)


def main():
    real = list(REAL) if "MELTSCOPE_TEST_DATA" in os.environ else ["7000"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=[*real, "60000"], help="or numbers of IDs")
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--data-dir", type=Path, help="keep the fits here for the next time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, browser = arguments.data_dir or Path(scratch), live.launch_browser(playwright)
        with running_server(folder, **QUIET) as server:
            for case in arguments.cases:
                analysis = stored_analysis(Workspace(folder), case)
                print(f"\n{case:<20}{'median ms':>12}{'server CPU':>12}{'page CPU':>12}")
                for part in map(PARTS.get, arguments.parts):
                    for name, times in measure(browser, server, part, analysis, arguments.repeats):
                        print(f"{name:<20}", *(f"{ms:11,.0f}" for ms in times), flush=True)


if __name__ == "__main__":
    main()
