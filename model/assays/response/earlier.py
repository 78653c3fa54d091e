"""The posterior of the model "response-1", so that results of release 0.2.0 keep their curves.

    log2 y = level[block] + height(temperature) * shape(dose) + nuisance + noise
    height ~ GP(0, 2.5² kernel),   nuisance ~ N(0, v scale² Z'Z),   Var(noise) = v / weight

Levels are free, and v is scaled inverse chi-squared. Z holds the hidden factors and each culture's
own curve. The posterior is a mixture over the shapes, at the likeliest scale. Stored results
depend on every number here, so none may change.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from scipy.special import softmax, stdtrit

from meltscope.model.assays.response.relabelling import shuffled_doses, swapped
from meltscope.model.assays.response.state import EarlierModel
from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import PLAIN_LEVELS
from meltscope.model.core.intervals import GRID_POINTS
from meltscope.model.core.options import Options

_SIZE, _LENGTHSCALE = 2.5, 4.0  # Of the heights, in log2 and °C.
_SCALES, _SCALE_PRIOR = np.array([0.5, 1, 2, 4, 8]), np.array([0.2, 0.5, 0.2, 0.08, 0.02])
_LEAST_DF, _TINY, _CHUNK_CELLS = 0.05, 1e-12, 5_000


@dataclass(frozen=True)
class EarlierPosterior:
    samples: pd.DataFrame  # Those of the comparison, relabelled if the options ask for a swap.
    doses: np.ndarray | None  # The grid that is drawn.
    temperatures: np.ndarray
    mean: np.ndarray  # (IDs, temperatures, doses or 1), of the log2 change.
    variance: np.ndarray
    quantiles: np.ndarray  # (IDs,): the half width of a 95% interval, in SDs.
    measured: np.ndarray  # (IDs, temperatures): where both sides have values.
    weights: np.ndarray  # (IDs, samples): the robust weight over the plain one.
    misfits: np.ndarray  # (IDs, samples): the plain fit's squared studentised residuals.


def earlier_posterior(
    samples: pd.DataFrame,
    pair: Pair,
    options: Options,
    model: EarlierModel,
    logs: np.ndarray,
    counts: np.ndarray,
) -> EarlierPosterior:
    """logs, counts: (IDs, all samples), log2 values or NaN, and the logs of peptides or spectra."""
    samples = samples[samples["condition"].isin(pair[:1] if "dose" in samples else pair)]
    if options.swap:
        samples = (
            shuffled_doses(samples, _shuffled_curves(samples))
            if "dose" in samples
            else swapped(samples, pair)
        )
    design, chunks = _Design(samples, pair, options, model), []
    size, columns = max(_CHUNK_CELLS // len(samples), 1), samples.index.to_numpy()
    for start in range(0, max(len(logs), 1), size):
        values, log_counts = (x[start : start + size, columns] for x in (logs, counts))
        fit = plain = _Fit(design, np.nan_to_num(values), design.weights(values, log_counts))
        if options.is_per_node("replicate"):
            fit = _Fit(design, plain.values, plain.weights * _robust_weights(plain))
        quantiles = stdtrit(fit.total_df, 0.975)
        weights = fit.weights / plain.weights.clip(_TINY)
        chunks.append((*_moments(fit), quantiles, fit.measured, weights, plain.misfits()))
    arrays = (np.concatenate(each) for each in zip(*chunks, strict=True))
    return EarlierPosterior(samples, design.grid, design.temperatures, *arrays)


class _Design:
    """What all IDs share. blocks, replicates, in_step: (samples, groups), which is in which."""

    def __init__(self, samples: pd.DataFrame, pair: Pair, options: Options, model: EarlierModel):
        self.model, self.grid, levels = model, None, list(PLAIN_LEVELS)
        temperatures = samples["temperature"].to_numpy(float)
        self.temperatures, steps = np.unique(temperatures, return_inverse=True)
        self.in_step, has_range = np.eye(len(self.temperatures))[steps], steps.any()
        self.blocks = pd.get_dummies(samples["block"]).to_numpy(float)
        self.replicates = pd.get_dummies(samples.groupby(levels).ngroup()).to_numpy(float)
        self.basis = _curve_basis(self.temperatures, _LENGTHSCALE)
        self.heights = self.basis[steps]

        # shapes: (samples, shapes), and drawn: (temperatures, grid, shapes).
        self.shapes = (samples[["condition"]] == pair[0]).to_numpy(float)
        self.drawn = np.ones((1, 1, 1))
        if "dose" in samples:
            doses, levels = samples["dose"].to_numpy(), [*levels, "dose"]
            ends, count = np.setdiff1d(doses, 0)[[0, -1]], GRID_POINTS // (2 if has_range else 1)
            self.grid = np.r_[0, np.geomspace(ends[0] / 10, ends[1], count)]
            self.drawn = _hill_curves(self.grid, ends, self.temperatures)
            self.shapes = _hill_curves(doses, ends, self.temperatures)[steps, np.arange(len(steps))]

        self.nuisance = model.factors.reshape(-1, len(samples))
        if has_range:
            # The levels absorb what all cultures share, so their contrasts suffice.
            cultures = samples.groupby(levels).ngroup().to_numpy()
            contrasts = helmert(cultures.max() + 1).T[cultures]
            curves = _curve_basis(self.temperatures, _LENGTHSCALE / options.lengthscales)[steps]
            strongest = curves[:, -max(64 // max(contrasts.shape[1], 1), 1) :]
            terms = (contrasts[:, :, None] * strongest[:, None]).reshape(len(samples), -1)
            self.nuisance = np.vstack([self.nuisance, model.culture_size * terms.T])

    def weights(self, logs: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The noise follows each block's mean count and intensity. A missing value weighs zero."""
        model, blocks, seen = self.model, self.blocks, ~np.isnan(logs)
        means = [np.nan_to_num(x * seen) @ blocks / (seen @ blocks).clip(1) for x in (counts, logs)]
        trend = (np.stack([x @ blocks.T for x in means], axis=2) - model.middles) @ model.slopes
        return seen / np.exp(model.offsets + trend.clip(*model.limits)).clip(1e-6)

    def by_shape(self, values: np.ndarray, groups: np.ndarray, power: int = 1) -> np.ndarray:
        """(..., shapes, groups): the sum over the samples of value * shape ** power * group."""
        columns = self.shapes[:, :, None] ** power * groups[:, None]
        return np.tensordot(values, columns, 1)


