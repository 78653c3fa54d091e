"""The plots of dose series and ratio assays, held to the result's own numbers."""

import numpy as np
import pandas as pd
import pytest

from meltscope.app import plot
from meltscope.app.export.paper_figures import full_plot
from meltscope.app.figures import style
from meltscope.app.figures.response import protein as figures
from meltscope.app.figures.response.changes import Changes
from meltscope.app.figures.response.small import small_curves
from meltscope.app.figures.sample_axis import ec50
from meltscope.model import api
from meltscope.model.assays.protein import Protein
from meltscope.model.explore.listing import pairs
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
    assert cells == pytest.approx(logs - logs[:, :1], abs=1e-4)
    assert np.array(small_curves(result, [id]).heatmap(id)["data"][0]["z"]) == pytest.approx(cells)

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
    assert "x" in np.hstack(symbols)


def by_name(figure):
    return {trace.get("name"): trace for trace in figure["data"] if not trace.get("showlegend")}


@pytest.mark.parametrize("design", ["dose", "2d", "imprints"])
def test_each_replicate_has_its_curve_and_by_level_its_band(design):
    made = DESIGNS[design]()
    result = fitted(made.table, assay="ratio" if design == "imprints" else "dose")
    protein, (pair,) = Protein.from_result(result, made.truth["id"][0]), pairs(result)
    own = protein.replicate_curves(*pair).query("condition == @pair[0] and replicate == '1'")
    if "dose" in own:
        own = own[own["dose"] > 0]
    if design == "2d":
        own = own[own["temperature"] == protein.effects(*pair)["peak_temperature"]]
    colours = style.condition_colours(pair, pair[1])
    together = [trace["y"] for trace in drawn(result, protein.id)["data"]]
    assert list(own["mean"]) in together

    apart = figures.by_level(Changes.of(protein, pair), colours)
    bands = [x["y"] for x in apart["data"] if "fill" in x and x["xaxis"] == "x2"]
    assert [*own["high"], *own["low"][::-1]] in bands


def test_at_one_temperature_each_replicate_has_its_interval():
    made = DESIGNS["pisa"]()
    result, id = fitted(made.table), made.truth["id"][0]
    own = Protein.from_result(result, id).replicate_curves("drug", "vehicle")
    ends = np.reshape(by_name(drawn(result, id))["intervals of drug"]["y"], (-1, 3))[:, :2]
    assert ends == pytest.approx(own.query("condition == 'drug'")[["low", "high"]].to_numpy())


def test_values_as_uploaded_keep_what_normalisation_removes():
    table = DESIGNS["2d"]().table
    table.loc[table["dose"] == 1, "value"] *= 2
    result = fitted(table)
    changes = Changes.of(Protein.from_result(result, "SIM0001"))
    logs = np.log2(table.query("protein == 'SIM0001'").pivot_table("value", "temperature", "dose"))
    normalised, uploaded = (
        np.array(figures.whole(each, {})["data"][0]["z"])
        for each in (changes, changes.as_uploaded())
    )
    assert uploaded == pytest.approx(logs.sub(logs[0], axis=0).to_numpy(), abs=1e-4)
    assert (uploaded - normalised)[:, DOSES.index(1)] == pytest.approx(1, abs=0.3)
    assert not normalised[:, 0].any()


def test_the_ec50_is_drawn_on_the_curve_of_the_temperature_that_it_names():
    result = fitted(DESIGNS["2d"]().table)
    tests = result.comparisons.dropna(subset="pec50")
    test = tests[tests["pec50_temperature"] < tests["peak_temperature"]].iloc[0]
    figure, onset = drawn(result, test["id"]), f"{test['pec50_temperature']:g} °C"
    notes = [note["text"] for note in figure["layout"]["annotations"]]
    assert f"EC50 {ec50(test['pec50'])} at {onset}" in notes
    drop, curve = (by_name(figure)[name] for name in ("EC50", onset))
    assert drop["y"][1] == pytest.approx(np.interp(6 - test["pec50"], curve["x"], curve["y"]))
    assert small_curves(result, [test["id"]]).midpoints.empty  # It shows the peak.
