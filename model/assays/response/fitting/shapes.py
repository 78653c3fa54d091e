"""The shapes that a response may have along the dose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

MICROMOLAR = 6  # The pEC50 of 1 µM.
MONOTONIC, BIPHASIC, TOP_DOSE = "monotonic", "biphasic", "top dose only"
HILL_SLOPES = (0.7, 1.0, 1.5, 2.2)
_BEYOND = 0.7  # Decades by which a midpoint may lie outside the doses.
# Decades per °C: the hotter, the more compound it takes to keep a protein soluble.
_DRIFTS = (0.0, 0.1, 0.2)
_MIDPOINTS, _MIDPOINTS_WITH_TEMPERATURES = 25, 9
_WIDTHS = (10.0, 100.0)  # A biphasic response falls at so many times the dose at which it rose.
_LEFT_AT_THE_TOP = 0.6  # Of its peak, at the most.
_STRAY_WIDTHS = (0.5, 1.0, 2.0)  # In steps of the dose.
# A large step from the vehicle, in every replicate, is what a potent response looks like.
_AT_THE_VEHICLE = 1 / 3
_STEEPNESSES = (2.0, 8.0)  # Of precipitation, as powers of the dose.


@dataclass(frozen=True)
class Shapes:
    """With x = (dose / midpoint)^slope, a shape is x / (1 + x) / (1 + dose / fall), scaled to one
    at the dose where it is largest. So its height is a change that was measured.

    doses: those above the vehicle's, in µM.
    midpoints: (shapes, temperatures), in µM. forms, slopes, falls: (shapes,).
    """

    doses: np.ndarray
    forms: np.ndarray
    midpoints: np.ndarray
    slopes: np.ndarray
    falls: np.ndarray

    def at(self, doses: np.ndarray) -> np.ndarray:
        """(shapes, temperatures, doses)"""
        return self._unscaled(doses) / self.largest[..., None]

    def fallen_at(self, doses: np.ndarray) -> np.ndarray:
        """Likewise: how far each has come down from its peak."""
        peaks = np.sqrt(self.midpoints * self.falls[:, None])
        return (1 - self.at(doses)).clip(0) * (doses > peaks[..., None])

    @cached_property
    def largest(self) -> np.ndarray:
        """(shapes, temperatures): the share of its plateau that a shape reaches."""
        return self._unscaled(self.doses).max(axis=2)

    def _unscaled(self, doses: np.ndarray) -> np.ndarray:
        odds = (doses / self.midpoints[..., None]) ** self.slopes[:, None, None]
        return odds / (1 + odds) / (1 + doses / self.falls[:, None, None])


def hill_shapes(doses: np.ndarray, count: int) -> Shapes:
    """At one temperature: each slope, at each of so many midpoints."""
    rows = [
        (MONOTONIC, [x], slope, np.inf) for x in _midpoints(doses, count) for slope in HILL_SLOPES
    ]
    return _of_rows(doses, rows)


def dose_shapes(doses: np.ndarray, temperatures: np.ndarray) -> Shapes:
    """With several temperatures, Hill curves differ in their drift and not in their slope."""
    heat, everywhere = np.nan_to_num(temperatures - temperatures.mean()), np.ones(len(temperatures))
    if len(temperatures) > 1:
        midpoints = _midpoints(doses, _MIDPOINTS_WITH_TEMPERATURES)
        variants = [(10 ** (drift * heat), 1.0) for drift in _DRIFTS]
    else:
        midpoints = _midpoints(doses, _MIDPOINTS)
        variants = [(everywhere, slope) for slope in HILL_SLOPES]
    rows = [(MONOTONIC, x * drift, slope, np.inf) for x in midpoints for drift, slope in variants]
    humps = [(BIPHASIC, x * everywhere, 1.0, x * width) for x in midpoints for width in _WIDTHS]
    at_the_top = _of_rows(doses, humps).at(doses[-1:])[:, 0, 0]
    rows += [row for row, left in zip(humps, at_the_top, strict=True) if left < _LEFT_AT_THE_TOP]
    rows += [(TOP_DOSE, 10 * doses[-1] * everywhere, power, np.inf) for power in _STEEPNESSES]
    return _of_rows(doses, rows)


def stray_shapes(doses: int, has_range: bool, is_replicated: bool) -> np.ndarray:
    """(shapes, 1 + doses), from the vehicle up: what an accident to a series looks like.

    Replicates share only that of one channel. A single series may also have one that befalls two
    cultures, or at one temperature a few tubes in a row.
    """
    places = np.arange(doses + 1)
    single = np.eye(len(places))
    if is_replicated:
        return single * np.where(places, 1, _AT_THE_VEHICLE)
    if has_range:
        return np.vstack([single, (single[:-1] + single[1:])[1:-1]])
    return np.vstack([np.exp(-(((places - places[:, None]) / x) ** 2) / 2) for x in _STRAY_WIDTHS])


def one_shape(temperatures: np.ndarray) -> Shapes:
    """A ratio is a series of one dose."""
    return _of_rows(np.ones(1), [(MONOTONIC, np.ones(len(temperatures)), 1.0, np.inf)])


def _midpoints(doses: np.ndarray, count: int) -> np.ndarray:
    return np.geomspace(doses[0] / 10**_BEYOND, doses[-1] * 10**_BEYOND, count)


def _of_rows(doses: np.ndarray, rows: list) -> Shapes:
    return Shapes(doses, *(np.array(column) for column in zip(*rows, strict=True)))
