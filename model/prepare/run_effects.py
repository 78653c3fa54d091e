"""Run effects that follow the shape of a curve: a block half a degree off moves steep curves most.

They are hidden factors whose weights, for each ID, are a linear function of its mean curve.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from meltscope.model.core.arrays import group_mean, group_sum, ratio, row_mean, row_median
from meltscope.model.core.curves import Curves, extra_levels

SHAPE_COMPONENTS = 5
IDS_PER_COMPONENT = 25
ROUNDS = 6
MOVED = 3.0  # the mean square between conditions over that within them


@dataclass(frozen=True)
class Samples:
    """Mean-scaled values, with each curve's run, condition and part (an ID or a peptide)."""

    values: np.ndarray
    runs: np.ndarray
    parts: np.ndarray
    nodes: np.ndarray
    conditions: np.ndarray  # per run

    @classmethod
    def of(cls, curves: Curves) -> "Samples":
        part = ["id", *extra_levels(curves.levels)]
        runs = curves.groups("condition", "replicate")
        conditions = group_mean(curves.groups("condition"), runs).astype(int)
        nodes = curves.groups(*part, "condition")
        return cls(curves.values, runs, curves.groups(*part), nodes, conditions)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Less each part's mean curve; NaN where a value has nothing to be compared with."""
        residuals = values - group_mean(values, self.parts)[self.parts]
        return np.where(residuals == 0, np.nan, residuals)

    def sizes(self, residuals: np.ndarray) -> np.ndarray:
        """Per curve, its part's mean square plus the typical one."""
        squares = group_mean(row_mean(residuals**2), self.parts)
        return np.nan_to_num(squares + row_median(squares), nan=np.inf)[self.parts]

    def has_moved(self, residuals: np.ndarray) -> np.ndarray:
        """Per curve, whether its part differs between conditions far more than within them."""
        means = group_mean(residuals, self.nodes)[self.nodes]
        curves, nodes = (
            np.bincount(self.parts),
            group_sum(1 / np.bincount(self.nodes)[self.nodes], self.parts).round(),
        )
        between = ratio(group_sum(row_mean(means**2), self.parts), nodes - 1)
        within = ratio(group_sum(row_mean((residuals - means) ** 2), self.parts), curves - nodes)
        typical = row_median(within)
        return (between > MOVED * (np.fmax(within, typical) + typical) / 2)[self.parts]

    def treatment_share(self, scores: np.ndarray) -> float:
        """How much of a pattern (runs, T) lies between the conditions."""
        between = group_mean(scores, self.conditions)[self.conditions]
        return float((between**2).sum() / (scores**2).sum())


@dataclass(frozen=True)
class Factor:
    """scores: (runs, T). effect: (curves, T), what it adds to the values."""

    scores: np.ndarray
    effect: np.ndarray
    confounded: bool


def shape_effects(samples: Samples) -> tuple[np.ndarray, np.ndarray, float]:
    """Coefficients (runs, T, k) on features (curves, k) of the mean curves, and the size below
    which a singular value of the coefficients is noise.

    Each round leaves out the IDs that a treatment may have moved, and weights down noisy ones.
    """
    features = _shape_features(samples)
    shape = (len(samples.conditions), samples.values.shape[1], features.shape[1])
    coefficients, errors = np.zeros(shape), np.zeros(shape[0])
    members = pd.Series(samples.runs).groupby(samples.runs).indices
    values = samples.values.copy()
    for _ in range(ROUNDS):
        residuals = samples.centred(values)
        weights = ~samples.has_moved(residuals) / samples.sizes(residuals) ** 2
        for run, rows in members.items():
            own, residual = features[rows], np.nan_to_num(residuals[rows])
            weighted = own * (weights[rows] / (weights[rows].sum() + 1e-300))[:, None]
            projection = np.linalg.solve(own.T @ weighted + 0.02 * np.eye(shape[2]), weighted.T)
            coefficients[run] += (projection @ residual).T
            errors[run] = (projection**2 @ residual**2).mean()
            values[rows] = samples.values[rows] - own @ coefficients[run].T
    edge = np.sqrt(errors.mean()) * (np.sqrt(shape[0] * shape[1]) + np.sqrt(shape[2]))
    return coefficients - coefficients.mean(axis=0), features, float(edge)


def _shape_features(samples: Samples) -> np.ndarray:
    """A constant and the leading principal components of the mean curves, with unit variance."""
    means = pd.DataFrame(group_mean(samples.values, samples.parts))
    means = ((means.ffill(axis=1).bfill(axis=1) + means.bfill(axis=1).ffill(axis=1)) / 2).fillna(1)
    means = means.clip(means.quantile(0.005), means.quantile(0.995), axis=1).to_numpy()
    count = min(SHAPE_COMPONENTS, len(means) // IDS_PER_COMPONENT, (means.shape[1] + 1) // 2)
    components = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[0][:, :count]
    return np.c_[np.ones(len(means)), components * np.sqrt(len(means))][samples.parts]
