"""Reading one protein: the table, the levels, the toggles, and whether a hit is real."""

import re

import pytest
from playwright.sync_api import expect

from meltscope.model.simulate import simulate
from tests.app.pages.live import address, assert_accessible, choose, pick, plotted, title, traces


def test_step_sort_search_and_come_back(page, finished):
    tests = finished.analysis.result.comparisons.set_index("id")
    page.goto(address(finished.analysis))
    expect(page.locator("#ids-count")).to_have_text(f"{len(tests)} proteins")
    expect(page.locator("#hits-count")).to_have_text(f"{len(finished.analysis.result.hits)} hits")
    assert title(page).inner_text() in set(finished.truth["id"])
    plotted(page, "curves", "Soluble fraction")
    assert_accessible(page)

    page.get_by_role("columnheader", name="ΔTm").click()
    lowest, second = tests["delta_tm"].nsmallest(2).index
    expect(title(page)).to_have_text(lowest)
    title(page).click()
    page.keyboard.press("ArrowDown")
    expect(title(page)).to_have_text(second)
    page.reload()
    expect(title(page)).to_have_text(second)

    page.locator("#select-search").fill("sim107")
    expect(title(page)).to_have_text("SIM107")
    expect(page).to_have_url(re.compile("protein=SIM107"))
    page.locator("#select-search").fill("no such thing")
    expect(page.locator("#ids-count")).to_have_text("No protein matches.")
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("#select-search")).to_have_value("")


def test_the_verdict_comes_first_on_a_laptop_and_on_a_phone(page, finished):
    hit = finished.analysis.result.hits.dropna(subset="delta_tm").iloc[0]
    page.goto(f"{address(finished.analysis)}?protein={hit['id']}")
    verdict, statistic = page.locator("#protein-verdict"), page.get_by_text("Statistic", exact=True)
    expect(verdict).to_contain_text(f"tabilised by {abs(hit['delta_tm']):.1f} °C")
    expect(statistic).to_be_hidden()
    page.get_by_text("The model’s own numbers").click()
    expect(statistic).to_be_visible()

    page.set_viewport_size({"width": 1366, "height": 650})
    choose(page, "tab", "Replicates")
    plotted(page, "curves", "combined")
    assert page.locator("#curves").bounding_box()["height"] >= 250

    page.set_viewport_size({"width": 390, "height": 844})
    page.wait_for_function("document.querySelector('main').scrollWidth <= 390")
    parts = ("#protein-verdict", "#curves", "#tab", "#protein-test", "#ids")
    tops = [page.locator(each).bounding_box()["y"] for each in parts]
    assert tops == sorted(tops)
    assert_accessible(page)


