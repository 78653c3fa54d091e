"""A target that is stabilised beyond the last temperature, on each page and in the files."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook
from scipy.special import expit

from meltscope.model.core.options import Options
from meltscope.model.simulate import simulate
from tests.app.pages.live import address, choose, plotted, traces


@pytest.fixture(scope="module")
def analyses(server):
    table = simulate(60, shifted=0, noise=0.03).table
    own = table[table["protein"] == "SIM01"]
    melting = np.where(own["condition"] == "drug", 75, 55)
    noise = np.random.default_rng(0).normal(1, 0.02, len(own))
    table.loc[own.index, "value"] = 1e6 * noise * expit((melting - own["temperature"]) / 2)
    dataset = server.add_dataset(table)
    return [server.add_analysis(dataset, Options(lengthscales=count)) for count in (1, 2)]


def test_a_bound_is_shown_filtered_drawn_and_exported(page, analyses):
    analysis = analyses[1]
    low = analysis.result.comparisons.set_index("id").loc["SIM01", "delta_tm_low"]
    assert 10.5 < low < 12.5
    bound = f"> {low:.1f}"

    page.goto(address(analysis) + "?protein=SIM01")
    expect(page.locator(".protein-numbers")).to_contain_text(f"{bound}ΔTm")
    expect(page.locator(".protein-numbers")).to_contain_text("→ above 67.0")

    page.goto(address(analysis, "compare"))
    choose(page, "compare-show", "All")
    page.locator("#compare-rows .ag-cell", has_text="SIM01").click()
    expect(page.locator("#test-after")).to_contain_text(bound)

    page.goto(address(analysis, "explore") + "?effect=delta_tm")
    plotted(page, "volcano", "bound")
    page.locator("#select-least_shift").fill("8")
    expect(page.locator("#ids-count")).to_have_text("1 of 60 proteins")
    expect(page.locator("#ids .ag-cell[col-id=delta_tm]")).to_have_text([bound])
    plotted(page, "volcano", "not selected")
    hits = traces(page, "volcano")["hit (q ≤ 0.05)"]
    assert hits["x"] == pytest.approx([low]) and hits["marker"]["symbol"] == ["triangle-right"]

    files = f"/export/{analysis.dataset_id}/{analysis.id}"
    assert f"&gt; {low:.1f}" in page.request.get(f"{files}/report.html").text()
    assert page.request.get(f"{files}/volcano.pdf?effect=delta_tm").body().startswith(b"%PDF")
    csv, xlsx = (
        io.BytesIO(page.request.get(f"{files}/comparisons.{name}").body())
        for name in ("csv", "xlsx")
    )
    sheet = CalamineWorkbook.from_filelike(xlsx).get_sheet_by_index(0, load_merged_cells=False)
    header, *cells = sheet.to_python()
    for table in (pd.read_csv(csv, keep_default_na=False), pd.DataFrame(cells, columns=header)):
        row = table.set_index("id").loc["SIM01"]
        assert float(row["delta_tm_low"]) == pytest.approx(low, abs=0.01)
        assert row["delta_tm"] == row["delta_tm_high"] == ""
