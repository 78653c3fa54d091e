"""Sums, means and ratios of arrays in which NaN means "not measured"."""

import numpy as np


def group_sum(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Per group, the sum of its rows, ignoring NaN."""
    rows = np.nan_to_num(
        values.reshape(len(values), np.prod(values.shape[1:], dtype=int)).astype(float)
    )
    sums = np.array([np.bincount(groups, column) for column in rows.T]).T
    return sums.reshape(len(sums), *values.shape[1:])


def group_mean(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Per group, the mean of its rows, ignoring NaN."""
    return ratio(group_sum(values, groups), group_sum(~np.isnan(values), groups))


def row_mean(values: np.ndarray) -> np.ndarray:
    """Ignoring NaN, and NaN without a warning where there is nothing else."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def row_median(values: np.ndarray) -> np.ndarray:
    """As row_mean. Many times faster than numpy's nanmedian on short rows."""
    ordered, count = np.sort(values, axis=-1), (~np.isnan(values)).sum(axis=-1, keepdims=True)
    middles = np.concatenate([(count - 1).clip(0) // 2, count // 2], axis=-1)
    return np.take_along_axis(ordered, middles, axis=-1).mean(axis=-1)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """NaN where the bottom is zero."""
    return top / np.where(bottom == 0, np.nan, bottom)


def positive_log(values: np.ndarray) -> np.ndarray:
    return np.log(np.where(values > 0, values, np.nan))
