"""How far the peptides of one protein lie apart, in melting point or in shift.

    x = the protein's value + u + e,    e ~ Student's t with scale² a v,
    u ~ N(0, τ²) for an ordinary peptide

v is the variance of the peptide's posterior. τ is what sets ordinary peptides apart in every run
alike, such as interference. A share π of the peptides differ. They have a density in proportion to
x² N(x | 0, ω²), which vanishes at zero, so that it takes no ordinary peptides for its own.
a, τ and π are learned from the differences within all proteins.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit

DIFFERENCE_SD = 4.0  # ω, in °C.
_SDS_IN_INTERVAL = 2 * 2.08  # A posterior's interval is Student's t on about 21 df.
# How well v is known, in degrees of freedom. A lone run may have strayed.
_DF_PER_REPLICATE, _LONE_DF = 6, 3
_LEAST_SD = 0.25  # Of τ, in °C. However precise the curves, tenths of a degree tell nothing.
_MOST_PAIRS = 4000
# The normal priors of log a, log τ and the log odds of 2π. They decide where peptides are few.
_PRIOR_MEANS, _PRIOR_SDS = np.array([0.3, np.log(0.5), -1.5]), np.array([0.5, 1, 1])
_PRIOR_DF = 4  # What those priors are worth, in pairs of peptides.
_ROUNDS = 8


def estimates_of(posteriors: pd.DataFrame, proteins: np.ndarray) -> pd.DataFrame:
    """protein, value, variance, df and bound, for each peptide that has a value or a bound.

    A bound is 1 if the truth lies above the value, -1 if below, and else 0. It gets the median
    variance.
    """
    value, low, high = (posteriors[name] for name in ("value", "low", "high"))
    bound = (low.notna().astype(int) - high.notna()).where(value.isna(), 0)
    variance = (((high - low) / _SDS_IN_INTERVAL) ** 2).where(value.notna())
    table = pd.DataFrame(
        {
            "protein": proteins[posteriors.index],
            "value": value.fillna(low.where(bound > 0)).fillna(high.where(bound < 0)),
            "variance": variance.fillna(variance.dropna().median()),
            "df": (_DF_PER_REPLICATE * (posteriors["replicates"] - 1)).clip(_LONE_DF),
            "bound": bound,
        }
    )
    return table.dropna()


@dataclass(frozen=True)
class Spread:
    """factor: a. variance: τ². differing: π. df: how well those are known."""

    factor: float
    variance: float
    differing: float
    df: float

    @classmethod
    def learned(cls, estimates: pd.DataFrame) -> "Spread":
        """The posterior mode, from each peptide less the next one of its protein."""
        known = estimates[estimates["bound"] == 0]
        follows = np.flatnonzero(np.diff(known["protein"]) == 0)
        follows = follows[:: len(follows) // _MOST_PAIRS + 1]
        value, variance, df = (
            known[name].to_numpy(float)[[follows, follows + 1]]
            for name in ("value", "variance", "df")
        )

        def spread(free: np.ndarray) -> "Spread":
            (a, tau), differing = np.exp(free[:2]), expit(free[2]) / 2
            return cls(a, _LEAST_SD**2 + tau**2, differing, len(follows) + _PRIOR_DF)

        def loss(free: np.ndarray) -> float:
            own = spread(free)
            total = own.variances(variance).sum(axis=0)
            degrees = total**2 / own.doubts(variance, df).sum(axis=0)
            densities = _densities(value[0] - value[1], total, degrees, 2 * own.differing)
            prior = (((free - _PRIOR_MEANS) / _PRIOR_SDS) ** 2).sum() / 2
            return float(prior - np.logaddexp(*densities).sum())

        return spread(minimize(loss, _PRIOR_MEANS, method="L-BFGS-B").x)

    def variances(self, posterior_variances: np.ndarray) -> np.ndarray:
        """Of ordinary peptides about their protein's value."""
        return self.factor * posterior_variances + self.variance

    def doubts(self, posterior_variances: np.ndarray, df: np.ndarray) -> np.ndarray:
        """A variance's square over its degrees of freedom. These add up in Satterthwaite's rule."""
        return (self.factor * posterior_variances) ** 2 / df

    def chances_of_ordinary(self, estimates: pd.DataFrame) -> np.ndarray:
        """By expectation maximisation from each protein's median peptide."""
        value, variance, df = (estimates[x].to_numpy(float) for x in ("value", "variance", "df"))
        proteins, total = pd.factorize(estimates["protein"])[0], self.variances(variance)
        centres = estimates["value"].groupby(proteins).quantile(interpolation="lower").to_numpy()
        degrees = total**2 / self.doubts(variance, df)
        for _ in range(_ROUNDS):
            ordinary, apart = _densities(value - centres[proteins], total, degrees, self.differing)
            chances = expit(ordinary - apart).clip(1e-9)
            weights = chances / total
            centres = np.bincount(proteins, weights * value) / np.bincount(proteins, weights)
        return chances


def _densities(
    away: np.ndarray, variances: np.ndarray, df: np.ndarray, differing: float
) -> tuple[np.ndarray, np.ndarray]:
    """The log density of being ordinary and this far away; and of differing and being so."""
    ordinary = stats.t.logpdf(away, df.clip(max=1e6), scale=np.sqrt(variances))
    squares = away**2 / (variances + DIFFERENCE_SD**2)
    apart = stats.norm.logpdf(away, scale=np.sqrt(variances + DIFFERENCE_SD**2))
    apart += np.log(squares + 1e-300)
    return np.log1p(-differing) + ordinary, np.log(differing) + apart
