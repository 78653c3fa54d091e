"""How long the dashboard takes to answer, from a key or the mouse to the last thing drawn."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import sync_playwright

from meltscope.model.simulate import simulate
from tests.app.pages import live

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
new MutationObserver(() => {
  heard = performance.now();
  requestAnimationFrame(() => setTimeout(() => (drawn = performance.now())));
}).observe(document, {
  subtree: true, childList: true, characterData: true, attributeFilter: ["d"],
});
window.settled = async () => {
  heard = performance.now();
  do await new Promise((resolve) => setTimeout(resolve, 100));
  while (open || performance.now() - heard < 600);
  return drawn - began;
};
"""


def timed(page, action, repeats):
    """Milliseconds of each repeat of `action(number)`, after one that warms up."""
    times = []
    for number in range(repeats + 1):
        page.evaluate("settled()")
        action(number)
        times.append(page.evaluate("settled()"))
    assert min(times) > 0, "An action changed nothing on the page."
    return times[1:]


def sort(page):
    page.locator(".ag-header-cell[col-id=delta_tm]").click()
    page.mouse.move(0, 0)  # A tooltip would appear later, and count as part of the answer.


def protein_actions(page, analysis):
    page.goto(live.address(analysis))
    live.plotted(page, "curves", "Soluble fraction")
    yield "Next protein", 200, lambda _: page.keyboard.press("ArrowDown")

    def toggle(_):
        """On a new protein each time, since previews are remembered."""
        live.choose(page, "toggle-lengthscales", "1")
        page.keyboard.press("ArrowDown")
        page.evaluate("settled()")
        live.choose(page, "toggle-lengthscales", "2")

    yield "A toggle's refit", 1000, toggle


def explorer_actions(page, analysis):
    page.goto(live.address(analysis, "explore"))
    live.plotted(page, "parallel", "Noise SD")
    ids = analysis.result.fits["id"]
    target = 300 if len(ids) <= 6000 else 600

    def afresh(action):
        def act(number):
            if (clear := page.locator("#select-clear")).is_visible():
                clear.click()
                page.evaluate("settled()")
            action(number)

        return act

    def brush(number):
        live.brush(page, "Noise SD", 0.2 + 0.01 * number, 0.7, release=False)
        release()

    def box(number):
        plot = page.locator("#volcano .nsewdrag")
        live.drag(page, plot, (0.4 + 0.005 * number, 0.02), (0.98, 0.98), release=False)
        release()

    def release():
        page.evaluate("settled()")
        page.mouse.up()

    def show(_):
        live.pick(page, "select-show", "Without outliers")

    def search(number):
        page.locator("#select-search").fill(str(10 + number))

    def paste(number):
        page.locator("#select-names").fill(" ".join(ids.sample(200, random_state=number)))

    yield "Sort the table", target, lambda _: sort(page)
    yield "Brush an axis", target, afresh(brush)
    yield "Box on the volcano", target, afresh(box)
    yield "Filter by outliers", target, afresh(show)
    yield "Search", target, afresh(search)
    yield "Paste 200 genes", target, afresh(paste)


def stored_analysis(server, name, table, *, simulated=True):
    for dataset in server.workspace.datasets():
        if dataset.name == name and dataset.analyses():
            return dataset.analyses()[0]
    return server.add_analysis(server.add_dataset(table(), name, simulated=simulated))


def cases(server, sizes):
    def simulated(ids):
        return stored_analysis(
            server, f"{ids} simulated", lambda: simulate(ids, outliers=0.02).table
        )

    if folder := os.environ.get("MELTSCOPE_TEST_DATA"):
        path = Path(folder, "staurosporine", "staurosporine.csv")
        analysis = stored_analysis(
            server, "staurosporine", lambda: pd.read_csv(path), simulated=False
        )
        yield protein_actions, analysis
    else:
        yield protein_actions, simulated(7299)
    for ids in sizes:
        yield explorer_actions, simulated(ids)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ids", type=int, nargs="*", default=[6000, 60000], help="to explore")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--data-dir", type=Path, help="keep the fits here for the next time")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        live.live_server(arguments.data_dir or Path(scratch)) as server,
        sync_playwright() as playwright,
    ):
        browser = live.launch_browser(playwright)
        print(f"{'ms':<22}{'IDs':>8}{'median':>8}{'best':>8}{'worst':>8}{'target':>8}")
        for actions, analysis in cases(server, arguments.ids):
            with live.watched_page(browser, server.url) as page:
                page.add_init_script(STOPWATCH)
                for name, target, action in actions(page, analysis):
                    times = timed(page, action, arguments.repeats)
                    row = (
                        len(analysis.result.fits),
                        statistics.median(times),
                        min(times),
                        max(times),
                    )
                    cells = "".join(f"{cell:>8,.0f}" for cell in (*row, target))
                    print(f"{name:<22}{cells}", flush=True)


if __name__ == "__main__":
    main()
