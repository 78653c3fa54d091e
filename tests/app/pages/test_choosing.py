"""Is this the right model? The advice, two analyses side by side, and groups of conditions."""

import re

import pytest
from playwright.sync_api import expect

from meltscope.model.assays.protein import Protein
from meltscope.model.core.options import Options
from meltscope.model.simulate import simulate
from tests.app.pages.live import address, assert_accessible, choose, pick, plotted, traces

ANY = re.compile(r"\d")


def test_advice_leads_to_the_options_of_its_model(page, server):
    made = simulate(40, replicates=3, outliers=0.06, jitter=0.1)
    page.goto(f"/data/{server.add_dataset(made.table).id}/advice")
    expect(page.get_by_role("button", name="Get advice")).to_be_visible()
    page.get_by_role("link", name="Close").click()
    expect(page.locator(".advice-panel")).to_have_count(0)
    choose(page, "option-output_scales", "shared")
    page.get_by_role("button", name="Advise me").click()
    expect(page.locator("#advice-progress")).to_be_visible()
    page.reload()  # The queue holds the work.
    sentence = page.locator(".advice-sentence")
    expect(sentence).to_contain_text("an output-scale per replicate:", timeout=180_000)
    plotted(page, "advice-freer", "outlier")
    plotted(page, "advice-simpler", "Temperature")
    assert_accessible(page)

    lengthscales = "2" if "Use two" in sentence.inner_text() else "1"
    page.get_by_role("link", name="Use this model").click()
    expect(page.locator("#option-lengthscales label:has(:checked)")).to_have_text(lengthscales)
    expect(page.locator("#option-output_scales label:has(:checked)")).to_have_text("per replicate")


def test_what_will_be_compared_follows_the_form(page, server, finished):
    page.goto(f"/data/{finished.analysis.dataset_id}/fit")
    plan = page.locator("#fit-plan")
    expect(plan).to_contain_text("“drug” is compared with “vehicle”.“vehicle” was guessed")
    expect(page.get_by_role("button", name="Fit all 120 proteins")).to_be_in_viewport()
    expect(page.locator("#option-method")).to_be_hidden()
    plotted(page, "fit-preview", "Soluble fraction")
    assert_accessible(page)
    pick(page, "option-control", "drug")
    expect(plan).to_have_text("For each protein, “vehicle” is compared with “drug”.")


def test_another_control_changes_nothing_and_the_address_keeps_each_choice(page, server, finished):
    dataset = server.add_dataset(finished.table)
    usual, turned = (server.add_analysis(dataset, Options(control=x)) for x in ("vehicle", "drug"))
    page.goto(address(turned, "compare"))
    hits = usual.result.hits.sort_values("p_value")
    unchanged = ["0", "0", str(len(hits)), "0", "+0 −0"]
    expect(page.locator("#compare-counts strong")).to_have_text(unchanged)
    choose(page, "compare-show", "All")
    expect(page).to_have_url(re.compile("compare-show=all"))
    id, shift = hits.iloc[2][["id", "delta_tm"]]
    page.get_by_role("gridcell", name=id).click()
    expect(page).to_have_url(re.compile(f"compare-row={id}"))

    page.reload()
    expect(page.locator("#compare-title")).to_have_text(id)
    expect(page.locator("#compare-show label:has(:checked)")).to_have_text("All")
    expect(page.locator(".ag-row-selected")).to_contain_text(id)
    for half, own in (("before", shift), ("after", -shift)):  # Each keeps its own control.
        expect(page.locator(f"#test-{half}")).to_contain_text(f"{own:+.1f}".replace("-", "−"))
    plotted(page, "curves-after", "vehicle")
    assert_accessible(page)

    page.goto(f"{address(turned, 'compare')}?before={dataset.id}.{'0' * 24}.0")  # Deleted since.
    expect(page.locator("#compare-counts strong")).to_have_text(unchanged)


