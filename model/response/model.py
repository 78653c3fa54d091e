"""What one comparison learns from all IDs, and how that weighs the values of any one of them."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, polygamma

from meltscope.model.core.arrays import ratio, row_median
from meltscope.model.response.likelihood import (
    CONSTANT_IN_RESPONSE,
    CONSTANT_IN_WOBBLE,
    SIZES,
    WOBBLE_SHARES,
    WOBBLES,
    Likelihood,
    NoisePrior,
    mixed,
)
from meltscope.model.response.samples import Design
from meltscope.model.response.strays import replicate_scales

FEWEST_IDS = 25
USUAL_VARIANCE, USUAL_DEGREES = 0.02, 3.0  # Of log2 values, where the IDs are too few to tell.
POINT_DEGREES = 5.0  # Of the Student's t by which a wild point loses its weight.
BLOCK_DEGREES = 6.0  # The same for a stray replicate or plex.
_USUAL_SCALE = 7.0  # Beyond it, a replicate's weight falls as one over its scale.
_MOST_DEGREES = 30.0
_IDS_BEHIND_EQUAL_SAMPLES = 100
_LEAST_KEPT = 0.05  # A residual with a smaller share of its noise says nothing about it.
_MOST_FACTORS, _IDS_PER_SAMPLE = 3, 10
_STRONG = 1.5  # A factor's variance, over the largest that noise gives.
_VISIBLE = 0.3  # The least share of a factor that no response could explain.
_CLIP = 3.0
_EXCESSES = (1.0, 1.4, 2.0, 3.0, 4.5, 7.0)
_PILOT_CELLS = 6000  # IDs times temperatures.
_SHARES_RESPONDING = np.array([0.003, 0.01, 0.03, 0.1, 0.2])
_CLEAR_GAIN = 5.0  # In log likelihood, for an excess or a wobble.


@dataclass(frozen=True)
class Observed:
    """(IDs, samples): log2 values, NaN where missing, and the logs of peptides or spectra."""

    logs: np.ndarray
    counts: np.ndarray

    def __len__(self) -> int:
        return len(self.logs)

    def take(
        self, rows: np.ndarray | slice, columns: np.ndarray | slice = slice(None)
    ) -> "Observed":
        return Observed(self.logs[rows][:, columns], self.counts[rows][:, columns])

    def covariates(self, design: Design) -> np.ndarray:
        """(IDs, samples, 2): the counts and the intensity, as means of each block."""
        seen, blocks = ~np.isnan(self.logs), design.blocks
        means = [
            np.nan_to_num(x * seen) @ blocks / (seen @ blocks).clip(1)
            for x in (self.counts, self.logs)
        ]
        return np.stack([each @ blocks.T for each in means], axis=2)


@dataclass(frozen=True)
class ResponseModel:
    """log noise variance = offsets[sample] + slopes . (covariates - middles), within `limits`.

    factors: (factors, samples), patterns over the samples that many IDs share.
    degrees, excess, wobble: see NoisePrior.
    """

    offsets: np.ndarray
    slopes: np.ndarray
    middles: np.ndarray
    limits: np.ndarray
    factors: np.ndarray
    degrees: float = USUAL_DEGREES
    excess: float = 1.0
    wobble: int = -1

    @classmethod
    def broad(cls, design: Design) -> "ResponseModel":
        count = len(design.samples)
        offsets, none = np.full(count, np.log(USUAL_VARIANCE)), np.zeros(2)
        return cls(offsets, none, none, none, np.zeros((0, count)))

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "ResponseModel":
        values: dict[str, Any] = {name: np.asarray(value) for name, value in stored.items()}
        return cls(**values | {"factors": values["factors"].reshape(-1, len(values["offsets"]))})

    def as_lists(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in asdict(self).items()}

    @property
    def noise(self) -> NoisePrior:
        return NoisePrior(float(self.degrees), float(self.excess), int(self.wobble))

    def likelihood(self, design: Design, observed: Observed) -> Likelihood:
        trend = ((observed.covariates(design) - self.middles) @ self.slopes).clip(*self.limits)
        weights = np.exp(-self.offsets - trend) * ~np.isnan(observed.logs)
        return self.without_factors(Likelihood(design, np.nan_to_num(observed.logs), weights))

    def without_factors(self, likelihood: Likelihood) -> Likelihood:
        """An ID's loadings are read only from what no response explains, so a real one is not
        taken for a factor."""
        values, weights = likelihood.values, likelihood.weights
        for factor in self.factors:
            visible = likelihood.residuals(np.broadcast_to(factor, values.shape))
            whole = (weights * likelihood.centred(factor) ** 2).sum(axis=1)
            size = np.maximum((weights * visible**2).sum(axis=1), _VISIBLE * whole)
            loadings = np.nan_to_num(ratio((weights * visible * values).sum(axis=1), size))
            values = values - loadings[:, None] * factor
        return replace(likelihood, values=values) if len(self.factors) else likelihood


def misfits(likelihood: Likelihood, degrees: float) -> np.ndarray:
    """Each squared residual over what its ID's other residuals and the prior expect."""
    squares = likelihood.weights * likelihood.residuals(likelihood.values) ** 2
    kept = likelihood.kept
    own = squares / kept.clip(_LEAST_KEPT)
    others = (squares.sum(axis=1, keepdims=True) - own).clip(0)
    return own / ((degrees + others) / (degrees + (kept.sum(axis=1, keepdims=True) - 1).clip(0)))


