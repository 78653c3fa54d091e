"""How long the commands take to answer. Each figure is a median."""

import subprocess
import sys
import time
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.operations import QUIET, print_table, scratch_workspace, sizes
from tests.app.pages.live import launch_browser
from tests.app.running import MELTSCOPE, new_session, running_server


def main():
    repeats = range(sizes(__doc__, repeats=5).repeats)
    python = median(seconds_of(sys.executable, "-c", "") for _ in repeats)
    help = median(seconds_of(*MELTSCOPE, "--help") for _ in repeats)
    with sync_playwright() as playwright, launch_browser(playwright) as browser:
        answered, drawn = map(median, zip(*(first_page(browser) for _ in repeats), strict=True))
    print_table(
        ("Python doing nothing", f"{python:.2f} s", ""),
        ("meltscope --help", f"{help:.2f} s", "0.3 s"),
        ("meltscope serve, to the first answer", f"{answered:.2f} s", ""),
        ("meltscope serve, to the first page drawn in a browser", f"{drawn:.2f} s", "3 s"),
    )


def seconds_of(*command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def first_page(browser):
    with scratch_workspace() as workspace, browser.new_page() as page, new_session() as session:
        start = time.perf_counter()
        with running_server(workspace.path, **QUIET) as server:
            session.get(server.url).raise_for_status()
            answered = time.perf_counter() - start
            page.goto(server.url)
            page.wait_for_function("document.querySelector('.drop-zone')")
            return answered, time.perf_counter() - start


if __name__ == "__main__":
    main()
