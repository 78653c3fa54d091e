"""The checks of a whole analysis: the balanced swap and the outlier cut."""

import re

from playwright.sync_api import expect

from meltscope.model import api
from meltscope.model.simulate import simulate
from tests.app.pages.live import address, assert_accessible, choose, plotted


def test_the_check_of_chance_runs_by_itself(page, finished):
    analysis = finished.analysis
    page.goto(address(analysis, "checks"))
    swap = api.fit(analysis.experiment, swap=True)
    outcome = page.locator(".notice", has_text="That gives")
    expect(outcome).to_contain_text(f"gives {len(swap.hits)} hit", timeout=120_000)
    expect(outcome).to_contain_text(f"labels give {len(analysis.result.hits)} ")
    assert_accessible(page)


def test_normalisation_and_hidden_factors_are_shown(page, server):
    table = simulate(150, day_effect=1.5, jitter=0.1, noise=0.02).table
    table.loc[(table["replicate"] == "2") & (table["temperature"] == 50), "value"] *= 1.5
    analysis = server.add_analysis(server.add_dataset(table))
    page.goto(address(analysis, "checks"))
    plotted(page, "normalisation", "BeforeAfter")
    before, after = (
        dict(zip(trace["x"], trace["y"], strict=True))[50]
        for trace in page.locator("#normalisation .js-plotly-plot").evaluate("plot => plot.data")
        if trace["name"] == "drug · 2"
    )
    assert before > 1.1 * after
    first = page.locator("tr", has_text="Removed").first
    expect(first).to_contain_text(re.compile(r"replicate \d from"))
    share = analysis.result.factors["variance_share"].max()
    expect(first).to_contain_text(f"{share:.1%}Removed")


def test_moving_the_cut_changes_the_flags_everywhere(page, server):
    analysis = server.add_small_analysis(simulate(30, outliers=0.05).table)
    scales = analysis.result.replicates.set_index("id")["relative_output_scale"]
    page.goto(address(analysis, "checks"))
    count = page.locator("#outlier-count")

    choose(page, "outlier-rule", "the paper’s rule")
    low, high = scales.quantile([0.25, 0.75])
    expect(count).to_contain_text(f"{(scales > high + 1.5 * (high - low)).sum()} of 120")

    page.get_by_role("slider").press("Home")
    plotted(page, "outlier-spread", "cut 1e-05")
    expect(count).to_contain_text(f"{(scales > 1e-5).sum()} of 120")
    expect(page.locator("#outlier-rule label:has(:checked)")).to_have_text("own cut")
    page.get_by_role("link", name="See their proteins").click()
    expect(page.locator("#ids-count")).to_contain_text(f"{scales[scales > 1e-5].index.nunique()} ")
    expect(page.locator("#select-show")).to_contain_text("With an outlier")
