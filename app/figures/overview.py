"""Explore's grid of small curves."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from meltscope.app.figures import style
from meltscope.app.figures.style import Figure, escape, numbers

_LONGEST_NAME = 18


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
        "text": [escape(style.shortened(name, _LONGEST_NAME)) for name in rows["name"]],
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
