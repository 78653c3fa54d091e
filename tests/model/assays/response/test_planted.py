"""Simulated dose series and ratio assays give back what was planted in them."""

import numpy as np
import pandas as pd
import pytest

from meltscope.model import api

REPLICATE = ["id", "condition", "replicate"]
TEMPERATURES = (42, 46, 50, 54, 58, 62)
TROUBLES = {"tail_freedom": 3, "pattern": 0.1, "missing": 0.1, "outliers": 0.01}
IN_2D = {"doses": (0, 0.02, 0.2, 1, 5), "replicates": 1, "temperatures": range(42, 65, 3)}
SIMULATORS = {"doses": api.simulate_doses, "ratios": api.simulate_ratios}


@pytest.fixture(scope="module", params=SIMULATORS)
def planted(request):
    made = SIMULATORS[request.param](1000, responding=0.25, outliers=0.02)
    return made, api.fit(made.table, null_samples=1)


def beside_truth(made, result):
    return made.truth.merge(result.comparisons, on="id", suffixes=("_planted", ""))


def test_changes_are_found_with_their_size_and_direction(planted):
    rows = beside_truth(*planted)
    assert (rows["q_value"] <= 0.05).mean() > 0.85
    assert ((rows["direction"] == "up") == (rows["log2_change_planted"] > 0)).mean() > 0.98
    assert (rows["log2_change"] / rows["log2_change_planted"]).median() == pytest.approx(
        1, abs=0.06
    )


def test_the_interval_of_the_change_covers(planted):
    rows = beside_truth(*planted)
    is_covered = rows["log2_change_planted"].between(
        rows["log2_change_low"], rows["log2_change_high"]
    )
    assert 0.9 <= is_covered.mean() <= 0.99


def test_the_interval_of_the_pec50_covers():
    made = api.simulate_doses(2000, responding=0.2)
    rows = beside_truth(made, api.fit(made.table, null_samples=0)).dropna(subset="pec50")
    assert len(rows) > 380
    assert (
        0.9 <= rows["pec50_planted"].between(rows["pec50_low"], rows["pec50_high"]).mean() <= 0.98
    )


def test_the_effects_are_those_of_the_drawn_curves(planted):
    _, result = planted
    rows = result.comparisons.head(40)
    tops = api.posterior_curves(result, list(rows["id"])).groupby("id").last().loc[rows["id"]]
    np.testing.assert_allclose(
        tops[["mean", "low", "high"]],
        rows[["log2_change", "log2_change_low", "log2_change_high"]],
        atol=1e-6,
    )


def test_stray_replicates_are_flagged_and_few_others(planted):
    made, result = planted
    rows = result.replicates.astype(dict.fromkeys(REPLICATE, str))
    is_stray = rows.merge(made.outliers, "left", REPLICATE, indicator=True)["_merge"] == "both"
    # A stray replicate of a ratio assay is one value, which is often near the rest by chance.
    assert rows["outlier"][is_stray].mean() > (0.7 if result.assay == "dose" else 0.3)
    assert rows["outlier"][~is_stray].mean() < 0.015


def test_a_flagged_replicate_loses_weight(planted):
    _, result = planted
    ids = result.fits.query("outliers == 1")["id"][:8]
    points = pd.concat([api.Protein.from_result(result, id).points for id in ids])
    weights = points.groupby("outlier")["weight"].median()
    assert weights[True] < 0.4
    assert weights[False] > 0.95


def test_stability_is_told_from_abundance():
    made = api.simulate_ratios(400, replicates=3, temperatures=TEMPERATURES, responding=0.1)
    table = made.table
    stable = made.truth["id"]
    abundant = table["protein"][~table["protein"].isin(stable)].unique()[:30]
    table["value"] *= 1 + (table["protein"].isin(abundant) & table["condition"].eq("drug"))
    result = api.fit(table, assay="ratio", null_samples=0)
    rows = result.comparisons.set_index("id")
    assert (rows["change_of"][stable] == "stability").mean() > 0.75
    assert (rows["change_of"][abundant] == "abundance").mean() > 0.75

    curves = api.posterior_curves(result, list(stable))
    beyond_zero = np.maximum(curves["low"], -curves["high"])
    peaks = curves.loc[beyond_zero.groupby(curves["id"]).idxmax()].set_index("id")
    np.testing.assert_allclose(peaks["mean"], rows["log2_change"][peaks.index], atol=1e-6)
    np.testing.assert_array_equal(peaks["temperature"], rows["peak_temperature"][peaks.index])


