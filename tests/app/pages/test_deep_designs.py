"""Designs other than two by two: peptides, many conditions, one condition, no replicates."""

import re

import pytest
from playwright.sync_api import expect

from meltscope.model.simulate import simulate
from tests.app.pages.live import address, assert_accessible, choose, go_to, pick, plotted, traces


def test_the_peptide_tree_opens_and_closes(page, server):
    table = simulate(2, peptides=20).table
    analysis = server.add_small_analysis(table, peptides="keep")
    page.goto(f"{address(analysis)}?protein=SIM2")
    nodes = page.locator(".node")
    expect(nodes).to_have_count(20)

    peptide = nodes.get_by_text("peptide 3", exact=True)
    tests = analysis.result.comparisons
    own = tests[(tests["id"] == "SIM2") & (tests["peptide"] == "peptide 3")].iloc[0]
    assert f"{abs(own['delta_tm']):.1f}" in peptide.get_attribute("data-numbers")
    peptide.click()
    expect(nodes).to_have_count(22)
    expect(page.locator("#curves .point")).to_have_count(4 * 10)
    expect(page.locator("#protein-test h2")).to_contain_text("this peptide")
    expect(page.locator("#protein-test .stats")).to_contain_text(f"{abs(own['abc']):.2f}")
    assert traces(page, "curves")["Tm of drug"]["x"][0] == pytest.approx(own["tm_condition"])
    assert "drug peptide" in traces(page, "curves")
    assert_accessible(page)
    choose(page, "tab", "Difference")
    plotted(page, "curves", "joint model")
    choose(page, "tab", "Replicates")
    expect(page.locator("#protein-below tbody tr")).to_have_count(4)
    expect(page.locator("#protein-verdict + p")).to_contain_text("this peptide")
    nodes.get_by_text("drug", exact=True).click()
    expect(nodes).to_have_count(24)
    page.reload()
    expect(nodes).to_have_count(24)
    peptide.click()
    expect(nodes).to_have_count(20)
    assert "peptide=" not in page.url
    peptide.click()
    expect(nodes).to_have_count(22)
    page.get_by_role("gridcell", name="SIM1").click()
    expect(nodes).to_have_count(20)
    assert "peptide=" not in page.url


def test_each_condition_is_compared_and_keeps_its_colour(page, server):
    conditions = ("vehicle", "low", "high")
    page.goto(address(server.add_small_analysis(simulate(12, conditions=conditions).table)))
    plotted(page, "curves", "low")
    colours = {name: traces(page, "curves")[name]["line"]["color"] for name in conditions}
    assert len(set(colours.values())) == 3
    choose(page, "tab", "Difference")
    pick(page, "select-comparison", "low against vehicle")
    expect(page.locator("#protein-test")).to_contain_text("low against vehicle")
    expect(page.locator("#protein-test tbody")).to_contain_text("high against vehicle")
    plotted(page, "curves", "low − vehicle")
    assert traces(page, "curves")["low"]["line"]["color"] == colours["low"]


def test_a_chosen_pair_is_compared_instead_of_the_control(page, server):
    dataset = server.add_dataset(simulate(6, conditions=("vehicle", "low", "high")).table)
    page.goto(f"/data/{dataset.id}")
    page.get_by_text("Expert options").click()
    choose(page, "option-method", "gpmelt")
    pick(page, "option-pairs", "high against low")
    page.keyboard.press("Escape")
    page.locator("#fit").click()
    expect(page.locator("#answer h1")).to_have_text(re.compile("high .* low"), timeout=120_000)
    assert dataset.analyses()[0].options.pairs == (("high", "low"),)


@pytest.mark.parametrize("design", [{"conditions": ("cells",)}, {"replicates": 1}])
def test_every_page_works_on_a_minimal_design(page, server, design):
    page.goto(address(server.add_small_analysis(simulate(6, **design).table)))
    plotted(page, "curves", "Soluble fraction")
    choose(page, "tab", "Replicates")
    plotted(page, "curves", "combined")
    page.get_by_role("link", name="Explore").click()
    expect(page.locator("#volcano .point")).to_have_count(6)
    go_to(page, "Checks")
    expect(page.locator(".analysis-summary")).to_contain_text("of 6 proteins fitted")
