import numpy as np
import pytest
from scipy import stats

from meltscope.model.stats.combination import combined, z_scores


def with_gaps(z, random):
    z = np.where(random.random(z.shape) < 0.25, np.nan, z)
    return z[~np.isnan(z).all(axis=1)]


def test_under_the_null_p_values_are_uniform_in_their_tail():
    random = np.random.default_rng(0)
    p_values, _ = combined(with_gaps(random.normal(size=(40_000, 3)), random))
    for level in (0.05, 0.005):
        assert (p_values < level).mean() == pytest.approx(level, rel=0.2)


def test_one_experiment_keeps_its_own_p_values():
    z = np.r_[np.random.default_rng(1).normal(size=500), 3, -4.5, 6]
    p_values, signs = combined(z[:, None])
    assert p_values[-3:] == pytest.approx(2 * stats.norm.sf([3, 4.5, 6]), rel=0.1)
    assert signs[-3:].tolist() == [1, -1, 1]


def test_agreement_supports_and_contradiction_cancels():
    z = np.r_[np.random.default_rng(2).normal(size=(500, 2)), [[4, 4], [4, np.nan], [4, -4]]]
    agreeing, alone, contradicted = combined(z)[0][-3:]
    assert agreeing < alone / 100
    assert contradicted > 0.05


def test_an_experiment_whose_bulk_is_too_wide_is_narrowed():
    z = 2 * np.random.default_rng(3).normal(size=2000)
    assert z_scores(2 * stats.norm.sf(np.abs(z)), np.sign(z)).std() == pytest.approx(1, abs=0.06)
