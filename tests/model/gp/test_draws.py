import numpy as np
import pytest
import torch

from meltscope.model.gp.draws import draw
from meltscope.model.gp.exact import HierarchicalGP
from tests.model.gp.random_trees import random_posterior


@pytest.mark.parametrize("scaling", [None, "mean"])
def test_draws_have_gpytorchs_mean_and_covariance_and_the_gaps_of_the_data(scaling):
    posterior = random_posterior(5, scaling, temperatures=4)
    forest, model = posterior.forest, HierarchicalGP(posterior)
    values = draw(forest, posterior.parameters, [np.random.default_rng(0)], 40_000, posterior.terms)
    with torch.no_grad():
        expected = model.likelihood(model(*model.train_inputs))
    found, largest = values[:, forest.observed], expected.variance.max().item()
    torch.testing.assert_close(found.mean(0), expected.mean, rtol=0, atol=0.03 * largest**0.5)
    torch.testing.assert_close(
        found.T.cov(), expected.covariance_matrix, rtol=0, atol=0.03 * largest
    )
    assert not values[:, ~forest.observed].any()