def test_the_keyboard_alone_filters_and_switches_views(page, finished):
    page.goto(address(finished.analysis))
    plotted(page, "curves", "Soluble fraction")
    page.locator("#select-search").focus()
    page.keyboard.press("Tab")
    expect(page.locator("#select-show")).to_be_focused()
    page.keyboard.press("Enter")
    choices = page.locator(".dash-dropdown-content input")
    expect(choices.first).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect(choices.nth(1)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#ids-count")).to_contain_text(f"{len(finished.analysis.result.hits)} of")
    expect(page.locator("#select-show")).to_be_focused()

    page.get_by_role("radio", name="Curves").press("ArrowRight")
    plotted(page, "curves", "joint model")
    page.keyboard.press("ArrowDown")
    expect(title(page)).to_have_text(finished.analysis.result.hits["id"].iloc[1])
    expect(page.get_by_role("radio", name="Difference")).to_be_checked()


def test_an_outlier_stands_out_at_each_level(page, finished):
    replicates = finished.analysis.result.replicates
    flagged = replicates[replicates["outlier"].fillna(False)].merge(finished.outliers).iloc[0]
    page.goto(address(finished.analysis))
    pick(page, "select-show", "With an outlier")
    page.get_by_role("gridcell", name=flagged["id"]).click()
    expect(title(page)).to_have_text(flagged["id"])
    curve = f"{flagged['condition']} · {flagged['replicate']}"
    plotted(page, "curves", curve)
    plotted(page, "scales", "outlier")
    expect(page.locator("#protein-variation")).to_contain_text("Replicates differ by")

    choose(page, "panels", "by level")
    plotted(page, "curves", "ProteinConditionReplicate")
    page.locator("#levels").get_by_text("Condition").click()
    plotted(page, "curves", "ProteinReplicate")
    choose(page, "values", "as uploaded")
    plotted(page, "curves", "uploaded units")
    uploaded = finished.table.merge(
        flagged[["id", "condition", "replicate"]].rename({"id": "protein"}).to_frame().T
    )
    drawn = traces(page, "curves")[f"{curve} (outlier)"]
    assert drawn["y"] == pytest.approx(uploaded["value"].tolist())


def test_a_toggle_refits_the_protein_on_screen(page, finished):
    page.goto(address(finished.analysis))
    plotted(page, "curves", "Soluble fraction")
    expect(page.locator("#refit")).to_be_hidden()
    choose(page, "toggle-lengthscales", "2")
    expect(page.locator("#protein-values")).to_contain_text("Replicate lengthscale")
    expect(page.locator("#protein-title")).to_contain_text("preview")
    expect(page.locator("#protein-toggled")).to_contain_text("gives exactly the rest")
    plotted(page, "curves", "before")
    assert {"drug", "drug, before"} <= traces(page, "curves").keys()
    pick(page, "toggle-scaling", "log")
    expect(page.locator("#protein-title")).to_contain_text("preview, estimated")
    assert_accessible(page)
    choose(page, "values", "as fitted")
    plotted(page, "curves", "log, centred")

    id = title(page).inner_text()
    page.get_by_role("button", name="Fit all like this").click()
    expect(page).not_to_have_url(re.compile(finished.analysis.id))
    expect(page.locator("#job-bar")).to_be_hidden(timeout=120_000)
    expect(title(page)).to_have_text(id)
    plotted(page, "curves", "Soluble fraction")
    expect(page.locator("#toggle-scaling")).to_contain_text("log")
    expect(page.locator("#protein-title")).not_to_contain_text("preview")


def test_weigh_the_replicates_of_a_hit_and_exclude_one(page, server, finished):
    id = finished.truth["id"].iloc[0]
    page.goto(f"{address(finished.analysis)}?protein={id}")
    choose(page, "tab", "Difference")
    plotted(page, "curves", "joint model")
    gap = traces(page, "curves")["drug − vehicle"]["y"]
    assert gap[len(gap) // 2] * finished.truth["shift"].iloc[0] > 0

    choose(page, "tab", "Replicates")
    plotted(page, "curves", "rep. 2 alone")
    weights = page.locator("#protein-below tr", has_text="drug").locator("td:nth-child(2)")
    assert sum(int(text.rstrip("%")) for text in weights.all_inner_texts()) == 100
    assert_accessible(page)

    choose(page, "toggle-lengthscales", "2")
    expect(page.locator("#protein-title")).to_contain_text("preview")
    page.get_by_role("button", name="Exclude drug · 2 here").click()
    expect(page.locator(".menu > summary")).to_contain_text(f"without drug · 2 in {id}")
    expect(page.locator("#protein-test")).to_contain_text("q-value", timeout=120_000)
    plotted(page, "scales", "drug · 1vehicle · 1")
    expect(title(page)).to_have_text(id)
    newest = server.workspace.dataset(finished.analysis.dataset_id).analyses()[0]
    assert newest.options.exclude == (("drug", "2", id),)
    assert newest.options.lengthscales == 2
    assert finished.analysis.options.exclude == ()


def test_names_stay_text_and_odd_proteins_say_why(page, server):
    odd, condition = '<a href="https://example.org">x</a> & %{y}?', "<i>drug</i>"
    table = simulate(8, conditions=("vehicle", condition)).table.replace({"protein": {"SIM1": odd}})
    short = (table["protein"] == "SIM2") & (table["temperature"] > 41)
    one_sided = (table["protein"] == "SIM3") & (table["condition"] == condition)
    page.goto(address(server.add_small_analysis(table[~short & ~one_sided])))

    page.get_by_role("gridcell", name="href").click()
    expect(title(page)).to_have_text(odd)
    page.reload()
    expect(title(page)).to_have_text(odd)
    plotted(page, "curves", condition)
    page.get_by_role("gridcell", name="SIM2").click()
    expect(page.locator("#protein-below")).to_contain_text("fewer than 3 points")
    page.get_by_role("gridcell", name="SIM3").click()
    choose(page, "tab", "Difference")
    plotted(page, "curves", "needs curves in both conditions")
    choose(page, "tab", "Replicates")
    expect(page.locator("#protein-below tbody tr")).to_have_count(2)
    page.get_by_role("link", name="Explore").click()
    plotted(page, "small-curves", odd[:16])
    assert page.locator("a[*|href*=example]").count() == 0
