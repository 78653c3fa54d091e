"""The test of a response: a Bayes factor that no single point can carry, and its null."""

from dataclasses import replace

import numpy as np

from meltscope.model.core.state import NullTable
from meltscope.model.response.likelihood import (
    CONSTANT_IN_WOBBLE,
    WOBBLE_SHARES,
    WOBBLES,
    Likelihood,
    NoisePrior,
    height_kernel,
)
from meltscope.model.response.model import robust

_ODDS_AGAINST_A_WILD_POINT = 4.0  # As a log.
_NULL_DEGREES = 6  # Of the Student's t that the null's errors are drawn from.
_TAIL_DRAWS, _TABLE_ROWS = 30, 200
_LEAST_KEPT = 0.3  # Caps how far a residual is enlarged to stand for an error.
_FAR = 700.0


def weighted(likelihood: Likelihood, noise: NoisePrior, lets_stray: bool) -> Likelihood:
    return robust(likelihood, noise.degrees) if lets_stray else likelihood


def statistics(likelihood: Likelihood, noise: NoisePrior) -> np.ndarray:
    """The log Bayes factor, but at most a little more than it is without the point that lies
    furthest from its block's level: noise has heavier tails than the model."""
    found = likelihood.log_bayes_factors(noise)
    if len(rows := np.flatnonzero(found > _ODDS_AGAINST_A_WILD_POINT / 2)):
        weights = likelihood.weights[rows]
        weights[np.arange(len(rows)), (weights * likelihood.changes[rows] ** 2).argmax(axis=1)] = 0
        without = Likelihood(likelihood.design, likelihood.values[rows], weights)
        cap = without.log_bayes_factors(noise) + _ODDS_AGAINST_A_WILD_POINT
        found[rows] = np.minimum(found[rows], cap)
    return found


def without_response(
    like: Likelihood, noise: NoisePrior, random: np.random.Generator
) -> Likelihood:
    """Values drawn from the null, with heavy tails, for the same gaps and weights."""
    ids, design = len(like.values), like.design
    errors = random.standard_t(_NULL_DEGREES, like.values.shape) / np.sqrt(like.weights.clip(1e-9))
    shapes = random.integers(design.shapes.shape[1], size=ids)
    information = like.information[np.arange(ids), shapes]
    heights = random.normal(
        0, np.sqrt((noise.excess - 1) / np.where(information > 0, information, np.inf))
    )
    errors += design.shapes.T[shapes] * heights[:, design.steps]
    sds = np.sqrt(noise.degrees / random.chisquare(noise.degrees, (ids, 1)))
    values = errors * sds
    if noise.wobble >= 0:
        root = np.linalg.cholesky(height_kernel(design.temperatures, CONSTANT_IN_WOBBLE))
        sizes = random.choice(WOBBLES[noise.wobbles], (ids, 1), p=WOBBLE_SHARES)
        heights = sizes * random.normal(size=heights.shape) @ root.T
        values += design.shapes.T[shapes] * heights[:, design.steps]
    return replace(like, values=values)


def reshuffled(like: Likelihood, random: np.random.Generator) -> Likelihood:
    """Each ID's own errors, with its cultures in another order: the same at every temperature, so
    that whatever a culture got wrong stays together."""
    design = like.design
    errors = like.residuals(like.values) / np.sqrt(like.kept.clip(_LEAST_KEPT))
    keys = random.random((len(errors), design.cultures.max() + 1))[:, design.cultures]
    blocks = design.blocks.argmax(axis=1)
    order = np.empty_like(keys, dtype=int)
    order[:, blocks.argsort(kind="stable")] = (blocks + keys).argsort(axis=1)
    return Likelihood(design, *(np.take_along_axis(x, order, 1) for x in (errors, like.weights)))


def null_table(draws: np.ndarray) -> NullTable:
    """draws: (kinds of null, draws); at each rank, the largest counts. Beyond the draws, p falls as
    one over the Bayes factor."""
    draws = np.sort(draws, axis=1).max(axis=0)[::-1]
    ranks = np.unique(np.geomspace(_TAIL_DRAWS, len(draws), _TABLE_ROWS).round().astype(int))[::-1]
    values, logs = draws[ranks - 1], np.log(ranks / len(draws))
    return NullTable(
        [*values.tolist(), values[-1].item() + _FAR], [*logs.tolist(), logs[-1].item() - _FAR]
    )
