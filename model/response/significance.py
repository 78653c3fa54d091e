"""The test of a response: a Bayes factor that no single point can carry, and its null."""

from dataclasses import replace

import numpy as np

from meltscope.model.core.state import NullTable
from meltscope.model.response.likelihood import Likelihood, NoisePrior, height_kernel
from meltscope.model.response.model import POINT_DEGREES, robust

_ODDS_AGAINST_A_WILD_POINT = 4.0  # As a log.
_TAIL_DRAWS, _TABLE_ROWS = 30, 200
_FAR = 700.0


def weighted(likelihood: Likelihood, noise: NoisePrior, lets_stray: bool) -> Likelihood:
    return robust(likelihood, noise.degrees) if lets_stray else likelihood


def statistics(likelihood: Likelihood, noise: NoisePrior) -> np.ndarray:
    """The log Bayes factor, but at most a little more than it is without the point that lies
    furthest from its block's level: noise has heavier tails than the model."""
    kernel = height_kernel(likelihood.design.temperatures)
    found = likelihood.log_bayes_factors(kernel, noise)
    if len(rows := np.flatnonzero(found > _ODDS_AGAINST_A_WILD_POINT / 2)):
        weights = likelihood.weights[rows]
        weights[np.arange(len(rows)), (weights * likelihood.changes[rows] ** 2).argmax(axis=1)] = 0
        without = Likelihood(likelihood.design, likelihood.values[rows], weights)
        cap = without.log_bayes_factors(kernel, noise) + _ODDS_AGAINST_A_WILD_POINT
        found[rows] = np.minimum(found[rows], cap)
    return found


def without_response(
    like: Likelihood, noise: NoisePrior, random: np.random.Generator
) -> Likelihood:
    """Values drawn from the null, with heavy tails, for the same gaps and weights."""
    ids, design = len(like.values), like.design
    errors = random.standard_t(2 * POINT_DEGREES, like.values.shape) / np.sqrt(
        like.weights.clip(1e-9)
    )
    shapes = random.integers(design.shapes.shape[1], size=ids)
    information = like.information[np.arange(ids), shapes]
    heights = random.normal(
        0, np.sqrt((noise.excess - 1) / np.where(information > 0, information, np.inf))
    )
    errors += design.shapes.T[shapes] * heights[:, design.steps]
    sds = np.sqrt(noise.degrees / random.chisquare(noise.degrees, (ids, 1)))
    return replace(like, values=errors * sds)


def null_table(draws: np.ndarray) -> NullTable:
    """Beyond the draws, p falls as one over the Bayes factor, which is the slowest that it can."""
    draws = np.sort(draws)[::-1]
    ranks = np.unique(np.geomspace(_TAIL_DRAWS, len(draws), _TABLE_ROWS).round().astype(int))[::-1]
    values, logs = draws[ranks - 1], np.log(ranks / len(draws))
    return NullTable(
        [*values.tolist(), values[-1].item() + _FAR], [*logs.tolist(), logs[-1].item() - _FAR]
    )
