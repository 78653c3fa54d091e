"""How large the statistic gets without a response: IDs are simulated, and fitted as real ones are.

They have the gaps and the weights of real IDs, and every kind of error that was learned.
"""

from dataclasses import replace

import numpy as np

from meltscope.model.assays.response.fitting.contrasts import wobble_variances
from meltscope.model.assays.response.fitting.kinds import are_responses, kinds_of, log_likelihoods
from meltscope.model.assays.response.fitting.model import SCALES, Model, Weighted
from meltscope.model.assays.response.fitting.shapes import MONOTONIC, TOP_DOSE
from meltscope.model.assays.response.fitting.tails import INFLATIONS, robust_fit
from meltscope.model.assays.response.points import Observed
from meltscope.model.compute.batches import Arrays
from meltscope.model.stats.variances import VariancePrior


def null_batch(
    model: Model, counts: np.ndarray, batch: tuple[Observed, VariancePrior, int]
) -> Arrays:
    """Under `logs`, the likelihoods (IDs, pairs, kinds), NaN where there could be no test.
    counts: (pairs, kinds). A batch has real IDs, the priors of their variances, and a number."""
    observed, prior, number = batch
    random, like = np.random.default_rng([model.options.seed, number]), model.weighted(observed)
    variances = prior.variance * prior.df / random.chisquare(prior.df)
    values = np.sqrt(variances)[:, None] * (
        _noise(model, like.weights, random) + _nuisance(model, len(observed), random)
    )
    if model.design.has_doses:
        values += _precipitation(model, counts[0], len(observed), random)

    errors = robust_fit(model, Weighted(values, like.weights, like.prior)).errors
    contrasts = errors.contrasts(prior)
    if model.errors.wobbles.any():  # All replicates share it, so it only moves the changes.
        contrasts = replace(
            contrasts, changes=contrasts.changes + _wobble(model, variances, random)
        )
    pairs = len(model.design.pairs)
    gains = errors.log_gain_of_other_scales.repeat(pairs)
    logs = log_likelihoods(model, contrasts.responses(model.response_columns), gains)
    logs[~contrasts.is_compared] = np.nan
    return {"logs": logs.reshape(len(observed), pairs, -1)}


def _noise(model: Model, weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    noise, runs = model.errors.noise, model.design.runs
    inflations = random.choice(INFLATIONS, weights.shape, p=noise.point_shares)
    if runs is not None:
        shape = len(weights), runs.max() + 1
        inflations *= random.choice(INFLATIONS, shape, p=noise.run_shares)[:, runs]
    return random.normal(size=weights.shape) * np.sqrt(inflations / np.where(weights, weights, 1))


def _nuisance(model: Model, ids: int, random: np.random.Generator) -> np.ndarray:
    """All members of a term depart along one curve, each by its own amount: a protein feels any
    disturbance where it melts. Such errors look like a response more often than others."""
    values = random.normal(size=(ids, len(model.factors))) @ model.factors
    for term in model.design.terms:
        samples, members, terms = (columns := model.columns_of(term)).shape
        curves = random.normal(size=(ids, 1, terms))
        curves /= np.sqrt((curves**2).mean(axis=2, keepdims=True))
        amounts = random.normal(size=(ids, members, 1)) * curves
        values += amounts.reshape(ids, -1) @ columns.reshape(samples, -1).T
    return random.choice(SCALES, (ids, 1), p=model.errors.scale_shares) * values


def _wobble(model: Model, variances: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(IDs * pairs, temperatures, doses)"""
    sds = np.sqrt(wobble_variances(model.errors.wobbles, variances)).reshape(-1, 1, 1)
    shapes = random.choice(np.flatnonzero(model.design.shapes.forms == MONOTONIC), len(sds))
    terms = sds * random.normal(size=(len(sds), model.height_columns.shape[1], 1))
    return (model.response_columns[shapes] @ terms).reshape(len(sds), len(model.height_columns), -1)


def _precipitation(
    model: Model, counts: np.ndarray, ids: int, random: np.random.Generator
) -> np.ndarray:
    design, is_error = model.design, ~are_responses(model.design)
    sizes = np.array([kind.size for kind in kinds_of(design)])[is_error]
    sizes = random.choice(sizes, (ids, 1), p=counts[is_error] / counts[is_error].sum())
    heights = random.normal(size=(ids, model.height_columns.shape[1])) @ model.height_columns.T
    heights *= -sizes * np.sign(heights.mean(axis=1, keepdims=True))
    shapes = random.choice(np.flatnonzero(design.shapes.forms == TOP_DOSE), ids)
    return design.sample_shapes[shapes] * heights[:, design.steps]
