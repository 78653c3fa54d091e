"""The curves that one pair of conditions is tested on, as plain arrays on one temperature grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from meltscope.model.core.arrays import group_sum
from meltscope.model.core.curves import Curves
from meltscope.model.core.experiment import COUNT_COLUMNS

FEWEST_TEMPERATURES = 3


@dataclass(frozen=True)
class CurveIndex:
    """Per curve: its test (from zero, in order), its sign (1, or -1 in the control), and its
    replicate's name as a number, since replicates of one name may share a day."""

    tests: np.ndarray
    signs: np.ndarray
    replicates: np.ndarray

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.tests)

    @cached_property
    def starts(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def nodes(self) -> np.ndarray:
        """Each curve's condition: two to a test."""
        return 2 * self.tests + (self.signs > 0)

    @cached_property
    def days(self) -> np.ndarray:
        codes = self.tests * (self.replicates.max() + 1) + self.replicates
        return np.unique(codes, return_inverse=True)[1]

    def take(self, chosen: np.ndarray) -> tuple["CurveIndex", np.ndarray]:
        """The tests with these numbers, repeats allowed, and the rows of their curves."""
        sizes = self.sizes[chosen]
        tests = np.repeat(np.arange(len(chosen)), sizes)
        rows = np.arange(len(tests)) + (self.starts[chosen] + sizes - sizes.cumsum())[tests]
        return CurveIndex(tests, self.signs[rows], self.replicates[rows]), rows


@dataclass(frozen=True)
class PairedCurves:
    """values: (curves, T), of order one, and NaN where either condition of the test has no value.
    counts: (curves, COUNT_COLUMNS), as logs, NaN where unknown."""

    index: CurveIndex
    temperatures: np.ndarray
    values: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, tests: Curves, grid: np.ndarray) -> "PairedCurves":
        tests = tests.take(tests["contrast"] != 0)
        index = CurveIndex(tests.id_numbers, tests["contrast"], tests.paths[:, -1])
        values = _on_grid(tests, grid) / tests["unit"][:, None]
        shared = (
            group_sum(~np.isnan(values), index.nodes).reshape(len(index), 2, -1).min(axis=1) > 0
        )
        unknown = np.full(len(tests), np.nan)
        counts = np.column_stack([tests.attributes.get(name, unknown) for name in COUNT_COLUMNS])
        values = np.where(shared[index.tests], values, np.nan)
        return cls(index, grid, values, np.log(counts.clip(1)))

    @cached_property
    def seen(self) -> np.ndarray:
        """(tests, T)."""
        return group_sum(~np.isnan(self.values), self.index.tests) > 0

    @property
    def testable(self) -> np.ndarray:
        return np.flatnonzero(self.seen.sum(axis=1) >= FEWEST_TEMPERATURES)

    def take(self, chosen: np.ndarray) -> "PairedCurves":
        index, rows = self.index.take(chosen)
        return PairedCurves(index, self.temperatures, self.values[rows], self.counts[rows])


def common_grid(tests: Curves) -> np.ndarray:
    """The temperatures of the compared run that has the most."""
    compared = tests.observed & (tests["contrast"][:, None] != 0)
    offered = group_sum(compared, tests.groups("condition", "replicate")) > 0
    return tests.temperatures[offered[offered.sum(axis=1).argmax()]]


def _on_grid(curves: Curves, grid: np.ndarray) -> np.ndarray:
    """A curve measured at other temperatures is interpolated, but not across its gaps."""
    values = np.full((len(curves), len(grid)), np.nan)
    on_grid = np.isin(curves.temperatures, grid)
    values[:, np.isin(grid, curves.temperatures)] = curves.values[:, on_grid]
    elsewhere = np.flatnonzero(curves.observed[:, ~on_grid].any(axis=1))
    patterns, kinds = np.unique(curves.observed[elsewhere], axis=0, return_inverse=True)
    for kind, pattern in enumerate(patterns):
        rows, own = elsewhere[kinds == kind], curves.temperatures[pattern]
        curve = CubicSpline(
            own, curves.values[rows][:, pattern], axis=1, bc_type="natural", extrapolate=False
        )
        near = np.abs(np.subtract.outer(grid, own)).min(axis=1) <= 0.6 * np.median(np.diff(own))
        values[rows] = np.where(near, curve(grid), np.nan)
    return values
