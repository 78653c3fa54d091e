"""A small plot for each of many IDs: its points under one posterior curve per condition.

The report, Explore and the panel of proteins arrange them. Nothing here knows the assay.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.sample_axis import SampleAxis
from meltscope.app.figures.style import Figure, Trace, padded

_MARGIN = {"l": 40, "r": 8, "t": 6, "b": 36}
CROWD = 200  # Points in one plot.
BAND_REACH, _MOST_SHARED = 0.3, 2  # In multiples of the usual range.
Heights = dict[str, list[float]]
NO_POINTS = pd.DataFrame(columns=["id", "condition", "replicate", "outlier", "x", "y"])


@dataclass(frozen=True)
class SmallCurves:
    """Each table starts with `id` and `condition`.

    points: replicate, outlier, x, y.
    curves: x, y and the 95% band from low to high.
    midpoints: x, y; what `midpoint_name` names, such as the melting point.
    remarks: by ID, a few words on a plot that is not what its axis says.
    usual_range: the heights that every plot shows.
    baseline: the height that means no change, if there is one.
    heatmap(id): where a curve is one row of a heatmap, all of that; None without points.
    heatmap_points: what those are drawn from.
    """

    points: pd.DataFrame
    curves: pd.DataFrame
    midpoints: pd.DataFrame
    remarks: Mapping[str, str]
    across: SampleAxis
    y_title: str
    midpoint_name: str
    usual_range: tuple[float, float]
    baseline: float | None = None
    heatmap: Callable[[str], Figure | None] | None = None
    heatmap_points: pd.DataFrame | None = None

    def of_id(self, id: str) -> "SmallCurves":
        tables = (self.points, self.curves, self.midpoints)
        points, curves, midpoints = (table[table["id"] == id] for table in tables)
        return replace(self, points=points, curves=curves, midpoints=midpoints)

    def heights(self, *, shared: bool = False) -> Heights:
        """The range of each ID's axis. It holds every point, but cuts a very wide band.

        If `shared`, all have one range, except an ID whose own would squeeze the others.
        """
        low, high = self.usual_range
        reach = BAND_REACH * (high - low)
        held: dict[str, list[float]] = defaultdict(list)
        for table in (self.points, self.curves):
            for id, (y,) in _by_id(table, "y"):
                held[id] += y
        for id, bands in _by_id(self.curves, "low", "high"):
            least, most = _ends(held[id])
            held[id] += np.clip(_ends(bands), least - reach, most + reach).tolist()
        ends = {id: _ends([*values, low, high]) for id, values in held.items()}
        if shared:
            usual = [id for id in ends if np.ptp(ends[id]) <= _MOST_SHARED * (high - low)]
            ends |= dict.fromkeys(usual, _ends([ends[id] for id in usual]))
        return {id: padded(*each) for id, each in ends.items()}


def _ends(values: Any) -> tuple[float, float]:
    """The least and the most, whatever is missing."""
    flat = np.ravel(values)
    return np.fmin.reduce(flat, initial=np.nan), np.fmax.reduce(flat, initial=np.nan)


def marks(
    small: SmallCurves, colours: Mapping[str, str], heights: Heights
) -> dict[str, list[Trace]]:
    """By ID. Each kind of trace is styled once and then filled from arrays, because slicing a
    table for every trace takes ten times as long."""
    drawn: dict[str, list[Trace]] = defaultdict(list)
    if small.baseline is not None:
        level = traces.line(small.across.ends, [small.baseline] * 2, "no change", style.FAINT, 1)
        drawn |= {id: [level | {"hoverinfo": "skip", "hovertemplate": None}] for id in heights}
    for name, rows in _by_condition(small.curves):
        look = band(colours[name])
        for id, (x, low, high) in _by_id(rows, "x", "low", "high"):
            drawn[id].append(look | {"x": [*x, *x[::-1]], "y": [*high, *low[::-1]]})
    for id, trace in _points(small.points, colours):
        drawn[id].append(trace)
    for name, rows in _by_condition(small.curves):
        look = line(name, colours[name], width=1.8)
        for id, (x, y) in _by_id(rows, "x", "y"):
            drawn[id].append(look | {"x": x, "y": y})
    for name, rows in _by_condition(small.midpoints.dropna(subset="x")):
        look = drop(name, colours[name])
        for id, (x, y) in _by_id(rows, "x", "y"):
            if id in heights:
                drawn[id].append(look | {"x": x * 2, "y": [heights[id][0], *y]})
    return drawn


def line(name: str, colour: str, width: float, dash: str = "solid") -> Trace:
    return traces.line([], [], name, colour, width, dash) | {"hovertemplate": _hover(name)}


def drop(name: str, colour: str) -> Trace:
    """From a midpoint down to the axis."""
    return line(name, colour, width=1.2, dash="dot")


def dots(
    condition: str,
    replicate: str,
    outlier: bool,
    colours: Mapping[str, str],
    symbols: Mapping[str, str],
) -> Trace:
    marker = {
        "color": style.OUTLIER if outlier else colours[condition],
        "symbol": traces.OUTLIER_SYMBOL if outlier else symbols[replicate],
    }
    look = line(f"{condition} · {replicate}", style.INK, width=0)
    return look | {"mode": "markers", "marker": marker}


def _hover(name: str) -> str:
    return style.escape(name) + "<br>%{x:.3g}, %{y:.3g}<extra></extra>"


def band(colour: str) -> Trace:
    fill = {"fill": "toself", "fillcolor": style.translucent(colour, 0.18), "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "line": {"width": 0}, "showlegend": False} | fill


def _points(points: pd.DataFrame, colours: Mapping[str, str]) -> Iterator[tuple[str, Trace]]:
    symbols, counts = traces.replicate_symbols(points["replicate"]), points["id"].value_counts()
    replicates = points.groupby(["outlier", "condition", "replicate"], observed=True)
    for (outlier, condition, replicate), rows in replicates:
        look = dots(str(condition), str(replicate), bool(outlier), colours, symbols)
        for id, (x, y) in _by_id(rows, "x", "y"):
            size = {"size": 2.5, "opacity": 0.45} if counts[id] > CROWD else {"size": 4.5}
            yield id, look | {"x": x, "y": y, "marker": look["marker"] | size}


def _by_condition(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((str(name), rows) for name, rows in table.groupby("condition", observed=True))


def _by_id(rows: pd.DataFrame, *columns: str) -> Iterator[tuple[str, list[list[float]]]]:
    values = rows[list(columns)].to_numpy(dtype=float)
    for id, at in rows.groupby("id", observed=True).indices.items():
        yield str(id), values[at].T.tolist()


def keys(small: SmallCurves, colours: Mapping[str, str]) -> list[Trace]:
    """One legend for all the plots."""
    found = traces.replicate_keys(small.points, colours)
    if small.points["outlier"].any():
        found.append(traces.key("outlier", style.OUTLIER, symbol=traces.OUTLIER_SYMBOL))
    key = traces.key("95% interval", style.translucent(style.CONTROL, 0.25))
    found.append(key | {"line": key["line"] | {"width": 8}})
    if small.midpoints["x"].notna().any():
        key = traces.key(small.midpoint_name, style.MUTED, dash="dot")
        found.append(key | {"line": key["line"] | {"width": 1.2}})
    return found


def gallery(small: SmallCurves, colours: Mapping[str, str]) -> dict[str, Figure]:
    """A figure for each ID."""
    heights = small.heights()
    return {
        id: style.figure(
            own,
            xaxis=small.across.settings(),
            yaxis=style.axis(range=heights[id]),
            annotations=[remark(small.remarks[id], small)] if id in small.remarks else [],
            margin=_MARGIN,
            dragmode=False,
        )
        for id, own in marks(small, colours, heights).items()
    }


def remark(text: str, small: SmallCurves) -> dict[str, Any]:
    """In the free corner: changes start from their baseline, and other curves from the top."""
    x, side = (1, "right") if small.baseline is None else (0, "left")
    corner = {"xref": "paper", "yref": "paper", "xanchor": side, "yanchor": "top"}
    return style.label(text, x, 1, **corner)
