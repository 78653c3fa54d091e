"""A small figure for each of many IDs: its points under one posterior curve per condition."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.protein import point_keys
from meltscope.app.figures.style import Figure, Trace
from meltscope.model.core.result import Result

_MARGIN = {"l": 40, "r": 8, "t": 6, "b": 36}


def fitted_points(result: Result, ids: Sequence[str]) -> pd.DataFrame:
    points = result.measurements[result.measurements["id"].isin(ids)].dropna(subset="value")
    return traces.flagged_points(points, result.replicates, result.levels).assign(wild=False)


def gallery(
    points: pd.DataFrame, curves: pd.DataFrame, colours: Mapping[str, str]
) -> dict[str, Figure]:
    """By ID. Each kind of trace is styled once and then filled from arrays, because slicing a
    table for every trace takes ten times as long."""
    drawn: dict[str, list[Trace]] = defaultdict(list)
    for condition, rows in curves.groupby("condition", observed=True):
        name, colour, sample = str(condition), colours[str(condition)], rows.head(1)
        band, line = traces.band(sample, colour), traces.mean_line(sample, name, colour, width=2)
        for id, (x, mean, low, high) in _by_id(rows, "temperature", "mean", "low", "high"):
            outline = {"x": [*x, *x[::-1]], "y": [*high, *low[::-1]]}
            drawn[id] += [band | outline, line | {"x": x, "y": mean}]
    symbols = traces.replicate_symbols(points["replicate"])
    size = 6 if len(points) < 200 * len(drawn) else 3
    replicates = points.groupby(["outlier", "condition", "replicate"], observed=True)
    for (outlier, condition, replicate), rows in replicates:
        colour = style.OUTLIER if outlier else colours[str(condition)]
        symbol = traces.OUTLIER_SYMBOL if outlier else symbols[str(replicate)]
        name = f"{condition} · {replicate}"
        dots = traces.markers(rows.head(0), "value", name, colour, symbol=symbol, size=size)
        for id, (x, y) in _by_id(rows, "temperature", "value"):
            drawn[id].append(dots | {"x": x, "y": y})
    return {
        id: style.figure(own, x=style.TEMPERATURE, margin=_MARGIN, dragmode=False)
        for id, own in drawn.items()
    }


def _by_id(rows: pd.DataFrame, *columns: str) -> Iterator[tuple[str, list[list[float]]]]:
    values = rows[list(columns)].to_numpy(dtype=float)
    for id, at in rows.groupby("id", observed=True).indices.items():
        yield str(id), values[at].T.tolist()


def legend(points: pd.DataFrame, colours: Mapping[str, str]) -> Figure:
    """One legend for the whole gallery."""
    hidden, margin = {"visible": False}, {"l": 0, "r": 0, "t": 28, "b": 0}
    keys = point_keys(points, colours)
    return style.figure(keys, xaxis=hidden, yaxis=hidden, margin=margin, showlegend=True)
