"""How the scatter of replicates depends on what is known: counts, steepness and the day."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma

from meltscope.model.core.arrays import group_mean, group_sum, ratio, row_mean, row_median
from meltscope.model.melting.moderated.contrasts import BANDS, STRAYS, Contrasts, bands_of
from meltscope.model.melting.moderated.directions import Projections

DAY_RATIOS = np.array([0, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64])
# Day effects differ between IDs more than the model allows. Crediting them in full would make an
# ID without one look quieter than it is.
DAY_CREDIT = 0.5
# Each band's variance in an ordinary experiment, and how many IDs that guess is worth.
USUAL_VARIANCES, USUAL_IDS = np.array([0.015, 0.01, 0.005, 0.003]), 3


@dataclass(frozen=True)
class Trend:
    """log variance = offset + slopes . (covariates - middles), with the covariates as logs.

    middles: (covariates,). slopes: (covariates, directions). offsets: (directions,), from the
    `typical` variance of each band.
    """

    middles: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray
    typical: np.ndarray

    @classmethod
    def learn(cls, data: Projections, counts: np.ndarray) -> "Trend":
        """From the differences within conditions alone, so a treatment cannot sway it."""
        logs, bands = _log_variances(data), bands_of(data.values.shape[1])
        covariates = group_mean(_covariates(data, counts), data.index.tests)
        middles = row_median(covariates.T)
        terms = np.c_[np.ones(len(logs)), np.nan_to_num(covariates - middles)]
        ridge = np.diag([USUAL_IDS] + [5] * len(middles))
        fitted, offsets = np.zeros((terms.shape[1], BANDS)), np.zeros(len(bands))
        usual = np.log(USUAL_VARIANCES)
        for band in np.unique(bands):
            level = row_mean(logs[:, bands == band])
            known = np.isfinite(level)
            own = terms[known]
            fitted[:, band] = np.linalg.solve(
                own.T @ own + ridge, own.T @ (level - usual[band])[known]
            )
            rest = logs[:, bands == band] - level[:, None]
            offsets[bands == band] = np.nansum(rest, axis=0) / (np.isfinite(rest).sum(axis=0) + 50)
        return cls(np.nan_to_num(middles), fitted[1:, bands], offsets, np.exp(usual + fitted[0]))

    def remove(self, data: Projections, counts: np.ndarray) -> Projections:
        """Counts tell how precise one curve is; the rest holds for the day effects too."""
        away = np.nan_to_num(_covariates(data, counts) - self.middles)
        factors = np.exp(-(self.offsets + away[:, :1] * self.slopes[0]) / 2)
        return replace(
            data,
            values=data.values * factors,
            precisions=data.precisions * np.exp(-away[:, 1:] @ self.slopes[1:]),
            steepness=data.steepness * factors[data.index.starts, 0],
        )


def day_ratios(data: Projections) -> np.ndarray:
    """Per band, the variance that replicates of one name share, over a curve's own. By restricted
    likelihood, with each test's effect and variance left free; zero unless clearly better."""
    deviances = []
    for day_ratio in DAY_RATIOS:
        sums = Contrasts.of(data, np.full(BANDS, day_ratio), STRAYS[:1])
        deviance = (sums.freedom - sums.compared) * np.log(sums.within + 1e-9) + sums.log_det
        deviance += sums.compared * np.log(sums.information + 1e-12)
        deviances.append(deviance[:, data.index.starts, 0].sum(1, float) + 4 * (day_ratio > 0))
    return DAY_CREDIT * DAY_RATIOS[np.argmin(deviances, axis=0)]


def _covariates(data: Projections, counts: np.ndarray) -> np.ndarray:
    return np.c_[np.log(data.steepness + 0.02)[data.index.tests], counts]


def _log_variances(data: Projections) -> np.ndarray:
    """(tests, directions): unbiased for the log variance within conditions; NaN if unknown."""
    weights, nodes, tests = data.precisions, data.index.nodes, data.index.tests
    means = ratio(group_sum(weights * data.values, nodes), group_sum(weights, nodes))[nodes]
    squares = group_sum(weights * (data.values - means) ** 2, tests)
    freedom = (group_sum(weights > 0, nodes) - 1).clip(0).reshape(len(squares), 2, -1).sum(axis=1)
    half = np.where(freedom > 0, freedom / 2, np.nan)
    return np.log(squares / 2 + 1e-4 * np.median(squares[freedom > 0]) + 1e-9) - digamma(half)
