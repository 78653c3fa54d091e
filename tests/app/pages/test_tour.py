"""With --demo, a visitor lands on a finished analysis and is shown round."""

import re

from playwright.sync_api import expect

from tests.app.pages.live import assert_accessible, live_server, plotted, watched_page


def test_the_tour_leads_from_a_hit_to_the_upload(browser, tmp_path):
    with live_server(tmp_path, "--demo") as server, watched_page(browser, server.url) as page:
        page.goto("/")
        tour = page.get_by_role("complementary", name="Tour")
        expect(page.locator("#protein-title")).to_contain_text("shifted", timeout=120_000)
        expect(page.locator(".top-bar")).to_contain_text("simulated data")
        assert_accessible(page)
        tour.get_by_role("link", name="Next").click()
        plotted(page, "scales", "outlier")
        about = page.locator("#protein-title")
        expect(about).to_contain_text("1 outlier")
        (spoiled,) = re.findall(r"(\w+ · \d) spoiled", about.text_content())
        plotted(page, "curves", f"outlier {spoiled}")
        for plot, text in [
            ("curves", "combined"),
            ("volcano", "hit"),
            ("overview-volcano", "hit"),
        ]:
            tour.get_by_role("link", name="Next").click()
            plotted(page, plot, text)
        tour.get_by_role("link", name="Try your own data").click()
        expect(page.locator(".drop-zone")).to_contain_text("private to this browser")
        page.go_back()
        tour.get_by_role("button", name="End the tour").click()
        expect(tour).to_be_hidden()
