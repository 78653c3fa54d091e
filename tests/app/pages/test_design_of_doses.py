"""Dose series and ratio assays in the design editor, the summary and the quality page."""

from playwright.sync_api import expect

from tests.app.pages.editor import cell, confirm, paste, press, status, upload
from tests.app.pages.live import assert_accessible, go_to, plotted
from tests.model.quality.test_responses import pisa, series, turned
from tests.model.read.exports import write
from tests.model.read.test_assays import PLEXES_IN_2D, SERIES, TWO_D, config_in_2d, plexes, values


def test_a_dilution_series_is_filled_in(page, server, tmp_path):
    upload(page, write(tmp_path, plexes(SERIES, "replicate")))
    cell(page, 0, "dose").click()
    paste(page, "0\t10 nM\t100 nM")
    cell(page, 4, "dose").click(modifiers=["Shift"])
    press(page, "Dilution series")
    press(page, "Same series in every replicate")
    expect(cell(page, 9, "dose")).to_have_text("10000 nM")
    assert values(confirm(page, server)) == values(SERIES)


def test_a_configs_experiments_are_tied_to_files(page, server, tmp_path):
    upload(page, write(tmp_path, PLEXES_IN_2D | {"config.csv": config_in_2d(["X1", "X2"])}))
    for experiment, file in (("X1, at 42 and 46.5 °C", "drug_1"), ("X2", "drug_2")):
        expect(status(page)).to_contain_text(f"Which holds {experiment}")
        status(page).get_by_role("button", name=file).click()
    expect(page.locator("#read-guessed-assay")).to_contain_text("2D-TPP")
    assert_accessible(page)
    assert values(confirm(page, server)) == values(TWO_D)
    plotted(page, "quality-medians", "drug")
    go_to(page, "Summary")
    expect(page.locator(".stats")).to_contain_text("doses, 0.01 to 10 µM")


def test_reversed_doses_are_put_right(page, server):
    dataset = server.add_dataset(turned(series(), "replicate == '2'"))
    page.goto(f"/data/{dataset.id}/quality")
    press(page, "Reverse its doses")
    expect(page.locator("#findings")).to_contain_text("No reversed series")


def test_a_ratio_assay(page, server):
    page.goto(f"/data/{server.add_dataset(pisa()).id}/summary")
    expect(page.get_by_role("heading", name="Ratios to a control")).to_be_visible()
    page.get_by_role("link", name="Check quality").click()
    plotted(page, "quality-medians", "DMSO")
    expect(page.locator("#findings")).to_contain_text("No failed sample")
