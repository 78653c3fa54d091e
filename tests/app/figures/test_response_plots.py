"""The plots of dose series and ratio assays, held to the result's own numbers."""

import numpy as np
import pandas as pd
import pytest

from meltscope.app import plot
from meltscope.app.export.paper_figures import full_plot
from meltscope.app.figures import style
from meltscope.app.figures.response.small import small_curves
from meltscope.model import api
from tests.app.export.documents import assert_nothing_to_retouch, texts

TEMPERATURES = (44, 48, 52, 56)
DOSES = (0, 0.02, 0.2, 1, 5)
DESIGNS = {
    "dose": lambda: api.simulate_doses(30, responding=0.2, change=2),
    "2d": lambda: api.simulate_doses(
        30, doses=DOSES, replicates=1, temperatures=TEMPERATURES, responding=0.2, change=2
    ),
    "pisa": lambda: api.simulate_ratios(30, responding=0.2, change=2),
    "imprints": lambda: api.simulate_ratios(30, temperatures=TEMPERATURES, responding=0.2),
}


def fitted(table, **options):
    return api.fit(table, null_samples=0, ignore_findings=True, **options)


def drawn(result, id):
    conditions = result.measurements["condition"].unique()
    return full_plot(result, id, style.condition_colours(conditions, result.options.control))


@pytest.mark.parametrize("design", DESIGNS)
def test_each_design_is_fit_to_print_whatever_its_conditions_are_called(design):
    made = DESIGNS[design]()
    treated = made.table[made.table["condition"] != "vehicle"]
    second = treated.assign(condition="<b>$x$", value=treated["value"].to_numpy()[::-1])
    result, ids = fitted(pd.concat([made.table, second])), list(made.truth["id"][:3])
    for sheet in (
        plot.protein_view(result, ids[0], comparison="<b>$x$"),
        plot.panel(result, ids, comparison="<b>$x$"),
    ):
        assert_nothing_to_retouch(sheet)
        assert any("<b>$x$" in text for text in texts(sheet.to_bytes("svg")))


def test_the_heatmap_has_the_measured_changes_and_a_small_plot_the_largest():
    made = DESIGNS["2d"]()
    result, id = fitted(made.table, normalise="none"), made.truth["id"][0]
    own = made.table[made.table["protein"] == id]
    logs = np.log2(own.pivot_table("value", "temperature", "dose").to_numpy())
    cells = np.array(drawn(result, id)["data"][0]["z"])
    assert cells - cells[:, :1] == pytest.approx(logs - logs[:, :1], abs=1e-4)

    test, small = result.comparisons.set_index("id").loc[id], small_curves(result, [id])
    assert small.curves["y"].iloc[-1] == pytest.approx(test["log2_change"])
    assert small.remarks[id] == f"at {test['peak_temperature']:g} °C"
    assert len(small.points) == len(DOSES)


@pytest.mark.parametrize(
    ("design", "spoiled", "label"),
    [
        ("pisa", "condition == 'drug' and replicate == '2'", "drug · 2"),
        ("2d", "temperature == 48 and dose in (0.02, 1)", "</b> at 48 °C"),
    ],
)
def test_what_strays_is_crossed_and_named(design, spoiled, label):
    table = DESIGNS[design]().table
    table.loc[table.query(f"protein == 'SIM0001' and {spoiled}").index, "value"] *= 12
    figure = drawn(fitted(table), "SIM0001")
    assert any(note["text"].endswith(label) for note in figure["layout"]["annotations"])
    symbols = [
        trace["marker"]["symbol"]
        for trace in figure["data"]
        if "hovertext" in trace and "marker" in trace
    ]
    assert "x" in np.concatenate(symbols)
