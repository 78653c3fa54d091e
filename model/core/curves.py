"""Measurements as a matrix with one row per curve, which is how the analysis works on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Curves:
    """keys: `id` and the levels as categoricals, sorted, then any other facts about each curve.
    values: (curves, temperatures), NaN where not measured."""

    keys: pd.DataFrame
    levels: tuple[str, ...]
    temperatures: np.ndarray
    values: np.ndarray

    @classmethod
    def from_points(
        cls, points: pd.DataFrame, levels: tuple[str, ...], column: str = "value"
    ) -> "Curves":
        """From a long table that is sorted by `id` and the levels."""
        keys = points[["id", *levels]]
        opens = _opens(_codes(keys))
        columns, temperatures = pd.factorize(points["temperature"].to_numpy(float), sort=True)
        values = np.full((opens.sum(), len(temperatures)), np.nan)
        values[opens.cumsum() - 1, columns] = points[column]
        return cls(keys[opens].reset_index(drop=True), levels, temperatures, values)

    def to_points(self, **matrices: np.ndarray) -> pd.DataFrame:
        """A long table of the measured points, with a column from each matrix."""
        rows, columns = self.observed.nonzero()
        points = self.keys[["id", *self.levels]].take(rows).reset_index(drop=True)
        cells = {name: matrix[rows, columns] for name, matrix in matrices.items()}
        return points.assign(temperature=self.temperatures[columns], **cells)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def observed(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @cached_property
    def paths(self) -> np.ndarray:
        """(curves, 1 + levels): the codes of each curve's ID and levels."""
        return _codes(self.keys[["id", *self.levels]])

    @cached_property
    def owners(self) -> np.ndarray:
        """Each curve's ID, numbered from zero among the IDs that are here."""
        return self.nodes(1)

    @cached_property
    def has_siblings(self) -> np.ndarray:
        parents = self.nodes(len(self.levels))
        return np.bincount(parents)[parents] > 1

    @cached_property
    def firsts(self) -> pd.DataFrame:
        """The keys of each ID's first curve."""
        return self.keys[_opens(self.paths[:, :1])].reset_index(drop=True)

    def nodes(self, depth: int) -> np.ndarray:
        """Each curve's ancestor, numbered from zero. The ID has depth 1."""
        return _opens(self.paths[:, :depth]).cumsum() - 1

    def groups(self, *columns: str) -> np.ndarray:
        """A number from zero for each combination of labels in these columns."""
        return self.keys.groupby(list(columns), observed=True).ngroup().to_numpy()

    def take(self, rows: np.ndarray | slice) -> "Curves":
        keys = self.keys.iloc[rows].reset_index(drop=True)
        return replace(self, keys=keys, values=self.values[rows])

    def sample(self, count: int) -> "Curves":
        """The curves of at most this many IDs, evenly spread."""
        return self.take(np.isin(self.owners, np.linspace(0, self.owners[-1], count).round()))

    def with_values(self, values: np.ndarray) -> "Curves":
        return replace(self, values=values)

    def with_facts(self, **columns: object) -> "Curves":
        return replace(self, keys=self.keys.assign(**columns))

    def with_keys(self, keys: pd.DataFrame) -> "Curves":
        """The same curves under other labels, sorted again."""
        order = np.lexsort(_codes(keys[["id", *self.levels]]).T[::-1])
        return replace(self, keys=keys).take(order)


def extra_levels(levels: tuple[str, ...]) -> list[str]:
    return [level for level in levels if level not in ("condition", "replicate")]


def _codes(keys: pd.DataFrame) -> np.ndarray:
    return np.column_stack([keys[name].array.codes for name in keys]).astype(np.int64)


def _opens(paths: np.ndarray) -> np.ndarray:
    return (np.diff(paths, axis=0, prepend=-1) != 0).any(axis=1)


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
