"""Modified peptides and proteoforms, from Biology to a protein's page."""

import numpy as np
import pytest
from playwright.sync_api import expect

from meltscope.model.simulate import simulate
from tests.app.pages.live import address, assert_accessible, pick, plotted, traces

WAIT = 90_000
SEQUENCES = [f"{first}ADSPEK" for first in "AEFGHL"]


@pytest.fixture(scope="module")
def analysis(server):
    """SIM1's phosphopeptide melts 7 °C early, and SIM2 has two forms."""
    shifts = np.zeros((8, 2, 7))
    shifts[0, :, 6], shifts[1, :, 3:6] = -7, 7
    table = simulate(8, peptides=7, shifted=0, further_shifts=shifts, noise=0.03).table
    numbers = table["peptide"].str[-1].astype(int) - 1
    labels = np.array([*SEQUENCES, "AADS(UniMod:21)PEK"])[numbers]
    own = table["protein"].str[-1].astype(int).map(dict(enumerate("-ADEFGHLN")))
    table = table.assign(peptide=own + labels, start=421 + 60 * (numbers % 6))
    return server.add_analysis(server.add_dataset(table, peptides="keep"))


def test_a_modified_peptide_is_named_by_its_site_and_opens(page, analysis):
    page.goto(address(analysis, "biology?question=peptides"))
    detail = page.locator("#peptides-detail")
    expect(detail).to_contain_text("earlier than its unmodified form.", timeout=WAIT)
    plotted(page, "peptide-plot", "unmodified")
    assert_accessible(page)
    page.locator("#peptides-rows").get_by_role("link", name="pS425 in AAADpSPEK").click()
    expect(page.locator("#protein-title")).to_contain_text("pS425 in AAADpSPEK")
    page.reload()
    expect(page.locator("#protein-tree [aria-expanded=true]")).to_have_text("pS425 in AAADpSPEK")


def test_proteoforms_are_drawn_as_curves_and_along_the_sequence(page, analysis):
    page.goto(address(analysis, "biology?question=peptides"))
    expect(page.locator("#peptides-rows")).to_be_visible(timeout=WAIT)
    pick(page, "peptides-view", "Proteoforms, and peptides along the protein")
    expect(page.locator("#peptides-detail h2")).to_have_text("SIM2")
    plotted(page, "peptide-plot", "form 2")
    plotted(page, "peptide-map", "Residue of the protein")
    bars = traces(page, "peptide-map")
    assert bars["DLADSPEK"]["x"] == pytest.approx([721, 728], abs=0.5)
    assert bars["DLADSPEK"]["y"][0] - bars["DAADSPEK"]["y"][0] == pytest.approx(7, abs=2.5)
    assert_accessible(page)
