"""A protein's measured points, with its outliers named and those beyond the axis pointed to."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.melting.heights import Heights
from meltscope.app.figures.names import MOST_LABELS, curve_name
from meltscope.app.figures.style import Trace, escape

_CROWD = 400
_BACKING = "rgba(255,255,255,0.8)"
Label = dict[str, Any]


def is_crowded(points: pd.DataFrame) -> bool:
    return len(points) > _CROWD


def measured_traces(
    points: pd.DataFrame, colours: Mapping[str, str], *, joined: bool = False
) -> list[Trace]:
    symbols = traces.replicate_symbols(points["replicate"])
    crowded = is_crowded(points)
    drawn = []
    for (outlier, condition, replicate), rows in points.groupby(
        ["outlier", "condition", "replicate"], observed=True
    ):
        name = f"{condition} · {replicate}" + (" (outlier)" if outlier else "")
        colour = style.OUTLIER if outlier else colours[str(condition)]
        if joined:
            drawn.append(
                traces.many_lines(rows, "value", name, colour, width=0.5 if crowded else 1.2)
            )
        look: dict[str, Any] = {"symbol": symbols[str(replicate)]}
        if outlier:
            look = {"symbol": traces.OUTLIER_SYMBOL, "size": 9}
        if crowded:
            look |= {"size": 4, "opacity": 0.4, "line": {"width": 0}}
        drawn.append(traces.markers(rows, "value", name, colour, **look))
    if points["wild"].any():
        ring = {"symbol": "circle-open", "size": 11 if crowded else 20, "line": {"width": 1.5}}
        drawn.append(
            traces.markers(points[points["wild"]], "value", "wild point", style.OUTLIER, **ring)
        )
    return drawn


def point_keys(points: pd.DataFrame, colours: Mapping[str, str]) -> list[Trace]:
    keys = traces.replicate_keys(points, colours)
    if points["outlier"].any():
        keys.append(traces.key("outlier", style.OUTLIER, symbol=traces.OUTLIER_SYMBOL))
    if points["wild"].any():
        keys.append(traces.key("wild point", style.OUTLIER, symbol="circle-open"))
    return keys


def pointers(
    points: pd.DataFrame, limits: Sequence[float], colours: Mapping[str, str], panel: int = 0
) -> list[Label]:
    """At the edge of a panel, an arrow and the height of each temperature's furthest point."""
    labels, number = [], str(panel + 1) if panel else ""
    place = {"xref": f"x{number}", "yref": f"y{number} domain", "bgcolor": _BACKING}
    for beyond, edge, anchor, text in (
        (points["value"] - limits[1], 1, "top", "▲<br>{}"),
        (limits[0] - points["value"], 0, "bottom", "{}<br>▼"),
    ):
        if not (beyond > 0).any():
            continue
        furthest = beyond[beyond > 0].groupby(points["temperature"]).idxmax()
        for point in points.loc[furthest].to_dict("records"):
            colour = style.OUTLIER if point["outlier"] else colours[point["condition"]]
            height = text.format(style.number(point["value"], ".1f"))
            labels.append(
                style.label(height, point["temperature"], edge, colour, yanchor=anchor, **place)
            )
    return labels


def outlier_labels(heights: Heights, levels: Sequence[str]) -> list[Label]:
    """Name each outlier beside its wild point, or where it lies furthest from the others.

    In numbers, labels would hide the points; the legend names the mark.
    """
    points = heights.points
    if not points["outlier"].any():
        return []
    if not heights.curves.empty:
        points = points[points["value"].between(*heights.limits)]
    typical = points.groupby("temperature")["value"].transform("median")
    ranked = points.take(np.lexsort((-(points["value"] - typical).abs(), ~points["wild"])))
    furthest = ranked[ranked["outlier"]].drop_duplicates(list(levels))
    if len(furthest) > MOST_LABELS:
        return []
    middle = points["temperature"].median()
    return [
        style.label(
            f"<b>{'wild point' if point['wild'] else 'outlier'}</b> "
            + escape(curve_name(point, ("condition", "replicate"))),
            point["temperature"],
            point["value"],
            style.OUTLIER,
            xanchor="left" if point["temperature"] <= middle else "right",
            xshift=12 if point["temperature"] <= middle else -12,
            bgcolor=_BACKING,
        )
        for point in furthest.to_dict("records")
    ]