class _Fit:
    """A ridge regression of each ID on the nuisance and on the response of its best shape."""

    def __init__(self, design: _Design, values: np.ndarray, weights: np.ndarray):
        self.design, self.values, self.weights = design, values, weights
        blocks, in_step, count = design.blocks, design.in_step, len(design.nuisance)
        totals, prior_df = (weights @ blocks).clip(_TINY), design.model.degrees
        self.total_df = prior_df + ((weights > 0) @ blocks - 1).clip(0).sum(axis=1)

        def centred(x: np.ndarray) -> np.ndarray:
            return x - ((weights * x) @ blocks / totals) @ blocks.T

        # (IDs, shapes, temperatures): least squares with a free height at each temperature.
        self.scores = design.by_shape(weights * centred(values), in_step)
        total, of_means = design.by_shape(weights, in_step, 2), design.by_shape(weights, blocks)
        spread = total - (of_means**2 / totals[:, None]) @ in_step[blocks.argmax(axis=0)]
        self.information = np.where(spread > 1e-9 * total, spread, 0)
        self.measured = self.information.max(axis=1) > 0
        explained = self.scores**2 / np.where(self.information > 0, self.information, np.inf)
        # Shapes may tie if no block has over two values. Then rounding decides, as in 0.2.0.
        best = design.shapes.T[explained.sum(axis=2).argmax(axis=1)]

        # With the values as a last column, the Cholesky factor's corner is the residual's norm.
        terms = np.broadcast_arrays(*design.nuisance, *_SIZE * design.heights.T[:, None] * best)
        columns = (centred(np.stack([*terms, values])) * np.sqrt(weights)).swapaxes(0, 1)
        others = [1] * design.basis.shape[1] + [prior_df]
        ridges = np.array([np.diag([scale**-2] * count + others) for scale in _SCALES])
        roots = np.linalg.cholesky(columns @ columns.mT + ridges[:, None])
        logs = np.log(roots.diagonal(axis1=2, axis2=3))
        fits = -logs[..., :-1].sum(axis=2) - self.total_df * logs[..., -1]
        likeliest = (fits.T + np.log(_SCALE_PRIOR) - count * np.log(_SCALES)).argmax(axis=1)
        root = roots[likeliest, np.arange(len(values))]

        self.orthogonal = np.linalg.solve(root[:, :-1, :-1], columns[:, :-1])
        self.amounts = root[:, -1]
        self.squares = (columns[:, -1] - (root[:, -1:, :-1] @ self.orthogonal)[:, 0]) ** 2
        leverage = weights / (totals @ blocks.T) + (self.orthogonal**2).sum(axis=1)
        self.df = (1 - leverage).clip(0) * (weights > 0)

    def moderated(self, squares: np.ndarray, df: np.ndarray) -> np.ndarray:
        """An estimate of v. Its prior's scale is one, as the weights hold the noise."""
        return (squares + self.design.model.degrees) / (df + self.design.model.degrees)

    def misfits(self) -> np.ndarray:
        own = self.squares / self.df.clip(_LEAST_DF)
        other_squares = (self.squares.sum(axis=1, keepdims=True) - own).clip(0)
        return own / self.moderated(other_squares, (self.df.sum(axis=1, keepdims=True) - 1).clip(0))


