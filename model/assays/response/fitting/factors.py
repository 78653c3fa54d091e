"""Hidden factors: patterns over the samples that many IDs share, and no term explains."""

from functools import reduce
from operator import add

import numpy as np

from meltscope.model.assays.response.fitting.errors import ErrorFit, explained_by_shapes
from meltscope.model.assays.response.fitting.linear import VAGUE_SD, MixedModel
from meltscope.model.assays.response.fitting.model import Model
from meltscope.model.assays.response.fitting.moments import Moments, scores_of
from meltscope.model.core.arrays import group_mean
from meltscope.model.stats.factors import marchenko_pastur_edge

_MOST_FACTORS, _IDS_PER_SAMPLE = 8, 3
_MARGIN = 1.2  # A factor's variance, over the largest that chance gives.
_LEAST_DF = 0.2  # That a direction must keep in the residuals, for a factor to be sought in it.
_VISIBLE = 0.2  # The least share of a factor that no response could explain.


def hidden_factors(fits: list[ErrorFit]) -> np.ndarray:
    """(factors, samples), in log2. Residuals show only a part of a factor. Each ID's amount is
    estimated from that part, and the rest is found by regressing the IDs' values on the amounts,
    as in RUV-4 (Gagnon-Bartsch, Jacob and Speed 2013)."""
    model = fits[0].model
    scores = np.vstack([scores_of(fit) for fit in fits])
    ids, samples = scores.shape
    if ids < _IDS_PER_SAMPLE * samples:
        return np.zeros((0, samples))
    moments = reduce(add, (Moments.of(fit, np.ones(len(fit.variance))) for fit in fits))
    variances, axes = _excess_variances(moments, model, ids)
    amounts = scores @ axes

    def covariance_with(parts: list[np.ndarray]) -> np.ndarray:
        sds = np.sqrt(np.concatenate([fit.variance for fit in fits]))[:, None]
        is_seen = np.vstack([fit.data.weights > 0 for fit in fits])
        values = np.where(is_seen, np.vstack(parts) / sds, np.nan)
        values -= group_mean(values.T, model.design.blocks)[model.design.blocks].T
        return amounts.T @ np.nan_to_num(values) / is_seen.sum(axis=0).clip(1)

    of_values = covariance_with([fit.data.values for fit in fits])
    of_errors = covariance_with([_errors(fit) for fit in fits])
    factors = (of_values - of_errors / variances[:, None]) / np.sqrt(variances - 1)[:, None]
    return factors[_visible_shares(model, factors) > _VISIBLE]


def _excess_variances(moments: Moments, model: Model, ids: int) -> tuple[np.ndarray, np.ndarray]:
    """The variances (k,) and axes (samples, k) of the scores, where they stand out of the rest."""
    sds = np.exp(model.errors.noise.offsets / 2)
    df, axes = np.linalg.eigh(moments.expected * np.outer(sds, sds) / ids)
    is_kept = df > _LEAST_DF * df.max()
    whitening = sds[:, None] * axes[:, is_kept] / np.sqrt(df[is_kept])
    variances, axes = np.linalg.eigh(whitening.T @ moments.observed @ whitening / ids)
    variances, axes = variances[::-1], whitening @ axes[:, ::-1]
    # The noise was learned with the factors in it, so each is set against those below it.
    below = np.array([variances[at + 1 :].mean() for at in range(len(variances) - 1)])
    edge = _MARGIN * marchenko_pastur_edge(ids, len(variances))
    count = np.cumprod(variances[:-1] > edge * below)[:_MOST_FACTORS].sum()
    count = min(count, len(variances) // 2)
    noise = variances[count:].mean()
    return variances[:count] / noise, axes[:, :count] / np.sqrt(noise)


def _errors(fit: ErrorFit) -> np.ndarray:
    """The values less their fixed effects."""
    nuisance, weights = fit.model.nuisance, fit.data.weights
    residuals = fit.fit.residuals / np.sqrt(np.where(weights, weights, 1))
    return residuals + fit.fit.amounts[:, : nuisance.shape[1]] @ nuisance.T


def _visible_shares(model: Model, factors: np.ndarray) -> np.ndarray:
    weights = np.broadcast_to(np.exp(-model.errors.noise.offsets), factors.shape)
    whole = MixedModel(factors, weights, model.blocks, ()).products[:, 0, 0]
    if model.design.has_doses:
        return 1 - explained_by_shapes(model, factors, weights).max(axis=1) / whole
    free = model.design.free_columns
    cells = MixedModel(factors, weights, model.cells, (free,))
    return cells.fit(np.full(free.shape[1], VAGUE_SD)).errors(0).squares / whole
