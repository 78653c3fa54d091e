import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from meltscope.model import api

GRID = np.arange(37.0, 68, 3)


def sigmoids(shift, plateau=0.05, abundance=1.0):
    def curve(melting):
        return plateau + (1 - plateau) * expit((melting - GRID) / 2.5)

    sides = {"DMSO": 1e6 * curve(50), "drug": 1e6 * abundance * curve(50 + shift)}
    rows = [
        ("P", name, replicate, temperature, value)
        for name, values in sides.items()
        for replicate in (1, 2)
        for temperature, value in zip(GRID, values, strict=True)
    ]
    return pd.DataFrame(rows, columns=["protein", "condition", "replicate", "temperature", "value"])


@pytest.mark.parametrize("scaling", ["mean", "fold-change", "log", "none"])
@pytest.mark.parametrize("shift", [3, -2])
def test_effects_are_those_of_the_true_curves(scaling, shift):
    found = api.fit(sigmoids(shift), scaling=scaling, null_samples=0).comparisons.iloc[0]
    assert found["delta_tm"] == pytest.approx(shift, abs=0.15)
    assert found["tm_control"] == pytest.approx(50.3, abs=0.2)
    assert found["abc"] == pytest.approx(0.95 * shift, abs=0.2)
    assert found["abc_absolute"] == pytest.approx(0.95 * abs(shift), abs=0.2)


def test_a_curve_that_never_falls_to_half_has_no_melting_point():
    found = api.fit(sigmoids(3, plateau=0.7), null_samples=0).comparisons.iloc[0]
    assert found[["tm_condition", "delta_tm", "delta_tm_low"]].isna().all() and found["abc"] > 0


def test_abundance_is_reported_for_intensities_only():
    table = sigmoids(0, abundance=0.5)
    found = api.fit(table, null_samples=0).comparisons.iloc[0]
    assert found["abundance_ratio"] == pytest.approx(0.5) and abs(found["abc"]) < 0.01
    table["value"] /= table.groupby(["condition", "replicate"])["value"].transform("first")
    assert api.fit(table, null_samples=0).comparisons["abundance_ratio"].isna().all()


def test_the_interval_covers_the_planted_shift():
    made = api.simulate(400, shifted=0.3, replicates=3)
    found = api.fit(made.table, null_samples=0).comparisons.merge(made.truth, how="left")
    found = found.dropna(subset="delta_tm")
    covered = found["shift"].fillna(0).between(found["delta_tm_low"], found["delta_tm_high"])
    assert covered.mean() > 0.88
    assert (found["delta_tm_high"] - found["delta_tm_low"]).median() < 3