def test_the_bar_names_another_data_set_and_a_cancelled_analysis_says_so(page, server, finished):
    dataset = server.add_dataset(simulate(60).table, "Slow one")
    page.goto(f"/data/{dataset.id}/fit")
    page.get_by_text("Expert options").click()
    choose(page, "option-method", "gpmelt")
    page.locator("#option-null_samples").fill("10000")
    page.locator("#fit").click()
    expect(page.locator("#job-text")).to_contain_text("Analysis 1: ")
    own = page.url
    page.goto(f"/data/{finished.analysis.dataset_id}/fit")
    expect(page.locator("#job-text")).to_contain_text("Analysis 1 of “Slow one”: ")
    page.goto(own)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("main")).to_contain_text("cancelled")
    page.goto("/")
    expect(page.locator(".stored", has_text="Slow one").locator(".analysis")).to_contain_text(
        "cancelled"
    )


def test_two_analyses_show_the_hits_gained_and_lost(page, server, finished):
    lost = finished.analysis.result.hits["id"].iloc[0]
    dataset = server.add_dataset(finished.table[finished.table["protein"] != lost], "Trimmed")
    analysis = server.add_analysis(dataset, Options(output_scales="shared"))
    before, after = (set(each.result.hits["id"]) for each in (finished.analysis, analysis))
    page.goto(address(analysis, "compare"))
    page.get_by_text("an analysis of another data set").click()
    page.locator(f".no-other-analysis a[href$='{finished.analysis.id}']").click()
    counts = [str(len(ids)) for ids in (after - before, before - after, before & after)]
    flags = finished.analysis.result.replicates["outlier"].sum()
    expect(page.locator("#compare-counts strong")).to_have_text([*counts, ANY, f"+0 −{flags}"])
    expect(page.locator("main")).not_to_contain_text(re.compile("before|after|lost", re.I))
    page.get_by_role("gridcell", name=lost).click()
    plotted(page, "curves-after", "not in this analysis")
    assert_accessible(page)

    choose(page, "compare-show", "Outliers")
    expect(page.get_by_role("columnheader", name="Flags only in Trimmed")).to_be_visible()
    choose(page, "compare-show", "In both")
    kept = min(before & after)
    page.locator("#compare-search").fill(kept.lower())
    expect(page.locator("#compare-title")).to_have_text(kept)
    expect(page.locator("#test-before")).to_contain_text("q, a hit")
    plotted(page, "curves-after", "vehicle")
    for half, each in (("before", finished.analysis), ("after", analysis)):
        points = Protein.from_result(each.result, kept).points.query("condition == 'drug'")
        drawn = [y for name in "12" for y in _points(page, half, name)]
        assert drawn == pytest.approx(points["fraction"].tolist())

    pick(page, "compare-other", analysis.name)
    unchanged = ["0", "0", str(len(after)), "0", "+0 −0"]
    expect(page.locator("#compare-counts strong")).to_have_text(unchanged)
    expect(page.locator("main")).to_contain_text("share their p-values by construction")


def _points(page, half, replicate):
    drawn = traces(page, f"curves-{half}")
    return drawn.get(f"drug · {replicate} (outlier)", drawn[f"drug · {replicate}"])["y"]


def test_nine_conditions_are_grouped_with_the_trace_folded(page, server):
    conditions = ["vehicle", *"ABCDEFGH"]
    made = simulate(2, conditions=conditions, replicates=3, shifted=1, shift=7, jitter=0)
    analysis = server.add_analysis(server.add_dataset(made.table), Options(null_samples=0))
    id, shifted = made.truth.iloc[0][["id", "condition"]]
    page.goto(f"{address(analysis)}?protein={id}")
    choose(page, "tab", "Groups")
    groups = page.locator("#best-grouping .group")
    expect(groups).to_have_count(2)
    expect(groups.filter(has_text=re.compile(f"^{shifted}$"))).to_have_count(1)
    plotted(page, "curves", "share one curve")
    trace = page.get_by_role("figure", name="Trace of the search")
    expect(trace).to_be_hidden()
    page.get_by_text("The search’s trace").click()
    expect(trace).to_contain_text("from all apart")
    assert_accessible(page)
