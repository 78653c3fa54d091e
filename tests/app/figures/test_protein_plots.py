"""What a protein's plots draw where the data are awkward."""

import numpy as np
import pytest

from meltscope.app.figures import melting as figures
from meltscope.app.figures import style
from meltscope.model import api

COLOURS = style.condition_colours(["vehicle", "drug"], "vehicle")


@pytest.fixture(scope="module")
def result():
    table = api.simulate(30, replicates=3, noise=0.02, shifted=0).table
    id, heat, drug = table["protein"], table["temperature"], table["condition"] == "drug"
    one = drug & (table["replicate"] == "1")
    table.loc[(id == "SIM01") & one & (heat == 44), "value"] *= 6
    table.loc[id == "SIM02", "value"] = np.clip(heat - 44, 0.01, None)
    table.loc[(id == "SIM03") & one, "value"] *= np.clip((heat - 42) / 8, 0.001, None) ** 3
    for name, rise in (("SIM06", 0.1), ("SIM07", 0.3)):
        own = (id == name) & one
        table.loc[own, "value"] = table.loc[own, "value"].max() * (1 + rise * (heat[own] - 37))
    table = table[~((id == "SIM04") & drug & (heat > 53))]
    return api.fit(table, null_samples=0, normalise="none", ignore_findings=True)


def plot(result, id, **look):
    figure = figures.curves(api.Protein.from_result(result, id), COLOURS, **look)
    notes = " ".join(note["text"] for note in figure["layout"]["annotations"])
    return {trace.get("name"): trace for trace in figure["data"]}, figure["layout"]["yaxis"], notes


def test_a_wild_point_is_pointed_to_and_squashes_nothing(result):
    drawn, axis, notes = plot(result, "SIM01")
    highest = max(drawn["drug · 1 (outlier)"]["y"])
    assert highest > 4 and axis["range"][1] < 2
    assert f"▲<br>{highest:.1f}" in notes
    drawn, axis, notes = plot(result, "SIM01", values="fitted")
    assert max(drawn["drug · 1 (outlier)"]["y"]) < axis["range"][1]


@pytest.mark.parametrize(("id", "title"), [("SIM06", "Soluble fraction"), ("SIM07", "mean = 1")])
def test_a_replicate_that_strays_as_a_whole_stays_in_view(result, id, title):
    drawn, axis, notes = plot(result, id)
    assert title in axis["title"]["text"] and "▲" not in notes
    assert max(drawn["drug · 1 (outlier)"]["y"]) < axis["range"][1]


def test_without_a_start_the_plot_is_as_fitted_and_says_so(result):
    drawn, axis, notes = plot(result, "SIM02")
    assert "mean = 1" in axis["title"]["text"] and "no fraction" in notes
    assert np.isfinite(drawn["drug"]["y"]).all()


def test_one_replicate_without_a_start_keeps_its_points(result):
    drawn, axis, notes = plot(result, "SIM03")
    assert axis["title"]["text"] == "Soluble fraction" and "no start of their own" in notes
    assert np.isfinite(drawn["drug · 1 (outlier)"]["y"]).all()


@pytest.mark.parametrize("values", ["fraction", "fitted"])
def test_a_curve_ends_with_its_data(result, values):
    drawn, _, _ = plot(result, "SIM04", values=values)
    for name, last in (("drug", 53), ("vehicle", 67)):
        assert np.array(drawn[name]["x"])[np.isfinite(drawn[name]["y"])].max() == pytest.approx(
            last
        )


def test_the_sd_on_hover_is_that_of_the_band(result):
    drawn, _, _ = plot(result, "SIM05")
    curve = api.Protein.from_result(result, "SIM05").posteriors()
    curve = curve[(curve["level"] == "condition") & (curve["condition"] == "drug")].iloc[1:]
    sds = (curve["fraction_high"] - curve["fraction"]) / drawn["drug"]["customdata"][1:]
    assert sds.between(1.95, 2.2).all()
