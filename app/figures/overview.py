"""Explore's grid of small curves."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from meltscope.app.figures import gallery, style, traces
from meltscope.app.figures.gallery import SmallCurves
from meltscope.app.figures.style import Figure, Trace, escape, numbers

_LONGEST_NAME = 18
_ACROSS, _UP = (0.06, 0.94), (0.05, 0.76)  # The part of a cell that its curves take.
_DIGITS = 3  # Of a place in cells. More would be slower to send, and are finer than a pixel.


def small_curves(
    rows: pd.DataFrame, small: SmallCurves, colours: Mapping[str, str], shape: tuple[int, int]
) -> Figure:
    """The curves of each ID of a listing in a cell, tinted for a hit.

    All cells share one pair of hidden axes, and marks that look alike share a trace, which draws
    many times faster than subplots.
    """
    if rows.empty:
        return style.message("Nothing is selected. Press “Show all”.")
    down, across = np.divmod(np.arange(len(rows)), shape[1])
    heights = small.heights()
    marks = gallery.marks(small, colours, heights)
    drawn: dict[str, Trace] = {}
    for id, row, column in zip(rows.index, down, across, strict=True):
        for mark in marks.get(id, ()):
            look = {name: value for name, value in mark.items() if name not in ("x", "y")}
            look |= {"hoverinfo": "skip", "hovertemplate": None}
            trace = drawn.setdefault(repr(look), look | {"x": [], "y": []})
            places = np.interp(mark["x"], small.across.ends, _ACROSS)
            ups = np.interp(mark["y"], heights[id], _UP)
            trace["x"] += [*numbers((column + places).round(_DIGITS)), None]
            trace["y"] += [*numbers((ups - row - 1).round(_DIGITS)), None]
    present = set(small.curves["condition"])
    keys = [traces.key(name, colour) for name, colour in colours.items() if name in present]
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
        [tiles, *sorted(drawn.values(), key=lambda trace: "fill" not in trace), *keys, names],
        xaxis=hidden | {"range": [0, shape[1]]},
        yaxis=hidden | {"range": [-shape[0], 0]},
        barmode="overlay",
        showlegend=True,
        meta={"file": {"name": "panel", "proteins": list(rows.index)}},  # What Save asks for.
        margin={"l": 0, "r": 0, "t": 28, "b": 0, "autoexpand": len(colours) > 3},
    )
