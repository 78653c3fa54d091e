import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean

from meltscope.model import api

SCALINGS = ["mean", "median", "geometric-mean", "fold-change", "log", "none"]
PLAIN = {"normalise": "none", "null_samples": 0}


@pytest.mark.parametrize(
    ("scaling", "size"),
    [("mean", "mean"), ("median", "median"), ("geometric-mean", gmean), ("fold-change", "first")],
)
def test_each_curve_is_divided_by_its_own_size(scaling, size):
    points = api.fit(api.simulate(3).table, scaling=scaling, **PLAIN).measurements
    sizes = points.groupby(["id", "condition", "replicate"])["uploaded"].transform(size)
    np.testing.assert_allclose(points["value"], points["uploaded"] / sizes)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_the_unit_of_the_intensities_changes_nothing(scaling):
    table = api.simulate(60, shifted=0.2, shift=6).table
    one, other = (
        api.fit(table.assign(value=table["value"] * k), scaling=scaling, null_samples=1).comparisons
        for k in (1, 1000)
    )
    pd.testing.assert_frame_equal(one, other, rtol=0.02, atol=0.02)
    assert (one["q_value"] <= 0.05).sum() >= 8


@pytest.mark.parametrize("scaling", SCALINGS[:4])
@pytest.mark.parametrize("lost", [(37, 41), (63, 67)])
def test_missing_temperatures_do_not_look_like_a_shift(scaling, lost):
    table = api.simulate(4, shifted=0, noise=0, jitter=0).table
    table = table[~((table["condition"] == "drug") & table["temperature"].isin(lost))]
    result = api.fit(table, scaling=scaling, **PLAIN)
    assert result.measurements.groupby(["id", "temperature"])["value"].std().max() < 1e-3
    assert result.comparisons["delta_tm"].abs().max() < 0.05


@pytest.mark.parametrize("scaling", ["log", "geometric-mean"])
def test_values_that_have_no_log_are_left_out_and_counted(scaling):
    table = api.simulate(3).table
    table.loc[[9, 19], "value"] = -5.0
    result = api.fit(table, scaling=scaling, log="none", **PLAIN)
    assert result.measurements["value"].isna().sum() == 2
    assert any(note.startswith("2 values were left out") for note in result.notes)
