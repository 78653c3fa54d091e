"""The posterior of a response: behind both the curves that are drawn and the effects."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import logsumexp, softmax, stdtrit

from meltscope.model.compute.batches import Arrays
from meltscope.model.response.likelihood import SIZES, Likelihood, NoisePrior, height_kernel
from meltscope.model.response.samples import MICROMOLAR

_FINE_STEPS = 240
_LEAST_LOG_WEIGHT = -200.0


@dataclass(frozen=True)
class ResponsePosterior:
    """A mixture over the shapes. Heights have the widest prior, so a change is hardly shrunk."""

    likelihood: Likelihood
    noise: NoisePrior

    @cached_property
    def _mixture(self) -> tuple[np.ndarray, ...]:
        covariance = height_kernel(self.likelihood.design.temperatures) * SIZES[-1] ** 2
        heights = self.likelihood.given_size(covariance, self.noise)
        logs = heights.log_fits
        return logs, softmax(logs, axis=1), *heights.moments(), heights.noise_variance

    @cached_property
    def quantiles(self) -> np.ndarray:
        """(IDs,): how many SDs a 95% interval reaches."""
        return self._quantiles(1)

    def _quantiles(self, choices: np.ndarray | int) -> np.ndarray:
        """For the largest of so many estimates, by Bonferroni's rule."""
        return stdtrit(self.noise.degrees + self.likelihood.degrees, 1 - 0.025 / choices)

    @cached_property
    def measured(self) -> np.ndarray:
        """(IDs, temperatures): where both sides of the comparison have values."""
        return self.likelihood.information.max(axis=1) > 0

    @property
    def noise_variance(self) -> np.ndarray:
        _, shares, _, _, variances = self._mixture
        weights = self.likelihood.weights
        return (
            (shares * variances).sum(axis=1)
            * (weights > 0).sum(axis=1)
            / weights.sum(axis=1).clip(1e-12)
        )

    def changes(self, occupancy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance (IDs, temperatures, doses), given the shapes at those doses."""
        _, shares, means, covariances, _ = self._mixture
        squares = means**2 + covariances.diagonal(axis1=2, axis2=3)
        mean = (shares[:, :, None] * means).mT @ occupancy.T
        return mean, ((shares[:, :, None] * squares).mT @ occupancy.T**2 - mean**2).clip(0)

    def fitted(self) -> np.ndarray:
        """(IDs, samples): the posterior mean of each sample's change."""
        design = self.likelihood.design
        return self.changes(design.shapes)[0][:, design.steps, np.arange(len(design.steps))]

    def effects(self) -> Arrays:
        """Each as (IDs, 3): the estimate and its interval. The change is that at the top dose
        and the temperature where it is largest; abundance is that at the lowest temperature, and
        stability the largest difference from that, with an interval that allows for the choice."""
        _, shares, means, covariances, _ = self._mixture
        mean = (shares[:, :, None] * means).sum(axis=1)
        away = means - mean[:, None]
        covariance = (
            np.einsum("is,istu->itu", shares, covariances) + (shares[:, :, None] * away).mT @ away
        )
        unit, ids = np.eye(mean.shape[1]), np.arange(len(mean))

        def interval(weights: np.ndarray, choices: np.ndarray | int = 1) -> np.ndarray:
            variance = np.einsum("it,itu,iu->i", weights, covariance, weights).clip(0)
            reach = self._quantiles(choices) * variance**0.5
            return (weights * mean).sum(axis=1)[:, None] + np.outer(reach, [0, -1, 1])

        peak, first = (
            np.where(self.measured, np.abs(mean), -1).argmax(axis=1),
            self.measured.argmax(axis=1),
        )
        furthest = np.where(self.measured, np.abs(mean - mean[ids, first, None]), -1).argmax(axis=1)
        found = {"log2_change": interval(unit[peak]), "peak": peak}
        # Only the experiment's lower temperatures are too low to melt anything.
        is_known = ((self.measured.sum(axis=1) > 1) & (first <= len(unit) // 4))[:, None]
        found["abundance_change"] = np.where(is_known, interval(unit[first]), np.nan)
        others = (self.measured.sum(axis=1) - 1).clip(1)
        stability = interval(unit[furthest] - unit[first], others)
        found["stability_change"] = np.where(is_known, stability, np.nan)
        return found | ({"pec50": self._pec50()} if self.likelihood.design.has_doses else {})

    def _pec50(self) -> np.ndarray:
        """Its median and central 95%. The log posterior is interpolated on a finer grid."""
        grid, logs = self.likelihood.design.pec50s, self._mixture[0]
        logs = logsumexp(logs.reshape(len(logs), len(grid), -1), axis=2)
        logs = (logs - logs.max(axis=1, keepdims=True)).clip(_LEAST_LOG_WEIGHT)
        fine = np.linspace(grid[0], grid[-1], _FINE_STEPS)
        below = softmax(CubicSpline(grid, logs, axis=1)(fine), axis=1).cumsum(axis=1)
        return np.stack(
            [fine[(below < share).sum(axis=1)] for share in (0.5, 0.025, 0.975)], axis=1
        )


def is_within_doses(pec50: np.ndarray, doses: np.ndarray) -> np.ndarray:
    weakest, strongest = MICROMOLAR - np.log10(doses[[-1, 0]])
    return (weakest <= pec50) & (pec50 <= strongest)
