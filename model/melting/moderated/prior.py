"""The prior over variances and effects, and the Bayes factor that it gives to each test.

An ID belongs to one of a few classes, from quiet to noisy. Given its class, the log variance of
each band is Gumbel: rarely much lower, but with a heavy upper tail. Without an effect, conditions
differ as much as replicates do, plus one of EXCESS. With one, they differ by SHIFTS and SHAPES.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from meltscope.model.melting.moderated.contrasts import STRAYS, Contrasts
from meltscope.model.melting.moderated.directions import Projections
from meltscope.model.melting.moderated.paired import CurveIndex

GRID = np.linspace(-5.25, 8.25, 19)  # Log variances, from the typical one of each band.
# What adds to the variance between conditions without an effect: nothing; a multiple of itself;
# or a share of the squared shift, since a chance shift never lies along one direction exactly.
EXCESS = ((0.0, 0.0), (1.5, 0.0), (0.0, 0.03))
SHIFTS = ((-6.0, 3.0), (-2.0, 0.8), (-1.0, 0.4), (1.0, 0.4), (2.0, 0.8), (6.0, 3.0))  # mean, SD; °C
SHAPES = (0.03, 0.08, 0.2, 0.5)  # SDs along each other direction, on values of order one


@dataclass(frozen=True)
class Prior:
    """typical, day_ratios: (bands,).
    classes: their shares. centres, spreads: (bands, classes), of the log variances.
    strays: the odds of each of STRAYS for one curve. excess: (bands, EXCESS) shares.
    moved: the share of IDs with an effect. shifts: shares of SHIFTS. shapes: (bands - 1, SHAPES).
    """

    typical: np.ndarray
    day_ratios: np.ndarray
    classes: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    strays: np.ndarray
    excess: np.ndarray
    moved: np.ndarray
    shifts: np.ndarray
    shapes: np.ndarray

    @cached_property
    def variances(self) -> np.ndarray:
        """(bands, GRID, classes): the probability of each variance."""
        away = (GRID[:, None] - self.centres[:, None]) / self.spreads[:, None]
        away = away * np.pi / 6**0.5 + np.euler_gamma
        return (softmax(-away - np.exp(-away), axis=1) + 1e-9).astype(np.float32)

    @cached_property
    def cases(self) -> list[list[np.ndarray]]:
        """Without and with an effect, per band: the shares of the ways that conditions differ."""
        return [
            [x.astype(np.float32) for x in y] for y in (self.excess, (self.shifts, *self.shapes))
        ]

    @property
    def stray_factors(self) -> np.ndarray:
        """STRAYS, or the first alone where no replicate may stray."""
        return STRAYS[: len(self.strays)]

    def stray_odds(self, index: CurveIndex) -> np.ndarray:
        """(curves, STRAYS). The curves of a test share the case that none of them strays."""
        return np.where(self.stray_factors == 1, 1 / index.sizes[index.tests, None], self.strays)

    def log_bayes_factors(self, data: Projections) -> np.ndarray:
        _, joint = Likelihoods(data, self).joint(self)
        null, moved = (np.bincount(data.index.tests, x.sum(axis=(1, 2))) for x in joint)
        return np.log(moved) - np.log(null)


class Likelihoods:
    """cases: without and with an effect, per band, (cases, curves * STRAYS, GRID).
    factors: (curves, STRAYS), what was divided out of them, up to a constant per test."""

    def __init__(self, data: Projections, prior: Prior) -> None:
        self.index, tests = data.index, data.index.tests
        self.cases: list[list[np.ndarray]] = [[], []]
        sums = Contrasts.of(data, prior.day_ratios, prior.stray_factors)
        offsets = np.zeros((len(tests), len(prior.strays)))
        for band, typical in enumerate(prior.typical):
            logs = _log_likelihoods(sums, band, typical, data.steepness[tests])
            peaks = logs.max(axis=0).max(axis=-1)
            logs -= peaks[:, :, None]
            # The floor keeps slow subnormal numbers out. It caps what one band can prove.
            values = np.exp(logs.clip(-50, out=logs), out=logs).reshape(len(logs), -1, len(GRID))
            self.cases[0].append(values[: len(EXCESS)])
            self.cases[1].append(values[len(EXCESS) :])
            offsets += peaks - sums.log_det[band] / 2
        highest = np.maximum.reduceat(offsets.max(axis=1), data.index.starts)
        self.factors = np.exp(offsets - highest[tests, None])

    def joint(self, prior: Prior) -> tuple[list[list[np.ndarray]], np.ndarray]:
        """Without and with an effect: each band's likelihood by class, and the probability of the
        data together with the stray curve and the class, (2, curves, STRAYS, classes)."""
        by_class = [
            [
                np.tensordot(w, x, 1) @ v
                for w, x, v in zip(shares, own, prior.variances, strict=True)
            ]
            for shares, own in zip(prior.cases, self.cases, strict=True)
        ]
        odds = (self.factors * prior.stray_odds(self.index)).reshape(-1, 1) * prior.classes
        joint = np.stack([math.prod(bands, start=odds) for bands in by_class])
        return by_class, joint.reshape(2, *self.factors.shape, -1)


def _log_likelihoods(
    sums: Contrasts, band: int, typical: float, steepness: np.ndarray
) -> np.ndarray:
    """(EXCESS + effects, curves, STRAYS, GRID)."""
    variance = (typical * np.exp(GRID)).astype(np.float32)
    freedom, compared, within, between, information = (
        x[band, :, :, None]
        for x in (sums.freedom, sums.compared, sums.within, sums.between, sums.information)
    )
    # Each case is a sum of squares between the conditions, and its variance.
    shift = sums.between[0, :, :, None] * bool(band)
    cases = [(between, (1 + more) * variance + leak * shift) for more, leak in EXCESS]
    if band:
        cases += [(between, variance + size**2 * information) for size in SHAPES]
    else:
        score = sums.score[:, :, None]
        reach = np.sqrt(information) * steepness[:, None, None].astype(np.float32)
        cases += [((score - m * reach) ** 2, variance + (sd * reach) ** 2) for m, sd in SHIFTS]
    shared = (freedom - compared) * np.log(variance) + within / variance
    return -0.5 * np.stack([shared + compared * np.log(v) + squares / v for squares, v in cases])
