"""Results do not move unless a change means them to."""

import numpy as np
import pandas as pd
import pytest

from tests.model.reference.cases import CASES, PINNED, path_of, pinned_tables

# Another processor rounds differently, and the optimiser then stops a step earlier or later.
TOLERANCES = {
    "log_marginal_likelihood": {"atol": 0.01},
    "lengthscale_1": {"rtol": 0.02},
    "noise_variance": {"rtol": 0.02},
    "outliers": {"atol": 0},
    "statistic": {"atol": 0.02, "rtol": 0.005},
    "p_value": {"rtol": 0.02},
    "abundance_ratio": {"rtol": 1e-4},
}
DEGREES = {"atol": 0.01}


@pytest.mark.parametrize("case", CASES)
def test_results_are_the_pinned_ones(case):
    for table, found in pinned_tables(case).items():
        pinned = pd.read_csv(path_of(case, table))
        assert list(found["id"]) == list(pinned["id"])
        assert list(found) == list(pinned)
        for column in found.filter(PINNED[table]):
            tolerance = TOLERANCES.get(column, DEGREES)
            np.testing.assert_allclose(found[column], pinned[column], **tolerance, err_msg=column)
