"""Where each ID of a listing is drawn in a plot of two of its columns, and that plot's axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import labels, style
from meltscope.app.figures.style import Figure, Trace, escape, numbers
from meltscope.model.core.result import HIT_Q_VALUE
from meltscope.model.explore.listing import bound_sides, value_or_bound

TITLES = {
    "abc": "Area between the curves (°C; positive is more stable)",
    "abc_absolute": "Absolute area (°C)",
    "delta_tm": "Shift of the melting point, ΔTm (°C)",
    "log2_change": "Change from the control (log₂; positive is more soluble)",
    "log2_change_absolute": "Absolute change (log₂)",
    "largest_change": "Largest change at any dose (log₂; positive is more soluble)",
    "pec50": "Potency, pEC50 (−log₁₀ M)",
    "stability_change": "Change of stability (log₂; positive is more stable)",
    "abundance_change": "Change of abundance (log₂)",
    "difference": "Shift beyond the protein’s other peptides (°C)",
    "significance": "−log₁₀ p",
    "tm": "Melting point (°C)",
    "log_noise": "Noise (log₁₀ SD)",
    "points": "Measured points",
}
_CELLS = (64, 48)  # About one dot each.
_MOST_TICKS = 8
_TRIANGLE = 1.5  # Times the size of a dot. At the same size its shape is hard to make out.
# In shares of an axis: the space around the dots, and where those without a value stand.
_AROUND, _ASIDE = np.array([[-0.07, 0.07], [-0.04, 0.12]]), 0.14
Axes = tuple[str, str]


def values_of(rows: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """[ID, column]: each value, or the bound in its place."""
    return np.column_stack(
        [value_or_bound(rows, name).to_numpy(dtype=float, na_value=np.nan) for name in columns]
    )


def drawn_range(values: np.ndarray, hit: np.ndarray) -> tuple[float, float]:
    """A few wild values are drawn at the edge, so as not to squeeze the rest. Never a hit."""
    known = np.isfinite(values)
    low, high = np.quantile(values[known], [0.002, 0.998])
    usual = values[known].clip(low - (high - low) / 2, high + (high - low) / 2)
    kept = np.r_[usual, values[known & hit]]
    spare = float(kept.min() == kept.max())
    return float(kept.min() - spare), float(kept.max() + spare)


class Dots:
    """An ID that has a height but no effect, such as a protein that never melts and so has no
    shift, stands aside in a column of its own. One whose effect is a bound stands at that bound.

    drawn, named, beyond, hit, fragile: masks over `rows`. limits: [axis, end]. places: [ID, axis].
    sides: of the bounds, as `bound_sides` gives them.
    """

    def __init__(self, rows: pd.DataFrame, axes: Axes, named: np.ndarray) -> None:
        self.rows, self._axes = rows, axes
        self.hit, self.fragile = rows["hit"].to_numpy(bool), rows["fragile"].to_numpy(bool)
        self.sides, values = bound_sides(rows, axes[0]), values_of(rows, axes)
        self._effects = values[:, 0]
        known = np.isfinite(values)
        self.drawn, self.named = known[:, 1], named & known[:, 1]
        self._cut = self._cut_height() if axes[1] == "significance" else None
        self.limits = np.array([drawn_range(column, self.hit | named) for column in values.T])
        self.limits[1, 1] = max(self.limits[1, 1], self._cut or -np.inf)
        self._span = np.ptp(self.limits, axis=1)
        self.places = values.clip(*self.limits.T)
        self.beyond = (known & (self.places != values)).any(axis=1) & self.drawn
        self._aside = self.drawn & ~known[:, 0]
        column = float(self.limits[0, 1] + _ASIDE * self._span[0])
        self.places[self._aside, 0] = column
        self.aside_at = column if self._aside.any() else None
        self._aside_ends = column + _ASIDE / 2 * self._span[0] * np.array([-1, 1])

    def extent(self, axis: int, intervals: Sequence[Sequence[float]]) -> tuple[float, float]:
        """Where a selection's intervals begin and end. An empty one is the column aside."""
        ends = [
            np.clip(each, *self.limits[axis]) if each else self._aside_ends for each in intervals
        ]
        return float(np.min(ends)), float(np.max(ends))

    def cells(self, fineness: float = 1) -> np.ndarray:
        """Dots with the same number would hide each other."""
        shares = (self.places - self.limits[:, 0]) / self._span
        return np.floor(shares * fineness * _CELLS) @ [1000, 1]

    def trace(self, members: np.ndarray, name: str, marker: dict[str, Any]) -> Trace:
        at = np.flatnonzero(members & self.drawn)
        at = at[np.argsort(self.sides[at] != 0, kind="stable")]  # A legend shows the first mark.
        states = [self._aside[at], self.beyond[at]]
        remarks = np.select(states, ["not determined", "off the scale"], "").tolist()
        sides = self.sides[at]
        for each in np.flatnonzero(sides):
            bound = style.bound_text(self._effects[at[each]], sides[each], "z.3g")
            remarks[each] = f"{escape(bound)}: beyond the measured range"
        if sides.any():
            marker = _with_triangles(marker, sides)
        hovered = zip(self.rows["name"].iloc[at], remarks, self.places[at].tolist(), strict=True)
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": numbers(self.places[at, 0]),
            "y": numbers(self.places[at, 1]),
            "marker": marker,
            "meta": "" if self.hit[at].all() else labels.BACKGROUND,
            "customdata": self.rows["id"].iloc[at].tolist(),
            "hovertext": [
                f"<b>{escape(name)}</b><br>" + (remark or f"{x:.3g}, {y:.3g}")
                for name, remark, (x, y) in hovered
            ],
            "hoverinfo": "text",
        }

    def figure(self, layers: Sequence[Trace], **layout: Any) -> Figure:
        across, up = (self.limits + self._span[:, None] * _AROUND).tolist()
        title = TITLES[self._axes[0]]
        if self.sides[self.drawn].any():  # The legend has no room for it.
            title += ". Triangles are bounds"
        x_axis = style.axis(title, range=across)
        if self.aside_at is not None:
            ticks = _round_values(*across)
            x_axis |= {
                "range": [across[0], float(self._aside_ends[1])],
                "tickvals": [*ticks, self.aside_at],
                "ticktext": [*(style.number(tick, "zg") for tick in ticks), "n.d."],
            }
        return style.figure(
            [layer for layer in layers if layer["x"]],
            xaxis=x_axis,
            yaxis=style.axis(TITLES[self._axes[1]], range=up),
            shapes=self.threshold(),
            dragmode=False,
            showlegend=True,
            **layout,
        )

    def threshold(self) -> list[dict[str, Any]]:
        """The line that parts hits from the rest, if there is one."""
        if self._cut is None:
            return []
        return [style.rule(y=self._cut, name=f"q = {HIT_Q_VALUE}", showlegend=True)]

    def _cut_height(self) -> float | None:
        """Benjamini and Hochberg's cut: k hits among m tests have p ≤ 0.05 k / m."""
        heights, hit = self.rows["significance"].to_numpy(float)[self.drawn], self.hit[self.drawn]
        below, above = heights[~hit].max(initial=0), heights[hit].min(initial=np.inf)
        if below > above:
            return None
        cut = -np.log10(HIT_Q_VALUE * max(hit.sum(), 1) / len(hit))
        return float(np.clip(cut, below, above))


def _with_triangles(marker: dict[str, Any], sides: np.ndarray) -> dict[str, Any]:
    """A bound points to where the effect lies. It keeps its colour, and stays hollow if it was."""
    usual = marker.get("symbol", "circle")
    filling = "-open" if usual.endswith("-open") else ""
    symbols = {0: usual, 1: f"triangle-right{filling}", -1: f"triangle-left{filling}"}
    return marker | {
        "opacity": marker.get("opacity", 1),  # Plotly would fade marks of several sizes.
        "symbol": [symbols[side] for side in sides.tolist()],
        "size": np.where(sides == 0, marker["size"], _TRIANGLE * marker["size"]).tolist(),
    }


def _round_values(low: float, high: float) -> list[float]:
    """Ticks for an axis, short of its upper end."""
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10((high - low) / _MOST_TICKS))
    step = steps[(high - low) / steps <= _MOST_TICKS][0]
    return numbers(step * np.arange(np.ceil(low / step), (high - (high - low) / 40) / step))
