"""All IDs at once: the volcano and a grid of small curves.

`rows` is a listing (see model/explore/listing.py), strongest first; `selected` is a mask over it.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style
from meltscope.app.figures.style import Figure, Trace, escape, numbers
from meltscope.model.core.result import HIT_Q_VALUE

TITLES = {
    "abc": "Area between the curves (°C; positive is more stable)",
    "abc_absolute": "Absolute area (°C)",
    "delta_tm": "Shift of the melting point (°C)",
    "significance": "−log₁₀ p",
    "tm": "Melting point (°C)",
    "log_noise": "Noise (log₁₀ SD)",
    "points": "Measured points",
}
_NAMED = 5
_LONGEST_NAME = 18
_CELLS = (64, 28)  # About one dot each.
_CROWD = 150
Ranges = Mapping[str, Sequence[Sequence[float]]]


def drawn_range(values: np.ndarray, hit: np.ndarray) -> tuple[float, float]:
    """A few wild values are drawn at the edge, so as not to squeeze the rest. Never a hit."""
    known = np.isfinite(values)
    low, high = np.quantile(values[known], [0.002, 0.998])
    usual = values[known].clip(low - (high - low) / 2, high + (high - low) / 2)
    kept = np.r_[usual, values[known & hit]]
    spare = float(kept.min() == kept.max())
    return float(kept.min() - spare), float(kept.max() + spare)


def volcano(rows: pd.DataFrame, selected: np.ndarray, x: str, y: str, ranges: Ranges) -> Figure:
    """Dots that would hide each other are drawn once, so that any number of IDs stays quick."""
    values = rows[[x, y]].to_numpy(dtype=float, na_value=np.nan)
    known = np.isfinite(values).all(axis=1)
    if not known.any():
        return style.message("No ID has both of these values.")
    hit, fragile = rows["hit"].to_numpy(bool), rows["fragile"].to_numpy(bool)
    limits = np.array([drawn_range(column, hit) for column in values.T])
    positions, span = values.clip(*limits.T), np.ptp(limits, axis=1)
    cells = np.floor((positions - limits[:, 0]) / span * _CELLS) @ [1000, 1]
    beyond = (positions != values).any(axis=1)
    uncovered = ~np.isin(cells, cells[selected])
    layers = {
        "not selected": (~selected & uncovered, {"color": "#d5dae1", "size": 6}),
        "no hit" if y == "significance" else "selected": (
            selected & ~hit,
            {"color": "#98a2b0", "size": 6},
        ),
        f"hit (q ≤ {HIT_Q_VALUE})": (selected & hit & ~fragile, {"color": style.ACCENT, "size": 7}),
        "rests on one replicate": (
            selected & hit & fragile,
            {"color": style.OUTLIER, "size": 7, "symbol": "diamond-open"},
        ),
    }
    drawn = []
    for name, (members, marker) in layers.items():
        at = np.flatnonzero(members & known)
        if len(at) > _CROWD:
            at = at[np.sort(np.unique(cells[at], return_index=True)[1])]
        if len(at):
            drawn.append(
                _dots(rows[["id", "name"]].iloc[at], positions[at], beyond[at], name, marker)
            )
    # assets/selection.js turns a drag into values by these ranges and the margin.
    across, up = (limits + span[:, None] * [[-0.07, 0.07], [-0.05, 0.12]]).tolist()
    figure = style.figure(
        drawn,
        xaxis=style.axis(TITLES[x], range=across),
        yaxis=style.axis(TITLES[y], range=up),
        dragmode=False,
        showlegend=True,
        margin={"l": 56, "r": 14, "t": 28, "b": 44, "autoexpand": False},
        annotations=_names(rows, positions, np.flatnonzero(selected & known), span),
        meta={"columns": [x, y], "limits": limits.tolist()},
    )
    if x in ranges and y in ranges:
        (x0, x1), (y0, y1) = np.clip([ranges[x][0], ranges[y][0]], *limits.T[..., None]).tolist()
        box = {"type": "rect", "x0": x0, "x1": x1, "y0": y0, "y1": y1}
        figure["layout"]["shapes"] = [box | {"line": {"width": 1, "dash": "dot"}}]
    return figure


def _dots(
    rows: pd.DataFrame, positions: np.ndarray, beyond: np.ndarray, name: str, marker: dict[str, Any]
) -> Trace:
    names = zip(rows["name"].tolist(), beyond.tolist(), strict=True)
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": numbers(positions[:, 0]),
        "y": numbers(positions[:, 1]),
        "marker": marker,
        "customdata": rows["id"].tolist(),
        "hovertext": [escape(text) + " (off the scale)" * off for text, off in names],
        "hovertemplate": "<b>%{hovertext}</b><br>%{x:.3g}, %{y:.3g}<extra></extra>",
    }


def _names(
    rows: pd.DataFrame, positions: np.ndarray, candidates: np.ndarray, span: np.ndarray
) -> list[dict[str, Any]]:
    """Name the strongest few, where a name would not cover another."""
    named: list[int] = []
    for at in candidates[: 2 * _NAMED]:
        if all(
            (abs(positions[at] - positions[other]) > span * [0.2, 0.12]).any() for other in named
        ):
            named.append(at)
    return [
        style.label(_short(rows["name"].iat[at]), x, y, style.INK, yshift=10)
        for at, (x, y) in zip(named[:_NAMED], positions[named].tolist(), strict=False)
    ]


def _short(name: str) -> str:
    return escape(name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…")


def small_curves(
    rows: pd.DataFrame,
    points: pd.DataFrame,
    colours: Mapping[str, str],
    shape: tuple[int, int],
) -> Figure:
    """The measured curves of each ID in a cell, tinted for a hit, from lowest value to highest.

    All cells share one pair of hidden axes, which draws many times faster than subplots.
    """
    if rows.empty:
        return style.message("No ID is selected. Press “Show all”.")
    down, across = np.divmod(np.arange(len(rows)), shape[1])
    cell = rows.index.get_indexer(points["id"].astype("str"))
    values, heat = points["value"].groupby(cell), points["temperature"]
    low, high = values.transform("min"), values.transform("max")
    x = across[cell] + 0.06 + 0.88 * (heat - heat.min()) / (heat.max() - heat.min())
    y = -down[cell] - 0.92 + 0.66 * (points["value"] - low) / (high - low).replace(0, 1)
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
        "marker": {"color": np.where(rows["hit"], "#e6f2f3", "#f6f8fa").tolist()},
        "customdata": rows["id"].tolist(),
        "hoverinfo": "none",
        "showlegend": False,
    }
    names = {
        "type": "scatter",
        "mode": "text",
        "x": numbers(across + 0.05),
        "y": numbers(-down - 0.13),
        "text": [_short(name) for name in rows["name"]],
        "textposition": "middle right",
        "textfont": {"size": 11, "color": style.INK},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    hidden = {"visible": False, "fixedrange": True}
    return style.figure(
        [tiles, *drawn, names],
        xaxis=hidden | {"range": [0, shape[1]]},
        yaxis=hidden | {"range": [-shape[0], 0]},
        barmode="overlay",
        showlegend=True,
        margin={"l": 0, "r": 0, "t": 28, "b": 0, "autoexpand": len(colours) > 3},
    )
