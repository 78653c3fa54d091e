"""A small figure for each of many IDs: its points under one posterior curve per condition."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.protein import point_keys
from meltscope.app.figures.style import Figure, Trace
from meltscope.model.result import Result

_MARGIN = {"l": 40, "r": 8, "t": 6, "b": 36}


def flagged_points(result: Result, ids: Sequence[str]) -> pd.DataFrame:
    """These IDs' fitted points, each with the `outlier` flag of its curve."""
    points = result.measurements[result.measurements["id"].isin(ids)].dropna(subset="value")
    flags = result.replicates[["id", *result.levels, "outlier"]]
    points = points.merge(flags[flags["id"].isin(ids)], how="left")
    return points.assign(outlier=points["outlier"].fillna(False).astype(bool), wild=False)


def gallery(
    points: pd.DataFrame, curves: pd.DataFrame, colours: Mapping[str, str]
) -> dict[str, Figure]:
    """By ID. The tables are split once for all IDs, which is many times faster than once each."""
    drawn: dict[str, list[Trace]] = defaultdict(list)
    moments = curves[["temperature", "mean", "variance"]]
    for (id, condition), rows in curves.groupby(["id", "condition"], observed=True).indices.items():
        curve, colour = moments.iloc[rows[0] : rows[-1] + 1], colours[condition]
        drawn[id] += [
            traces.band(curve, colour),
            traces.mean_line(curve, condition, colour, width=2),
        ]
    symbols, values = (
        traces.replicate_symbols(points["replicate"]),
        points[["temperature", "value"]],
    )
    runs = points.groupby(["id", "outlier", "condition", "replicate"], observed=True)
    for (id, outlier, condition, replicate), rows in runs.indices.items():
        colour = style.OUTLIER if outlier else colours[condition]
        symbol = traces.OUTLIER_SYMBOL if outlier else symbols[replicate]
        name, size = f"{condition} · {replicate}", 6 if len(rows) < 50 else 3
        drawn[id].append(
            traces.markers(values.take(rows), "value", name, colour, symbol=symbol, size=size)
        )
    return {
        id: style.figure(own, x=style.TEMPERATURE, margin=_MARGIN, dragmode=False)
        for id, own in drawn.items()
    }


def legend(points: pd.DataFrame, colours: Mapping[str, str]) -> Figure:
    """One legend for the whole gallery."""
    hidden, margin = {"visible": False}, {"l": 0, "r": 0, "t": 28, "b": 0}
    keys = point_keys(points, colours)
    return style.figure(keys, xaxis=hidden, yaxis=hidden, margin=margin, showlegend=True)