def _robust_weights(plain: _Fit) -> np.ndarray:
    """Student's t weights, at most one, for each point (5 df), block (6 df) and replicate."""
    blocks, members, misfits = plain.design.blocks, plain.design.replicates, plain.misfits()
    of_points = (8 / (5 + misfits)).clip(max=1)
    usual, found = 2 * plain.df @ blocks, (plain.df * misfits * of_points) @ blocks
    of_blocks = ((6 + usual) / (6 + found)).clip(max=1) @ blocks.T
    # A stray replicate drags the fit from the others, so it weighs less in each further round.
    fit, noisier = plain, np.ones_like(misfits)
    for is_repeat in (False, True, True) if members.shape[1] > 1 else ():
        fit = _Fit(plain.design, plain.values, plain.weights / noisier) if is_repeat else plain
        squares, df = (noisier * fit.squares) @ members, fit.df @ members
        other_squares, other_df = (x.sum(axis=1, keepdims=True) - x for x in (squares, df))
        scales = squares / df.clip(_LEAST_DF) / fit.moderated(other_squares, other_df)
        noisier = np.where(np.minimum(df, other_df) > _LEAST_DF, scales, 1).clip(1) @ members.T
    return np.minimum(of_points * of_blocks, 7 / noisier.clip(7))


def _moments(fit: _Fit) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of the drawn curves. For each shape, given the information I and scores
    s that the nuisance leaves, the heights' terms are N(C s, v C), with C = (I + 1 / k)⁻¹."""
    design, basis, count = fit.design, fit.design.basis, len(fit.design.nuisance)
    nuisance = fit.orthogonal[:, :count] * np.sqrt(fit.weights)[:, None]
    overlaps = design.by_shape(nuisance, design.heights).swapaxes(1, 2)
    information = basis.T * fit.information[:, :, None] @ basis - overlaps.mT @ overlaps
    scores = fit.scores @ basis - (fit.amounts[:, None, None, :count] @ overlaps)[:, :, 0]

    # k is the response's prior variance over v, plus that of errors in the shape of a response.
    own = _SIZE**2 / fit.moderated(fit.squares.sum(axis=1), fit.df.sum(axis=1))[:, None]
    total = fit.information.sum(axis=2)
    of_noise = fit.measured.sum(axis=1)[:, None] / np.where(total > _TINY, total, np.inf)
    k = own + (design.model.excess - 1) * of_noise + 1e-14
    precision = information + np.eye(basis.shape[1]) / k[..., None, None]
    covariance, df = np.linalg.inv(precision), fit.total_df[:, None]
    terms = (covariance @ scores[..., None])[..., 0]
    squares = (fit.amounts[:, None, count:] ** 2).sum(axis=2) - (scores * terms).sum(axis=2)
    log_det = np.linalg.slogdet(precision)[1] + basis.shape[1] * np.log(k)
    posterior = softmax(-(log_det + df * np.log(squares)) / 2, axis=1)[..., None]

    # The data tell the sum of the response and those errors, but not how it is split.
    share = (own / k)[..., None]
    means, unsplit = share * terms @ basis.T, own[..., None] * (1 - share) * (basis**2).sum(axis=1)
    variances = share**2 * (basis @ covariance * basis).sum(axis=3) + unsplit
    seconds = means**2 + variances * (squares / df)[..., None]
    mean = ((posterior * means).transpose(2, 0, 1) @ design.drawn.mT).swapaxes(0, 1)
    second = ((posterior * seconds).transpose(2, 0, 1) @ design.drawn.mT**2).swapaxes(0, 1)
    return mean, (second - mean**2).clip(0)


