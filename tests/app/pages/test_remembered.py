"""No choice lives in the page alone: it is in the address, or the browser's tab remembers it."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

from meltscope.model.core.options import Options
from meltscope.model.simulate import simulate
from tests.app.pages.live import (
    address,
    choose,
    download,
    drag,
    go_to,
    pick,
    plotted,
    title,
    traces,
)


@pytest.fixture(scope="module")
def doses(server):
    """Two comparisons, of which only the second has hits."""
    made = simulate(
        60, conditions=("vehicle", "a little", "high"), shifted=0.3, shift=8, noise=0.03
    )
    moved_a_little = made.truth.query("condition == 'a little'")["id"]
    table = made.table[~made.table["protein"].isin(moved_a_little)]
    return server.add_analysis(server.add_dataset(table))


def test_the_comparison_goes_wherever_the_user_goes(page, doses, tmp_path):
    hits = doses.result.id_hits.query("condition == 'high'")
    assert len(hits) > len(doses.result.id_hits) / 2
    heading = page.locator("#protein-test h2")
    page.goto(address(doses))
    expect(heading).to_have_text("high against vehicle")
    pick(page, "select-comparison", "a little against vehicle")
    expect(heading).to_have_text("a little against vehicle")
    shared = page.url
    page.evaluate("sessionStorage.clear()")
    page.goto(shared)
    expect(heading).to_have_text("a little against vehicle")

    go_to(page, "Compare")
    expect(page.locator("#compare-before")).to_contain_text("high")
    plotted(page, "curves-before", "high")
    plotted(page, "curves-after", "a little")
    assert not any("high" in str(name) for name in traces(page, "curves-after"))
    pick(page, "compare-before", "a little against vehicle")
    plotted(page, "curves-before", "a little")
    pick(page, "compare-after", "high against vehicle")
    plotted(page, "curves-after", "high")
    expect(page.locator("#compare-before")).to_contain_text("a little")
    changes = pd.read_csv(download(page, page.get_by_role("link", name="CSV"), tmp_path))
    assert set(changes.query("change in ('gained', 'kept')")["id"]) == set(hits["id"])
    page.locator("#test-before").get_by_role("link", name="Open").click()
    expect(heading).to_have_text("a little against vehicle")

    pick(page, "select-comparison", "high against vehicle")
    page.locator("#ids").get_by_role("columnheader", name="ΔTm").click()
    expect(page.locator("#ids").get_by_role("columnheader", name="ΔTm")).to_have_attribute(
        "aria-sort", "ascending"
    )
    page.get_by_role("link", name="Export").click()
    choose(page, "export-ids", f"{len(hits)} hits in high against vehicle")
    expect(page).to_have_url(re.compile("export-ids="))
    page.reload()
    table = pd.read_csv(
        download(page, page.get_by_role("button", name="Comparisons as CSV"), tmp_path)
    )
    shifts = hits["delta_tm"].fillna(hits["delta_tm_low"]).fillna(hits["delta_tm_high"])
    assert table["id"].tolist() == hits["id"][shifts.sort_values().index].tolist()


def test_another_analysis_opens_on_the_same_protein_and_comparison(page, server, doses):
    result, (lacking, shared) = doses.result, doses.result.fits["id"].iloc[-2:]
    other = server.workspace.dataset(doses.dataset_id).new_analysis(doses.options, "Other")
    other.save_result(replace(result, fits=result.fits[result.fits["id"] != lacking]))
    other.update(state="done")
    for protein, is_kept in ((shared, True), (lacking, False)):
        page.goto(f"{address(doses)}?protein={protein}&comparison=a little against vehicle")
        expect(title(page)).to_contain_text(protein)
        page.get_by_title("Switch or compare analyses").click()
        page.get_by_role("link", name="Other", exact=True).click()
        expect(page).to_have_url(re.compile(f"{other.id}.*protein="))
        expect(page.locator("#protein-test h2")).to_have_text("a little against vehicle")
        assert (protein in title(page).inner_text()) == (protein in page.url) == is_kept
    other.delete()


def test_a_link_s_comparison_is_kept_until_the_tests_are_in(page, server, doses):
    analysis = server.workspace.dataset(doses.dataset_id).new_analysis(doses.options)
    analysis.save_result(replace(doses.result, comparisons=doses.result.comparisons.head(0)))
    page.goto(f"{address(analysis)}?comparison=a little against vehicle")
    expect(page.locator("#ids-count")).to_contain_text("proteins")
    analysis.save_result(doses.result)
    page.get_by_role("link", name="Export").click()
    expect(page).to_have_url(re.compile(r"export\?comparison=a\+little"))
    analysis.delete()


def test_a_protein_is_as_it_was_left(page, finished):
    def is_as_chosen():
        expect(page.locator("#protein-title")).to_contain_text("preview")
        expect(title(page)).to_have_text("SIM050")
        for name in ("2", "by level", "as fitted"):
            expect(page.get_by_role("radio", name=name, exact=True)).to_be_checked()
        expect(page.get_by_role("checkbox", name="Condition")).not_to_be_checked()
        expect(page.locator("#protein-values")).to_be_visible()

    page.goto(f"{address(finished.analysis)}?protein=SIM050&values=nonsense&levels=[")
    plotted(page, "curves", "Soluble fraction")
    choose(page, "toggle-lengthscales", "2")
    choose(page, "panels", "by level")
    choose(page, "values", "as fitted")
    page.locator("#levels").get_by_text("Condition").click()
    page.get_by_text("The model’s own numbers").click()
    is_as_chosen()
    page.reload()
    is_as_chosen()
    page.get_by_role("link", name="Explore").click()
    choose(page, "effect", "ΔTm")
    page.get_by_role("link", name="Proteins").click()
    is_as_chosen()
    page.evaluate("dash_clientside.shell.go()")  # As when the hits arrive.
    is_as_chosen()
    page.get_by_role("link", name="Explore").click()
    plotted(page, "volcano", "Shift of the melting point")


def test_a_query_that_fails_is_not_come_back_to(page, finished):
    page.goto(f"{address(finished.analysis)}?protein=nothing")
    expect(page.get_by_text("This page cannot be shown")).to_be_visible()
    page.goto(address(finished.analysis, "explore"))
    page.get_by_role("link", name="Proteins").click()
    expect(title(page)).to_contain_text("SIM")


def test_the_order_from_explore_is_on_screen_beside_a_protein(page, finished):
    lowest = finished.analysis.result.comparisons.nsmallest(1, "abc")["id"].item()
    page.goto(address(finished.analysis, "explore"))
    area = page.get_by_role("columnheader", name="Area", exact=True)
    area.click()
    expect(page.locator("#small-curves .textpoint").first).to_have_text(lowest)
    page.get_by_role("link", name="Proteins").click()
    expect(title(page)).to_have_text(lowest)
    expect(area).to_have_attribute("aria-sort", "ascending")
    expect(page.locator("#ids [row-index='0'] [col-id=name]")).to_have_text(lowest)


def test_a_selection_waits_while_another_analysis_is_open(page, doses, finished):
    page.goto(address(finished.analysis, "explore"))
    page.locator("#select-names").fill("Gene name\nSIM003\nSIM020")
    expect(page.locator("#ids-count")).to_contain_text("2 of")
    page.goto(address(doses))
    expect(page.locator("#ids-count")).to_have_text(f"{len(doses.result.fits)} proteins")
    page.goto(address(finished.analysis))
    expect(page.locator("#ids-count")).to_contain_text("2 of")
    expect(page.locator("#names-unknown")).to_have_text("Not in this analysis (1): Gene name")
    page.get_by_role("button", name="Remove the filter 2 pasted names").click()
    expect(page.locator("#ids-count")).to_have_text("120 proteins")

    page.locator("#select-search").fill("no such thing")
    expect(page.locator("#ids-count")).to_have_text("No protein matches.")
    page.get_by_role("link", name="Export").click()
    expect(page.locator("#export-ids label:has(:checked)")).to_have_text("0 selected")
    page.get_by_role("button", name="Fits as CSV").click()
    expect(page.locator("#toast")).to_contain_text("No protein is selected")
    page.problems.remove(next(each for each in page.problems if "400" in each))


def test_a_new_box_replaces_the_last_on_whichever_axes(page, finished):
    page.goto(address(finished.analysis, "explore"))
    plotted(page, "volcano", "Area between")
    volcano, chips = page.locator("#volcano .nsewdrag"), page.locator(".chip")
    drag(page, volcano, (0.7, 0.02), (0.99, 0.98))
    expect(chips.first).to_contain_text("Area ≥")
    choose(page, "effect", "ΔTm")
    plotted(page, "volcano", "Shift of the melting point")
    drag(page, volcano, (0.01, 0.02), (0.3, 0.98))
    expect(chips.filter(has_text="ΔTm ≤")).to_be_visible()
    highest = page.evaluate("dash_clientside.selection.get().ranges.delta_tm[0][1]")
    inside = (finished.analysis.result.comparisons["delta_tm"] <= highest).sum()
    page.reload()
    expect(page.locator("#ids-count")).to_have_text(f"{inside} of 120 proteins")
    plotted(page, "volcano", "Shift of the melting point")


def test_a_box_takes_in_the_dots_that_have_no_effect(page, server, finished):
    result, dataset = finished.analysis.result, server.add_dataset(finished.table)
    shifts = result.comparisons["delta_tm"].fillna(0).mask(lambda each: each.index % 10 == 0)
    analysis = dataset.new_analysis(result.options)
    analysis.save_result(replace(result, comparisons=result.comparisons.assign(delta_tm=shifts)))
    analysis.update(state="done")
    page.goto(address(analysis, "explore?effect=delta_tm"))
    plotted(page, "volcano", "n.d.")
    volcano, count = page.locator("#volcano .nsewdrag"), page.locator("#ids-count")
    drag(page, volcano, (0.9, 0.01), (0.99, 0.99))
    expect(count).to_have_text(f"{shifts.isna().sum()} of 120 proteins")
    expect(page.locator(".chip").first).to_have_text("ΔTm not determined")
    drag(page, volcano, (0.01, 0.01), (0.88, 0.99))
    expect(count).to_have_text(f"{shifts.notna().sum()} of 120 proteins")
    drag(page, volcano, (0.01, 0.01), (0.99, 0.99))
    expect(count).to_have_text("120 proteins")


def test_the_form_is_as_it_was_left_and_a_swap_is_plain_to_see(page, server):
    dataset = server.add_dataset(simulate(6).table)
    swapped = server.add_analysis(dataset, Options(swap=True, null_samples=0))
    page.set_viewport_size({"width": 1024, "height": 768})
    page.goto(address(swapped))
    expect(page.get_by_text("This is a check of chance.")).to_be_visible()
    expect(title(page)).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 1024

    go_to(page, "Checks")
    page.get_by_role("link", name="Fit again").click()
    page.get_by_role("button", name="Turn it off").click()
    pick(page, "option-scaling", "median")
    page.get_by_role("button", name="Advise me").click()
    expect(page.locator("#advice-prepared")).to_contain_text("scaling: median", timeout=180_000)
    page.go_back()
    expect(page.locator("#option-scaling")).to_contain_text("median")
    page.get_by_role("link", name="Check quality first").click()
    expect(page).to_have_url(re.compile("/quality"))
    page.get_by_role("link", name="Fit", exact=True).click()
    expect(page.locator("#option-scaling")).to_contain_text("median")
    expect(page.locator("#option-null_samples")).to_have_value("0")
    expect(page.locator("#swap-warning")).to_be_hidden()
