"""The batched algebra against dense matrices and SciPy's multivariate t."""

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.stats import multivariate_t

from meltscope.model import api
from meltscope.model.response.likelihood import Heights, Likelihood, NoisePrior, height_kernel
from meltscope.model.response.samples import Design, samples_of

DEGREES = 4.0
TEMPERATURES = (46, 50, 53)
DESIGNS = {
    "doses": (api.simulate_doses(2), ("compound", "vehicle")),
    "2D": (api.simulate_doses(2, replicates=1, temperatures=TEMPERATURES), ("compound", "vehicle")),
    "ratios": (api.simulate_ratios(2, temperatures=TEMPERATURES), ("drug", "vehicle")),
}


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("excess", [1.0, 2.0])
def test_the_bayes_factor_and_the_heights_are_those_of_the_dense_model(name, excess):
    made, pair = DESIGNS[name]
    experiment = api.read(made.table, assay="ratio" if name == "ratios" else "dose")
    design, random = Design.of(samples_of(experiment), pair), np.random.default_rng(0)
    count, kernel = len(design.samples), height_kernel(design.temperatures)
    values, weights = random.normal(20, 0.4, count), random.uniform(5, 40, count)
    weights[[1, -2]] = 0
    likelihood = Likelihood(design, values[None], weights[None])
    heights = Heights(likelihood, kernel, NoisePrior(DEGREES, excess))
    means, covariances = heights.moments()

    seen = weights > 0
    contrasts = null_space(design.blocks[seen].T).T  # They take the free levels out.
    data, plain = contrasts @ values[seen], contrasts / weights[seen] @ contrasts.T
    for shape in range(0, design.shapes.shape[1], 9):
        terms = design.shapes[:, [shape]] * np.eye(len(kernel))[design.steps]
        terms = contrasts @ terms[seen]
        information = terms.T @ np.linalg.solve(plain, terms)
        noise = plain + (excess - 1) * terms @ np.linalg.solve(information, terms.T)
        total = noise + terms @ kernel @ terms.T
        responding, still = (
            multivariate_t(shape=x, df=DEGREES).logpdf(data) for x in (total, noise)
        )
        assert heights.log_bayes_factors[0, shape] == pytest.approx(responding - still)

        gain = np.linalg.solve(total, terms @ kernel).T
        variance = (DEGREES + data @ np.linalg.solve(total, data)) / (DEGREES + len(data))
        np.testing.assert_allclose(means[0, shape], gain @ data, atol=1e-8)
        expected = variance * (kernel - gain @ terms @ kernel)
        np.testing.assert_allclose(covariances[0, shape], expected, atol=1e-8)
