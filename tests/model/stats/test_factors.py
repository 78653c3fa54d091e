import numpy as np
import pytest

from meltscope.model.stats import factors

ROWS, COLUMNS = 2000, 20
PATTERN = np.cos(np.arange(COLUMNS)) / np.linalg.norm(np.cos(np.arange(COLUMNS)))


def planted(sd):
    random = np.random.default_rng(0)
    return random.normal(size=(ROWS, COLUMNS)) + random.normal(0, sd, (ROWS, 1)) * PATTERN


def test_the_edge_is_the_largest_variance_of_noise():
    (largest,), _ = factors.principal_components(planted(0), 1)
    assert largest == pytest.approx(np.linalg.norm(planted(0), 2) ** 2 / ROWS)
    assert largest == pytest.approx(factors.marchenko_pastur_edge(ROWS, COLUMNS), rel=0.04)


@pytest.mark.parametrize(("sd", "count"), [(0, 0), (2, 1)])
def test_a_planted_factor_is_found_and_no_other(sd, count):
    found = [loadings for _, loadings in factors.factors_above_known_noise(planted(sd), 1.05)]
    assert [abs(x @ PATTERN) for x in found] == pytest.approx([1] * count, abs=0.01)


@pytest.mark.parametrize("sd", [0, 1.5])
def test_factor_analysis_tells_a_factor_from_a_noisier_group(sd):
    random, groups = np.random.default_rng(0), np.repeat([0, 1], 3)
    pattern, noise = sd * np.array([1, 0, -1, 1, 0, -1]), np.where(groups, 5.0, 1.0)
    values = random.normal(0, noise**0.5, (ROWS, 6)) + random.normal(size=(ROWS, 1)) * pattern
    values -= values.reshape(ROWS, 2, 3).mean(axis=2)[:, groups]
    loadings, found = factors.factor_analysis(np.cov(values.T), groups, np.empty((6, 0)), ROWS)
    assert loadings.shape[1] == (sd > 0)
    np.testing.assert_allclose(loadings @ loadings.T, np.outer(pattern, pattern), atol=0.3)
    np.testing.assert_allclose(found, noise, rtol=0.1)
