"""Each curve's departure from its ID's curve, along directions from smooth to rough.

Over temperatures, a GP's covariance is nearly diagonal in such a basis. The hierarchy then splits
into one small problem per direction, whose variances can be integrated out on a grid.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import legvander

from meltscope.model.core.arrays import group_mean, ratio, row_mean
from meltscope.model.melting.moderated.paired import CurveIndex, PairedCurves

MOST_DIRECTIONS = 16
# The GP through the middle of the two conditions: its lengthscale over the range of temperatures,
# and its noise over its output-scale.
LENGTHSCALE, NOISE = 1 / 7, 5e-4
ROUNDS = 4
# Whitening in full would magnify the flat end of a curve, where its slope is least well known.
WHITENING = 0.6


@dataclass(frozen=True)
class Projections:
    """values, precisions: (curves, directions). Direction 0 is a shift in temperature.
    steepness: per test, how far a shift of 1 °C moves a curve along direction 0."""

    index: CurveIndex
    values: np.ndarray
    precisions: np.ndarray
    steepness: np.ndarray

    def take(self, chosen: np.ndarray) -> "Projections":
        index, rows = self.index.take(chosen)
        return Projections(index, self.values[rows], self.precisions[rows], self.steepness[chosen])


@dataclass(frozen=True)
class Basis:
    """In order: the ID's curve, if scaling `divided` each replicate by a factor, which says
    nothing; the curve's slope; a constant; the curve's bend; then polynomials of rising degree.

    `noise` holds the coefficients of a point's log variance on the `_features`.
    """

    paired: PairedCurves
    divided: bool

    def projections(self, noise: np.ndarray) -> Projections:
        residuals, directions, lengths, steepness = self._projected(noise)
        values = np.nan_to_num(ratio((residuals[:, None, :] @ directions)[:, 0], lengths))
        kept = slice(int(self.divided), None)
        return Projections(self.paired.index, values[:, kept], lengths[:, kept] ** 2, steepness)

    def learn_noise(self) -> np.ndarray:
        """Regress on the features what is left of each point once a shift is taken out."""
        tests, noise = self.paired.index.tests, np.zeros(self._features.shape[2])
        used = self._observed & (self._observed.sum(axis=1, keepdims=True) > 5)
        features = np.where(used[:, :, None], self._features[tests], np.nan)
        features = (features - row_mean(features.mT)[:, None])[used]
        gram = features.T @ features + 50 * np.eye(len(noise))
        for _ in range(ROUNDS):
            residuals, smooth, _, _ = self._projected(noise, count=2 + self.divided)
            residuals -= group_mean(np.where(used, residuals, np.nan), tests)[tests]
            residuals = np.where(used, residuals, 0)
            residuals -= (smooth @ (smooth.mT @ residuals[:, :, None]))[:, :, 0]
            squares = np.where(used, residuals**2 / (1 - (smooth**2).sum(2)).clip(0.05), np.nan)
            excess = np.nan_to_num(ratio(squares, row_mean(squares)[:, None])[used] - 1)
            noise = noise + np.linalg.solve(gram, features.T @ excess)
        return WHITENING * noise

    @cached_property
    def _observed(self) -> np.ndarray:
        return ~np.isnan(self.paired.values)

    @cached_property
    def _heat(self) -> np.ndarray:
        """The temperatures, from -1 to 1."""
        temperatures = self.paired.temperatures
        return 2 * (temperatures - temperatures[0]) / np.ptp(temperatures) - 1

    @cached_property
    def _shapes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(tests, T) each: the GP midway between the conditions, its slope and its bend."""
        paired, temperatures = self.paired, self.paired.temperatures
        middle = group_mean(paired.values, paired.index.nodes)
        middle = (middle[::2] + middle[1::2]) / 2
        level, lengthscale = row_mean(middle)[:, None], LENGTHSCALE * np.ptp(temperatures)
        lag = np.subtract.outer(temperatures, temperatures) / lengthscale
        kernel = np.exp(-(lag**2) / 2)
        covariance = kernel * paired.seen[:, None] * paired.seen[:, :, None]
        covariance += NOISE * np.eye(len(lag))
        weights = np.linalg.solve(covariance, np.nan_to_num(middle - level)[:, :, None])[:, :, 0]
        slope, bend = lag * kernel / lengthscale, (lag**2 - 1) * kernel
        return level + weights @ kernel, weights @ slope, weights @ bend

    @cached_property
    def _features(self) -> np.ndarray:
        """(tests, T, 4): what noise may depend on, the height of the curve and the temperature."""
        curve = np.where(self.paired.seen, np.abs(self._shapes[0]), np.nan)
        height = np.log(0.1 + np.nan_to_num(ratio(curve, row_mean(curve)[:, None])))
        heat = np.broadcast_to(self._heat, height.shape)
        return np.stack([height, height**2, heat, heat**2], axis=2)

    def _projected(self, noise: np.ndarray, count: int = MOST_DIRECTIONS) -> tuple[np.ndarray, ...]:
        """Whitened residuals; orthonormal directions on each curve's own temperatures, with the
        length that each keeps there; and the steepness."""
        tests, seen = self.paired.index.tests, self.paired.seen
        curve, slope, bend = self._shapes
        whitening = np.exp(-self._features @ noise / 2) * seen
        count = min(len(self._heat), count)
        constant, *waves = legvander(self._heat, count).T
        columns = [curve] * self.divided + [-slope, constant, bend, *waves]
        raw = np.stack([column * whitening for column in columns[:count]], axis=2)
        directions, lengths = _orthonormal(raw, seen)
        steepness = lengths[:, int(self.divided)]

        directions, lengths = directions[tests], (lengths[tests] > 0).astype(float)
        gaps = (self._observed != seen[tests]).any(axis=1)
        own = self._observed[gaps]
        directions[gaps], lengths[gaps] = _orthonormal(directions[gaps] * own[:, :, None], own)
        residuals = np.nan_to_num((self.paired.values - curve[tests]) * whitening[tests])
        return residuals, directions, lengths, steepness


def _orthonormal(columns: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gram-Schmidt. There are no more directions than points."""
    directions, triangle = np.linalg.qr(columns)
    lengths = np.diagonal(triangle, axis1=1, axis2=2)
    exists = np.arange(columns.shape[2]) < seen.sum(axis=1, keepdims=True)
    exists &= np.abs(lengths) > 1e-6
    return directions * (np.sign(lengths) * exists)[:, None], np.abs(lengths) * exists
