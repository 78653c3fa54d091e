"""Which replicates share a day, where their names do not say.

A day's effect cancels between the conditions. Taken for each replicate's own error, it would hide
all but the largest shifts. Two runs of one day show by differing less than replicates do.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from meltscope.model.core.arrays import row_median
from meltscope.model.melting.moderated.directions import SHIFT, Projections

_FEWEST_TESTS = 100  # That two runs have in common.
_CLOSER = 0.75  # A day's two runs differ by at most this share of what replicates do.


def learn_days(data: Projections) -> np.ndarray:
    """By CurveIndex.runs, the replicate's name that each run should have. Only runs without a
    namesake in the other condition are matched, one to one."""
    runs = np.unique(data.index.runs)
    names = np.arange(runs.max() + 1) // 2
    lone = runs[~np.isin(runs ^ 1, runs)]
    controls, conditions = lone[lone % 2 == 0], lone[lone % 2 == 1]
    if not len(controls) or not len(conditions):
        return names
    shifts = np.full((len(names), len(data.index)), np.nan)
    is_known = data.precisions[:, SHIFT] > 0
    shifts[data.index.runs, data.index.tests] = np.where(is_known, data.values[:, SHIFT], np.nan)
    siblings = (runs[runs % 2 == side] for side in (0, 1))
    usual = np.fmin.reduce(
        [row_median(_distances(shifts[x[1:]], shifts[x[:-1]])) for x in siblings if len(x) > 1]
    )
    distances = np.array([_distances(shifts[conditions], shifts[run]) for run in controls])
    is_close = distances < _CLOSER * usual
    for one, other in zip(
        *linear_sum_assignment(np.where(is_close, distances - usual, 0)), strict=True
    ):
        if is_close[one, other]:
            names[conditions[other]] = names[controls[one]]
    return names


def with_days(data: Projections, names: np.ndarray) -> Projections:
    """A run that was not learned from keeps its name."""
    index = data.index
    renamed = names.take(index.runs, mode="clip")
    replicates = np.where(index.runs < len(names), renamed, index.replicates)
    return replace(data, index=replace(index, replicates=replicates))


def _distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Per row, the median absolute difference, which the few IDs that moved do not sway."""
    differences = np.abs(some - others)
    return np.where(
        np.isfinite(differences).sum(axis=1) >= _FEWEST_TESTS, row_median(differences), np.nan
    )
