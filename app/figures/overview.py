"""All IDs at once: the volcano, parallel coordinates and a grid of small curves.

`rows` is a listing (see pages/listing.py), strongest first; `selected` is a mask over it.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style
from meltscope.app.figures.style import Figure, Trace, escape, numbers

TITLES = {
    "abc": "Area between the curves (positive is more stable)",
    "abc_absolute": "Absolute area between the curves",
    "delta_tm": "Shift of the melting point (°C)",
    "significance": "−log₁₀ p",
    "tm": "Melting point (°C)",
    "log_noise": "Noise (log₁₀ SD)",
    "points": "Measured points",
}
AXES = {
    "abc": "Area",
    "tm": "Tm (°C)",
    "significance": "−log₁₀ p",
    "log_lengthscale_1": "Length-<br>scale (°C)",
    "log_lengthscale_2": "Replicate<br>length (°C)",
    "log_output_scale_condition": "Condition<br>scale",
    "log_output_scale_replicate": "Replicate<br>scale",
    "log_noise": "Noise SD",
    "points": "Points",
}
MOST_LINES = 600
_NAMED = 5
_CELLS = (130, 80)  # About half a dot each.
Ranges = Mapping[str, Sequence[Sequence[float]]]


def volcano(rows: pd.DataFrame, selected: np.ndarray, x: str, y: str, ranges: Ranges) -> Figure:
    """Dots that would hide each other are drawn once, so that any number of IDs stays quick."""
    places = rows[[x, y]].to_numpy(dtype=float, na_value=np.nan)
    known = np.isfinite(places).all(axis=1)
    if not known.any():
        return style.message("No ID has both of these values.")
    low, span = places[known].min(axis=0), np.ptp(places[known], axis=0)
    cells = np.floor((places - low) / np.where(span, span, 1) * _CELLS) @ [1000, 1]
    hit, fragile = rows["hit"].to_numpy(bool), rows["fragile"].to_numpy(bool)
    layers = {
        "not selected": (~selected, {"color": "#d5dae1", "size": 5}),
        "no hit" if y == "significance" else "selected": (
            selected & ~hit,
            {"color": "#8792a1", "size": 5},
        ),
        "hit (q ≤ 0.05)": (selected & hit & ~fragile, {"color": style.ACCENT, "size": 7}),
        "rests on one replicate": (
            selected & hit & fragile,
            {"color": style.OUTLIER, "size": 7, "symbol": "diamond-open"},
        ),
    }
    drawn = []
    for name, (members, marker) in layers.items():
        at = np.flatnonzero(members & known)
        at = at[np.unique(cells[at], return_index=True)[1]]
        if len(at):
            drawn.append(_dots(rows.iloc[at], places[at], name, marker))
    figure = style.figure(
        drawn,
        x=TITLES[x],
        y=TITLES[y],
        dragmode="select",
        showlegend=True,
        annotations=_names(rows, places, np.flatnonzero(selected & known), span),
        meta={"columns": [x, y]},
    )
    if x in ranges and y in ranges:
        (x0, x1), (y0, y1) = ranges[x][0], ranges[y][0]
        box = {"type": "rect", "x0": x0, "x1": x1, "y0": y0, "y1": y1}
        figure["layout"]["shapes"] = [box | {"line": {"width": 1, "dash": "dot"}}]
    return figure


def _dots(rows: pd.DataFrame, places: np.ndarray, name: str, marker: dict[str, Any]) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": numbers(places[:, 0]),
        "y": numbers(places[:, 1]),
        "marker": marker,
        "customdata": rows["id"].tolist(),
        "hovertext": [escape(name) for name in rows["name"].tolist()],
        "hovertemplate": "<b>%{hovertext}</b><br>%{x:.3g}, %{y:.3g}<extra></extra>",
    }


def _names(
    rows: pd.DataFrame, places: np.ndarray, candidates: np.ndarray, span: np.ndarray
) -> list[dict[str, Any]]:
    """Name the strongest few, where a name would not cover another."""
    named: list[int] = []
    for at in candidates[: 2 * _NAMED]:
        if all((abs(places[at] - places[other]) > span * [0.18, 0.07]).any() for other in named):
            named.append(at)
    return [
        style.label(escape(rows["name"].iat[at][:16]), *numbers(places[at]), style.INK, yshift=10)
        for at in named[:_NAMED]
    ]


def parallel(rows: pd.DataFrame, selected: np.ndarray, ranges: Ranges) -> Figure:
    """The strongest IDs and an even sample of the rest. A brush still selects among all."""
    columns = [name for name in AXES if name in rows and rows[name].notna().any()]
    at = np.flatnonzero(selected & rows["log_noise"].notna().to_numpy())
    if len(at) > MOST_LINES:
        strongest = MOST_LINES // 3
        others = np.linspace(strongest, len(at) - 1, MOST_LINES - strongest).astype(int)
        at = np.r_[at[:strongest], at[others]]
    if not len(at):
        return style.message("No fitted ID is selected.")
    lines = {
        "type": "parcoords",
        "dimensions": [_dimension(name, rows[name], at, ranges.get(name)) for name in columns],
        "line": {
            "color": numbers(rows["hit"].iloc[at]),
            "colorscale": [[0, "#a9b2be"], [1, style.ACCENT]],
            "cmin": 0,
            "cmax": 1,
        },
        "unselected": {"line": {"color": "#e6e9ee", "opacity": 0.6}},
        "labelfont": {"size": 11, "color": style.INK},
        "tickfont": {"size": 10, "color": style.INK},
        "rangefont": {"size": 1, "color": "rgba(0,0,0,0)"},
    }
    return style.figure([lines], margin={"l": 40, "r": 34, "t": 52, "b": 14})


def _dimension(
    name: str, column: pd.Series, at: np.ndarray, brushed: Sequence[Sequence[float]] | None
) -> dict[str, Any]:
    low, high = float(column.min()), float(column.max())
    if low == high:
        low, high = low - 1, high + 1
    axis = {"name": name, "label": AXES[name], "range": [low, high]}
    axis["values"] = numbers(column.iloc[at].astype(float).fillna(low))
    if name.startswith("log_"):
        decades = np.arange(np.ceil(low), high, np.ceil((high - low) / 5))
        ticks = decades if len(decades) > 2 else np.linspace(low, high, 4)
        axis |= {"tickvals": numbers(ticks), "ticktext": [f"{10**tick:.2g}" for tick in ticks]}
    return axis | ({"constraintrange": list(brushed)} if brushed else {})


def small_curves(
    rows: pd.DataFrame,
    points: pd.DataFrame,
    colours: Mapping[str, str],
    shape: tuple[int, int],
) -> Figure:
    """The measured curves of each ID in a cell of its own, from its lowest value to its highest.

    All cells share one pair of hidden axes, which draws many times faster than subplots.
    """
    if rows.empty:
        return style.message("No ID is selected. Press “Show all”.")
    down, across = np.divmod(np.arange(len(rows)), shape[1])
    cell = rows.index.get_indexer(points["id"].astype("str"))
    values, heat = points["value"].groupby(cell), points["temperature"]
    low, high = values.transform("min"), values.transform("max")
    x = across[cell] + 0.06 + 0.88 * (heat - heat.min()) / (heat.max() - heat.min())
    y = -down[cell] - 0.92 + 0.7 * (points["value"] - low) / (high - low).replace(0, 1)
    drawn = []
    for condition, at in points.groupby("condition", observed=True).indices.items():
        ends = np.flatnonzero((np.diff(x.iloc[at]) <= 0) | (np.diff(cell[at]) != 0)) + 1
        drawn.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": escape(condition),
                "x": numbers(np.insert(x.to_numpy()[at], ends, np.nan)),
                "y": numbers(np.insert(y.to_numpy()[at], ends, np.nan)),
                "line": {"color": colours[str(condition)], "width": 1.3},
                "hoverinfo": "skip",
            }
        )
    tiles = {
        "type": "bar",
        "x": numbers(across + 0.5),
        "base": numbers(-down - 0.98),
        "y": [0.96] * len(rows),
        "width": 0.97,
        "marker": {"color": "#f6f8fa"},
        "customdata": rows["id"].tolist(),
        "hoverinfo": "none",
        "showlegend": False,
    }
    names = [
        style.label(
            f"<b>{escape(name[:16])}</b>" if hit else escape(name[:16]),
            float(left + 0.96),
            float(-top - 0.04),
            style.ACCENT if hit else style.INK,
            xanchor="right",
            yanchor="top",
        )
        for name, hit, left, top in zip(rows["name"], rows["hit"], across, down, strict=True)
    ]
    hidden = {"visible": False, "fixedrange": True}
    return style.figure(
        [tiles, *drawn],
        xaxis=hidden | {"range": [0, shape[1]]},
        yaxis=hidden | {"range": [-shape[0], 0]},
        annotations=names,
        barmode="overlay",
        showlegend=True,
        margin={"l": 0, "r": 0, "t": 26, "b": 0},
    )
