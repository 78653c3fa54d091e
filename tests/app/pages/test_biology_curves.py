"""Complexes, the series and peptides, on one simulated time course."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from meltscope.app.pages.biology import series
from meltscope.app.store.set_files import SetFiles
from meltscope.model.simulate import simulate
from tests.app.pages.live import address, assert_accessible, choose, pick, plotted, title, traces
from tests.model.biology.planted import gmt

WAIT = 90_000


@pytest.fixture(scope="module")
def course(server):
    """SIM01 rises over time, and one peptide of SIM02 moves at the last time."""
    shifts = np.zeros((12, 3, 4))
    shifts[0], shifts[1, 2, 0] = np.array([0, 3, 6])[:, None], 7
    times = ("0 h", "30 min", "2 h")
    made = simulate(12, conditions=times, peptides=4, shifted=0, further_shifts=shifts, noise=0.02)
    dataset = server.add_dataset(made.table.replace("peptide 1", "<i>site"), peptides="keep")
    sets = {"<b>trio": ["SIM01", "SIM02", "SIM03"], "four": ["SIM04", "SIM05", "SIM06", "SIM07"]}
    SetFiles(dataset).add("mine.gmt", gmt(sets).encode())
    return server.add_analysis(dataset)


def test_a_set_shows_and_selects_its_members(page, course):
    page.goto(address(course, "biology?question=complexes"))
    expect(page.locator("#complexes-rows")).to_contain_text("<b>trio", timeout=WAIT)
    pick(page, "complexes-view", "Change of sets in 2 h against 0 h")
    plotted(page, "complex-plot", "2 h")
    expect(page.locator("#complexes-rows")).to_contain_text("Too small to tell. SIM01")
    expect(page.locator("#complexes-detail")).to_contain_text("that shift, with their areas: SIM01")
    shown = page.locator(".biology-notes, #complexes-view-shown").all_inner_texts()
    assert not re.search("complex|subunit", " ".join(shown), re.IGNORECASE)
    page.reload()
    page.locator("#complexes-rows").get_by_text("four").click()
    expect(page.locator("#biology-selected")).to_contain_text("4 proteins")
    plotted(page, "complex-plot", "SIM07")
    plotted(page, "complex-plot", "2 h")
    assert_accessible(page)


def test_the_open_complex_is_in_the_address_and_its_members_open(page, course):
    page.goto(address(course, "biology?question=complexes"))
    for name, member in (("<b>trio", "SIM03"), ("four", "SIM07")):
        page.locator("#complexes-rows").get_by_text(name).click(timeout=WAIT)
        expect(page.locator("#biology-selected")).to_contain_text(name)
        page.reload()
        expect(page.locator("#complexes-detail h2")).to_have_text(name)
        page.locator("#complexes-detail").get_by_role("link", name=member).click()
        expect(title(page)).to_have_text(member)
        page.go_back()
    plotted(page, "complex-plot", "SIM07")
    middle = page.locator("#complex-plot .js-line").first.evaluate(
        """line => {
            const at = line.getPointAtLength(line.getTotalLength() / 2);
            const { x, y } = at.matrixTransform(line.getScreenCTM());
            return [x, y];
        }"""
    )
    page.mouse.move(*middle)
    expect(page.locator("#complex-plot .hovertext")).to_be_visible()
    page.mouse.click(*middle)
    expect(title(page)).to_have_text(re.compile("SIM0[4-7]"))


def test_a_peptide_stands_out_of_its_protein(page, course):
    page.goto(address(course, "biology?question=peptides"))
    expect(page.locator("#peptides-rows")).to_contain_text("SIM01", timeout=WAIT)
    pick(page, "peptides-view", "Responds unlike its protein: 2 h against 0 h")
    plotted(page, "peptides-volcano", "Shift beyond")
    expect(page.locator("#peptides-detail h2")).to_have_text("SIM02")
    plotted(page, "peptide-plot", "<i>site")
    assert_accessible(page)


def test_from_the_series_to_a_protein_and_its_neighbours(page, course):
    page.goto(address(course, "biology?question=series"))
    expect(page.locator(".biology-notes")).to_contain_text("0 h, 30 min, 2 h", timeout=WAIT)
    plotted(page, "series-plot", "SIM01")
    page.locator("#series-select").click()
    expect(page.locator("#biology-selected")).to_contain_text("Selected on every page")
    assert_accessible(page)
    page.locator("#series-rows").get_by_role("link", name="SIM01").click()
    expect(title(page)).to_have_text("SIM01")
    page.go_back()
    page.locator("#series-rows .ag-row:has-text('SIM01') [col-id=range]").click()
    plotted(page, "curves", "Melting point")
    drawn = traces(page, "curves")
    assert drawn["2 h"]["y"][0] - drawn["0 h"]["y"][0] == pytest.approx(6, abs=1.5)
    choose(page, "tab", "Related")
    expect(page.locator("#protein-below")).to_contain_text("<b>trio")
    assert_accessible(page)
    nearest = page.locator("#protein-below td a").first
    name = nearest.inner_text()
    nearest.click()
    expect(title(page)).to_have_text(name)


def test_a_series_without_replicates_offers_only_its_trend():
    table = pd.DataFrame({"id": ["a", "b"], "p_value": np.nan, "q_value": np.nan})
    table = table.assign(trend_p_value=[0.5, 0.001], trend_q_value=[0.5, 0.002])
    assert list(series._views(table)) == ["A trend"]
    assert series._ranked(table, 0)[1] == ["b"]
