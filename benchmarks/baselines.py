"""What Meltscope is timed against: the same model fitted by GPyTorch and Adam, as GPMelt does."""

import os
import time
from pathlib import Path

import gpytorch
import numpy as np
import pandas as pd
import torch

from meltscope.model.simulate import simulate


def real_data():
    folder = os.environ.get("MELTSCOPE_TEST_DATA")
    if not folder:
        raise SystemExit("Set MELTSCOPE_TEST_DATA to the folder of example experiments.")
    return Path(folder).resolve()


class TwoByTwo(gpytorch.models.ExactGP):
    """Protein > condition > replicate, one lengthscale, one output-scale per replicate."""

    def __init__(self, inputs, values):
        batch = values.shape[:-1]
        super().__init__(inputs, values, gpytorch.likelihoods.GaussianLikelihood(batch_shape=batch))
        self.shape = gpytorch.kernels.RBFKernel(
            batch_shape=batch, lengthscale_constraint=gpytorch.constraints.GreaterThan(3.0)
        )
        self.raw_scales = torch.nn.Parameter(torch.zeros(*batch, 6))
        curve = torch.arange(4).repeat_interleave(len(inputs) // 4)
        nodes = [curve[:, None] // 4 == curve // 4, curve[:, None] // 2 == curve // 2]
        nodes += [(curve[:, None] == k) & (curve == k) for k in range(4)]
        self.register_buffer("nodes", torch.stack(nodes).double())

    def forward(self, inputs):
        scales = torch.tensordot(torch.nn.functional.softplus(self.raw_scales), self.nodes, 1)
        covariance = self.shape(inputs).to_dense() * scales
        return gpytorch.distributions.MultivariateNormal(0 * covariance[..., 0], covariance)


def gpytorch_seconds(proteins, steps, batched):
    """CPU seconds per protein, on one thread."""
    torch.set_num_threads(1)
    table = simulate(proteins).table
    values = table["value"].to_numpy().reshape(proteins, 4, -1)
    values = torch.tensor(values / values.mean(axis=2, keepdims=True)).flatten(1)
    inputs = torch.tensor(np.tile(pd.unique(table["temperature"]), 4))[:, None]
    _fit(inputs, values[0], 5)  # Warm up.
    start = time.process_time()
    for own in [values] if batched else values:
        _fit(inputs, own, steps)
    return (time.process_time() - start) / proteins


def _fit(inputs, values, steps):
    model = TwoByTwo(inputs, values).double()
    likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.1)
    for _ in range(steps):
        optimiser.zero_grad()
        (-likelihood(model(inputs), values).sum()).backward()
        optimiser.step()
