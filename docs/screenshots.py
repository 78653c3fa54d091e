"""Take the guide's pictures, from simulated data: `python -m docs.screenshots`."""

import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.app.pages import live

IMAGES = Path(__file__).parent / "images"
PATIENCE = 600_000


def capture(page, name):
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur()")
    page.wait_for_timeout(2000)
    path = IMAGES / f"{name}.png"
    page.screenshot(path=path)
    with Image.open(path) as image:  # A palette takes a third of the room.
        small = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2)
    small.save(path, optimize=True)


def walk_through(page, workspace):
    page.goto("/")
    expect(page.locator(".drop-zone")).to_be_visible()
    capture(page, "upload")
    page.get_by_role("button", name="Try the simulated demo").click()
    live.plotted(page, "fit-preview", "Soluble fraction")
    capture(page, "fit")
    page.locator("#fit").click()
    expect(page.locator("#trust")).to_contain_text("true labels", timeout=PATIENCE)
    expect(page.locator("#job-bar")).to_be_hidden(timeout=PATIENCE)
    capture(page, "overview")

    analysis = workspace.demo_dataset().analyses()[0]
    flagged = analysis.result.fits.query("outliers == 1").sort_values("noise_variance")
    spoiled = flagged[flagged["description"].str.contains("spoiled")]
    stabilised = analysis.result.hits.query("abc > 0.98 * abc_absolute")
    for name, proteins in (("outlier", spoiled), ("protein", stabilised)):
        page.goto(f"{live.address(analysis)}?protein={proteins['id'].iloc[0]}")
        live.plotted(page, "curves", "Soluble fraction")
        capture(page, name)
    for tab, text in (("Difference", "joint model"), ("Replicates", "combined")):
        live.choose(page, "tab", tab)
        live.plotted(page, "curves", text)
        capture(page, tab.lower())

    live.go_to(page, "Explore")
    live.plotted(page, "volcano", "hit")
    capture(page, "explore")
    live.go_to(page, "Checks")
    expect(page.locator("main")).to_contain_text("That gives", timeout=PATIENCE)
    page.set_viewport_size(live.LAPTOP | {"height": 1150})
    capture(page, "checks")


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        live.live_server(Path(folder)) as server,
        sync_playwright() as playwright,
        live.watched_page(live.launch_browser(playwright), server.url) as page,
    ):
        walk_through(page, server.workspace)


if __name__ == "__main__":
    main()