def robust(likelihood: Likelihood, degrees: float) -> Likelihood:
    """With Student's t weights, which only ever fall: for each point, block and replicate."""
    misfit, kept, blocks = misfits(likelihood, degrees), likelihood.kept, likelihood.design.blocks
    of_points = ((POINT_DEGREES + _CLIP) / (POINT_DEGREES + misfit)).clip(max=1)
    typical = (kept * misfit * of_points) @ blocks
    of_blocks = ((BLOCK_DEGREES + 2 * kept @ blocks) / (BLOCK_DEGREES + typical)).clip(max=1)
    of_replicates = _USUAL_SCALE / replicate_scales(likelihood, degrees).clip(_USUAL_SCALE)
    shares = np.fmin(of_points * (of_blocks @ blocks.T), of_replicates)
    return replace(likelihood, weights=likelihood.weights * shares)


def learn_model(design: Design, observed: Observed, with_factors: bool) -> ResponseModel:
    model = ResponseModel.broad(design)
    if (model.likelihood(design, observed).kept.sum(axis=1) > 0.5).sum() < FEWEST_IDS:
        return model
    model = _with_noise(model, design, observed)
    if with_factors:
        model = replace(model, factors=_factors(model.likelihood(design, observed)))
    model = _with_noise(model, design, observed)
    noise = _without_response(
        robust(model.likelihood(design, observed), model.degrees), model.degrees
    )
    return replace(model, excess=noise.excess, wobble=noise.wobble)


def _with_noise(model: ResponseModel, design: Design, observed: Observed) -> ResponseModel:
    """One round: the trend from blocks, then the samples, then the spread between IDs."""
    flat = replace(model, slopes=np.zeros(2)).likelihood(design, observed)
    squares, kept = flat.weights * flat.residuals(flat.values) ** 2, flat.kept
    logs = _log_variances(squares @ design.blocks, kept @ design.blocks)
    covariates = observed.covariates(design)[:, design.blocks.argmax(axis=0)][np.isfinite(logs)]
    middles = np.median(covariates, axis=0)
    terms = np.c_[np.ones(len(covariates)), covariates - middles]
    slopes = np.linalg.solve(terms.T @ terms + np.eye(3), terms.T @ logs[np.isfinite(logs)])[1:]
    limits = np.quantile(terms[:, 1:] @ slopes, [0.01, 0.99])
    model = replace(model, slopes=slopes, middles=middles, limits=limits)

    fitted = model.likelihood(design, observed)
    misfit = np.where(fitted.kept > _LEAST_KEPT, misfits(fitted, USUAL_DEGREES), np.nan)
    medians, counts = np.log(row_median(misfit.T).clip(1e-6)), np.isfinite(misfit).sum(axis=0)
    own = (
        np.nan_to_num(medians - row_median(medians)) * counts / (counts + _IDS_BEHIND_EQUAL_SAMPLES)
    )
    model = replace(model, offsets=model.offsets + own)

    fitted = robust(model.likelihood(design, observed), model.degrees)
    squares = (fitted.weights * fitted.residuals(fitted.values) ** 2).sum(axis=1)
    degrees, log_scale = _inverse_chi_squared(squares, fitted.kept.sum(axis=1))
    return replace(model, offsets=model.offsets + log_scale, degrees=degrees)