def _curve_basis(temperatures: np.ndarray, lengthscale: float) -> np.ndarray:
    """(temperatures, terms): a root of the kernel, a constant plus an RBF; the strongest last."""
    distances = np.nan_to_num(temperatures[:, None] - temperatures) / lengthscale
    smooth = float(np.float32(0.85))  # GPyTorch rounded it so, which moves the curves by 1e-8.
    variances, directions = np.linalg.eigh(0.15 + smooth * np.exp(-(distances**2) / 2))
    return directions[:, variances > 0.05] * np.sqrt(variances[variances > 0.05])


def _hill_curves(doses: np.ndarray, ends: np.ndarray, temperatures: np.ndarray) -> np.ndarray:
    """(temperatures, doses, shapes), each one at the top dose. ends: the lowest dose and the top.
    Shapes differ in their pEC50, and in their slope or in how that pEC50 drifts with the heat."""
    count, slopes, drifts = 31, np.array([0.7, 1.0, 1.5, 2.2]), np.zeros((1, 4))
    if len(temperatures) > 1:
        count, slopes = 9, np.ones(3)
        drifts = np.outer(temperatures.mean() - temperatures, [0.0, 0.1, 0.2])
    strongest, weakest = 6 - np.log10(ends)
    pec50s = np.linspace(weakest - 0.7, strongest + 0.7, count)
    ec50s = 10 ** (6 - pec50s[:, None] - drifts[:, None, None])
    odds = (np.append(doses, ends[1])[:, None, None] / ec50s) ** slopes
    bound = (odds / (1 + odds)).reshape(*odds.shape[:2], -1)
    return bound[:, :-1] / bound[:, -1:]


def _shuffled_curves(samples: pd.DataFrame) -> np.ndarray:
    """(doses, curves), with EC50s up to 0.7 decades beyond the doses, which are in µM. Over a range
    of temperatures the EC50 drifts, and the curves are those of the lowest."""
    doses, temperatures = (np.unique(samples[x].to_numpy(float)) for x in ("dose", "temperature"))
    count, slopes, drifts = 31, np.array([0.7, 1.0, 1.5, 2.2]), np.zeros(4)
    if len(temperatures) > 1:
        count, slopes = 9, np.ones(3)
        drifts = (temperatures.mean() - temperatures[0]) * np.array([0.0, 0.1, 0.2])
    weakest, strongest = 6 - np.log10(doses[doses > 0][[-1, 0]])
    pec50s = np.linspace(weakest - 0.7, strongest + 0.7, count)
    odds = (doses[:, None, None] / 10 ** (6 - pec50s[:, None] - drifts)) ** slopes
    bound = (odds / (1 + odds)).reshape(len(doses), -1)
    return bound / bound[-1]
