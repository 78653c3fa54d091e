"""Figures for choosing: two analyses against each other, and the groupings of conditions."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.style import Figure, escape, numbers

_CHANGES = {
    "neither": ("no hit", style.FAINT, "circle", 4),
    "kept": ("kept", style.INK, "circle", 6),
    "lost": ("lost", style.OUTLIER, "triangle-down", 8),
    "gained": ("gained", style.PALETTE[0], "triangle-up", 8),
}
MOST_DULL_POINTS = 2000
_MOST_NUMBERED = 12


def p_value_scatter(changes: pd.DataFrame) -> Figure:
    """Each test's p-value in two analyses. A point's `customdata` is its row of `changes`."""
    both = -np.log10(changes[["p_value_first", "p_value_second"]].dropna().clip(lower=1e-300))
    if both.empty:
        return style.message("No protein was tested in both analyses.")
    drawn = []
    for change, (name, colour, symbol, size) in _CHANGES.items():
        rows = both[changes["change"][both.index] == change]
        if change == "neither":
            rows = rows.head(MOST_DULL_POINTS)  # The rest crowd at the origin.
        drawn.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": numbers(rows["p_value_first"]),
                "y": numbers(rows["p_value_second"]),
                "customdata": rows.index.tolist(),
                "hovertext": [escape(text) for text in changes["name"][rows.index]],
                "hoverinfo": "text",
                "marker": {"color": colour, "symbol": symbol, "size": size},
            }
        )
    top = float(both.max(axis=None))
    diagonal = traces.line([0, top], [0, top], "equal", style.FAINT, 1, "dash")
    return style.figure(
        [diagonal | {"hoverinfo": "skip", "hovertemplate": None}, *drawn],
        x="−log₁₀ p, before",
        y="−log₁₀ p, after",
    )


def together(probabilities: pd.DataFrame, groups: Sequence[Sequence[str]]) -> Figure:
    """The chance that each pair shares a curve, with a frame around each of the best groups."""
    order = [name for group in groups for name in group]
    cells, positions = probabilities.loc[order, order].to_numpy(), list(range(len(order)))
    names = [escape(name) for name in order]
    heatmap = {
        "type": "heatmap",
        "x": positions,
        "y": positions,
        "z": cells.tolist(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "#f4f6f8"], [1, style.ACCENT]],
        "colorbar": {"title": {"text": "Probability"}, "thickness": 12},
        "hovertext": [[f"{one} with {other}" for other in names] for one in names],
        "hovertemplate": "%{hovertext}: %{z:.0%}<extra></extra>",
        "xgap": 2,
        "ygap": 2,
    }
    if len(order) <= _MOST_NUMBERED:
        text = [[f"{cell:.0%}" for cell in row] for row in cells]
        heatmap |= {"text": text, "texttemplate": "%{text}", "showscale": False}
    edges = (np.cumsum([0, *map(len, groups)]) - 0.5).tolist()
    frames = [
        {"type": "rect", "x0": low, "y0": low, "x1": high, "y1": high, "line": {"color": style.INK}}
        for low, high in pairwise(edges)
    ]
    ticks: dict[str, Any] = {"tickvals": positions, "ticktext": names, "automargin": True}
    ticks |= {"showgrid": False, "showline": False}
    return style.figure(
        [heatmap],
        xaxis=style.axis("Probability that two conditions share one curve", **ticks),
        yaxis=style.axis(autorange="reversed", **ticks),
        shapes=frames,
        dragmode=False,
    )


def search_trace(trace: pd.DataFrame) -> Figure:
    """The score along each walk. Walks that have forgotten their starts keep to one band."""
    drawn = [
        traces.line(rows["move"], rows["score"], f"from {name}", colour, 1)
        | {"showlegend": True, "hovertemplate": "%{y:.1f}<extra></extra>"}
        for (name, rows), colour in zip(trace.groupby("walk"), style.PALETTE, strict=False)
    ]
    return style.figure(drawn, x="Move", y="Log likelihood + log prior")
