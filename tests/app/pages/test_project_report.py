"""A project's report, opened offline."""

from playwright.sync_api import expect

from meltscope.app.export.projects import project_file
from meltscope.model.simulate_projects import demo_project
from tests.app import projects
from tests.app.pages.live import assert_accessible, watched_page


def test_any_gene_can_be_looked_up_and_names_stay_text(browser, tmp_path):
    targets, path = projects.awkward_targets(), tmp_path / "report.html"
    title = projects.AWKWARD_COMPOUND
    path.write_bytes(project_file(targets, "report.html", title=title, notes=title, simulated=True))
    with watched_page(browser, tmp_path.as_uri(), offline=True) as page:
        page.goto(path.as_uri())
        name, dots = page.locator("#protein-name"), page.locator("[data-figure=dots]")
        expect(dots.locator(".ytick").first).to_have_text(projects.AWKWARD_GENE, timeout=60_000)
        expect(page.locator("h1")).to_have_text(f"{title} (simulated data)")
        expect(name).to_have_text(projects.AWKWARD_GENE)
        expect(page.locator("img")).to_have_count(0)
        assert_accessible(page)

        dots.locator(".textpoint", has_text="indirect").first.click(force=True)
        expect(name).to_have_text(targets.hits.query("verdict == 'indirect'")["gene"].iloc[0])

        in_lysate = set(demo_project()[3].table["protein"])
        missing = min(set(targets.targets.query("q_value > 0.05")["gene"]) - in_lysate)
        page.get_by_role("searchbox").fill(missing.lower())
        page.keyboard.press("Enter")
        expect(name).to_have_text(missing)
        expect(page.locator("#verdict")).to_contain_text("No target")
        expect(page.locator("#cells tr").last).to_contain_text("not measured")

        page.locator("#verdicts button").first.click()
        page.get_by_role("link", name="See its curves").click()
        expect(page.locator("[data-figure='0 0'] .point").first).to_be_in_viewport()
