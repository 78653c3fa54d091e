"""GPMelt's test: a likelihood ratio to the joint model, and a null drawn from that model."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from meltscope.model.compute.batches import Arrays, Work
from meltscope.model.core.curves import Curves
from meltscope.model.gp.batching import BATCH_CELLS, CurveBatch, arrays, map_ids
from meltscope.model.gp.fitting.fit import fit_forest
from meltscope.model.gp.fitting.objective import FitSettings
from meltscope.model.gp.forest import Forest, Parameters
from meltscope.model.gp.joint import joint_model
from meltscope.model.gp.solver import log_likelihood
from meltscope.model.gp.statement import rbf

TIE = 0.02  # Statistics this close to zero differ only by where the optimiser stopped.


def statistics(tests: Curves, work: Work) -> np.ndarray:
    return map_ids(work, "Comparing conditions", _statistic_batch, tests)["statistic"]


def null_statistics(tests: Curves, settings: FitSettings, draws: int, work: Work) -> np.ndarray:
    """(tests, draws). Each test's random numbers follow from its `seed` alone."""
    return map_ids(work, "Drawing the null", partial(_null_batch, settings, draws), tests, draws)[
        "null"
    ]


def p_values(observed: np.ndarray, null: np.ndarray, pools: np.ndarray) -> np.ndarray:
    """(1 + draws at least as large) / (1 + draws), among the draws of each test's pool."""
    found = np.full(len(observed), np.nan)
    for members in pd.Series(pools).groupby(pools).indices.values():
        draws = np.sort(null[members][np.isfinite(null[members])])
        found[members] = (1 + len(draws) - draws.searchsorted(observed[members])) / (1 + len(draws))
    return np.where(np.isnan(observed), np.nan, found)


def _statistic(forest: Forest, parameters: Parameters, contrast: Tensor) -> Tensor:
    joint = log_likelihood(*joint_model(forest, parameters, contrast))
    statistic = 2 * (log_likelihood(forest, parameters) - joint)
    return statistic.masked_fill(statistic.abs() < TIE, 0)


def _statistic_batch(batch: CurveBatch) -> Arrays:
    return arrays(
        statistic=_statistic(batch.forest, batch.parameters, batch.per_node("contrast", 1))
    )


def _null_batch(settings: FitSettings, draws: int, batch: CurveBatch) -> Arrays:
    forest, contrast, units = batch.forest, batch.per_node("contrast", 1), batch.per_id("unit")
    joint = joint_model(forest, batch.parameters, contrast)
    generators = [np.random.default_rng(seed) for seed in batch.per_id("seed").tolist()]
    at_once = max(1, BATCH_CELLS[batch.device] // forest.values.numel())
    found = []
    for done in range(0, draws, at_once):
        count = min(at_once, draws - done)
        copies, origins = forest.take(torch.arange(len(forest), device=units.device).repeat(count))
        copies = replace(copies, values=draw(*joint, generators, count).flatten(0, 1))
        parameters, _, _ = fit_forest(copies, settings, units[origins[0]])
        found.append(_statistic(copies, parameters, contrast[origins[1]]).view(count, -1))
    return arrays(null=torch.cat(found).T)


def draw(
    forest: Forest, parameters: Parameters, generators: list[np.random.Generator], count: int
) -> Tensor:
    """(count, leaves, T): values from the model, with each tree's own gaps and generator."""
    sizes = forest.trees[-1].bincount().tolist()
    shape = (forest.depth + 1, forest.values.shape[1])
    pairs = zip(generators, sizes, strict=True)
    numbers = np.hstack([random.standard_normal((count, size, *shape)) for random, size in pairs])
    normal = torch.tensor(numbers, device=forest.values.device).transpose(0, 1)
    values = normal[:, :, -1] * parameters.noise.sqrt()[forest.trees[-1], None, None]
    for level, scales in enumerate(parameters.scales):
        kernels = rbf(forest.temperatures, forest.temperatures, parameters.lengthscale(level))
        jitter = 1e-10 * torch.eye(shape[1], dtype=kernels.dtype, device=kernels.device)
        roots = torch.linalg.cholesky(kernels + jitter)[forest.trees[level]]
        own = normal[forest.first_leaves[level], :, level] @ roots.mT * scales.sqrt()[:, None, None]
        values += own[forest.ancestors[level]]
    return values.transpose(0, 1) * forest.observed
