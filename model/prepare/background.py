"""A background that all samples share, which no factor can even out where their loading differs.

A sample with the loading a holds a s + B of an ID with the signal s. Against the mean m of all runs
at its temperature, its values then lie on a line that misses the origin:

    value = slope · m + B (1 - slope)

Taking that intercept away leaves each sample a background in proportion to its loading.
"""

import numpy as np

from meltscope.model.core.arrays import group_sum, positive_log, row_mean, row_median
from meltscope.model.core.curves import Curves, extra_levels
from meltscope.model.prepare.scaling import are_intensities

_FEWEST_PARTS = 100  # That all runs have, at one temperature.
_FAINT, _BRIGHT = 0.15, 0.6  # The quantiles of m below and above which a line is pinned.
_LEAST_EXPLAINED = 0.8  # Of the intercepts' sum of squares, by one background.
_SMALLEST_BEND = 0.05  # Of a faint value. Less is left to the hidden factors.
_LEAST_KEPT = 0.25  # Of a value above zero. Log scaling would lose a point that fell below.


def with_even_background(curves: Curves, runs: np.ndarray) -> Curves | None:
    """None unless one background explains how the faint IDs depart from the loading."""
    if not are_intensities(positive_log(curves.values[:, 0])):
        return None
    slopes, intercepts, faint = _lines(curves, runs)
    unit = row_median(faint.ravel())  # Keeps the squares in range, whatever the values' size.
    # Both as a share of a faint value: what is found, and what one unit of background would give.
    found, expected = (np.nan_to_num(x / faint) for x in (intercepts, unit * (1 - slopes)))
    if not expected.any():
        return None
    background = (found * expected).sum() / (expected**2).sum()
    bends = background * expected
    explains = (bends**2).sum() >= _LEAST_EXPLAINED * (found**2).sum()
    if background <= 0 or not explains or np.abs(bends).max() < _SMALLEST_BEND:
        return None
    # A temperature with too few IDs for a line is given its run's usual loading.
    slopes = np.where(np.isnan(slopes), row_mean(slopes)[:, None], slopes)
    return less(curves, unit * background * np.nan_to_num(1 - slopes)[runs])


def less(curves: Curves, amounts: np.ndarray) -> Curves:
    """The curves less these amounts, as far as values above zero stay so."""
    values = curves.values - amounts
    kept = np.maximum(values, _LEAST_KEPT * curves.values)
    return curves.with_values(np.where(curves.values > 0, kept, values))


def _lines(curves: Curves, runs: np.ndarray) -> np.ndarray:
    """(3, runs, T): each sample's slope and intercept, and the m of a typical faint ID.

    value / m is a line in 1 / m. It is drawn through the medians of the faint and the bright IDs.
    """
    parts, run_count = curves.groups("id", *extra_levels(curves.levels)), runs.max() + 1
    complete = group_sum(curves.values > 0, parts) == run_count
    lines = np.full((3, run_count, len(curves.temperatures)), np.nan)
    for column in np.flatnonzero(complete.sum(axis=0) >= _FEWEST_PARTS):
        values = np.full((run_count, len(complete)), np.nan)
        values[runs, parts] = curves.values[:, column]
        values = values[:, complete[:, column]]
        means = values.mean(axis=0)
        low, high = np.quantile(means, [_FAINT, _BRIGHT])
        if low == high:
            continue
        (faint, of_faint), (bright, of_bright) = (
            (np.median(means[own]), row_median(values[:, own] / means[own]))
            for own in (means <= low, means >= high)
        )
        intercepts = (of_faint - of_bright) / (1 / faint - 1 / bright)
        lines[:2, :, column] = of_bright - intercepts / bright, intercepts
        lines[2, :, column] = faint
    return lines