@pytest.mark.parametrize("name", SIMULATORS)
def test_false_discoveries_are_few_under_heavy_tails_a_pattern_and_gaps(name):
    made = SIMULATORS[name](2500, responding=0.2, **TROUBLES)
    is_true = api.fit(made.table, null_samples=1).hits["id"].isin(made.truth["id"])
    assert 1 - is_true.mean() <= 0.07
    assert is_true.sum() > len(made.truth) / 2


def test_p_values_stay_true_when_cultures_are_uneven():
    made = api.simulate_doses(1500, change=2, noise=0.06, cultures=0.1, **IN_2D)
    rows = api.fit(made.table).comparisons
    responds = rows["id"].isin(made.truth["id"])
    assert (rows["p_value"][~responds] < 0.01).mean() < 0.02
    assert (rows["q_value"][responds] <= 0.05).mean() > 0.7


def test_the_interval_at_the_peak_allows_for_its_choice():
    rows = api.fit(api.simulate_doses(600, responding=0, **IN_2D).table, null_samples=0).comparisons
    assert ((rows["log2_change_low"] > 0) | (rows["log2_change_high"] < 0)).mean() < 0.1


def test_an_ec50_that_rises_with_the_temperature_is_given_where_the_response_begins():
    table = api.simulate_doses(200, responding=0, noise=0.05, **IN_2D).table
    is_target, past = table["protein"] <= "SIM0010", table["temperature"] - 56
    occupancy = table["dose"] / (table["dose"] + 10 ** (0.1 * past - 0.4))
    table["value"] *= 1 + is_target * 2 * occupancy * np.exp(-((past / 5) ** 2) / 2)
    result = api.fit(table, null_samples=0)
    rows = result.comparisons.head(10)
    assert (rows["pec50_temperature"] < rows["peak_temperature"]).all()
    planted = 6.4 - 0.1 * (rows["pec50_temperature"] - 56)
    assert (~(rows["pec50_low"] > planted) & ~(rows["pec50_high"] < planted)).mean() >= 0.9

    proteins = [api.Protein.from_result(result, id) for id in rows["id"]]
    each = pd.concat([protein.potencies("compound", "vehicle") for protein in proteins])
    assert each["pec50"].count() > 20
    assert (each["pec50"] - (6.4 - 0.1 * (each["temperature"] - 56))).abs().median() < 0.15


def test_an_ec50_beyond_the_doses_is_a_bound():
    table = api.simulate_doses(100, responding=0, noise=0.03).table
    ec50s = table["protein"].map({"SIM0001": 1e-5, "SIM0002": 40.0}).fillna(np.inf)
    table["value"] *= 1 + 3 * table["dose"] / (table["dose"] + ec50s)
    strong, weak = api.fit(table, null_samples=0).comparisons.head(2).to_dict("records")
    assert strong["pec50_note"] == "beyond the doses (below the lowest)"
    assert weak["pec50_note"] == "beyond the doses (above the top)"
    assert np.isnan([strong["pec50"], strong["pec50_high"], weak["pec50"], weak["pec50_low"]]).all()
    assert 8 < strong["pec50_low"] < 11 and 6 - np.log10(40) < weak["pec50_high"] < 6


@pytest.mark.parametrize(("times_the_top", "estimates"), [(3, 0), (0.1, 30)])
def test_a_curve_without_a_plateau_gets_no_estimate(times_the_top, estimates):
    table = api.simulate_doses(300, responding=0).table
    ec50 = times_the_top * table["dose"].max()
    table["value"] *= 1 + (table["protein"] <= "SIM0030") * 2 * table["dose"] / (
        table["dose"] + ec50
    )
    rows = api.fit(table, null_samples=0).comparisons.head(30)
    assert rows["pec50"].count() == pytest.approx(estimates, abs=1)
    assert (rows["pec50_high"] >= 6 - np.log10(ec50)).mean() >= 0.9


def test_flat_proteins_of_a_2d_experiment_seldom_get_an_ec50():
    made = api.simulate_doses(300, responding=0, **IN_2D)
    notes = api.fit(made.table, null_samples=0).comparisons["pec50_note"]
    assert notes.eq("no response").mean() > 0.9
