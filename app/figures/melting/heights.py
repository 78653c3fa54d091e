"""What the upright axis of a protein's plot shows, and how far it reaches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.style import Figure
from meltscope.model.core.result import FITTED

if TYPE_CHECKING:
    from meltscope.model.assays.melting.protein.protein import MeltingProtein

# Past this many nodes on a level, bands would hide each other: only the means are drawn.
MOST_BANDS = 16
FRACTION_TITLE = "Soluble fraction"
_FITTED_TITLES = {
    "mean": "Soluble amount (curve’s mean = 1)",
    "median": "Soluble amount (curve’s median = 1)",
    "geometric-mean": "Soluble amount (curve’s geometric mean = 1)",
    "fold-change": "Soluble amount (first point = 1)",
    "log": "Soluble amount (log, centred)",
    "none": "Soluble amount (uploaded units)",
}
_NO_START = "Next to no signal at the start, so no fraction: drawn as fitted."
_FAR_REPLICATE = "A replicate strays too far for fractions: drawn as fitted."
_BORROWED_START = "Points with no start of their own are relative to their condition’s."
_HEADROOM = 0.5  # How far stray points and bands may stretch the axis, as a share of the curves'.
# The same for a whole curve that strays. Past it, the others would be too flat to read.
_HEADROOM_FOR_A_CURVE = 2
_POINTERS = 0.12  # The share of the axis that is kept free for arrows to points beyond it.


class Values(StrEnum):
    """Ways of looking at one fit."""

    FRACTION = "fraction"
    FITTED = "fitted"
    UPLOADED = "uploaded"


@dataclass(frozen=True)
class Heights:
    """One protein's points and curves in the units of the axis.

    points: with the height as `value`, and `outlier`.
    curves: every level's, as `convert` gives them.
    compared: the level that stands for the conditions; within a peptide, that peptide's own.
    remark: where the plot is not quite what was asked for.
    levels: the columns that tell the measured curves apart.
    """

    values: Values
    title: str
    points: pd.DataFrame
    curves: pd.DataFrame
    compared: str
    remark: str | None = None
    levels: Sequence[str] = ("condition", "replicate")

    @classmethod
    def of(
        cls,
        protein: MeltingProtein,
        values: Values = Values.FRACTION,
        node: Mapping[str, str] | None = None,
        conditions: Sequence[str] | None = None,
    ) -> Heights:
        """Narrowed to a node, such as one peptide, and to some conditions."""
        node, scaling = node or {}, protein.options.scaling
        points = _narrowed(protein.points, node, conditions)
        points = traces.flagged_points(points, protein.replicates, protein.levels)
        compared = [each for each in protein.levels[:-1] if each in ("condition", *node)][-1]
        if values is Values.UPLOADED or protein.status != FITTED:
            points = points.assign(value=points["uploaded"])
            return cls(Values.UPLOADED, _FITTED_TITLES["none"], points, pd.DataFrame(), compared)

        curves = _narrowed(protein.posteriors(), node, conditions)
        bold = curves[(curves["level"] == compared) & curves["measured"]]

        def as_fitted(why: str | None) -> Heights:
            fitted = convert(curves, Values.FITTED)
            return cls(Values.FITTED, _FITTED_TITLES[scaling], points, fitted, compared, why)

        if values is Values.FITTED:
            return as_fitted(None)
        if bold["fraction"].isna().any():
            return as_fitted(_NO_START)

        fractions, remark = points["fraction"], None
        if (fractions.isna() & points["value"].notna()).any():
            fractions = fractions.fillna(_of_conditions_start(points, bold, scaling == "log"))
            remark = _BORROWED_START
        converted = points.assign(value=fractions), convert(curves, values)
        heights = cls(values, FRACTION_TITLE, *converted, compared, remark, protein.levels)
        return as_fitted(_FAR_REPLICATE) if heights._hides_a_curve() else heights

    @cached_property
    def _inner_points(self) -> np.ndarray:
        """All but the highest and the lowest of each curve. Among many curves, none counts."""
        curves = self.points.groupby(list(self.levels), observed=True)["value"]
        if curves.ngroups > MOST_BANDS:
            return np.array([])
        return np.concatenate([[], *(np.sort(values.dropna())[1:-1] for _, values in curves)])

    def _hides_a_curve(self) -> bool:
        low, high = self.limits
        return bool(((self._inner_points < low) | (self._inner_points > high)).any())

    def is_like(self, other: Heights) -> bool:
        """Whether the two can share an axis."""
        return (self.values, self.title) == (other.values, other.title)

    def of_level(self, level: str) -> pd.DataFrame:
        return self.curves[self.curves["level"] == level]

    @cached_property
    def limits(self) -> list[float]:
        """The conditions' curves in full, the replicates but for one wild point each, and what
        else lies near. Only fractions leave points beyond the axis."""
        bold, points = self.of_level(self.compared), self.points["value"].to_numpy()
        always = [0, 1] if self.values is Values.FRACTION else points
        held = np.r_[bold["mean"].to_numpy(), always]
        held = _with_those_near(held, self._inner_points, _HEADROOM_FOR_A_CURVE)
        others = np.r_[points, bold["low"].to_numpy(), bold["high"].to_numpy()]
        held = _with_those_near(held, others, _HEADROOM)
        low, high = np.nanmin(held), np.nanmax(held)
        below, above = (_POINTERS * (high - low) * x.any() for x in (points < low, points > high))
        return style.padded(low - below, high + above)

    def frame(self, figure: Figure) -> Figure:
        """Give a plot of these heights its range and its remark."""
        layout = figure["layout"]
        layout["meta"] = {"values": self.values.value}
        if not self.curves.empty:
            style.limit_heights(figure, self.limits)
        if self.remark:
            corner = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "top"}
            layout["annotations"].append(style.label(self.remark, 0, 0, yshift=-44, **corner))
            layout["margin"]["b"] += 18
        return figure


def _with_those_near(held: np.ndarray, others: np.ndarray, headroom: float) -> np.ndarray:
    low, high = np.nanmin(held), np.nanmax(held)
    room = headroom * (high - low)
    return np.r_[held, others[(others >= low - room) & (others <= high + room)]]


def convert(curves: pd.DataFrame, values: Values) -> pd.DataFrame:
    """Posterior curves with `mean`, `variance`, `low` and `high` in the units of the axis, and
    empty where the node was not measured."""
    mean, variance, low, high = (curves[x].to_numpy() for x in ("mean", "variance", "low", "high"))
    if values is Values.FRACTION:
        width = high - low
        mean, low, high = (curves[f"fraction{end}"].to_numpy() for end in ("", "_low", "_high"))
        # A band is as many SDs wide on either scale.
        variance = variance * (high - low) ** 2 / np.maximum(width**2, np.finfo(float).tiny)
    columns = {"mean": mean, "variance": variance, "low": low, "high": high}
    measured = curves["measured"].to_numpy(dtype=bool)
    return curves.assign(**{name: np.where(measured, x, np.nan) for name, x in columns.items()})


def _narrowed(
    table: pd.DataFrame, node: Mapping[str, str], conditions: Sequence[str] | None
) -> pd.DataFrame:
    """Rows above the conditions stay."""
    table = traces.within(table, node)
    if conditions is None:
        return table
    return table[table["condition"].isna() | table["condition"].isin(conditions)]


def _of_conditions_start(points: pd.DataFrame, curves: pd.DataFrame, logged: bool) -> pd.Series:
    def amount(values: pd.Series) -> pd.Series:
        return values.apply(np.exp) if logged else values

    starts = (amount(curves["mean"]) / curves["fraction"]).groupby(curves["condition"]).median()
    return amount(points["value"]) / starts.reindex(points["condition"]).to_numpy()