def _log_variances(squares: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Unbiased for the log variance; NaN without degrees of freedom."""
    half = np.where(degrees > 0.5, degrees / 2, np.nan)
    return np.log(squares / 2 + 1e-4 * np.median(squares[degrees > 0.5]) + 1e-9) - digamma(half)


def _inverse_chi_squared(squares: np.ndarray, degrees: np.ndarray) -> tuple[float, float]:
    """Its degrees of freedom and log scale, from the moments of the log variances, as in limma."""
    logs, known = _log_variances(squares, degrees), degrees > 0.5
    spread = logs[known].var() - polygamma(1, degrees[known] / 2).mean()
    spread = np.clip(spread, polygamma(1, _MOST_DEGREES / 2), polygamma(1, 0.5))
    half = brentq(lambda x: polygamma(1, x) - spread, 0.4, _MOST_DEGREES)
    return 2 * half, logs[known].mean() + digamma(half) - np.log(half)


def _factors(likelihood: Likelihood) -> np.ndarray:
    """Principal components of what no response explains, if they stand out of the noise. Each is
    then completed by regressing the IDs' whole changes on their loadings."""
    design, weights = likelihood.design, likelihood.weights
    ids, samples = weights.shape
    if ids < _IDS_PER_SAMPLE * samples:
        return np.zeros((0, samples))
    sizes = np.sqrt(likelihood.squares / likelihood.degrees.clip(1)).clip(1 / _CLIP)[:, None]
    changes, residuals = (
        each * np.sqrt(weights) / sizes
        for each in (likelihood.changes, likelihood.residuals(likelihood.values))
    )
    variances, components = np.linalg.eigh(residuals.T @ residuals / ids)
    usual_variance = (residuals**2).sum() / likelihood.kept.sum()
    is_strong = variances > _STRONG * usual_variance * (1 + np.sqrt(samples / ids)) ** 2
    loadings = residuals @ components[:, is_strong][:, ::-1][:, :_MOST_FACTORS]
    usual = np.nan_to_num(row_median(np.where(weights > 0, weights, np.nan).T), nan=1)
    factors = loadings.T @ changes / ids / np.sqrt(usual)
    alone = Likelihood(design, factors, np.broadcast_to(usual, factors.shape))
    visible = (usual * alone.residuals(factors) ** 2).sum(axis=1) / alone.squares.clip(1e-9)
    return factors[visible > _VISIBLE]


def _without_response(likelihood: Likelihood, degrees: float) -> NoisePrior:
    """How far IDs change without a response: by maximum likelihood, with responding IDs in the
    same mixture. An excess or a wobble must be clearly better than none."""
    design, fits = likelihood.design, {}
    rows = slice(None, None, len(likelihood.values) * len(design.temperatures) // _PILOT_CELLS + 1)
    some = Likelihood(design, likelihood.values[rows], likelihood.weights[rows])
    # At one temperature a wobble looks like a small response, and must not be allowed to hide one.
    widest = len(WOBBLES) - len(WOBBLE_SHARES) if len(design.temperatures) > 1 else -1
    for excess in _EXCESSES:
        plain = NoisePrior(degrees, excess)
        responding = mixed(some.by_size(SIZES, CONSTANT_IN_RESPONSE, plain))[:, None]
        wobbling = some.by_size(WOBBLES, CONSTANT_IN_WOBBLE, plain)
        shared = some.log_excess_likelihood(plain).sum()
        for wobble in range(-1, widest + 1):
            noise = replace(plain, wobble=wobble)
            unchanged = (
                mixed(wobbling[:, noise.wobbles], WOBBLE_SHARES)[:, None] if wobble >= 0 else 0
            )
            either = np.logaddexp(
                np.log1p(-_SHARES_RESPONDING) + unchanged, np.log(_SHARES_RESPONDING) + responding
            )
            fits[noise] = (
                shared + either.sum(axis=0).max() - _CLEAR_GAIN * ((excess > 1) + (wobble >= 0))
            )
    return max(fits, key=fits.__getitem__)
