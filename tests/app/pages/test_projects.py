"""A project, from its making to its files."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from meltscope.model.simulate_responses import simulate_ratios
from tests.app.pages.live import assert_accessible, choose, download, go_to, title


def _fitted(server, name, compound, changes, seed, lacking=""):
    table = simulate_ratios(60, planted=np.pad(changes, (0, 60 - len(changes))), seed=seed).table
    conditions = table["condition"].astype("str")
    table = table.assign(condition=conditions.where(conditions == "vehicle", compound))
    dataset = server.add_dataset(table[table["protein"] != lacking], name)
    server.add_analysis(dataset)
    return dataset


def test_a_project_from_its_making_to_its_files(page, server, tmp_path):
    both, cells_only, unseen = simulate_ratios(60).table["protein"].unique()[:3]
    cells = _fitted(server, "Zeta <b>alive</b>", "zetanib", [2.0, 2.0, 2.0], 1)
    lysate = _fitted(server, "Zeta extract", "drug", [2.0], 2, lacking=unseen)
    page.goto("/data")
    page.once("dialog", lambda dialog: dialog.accept("Zeta project"))
    page.get_by_role("button", name="New project").click()
    for dataset, material in ((cells, "Cells"), (lysate, "Lysate")):
        page.locator("#project-add").click()
        page.locator(".dash-dropdown-content").get_by_text(dataset.name).click()
        card = page.locator(".member", has_text=dataset.name)
        card.get_by_label(material).check()
        expect(card).to_contain_text("Saved")
    card.get_by_label("The compound in").fill("Z-1")
    page.locator("#project-notes").fill("Made on a Tuesday")
    expect(card.get_by_text("Saved")).to_have_count(2)
    card.get_by_label("The compound in").fill("")
    card.get_by_label("The compound in").blur()
    expect(page.locator("#notes-saved")).to_have_text("Saved")
    expect(card.get_by_label("The compound in")).to_have_attribute("placeholder", "zetanib")
    assert_accessible(page)

    go_to(page, "Targets")
    expect(page.locator("h1")).to_contain_text("zetanib has")
    rows = {x: page.locator(".targets tr", has_text=x) for x in (both, cells_only, unseen)}
    expect(rows[both].locator(".badge")).to_have_text("direct")
    expect(rows[cells_only].locator(".badge")).to_have_text("indirect")
    expect(rows[cells_only].locator(".effect")).to_have_text(
        [re.compile("▲"), re.compile(r"^.0\.")]
    )
    expect(rows[unseen].locator(".effect").last).to_have_text("not measured")
    assert_accessible(page)
    choose(page, "targets-show", "All genes")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#targets-table")).to_contain_text("41 to 60 of 60")
    page.locator("#targets-search").fill(both.lower())
    expect(page.locator(".targets tbody tr")).to_have_count(1)

    page.get_by_role("link", name=both).click()
    expect(page.locator(".gene-experiments .js-plotly-plot")).to_have_count(2)
    assert_accessible(page)
    page.get_by_text("Save as one figure").click()
    figure = download(page, page.locator(".figure-menu").get_by_text("SVG"), tmp_path)
    assert "Zeta extract" in figure.read_text()
    page.get_by_role("link", name="Open it in its analysis").last.click()
    expect(title(page)).to_contain_text(both)
    go_to(page, "Zeta project")

    expect(page.locator(".targets")).to_be_visible()
    go_to(page, "Export")
    table = pd.read_csv(
        download(page, page.get_by_role("button", name="CSV", exact=True), tmp_path)
    )
    assert table.set_index("gene").loc[both, "verdict"] == "direct"
    report = download(page, page.get_by_role("button", name="Download the report"), tmp_path)
    assert "Made on a Tuesday" in report.read_text()
    assert_accessible(page)

    lysate.analyses()[0].result_path.write_bytes(b"cut")
    go_to(page, "Targets")
    expect(page.locator("main")).to_contain_text("“Zeta extract” is left out")
    lysate.delete()
    go_to(page, "Meltscope")
    page.locator("#home-search").fill("ZETANIB cells")
    found = page.locator("#stored > .stored")
    expect(found).to_have_count(1)
    hits = len(cells.analyses()[0].result.hits)
    expect(found.locator(".held")).to_contain_text(f"cells · 60 proteins · {hits} hits")
    assert_accessible(page)
    whole = download(page, found.get_by_role("link", name="Export").first, tmp_path)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete Zeta project").click()
    expect(found.locator(".name")).to_have_text([cells.name])
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Import a data set or project").click()
    chooser.value.set_files(whole)
    expect(page.locator("h1")).to_contain_text("in 1 experiment")
