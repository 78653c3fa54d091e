"""Many small linear models at once, with variances moderated across them.

This is the empirical Bayes test of Smyth 2004 (Stat Appl Genet Mol Biol 3: 3), with a prior whose
centre follows covariates.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import digamma, polygamma

from meltscope.model.core.arrays import ratio, row_mean, row_median

# What the prior may count for. A firmer one would take one stray run for an effect.
LEAST_FREEDOM, MOST_FREEDOM = 2, 8
_FEWEST_PER_TERM = 15  # Models for each covariate.
_DAY_EFFECT = 2  # Days get terms of their own if they vary this many times as much as runs.
_RIDGE = 1e-8


@dataclass(frozen=True)
class Fit:
    """(models,) each: the residual sum of squares and its degrees of freedom."""

    squares: np.ndarray
    freedom: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray, *terms: np.ndarray) -> "Fit":
        """values, weights: (models, runs), NaN where there is none. terms: (runs, any)."""
        design = np.column_stack([np.ones(values.shape[1]), *terms])
        weights = np.where(np.isnan(values), 0, np.nan_to_num(weights))
        values, count = np.nan_to_num(values), design.shape[1]
        products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
        gram = (weights @ products).reshape(-1, count, count)
        ridge = _RIDGE * (weights.max(axis=1, initial=0) + _RIDGE)
        inverse = np.linalg.inv(gram + ridge[:, None, None] * np.eye(count))
        fitted = np.einsum("mij,mj->mi", inverse, (weights * values) @ design) @ design.T
        rank = np.einsum("mij,mji->m", inverse, gram).round()
        return cls((weights * (values - fitted) ** 2).sum(axis=1), (weights > 0).sum(axis=1) - rank)

    def less(self, larger: "Fit") -> "Fit":
        """What the further terms of a larger model explain."""
        return Fit((self.squares - larger.squares).clip(0), self.freedom - larger.freedom)

    @property
    def mean_square(self) -> np.ndarray:
        return ratio(self.squares, self.freedom)


@dataclass(frozen=True)
class VariancePrior:
    """Scaled inverse chi-square, with a centre for each model."""

    centres: np.ndarray
    freedom: float

    @classmethod
    def learn(
        cls, errors: Fit, covariates: np.ndarray, most: float = MOST_FREEDOM
    ) -> "VariancePrior":
        """By the moments of the log variances. covariates: (models, any), NaN where unknown."""
        known = (errors.freedom > 0) & (errors.squares > 0)
        if not known.any():
            return cls(np.full(len(known), np.nan), LEAST_FREEDOM)
        half = errors.freedom[known] / 2
        logs = np.log(errors.squares[known] / 2) - digamma(half)
        covariates = np.nan_to_num(covariates - row_median(covariates[known].T))
        covariates = covariates.clip(covariates[known].min(axis=0), covariates[known].max(axis=0))
        terms = np.c_[np.ones(len(known)), covariates[:, : len(logs) // _FEWEST_PER_TERM]]
        trend = terms @ np.linalg.lstsq(terms[known], logs)[0]
        spread = np.mean((logs - trend[known]) ** 2 - polygamma(1, half))
        freedoms = np.geomspace(LEAST_FREEDOM, min(most, LEAST_FREEDOM + len(logs) / 4))
        freedom = freedoms[np.abs(polygamma(1, freedoms / 2) - spread).argmin()]
        return cls(np.exp(trend + digamma(freedom / 2)) / (freedom / 2), float(freedom))

    def updated(self, errors: Fit) -> Fit:
        return Fit(errors.squares + self.freedom * self.centres, errors.freedom + self.freedom)


def f_test(explained: Fit, errors: Fit) -> np.ndarray:
    """The p-values. NaN where nothing could be explained."""
    statistic = ratio(explained.mean_square, errors.mean_square)
    return stats.f.sf(statistic, explained.freedom, errors.freedom)


def indicators(labels: pd.Series) -> np.ndarray:
    return pd.get_dummies(labels).to_numpy(float)


def day_terms(values: np.ndarray, weights: np.ndarray, runs: pd.DataFrame) -> list[np.ndarray]:
    """A term for each replicate's name, if replicates of one name clearly share their errors.
    Where they hardly do, the terms would only cost degrees of freedom."""
    conditions, days = indicators(runs["condition"]), indicators(runs["replicate"])
    errors = Fit.of(values, weights, conditions, days)
    p_values = f_test(Fit.of(values, weights, conditions).less(errors), errors)
    freedoms = days.shape[1] - 1, len(runs) - conditions.shape[1] - days.shape[1] + 1
    if min(freedoms) < 1 or np.isnan(p_values).all():
        return []
    usual = stats.f.sf(_DAY_EFFECT * stats.f.median(*freedoms), *freedoms)
    return [days] if np.nanmedian(p_values) < usual else []


def relative(weights: np.ndarray) -> np.ndarray:
    """Each model's weights over their mean."""
    return ratio(weights, row_mean(weights)[:, None])
