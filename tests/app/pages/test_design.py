"""From a search engine's files through the design editor and the quality page to a fit."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from meltscope.model.read.load import read_experiment
from meltscope.model.simulate import TEMPERATURES
from tests.app.pages.editor import (
    COLUMN,
    TABLE,
    cell,
    choose_files,
    confirm,
    paste,
    press,
    status,
    upload,
    without_design,
)
from tests.app.pages.live import assert_accessible, choose, go_to, pick, plotted
from tests.model.read import exports
from tests.model.read.exports import points, write


def test_paste_temperatures_confirm_and_fit(page, server, tmp_path):
    files = write(tmp_path, without_design(exports.discoverer_proteins))
    upload(page, files)
    expect(status(page)).to_contain_text("The files give no temperatures")
    expect(cell(page, 0, "condition")).to_contain_class("guess")
    expect(cell(page, 0, "temperature")).to_be_empty()
    assert_accessible(page)

    cell(page, 0, "temperature").click()
    paste(page, "\r\n".join(COLUMN.split()[::-1]) + "\r\n")  # The export lists 131 first.
    press(page, "Same series in every replicate")
    expect(cell(page, 10, "temperature")).to_have_text("67")
    pick(page, "read-quantity", "Abundances (Normalized)")
    expect(cell(page, 0, "column")).to_contain_text("Normalized): F1: 126")
    expect(cell(page, 0, "temperature")).to_have_text("37")
    with page.expect_download() as download:
        press(page, "Download design file")
    tripled = points(TABLE.assign(value=3 * TABLE["value"]))
    assert points(read_experiment(files, design=download.value.path())) == tripled
    assert points(confirm(page, server)) == tripled

    plotted(page, "quality-medians", "DMSO")
    assert_accessible(page)
    page.get_by_role("link", name="Continue to fit").click()
    press(page, "Fit all 12 proteins")
    expect(page.locator("#answer")).to_contain_text("against DMSO", timeout=120_000)


def test_editing_like_a_spreadsheet(page, server, tmp_path):
    upload(page, write(tmp_path, exports.named_columns(TABLE)))
    expect(status(page)).to_contain_text("guessed")
    cell(page, 0, "replicate").click()
    page.keyboard.press("3")
    page.keyboard.press("Enter")
    cell(page, 0, "replicate").click()
    cell(page, 9, "replicate").click(modifiers=["Shift"])
    page.keyboard.press("ControlOrMeta+d")
    expect(cell(page, 9, "replicate")).to_have_text("3")
    expect(cell(page, 9, "replicate")).not_to_contain_class("guess")

    cell(page, 0, "temperature").click()
    page.keyboard.press("Shift+ArrowDown")
    expect(cell(page, 1, "temperature")).to_contain_class("chosen")
    press(page, "Reverse")
    expect(cell(page, 0, "temperature")).to_have_text("41")
    press(page, "Undo")
    cell(page, 1, "temperature").click()
    paste(page, "37")
    press(page, "Confirm design")
    expect(status(page)).to_contain_text("have the same condition")
    cell(page, 1, "temperature").click()
    page.keyboard.press("Delete")

    first = (TABLE["condition"] == "DMSO") & (TABLE["replicate"] == "1")
    edited = TABLE.assign(replicate=TABLE["replicate"].mask(first, "3"))
    assert points(confirm(page, server)) == points(edited[~(first & (TABLE["temperature"] == 41))])


def test_load_a_design_file_and_keep_peptides(page, server, tmp_path):
    spectra, design = write(tmp_path, exports.discoverer_spectra(TABLE))
    upload(page, [spectra])
    choose_files(page, "Load a design file", design)
    expect(cell(page, 1, "temperature")).to_have_text("41")
    choose(page, "read-peptides", "keep")
    assert confirm(page, server).levels == ("condition", "peptide", "replicate")


def test_a_doubtful_logarithm_is_asked_before_anything_else(page, server, tmp_path):
    upload(page, write(tmp_path, {"logs.csv": TABLE.assign(value=np.log10(TABLE["value"]))}))
    press(page, "Confirm design")
    expect(status(page)).to_contain_text("Answer this first")
    press(page, "log10")
    expect(status(page)).to_contain_text("Your changes are kept")
    assert points(confirm(page, server)) == pytest.approx(points(TABLE))


def test_point_at_columns(page, server, tmp_path):
    upload(page, write(tmp_path, {"odd.csv": TABLE.rename(columns={"value": "Area under"})}))
    expect(status(page)).to_contain_text("no column named value")
    pick(page, "read-role-value", "Area under")
    expect(cell(page, 1, "temperature")).to_have_text("41")
    assert points(confirm(page, server)) == points(TABLE)


def test_one_click_mends_a_run_and_the_summary_counts_the_rows(page, server):
    table = TABLE.replace("drug", "<b>drug</b>")
    analysis = (table["condition"] == "DMSO") & (table["replicate"] == "2")
    failed = (
        (table["condition"] != "DMSO") & (table["replicate"] == "1") & (table["temperature"] == 44)
    )
    turned = table["temperature"].map(dict(zip(TEMPERATURES, TEMPERATURES[::-1], strict=True)))
    dataset = server.add_dataset(
        table.assign(
            temperature=table["temperature"].mask(analysis, turned),
            value=table["value"].mask(failed, 5),
        )
    )
    page.goto(f"/data/{dataset.id}/quality")
    plotted(page, "quality-agreement", "<b>drug</b>")
    press(page, "Reverse its temperatures")
    expect(page.locator("#findings")).not_to_contain_text("in reverse")
    press(page, "Leave it out")
    expect(page.locator("#findings")).to_contain_text("Left out: <b>drug</b>, replicate 1, 44 °C")
    assert points(dataset.experiment) == points(table[~failed])

    go_to(page, "Summary")
    expect(page.locator(".stat", has_text="rows left out")).to_contain_text("12")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the list").click()
    assert list(pd.read_csv(download.value.path())["row"]) == list(table.index[failed] + 2)

    go_to(page, "Quality")
    press(page, "Put it back")
    expect(page.locator("#findings")).to_contain_text("probably failed")


@pytest.mark.parametrize("pattern", ["panobinostat/*", "mek_psm/*"])
def test_a_real_example_needs_nothing_typed(page, server, real_data, pattern):
    files = sorted(real_data.glob(pattern))
    upload(page, files)
    assert confirm(page, server).measurements.equals(read_experiment(files).measurements)


def test_batches_are_entered_under_more_columns(page, server, tmp_path):
    upload(page, write(tmp_path, exports.named_columns(TABLE)))
    expect(cell(page, 0, "condition")).to_be_visible()
    press(page, "More columns")
    expect(cell(page, 0, "batch")).to_be_visible()
    expect(cell(page, 0, "condition")).to_be_in_viewport(ratio=0.9)
    cell(page, 0, "batch").click()
    paste(page, "\n".join(["monday"] * 10))
    press(page, "Confirm design")
    expect(status(page)).to_contain_text("some samples have a batch, but it is missing in")
    cell(page, 0, "batch").click()
    paste(page, "\n".join((["monday"] * 10 + ["friday"] * 10) * 2))
    samples = confirm(page, server).samples
    assert list(samples["batch"]) == list(samples["replicate"].map({"1": "monday", "2": "friday"}))
