"""Parallel coordinates of a listing, drawn as plain lines; assets/selection.js brushes them.

Plotly's own trace needs WebGL, and without a graphics card takes half a second to redraw.
"""

from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.dots import drawn_range, values_of
from meltscope.app.figures.style import Figure, Trace, numbers
from meltscope.app.figures.volcano import Ranges
from meltscope.model.explore.listing import bound_sides, has

AXES = {
    "abc": "Area",
    "tm": "Tm (°C)",
    "log2_change": "Change<br>(log₂)",
    "pec50": "pEC50",
    "stability_change": "Stability<br>(log₂)",
    "abundance_change": "Abundance<br>(log₂)",
    "significance": "−log₁₀ p",
    "log_lengthscale_1": "Length-<br>scale (°C)",
    "log_lengthscale_2": "Replicate<br>length (°C)",
    "log_output_scale_condition": "Condition<br>scale",
    "log_output_scale_replicate": "Replicate<br>scale",
    "log_noise": "Noise SD",
    "points": "Points",
}
_BEYOND_A_SHIFT = {"log_output_scale_condition": "Scale beyond<br>a shift"}
MOST_LINES = 120  # Of each kind.
_MOST_TICKS = 5


def parallel(
    rows: pd.DataFrame, selected: np.ndarray, ranges: Ranges, *, has_sigmoids: bool = False
) -> Figure:
    """An even sample of the IDs is drawn; a brush selects among all of them.

    In a model with sigmoids, those carry the shifts, and not the conditions' output-scale.
    """
    fitted, hit = rows["log_noise"].notna().to_numpy(), rows["hit"].to_numpy(bool)
    if not fitted.any():
        return style.message("Nothing was fitted.")
    columns = [name for name in AXES if has(rows, name)]
    values = values_of(rows, columns)
    limits = np.array([drawn_range(column, hit) for column in values.T])

    def height(value: Any, axis: Any = slice(None)) -> np.ndarray:
        low, high = limits[axis].T
        return (np.clip(value, low, high) - low) / (high - low)

    drawn = [
        _lines(height(values[_sample(members & fitted)]), name, colour)
        for name, members, colour in (
            ("not selected", ~selected, "#e9ecf0"),
            ("selected", selected & ~hit, "#98a2b0"),
            ("hit", selected & hit, "#3d929e"),
        )
    ]
    sides = np.column_stack([bound_sides(rows, name) for name in columns])
    bounded = _sample(selected & fitted & sides.any(axis=1))
    if len(bounded):
        drawn.append(_bounds(height(values[bounded]), sides[bounded]))
    ticks = [
        (axis, height(value, axis), text)
        for axis, name in enumerate(columns)
        for value, text in _ticks(*limits[axis], logged=name.startswith("log_"))
    ]
    brushes = [
        (axis, height(ends, axis))
        for axis, name in enumerate(columns)
        for ends in filter(None, ranges.get(name, ()))
    ]
    spines = [(axis, np.array([0, 1])) for axis in range(len(columns))]
    drawn += [_upright(spines, style.MUTED, 1), _upright(brushes, style.ACCENT, 7), _texts(ticks)]
    titles = AXES | _BEYOND_A_SHIFT if has_sigmoids else AXES
    names = {"tickvals": list(range(len(columns))), "ticktext": [titles[name] for name in columns]}
    across = {"range": [-0.4, len(columns) - 0.4], "showgrid": False, "showline": False}
    return style.figure(
        drawn,
        xaxis=style.axis(None, tickangle=0, **names, **across),
        yaxis={"visible": False, "range": [-0.05, 1.05]},
        margin={"l": 0, "r": 0, "t": 16, "b": 34},
        showlegend=False,
        meta={"columns": columns, "limits": limits.tolist()},
    )


def _sample(members: np.ndarray) -> np.ndarray:
    at = np.flatnonzero(members)
    return at[np.linspace(0, len(at) - 1, min(len(at), MOST_LINES)).astype(int)]


def _lines(heights: np.ndarray, name: str, colour: str) -> Trace:
    """One line that runs back and forth, turning under the outer axes: Plotly styles each piece
    of a broken line on its own, which is slow."""
    x = np.tile(np.arange(heights.shape[1]), (len(heights), 1))
    x[1::2] = x[1::2, ::-1]
    y = np.take_along_axis(heights, x, axis=1).round(3)
    return traces.line(x.ravel(), y.ravel(), name, colour, width=0.6)


def _bounds(heights: np.ndarray, sides: np.ndarray) -> Trace:
    """Where a line crosses an axis at a bound, a triangle points to where the value lies."""
    ids, axes = sides.nonzero()
    symbols = np.where(sides[ids, axes] > 0, "triangle-up", "triangle-down").tolist()
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "bound",
        "x": numbers(axes),
        "y": numbers(heights[ids, axes]),
        "marker": {"symbol": symbols, "color": style.MUTED, "size": 7},
    }


def _upright(strokes: list[tuple[int, np.ndarray]], colour: str, width: float) -> Trace:
    x = np.repeat([axis for axis, _ in strokes], 3)
    return traces.line(x, [y for _, ends in strokes for y in (*ends, np.nan)], "", colour, width)


def _texts(ticks: list[tuple[int, np.ndarray, str]]) -> Trace:
    return {
        "type": "scatter",
        "mode": "text",
        "x": [axis + 0.06 for axis, _, _ in ticks],
        "y": numbers([y for _, y, _ in ticks]),
        "text": [text for _, _, text in ticks],
        "textposition": "middle right",
        "textfont": {"size": 10, "color": style.INK, "shadow": "1px 1px #fff, -1px -1px #fff"},
    }


def _ticks(low: float, high: float, *, logged: bool) -> list[tuple[float, str]]:
    """The finest round values of which few enough fit."""
    if logged and high - low > 0.7:
        decades = np.arange(np.floor(low), high + 1)
        choices = [np.add.outer(decades, np.log10(each)).ravel() for each in ([1, 2, 5], [1, 3])]
        choices += [decades[decades % step == 0] for step in (1, 2, 3, 5, 10, 100)]
    elif logged:
        return [(np.log10(at), text) for at, text in _ticks(10**low, 10**high, logged=False)]
    else:
        steps = 10 ** np.floor(np.log10((high - low) / _MOST_TICKS)) * np.array([1, 2, 5, 10, 20])
        choices = [np.arange(np.ceil(low / step), high / step + 1) * step for step in steps]
    inside = (each[(low <= each) & (each <= high)] for each in choices)
    ticks = next(each for each in inside if len(each) <= _MOST_TICKS)
    return [(at, style.number(10**at if logged else at, "z.3g")) for at in ticks]
