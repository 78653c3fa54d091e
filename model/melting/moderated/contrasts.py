"""What the likelihood needs of the departures: a few sums for each band of directions.

In one direction, curve i of a test has the value

    x_i = mean + sign_i * effect / 2 + day + own,    Var(own) = v / precision_i,  Var(day) = ratio v

and one curve's own variance may be larger by a factor among STRAYS. With P the precision of x once
the mean is integrated out, the sums are x'Px, (sign'Px)^2 / sign'P sign and log det. A stray curve
changes P by rank one, so all of them together take time linear in the curves.
"""

from dataclasses import dataclass

import numpy as np

from meltscope.model.core.arrays import group_sum
from meltscope.model.melting.moderated.directions import Projections

# Directions that share a variance: a shift; a change of plateau; two smooth ones; the rough rest.
_BAND_STARTS = (0, 1, 2, 4)
BANDS = len(_BAND_STARTS)
STRAYS = np.array([1.0, 5.0, 30.0, 300.0])
_TINY = 1e-12


def bands_of(directions: int) -> np.ndarray:
    """Each direction's band."""
    return np.searchsorted(_BAND_STARTS, np.arange(directions), side="right") - 1


@dataclass(frozen=True)
class Contrasts:
    """Arrays are (BANDS, curves, strays): for the test of that curve, if it is the stray one.

    freedom, compared: degrees of freedom in all, and between the conditions.
    within, between: sums of squares. information: the mean of sign'P sign.
    score: (curves, strays), the signed root of `between` for the shift.
    """

    freedom: np.ndarray
    compared: np.ndarray
    within: np.ndarray
    between: np.ndarray
    information: np.ndarray
    log_det: np.ndarray
    score: np.ndarray

    @classmethod
    def of(
        cls, data: Projections, day_ratios: np.ndarray, strays: np.ndarray = STRAYS
    ) -> "Contrasts":
        weights, tests, days = data.precisions, data.index.tests, data.index.days
        bands = bands_of(weights.shape[1])

        def total(x: np.ndarray) -> np.ndarray:
            return np.add.reduceat(x, data.index.starts)[tests]

        def without_days(x: np.ndarray) -> np.ndarray:
            return weights * (x - pooling * group_sum(weights * x, days)[days])

        day_sizes = 1 + day_ratios[bands] * group_sum(weights, days)[days]
        pooling, ones = day_ratios[bands] / day_sizes, weights / day_sizes
        mass = total(ones) + _TINY
        signs = data.index.signs[:, None] / 2
        by_value, by_sign = (
            without_days(x) - ones * total(ones * x) / mass for x in (data.values, signs)
        )
        diagonal = (weights - pooling * weights**2 - ones**2 / mass).clip(0)
        log_det = total(np.log(day_sizes) / np.bincount(days)[days, None]) + np.log(mass)

        extra = (strays - 1)[:, None, None] / (weights + _TINY)
        growth = 1 + extra * diagonal
        gain = extra / growth
        squares = total(by_value * data.values) - gain * by_value**2
        information = total(by_sign * signs) - gain * by_sign**2
        compared = (total(weights * (signs > 0)) > 0) & (total(weights * (signs < 0)) > 0)
        score = (total(by_value * signs) - gain * by_value * by_sign) * compared
        score /= np.sqrt(information.clip(_TINY))
        members = np.equal.outer(bands, np.arange(BANDS)).astype(float)

        def by_band(x: np.ndarray) -> np.ndarray:
            return (x.reshape(-1, *weights.shape) @ members).T.astype(np.float32, order="C")

        return cls(
            by_band((total((weights > 0) * 1.0) - 1).clip(0)),
            by_band(compared),
            by_band(squares - score**2).clip(0),
            by_band(score**2),
            by_band(information * compared).clip(0) / by_band(compared).clip(1),
            by_band(log_det + np.log(growth)),
            score[:, :, 0].T.astype(np.float32),
        )
