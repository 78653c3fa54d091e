"""Hidden factors: patterns over the samples that many IDs share, and no term explains."""

from functools import reduce
from operator import add

import numpy as np

from meltscope.model.assays.response.fitting.errors import ErrorFit, explained_by_shapes
from meltscope.model.assays.response.fitting.linear import VAGUE_SD, MixedFit, MixedModel
from meltscope.model.assays.response.fitting.model import Model
from meltscope.model.assays.response.fitting.moments import Moments, scores_of
from meltscope.model.assays.response.fitting.shapes import BIPHASIC
from meltscope.model.core.arrays import group_centred
from meltscope.model.stats.factors import marchenko_pastur_edge

_MOST_FACTORS, _ROWS_PER_UNIT = 6, 3
_CURVE_TERMS = 3  # Of a factor of cultures: the strongest.
_MARGIN = 1.2  # A factor's variance, over the largest that chance gives.
_LEAST_DF = 0.1  # That a direction must keep in the residuals, for a factor to be sought in it.
_VISIBLE = 0.2  # The least share of a factor that no response could explain.


def factor_units(model: Model) -> list[np.ndarray]:
    """What a factor may be a pattern over, each as (terms, samples, units): cultures, where every
    ID feels it along a curve of its own, and single samples."""
    design, samples = model.design, np.eye(len(model.design.samples))[None]
    if not design.has_range:
        return [samples]
    curves = model.height_columns[design.steps, -_CURVE_TERMS:].T
    return [curves[:, :, None] * np.eye(design.cultures.max() + 1)[design.cultures], samples]


def hidden_factors(fits: list[ErrorFit], units: np.ndarray) -> np.ndarray:
    """(factors, samples), in log2. Residuals show only a part of a factor. Each ID's amount is
    estimated from that part, and the rest is found by regressing the IDs' values on the amounts,
    as in RUV-4 (Gagnon-Bartsch, Jacob and Speed 2013)."""
    model, (_, samples, count) = fits[0].model, units.shape
    scores = (np.vstack([scores_of(fit) for fit in fits]) @ units).reshape(-1, count)
    if len(scores) < _ROWS_PER_UNIT * count:
        return np.zeros((0, samples))
    moments = reduce(add, (Moments.of(fit, np.ones(len(fit.variance))) for fit in fits))
    variances, axes = _outstanding(scores, (units.mT @ moments.expected @ units).sum(axis=0))
    sds = np.sqrt(np.concatenate([fit.variance for fit in fits]))[:, None]
    is_seen, blocks = np.vstack([fit.data.weights > 0 for fit in fits]), model.design.blocks

    def covariance_with(parts: list[np.ndarray]) -> np.ndarray:
        values = np.where(is_seen, np.vstack(parts) / sds, np.nan)
        values = np.nan_to_num(group_centred(values.T, blocks).T) @ units
        weights = (is_seen @ units**2).sum(axis=(0, 1)).clip(1)
        return (scores @ axes).T @ values.reshape(-1, count) / weights

    of_values = covariance_with([fit.data.values for fit in fits])
    of_errors = covariance_with([_errors(fit) for fit in fits])
    patterns = (of_values - of_errors / variances[:, None]) / np.sqrt(variances - 1)[:, None]
    factors = patterns @ units.mT
    return factors[:, _visible_shares(model, factors[-1]) > _VISIBLE].reshape(-1, samples)


def _outstanding(scores: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances (k,) and axes (units, k) of the scores, where they stand out of the rest."""
    rows, sds = len(scores), np.sqrt(expected.diagonal().clip(1e-6 * expected.max()))
    df, axes = np.linalg.eigh(expected / np.outer(sds, sds))
    is_kept = df > _LEAST_DF * df.max()
    whitening = axes[:, is_kept] / sds[:, None] * np.sqrt(rows / df[is_kept])
    variances, axes = np.linalg.eigh((scores @ whitening).T @ (scores @ whitening) / rows)
    variances, axes = variances[::-1], whitening @ axes[:, ::-1]
    # The noise was learned with the factors in it, so each is set against those below it.
    below = np.array([variances[at + 1 :].mean() for at in range(len(variances) - 1)])
    edge = _MARGIN * marchenko_pastur_edge(rows, len(variances))
    count = min(np.cumprod(variances[:-1] > edge * below).sum(), len(variances) // 2, _MOST_FACTORS)
    noise = variances[count:].mean()
    return variances[:count] / noise, axes[:, :count] / np.sqrt(noise)


def _errors(fit: ErrorFit) -> np.ndarray:
    """The values less their fixed effects."""
    nuisance, weights = fit.model.nuisance, fit.data.weights
    residuals = fit.fit.residuals / np.sqrt(np.where(weights, weights, 1))
    return residuals + fit.fit.amounts[:, : nuisance.shape[1]] @ nuisance.T


def _visible_shares(model: Model, factors: np.ndarray) -> np.ndarray:
    """A biphasic response is rare, so that shape in many IDs is taken for a factor."""
    design, weights = model.design, np.exp(-model.errors.noise.offsets) + 0 * factors
    whole = MixedModel(factors, weights, model.blocks, ()).products[:, 0, 0]
    if design.has_doses:
        explained = explained_by_shapes(model, factors, weights)
        return 1 - explained[:, design.shapes.forms != BIPHASIC].max(axis=1) / whole
    cells = MixedModel(factors, weights, model.cells, (design.free_columns,))
    sds = np.full((len(factors), design.free_columns.shape[1]), VAGUE_SD)
    return MixedFit(cells, sds, random=0).errors.squares / whole
