"""Measured changes, posteriors and the names of stray points, along any axis of samples."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.names import MOST_LABELS
from meltscope.app.figures.sample_axis import SampleAxis, concentration, has_doses
from meltscope.app.figures.style import Figure, Trace, escape, number

Label = dict[str, Any]
BACKING = "rgba(255,255,255,0.8)"
_LITTLE_WEIGHT = 0.5
_OF_A_SAMPLE = ("condition", "replicate", "temperature", "dose")
_SPREAD = 0.2  # How far a condition's replicates stand from its place.


def is_stray(points: pd.DataFrame) -> pd.Series:
    """In a flagged replicate, wild on its own, or in a plex that has lost most of its weight."""
    return points["outlier"] | points["wild"] | (points["weight"] < _LITTLE_WEIGHT)


def side_by_side(points: pd.DataFrame, across: SampleAxis) -> np.ndarray:
    """Places on an axis of conditions, where replicates would otherwise hide each other."""
    order = pd.factorize(points["replicate"], sort=True)[0]
    half = order.max(initial=0) / 2
    return across.place(points) + _SPREAD * (order - half) / max(half, 1)


def measured(
    points: pd.DataFrame, colour: str | pd.Series, symbols: Mapping[str, str], size: float = 8
) -> list[Trace]:
    """A trace for each replicate. `points` has each one's place as `x`."""
    drawn, colours = [], pd.Series(colour, points.index)
    for (condition, replicate), rows in points.groupby(["condition", "replicate"], observed=True):
        stray = is_stray(rows)
        marker = {
            "color": np.where(stray, style.OUTLIER, colours[rows.index]).tolist(),
            "symbol": np.where(stray, traces.OUTLIER_SYMBOL, symbols[str(replicate)]).tolist(),
            "size": size,
            "line": {"color": "#ffffff", "width": 0.6},
        }
        dots = traces.line(rows["x"], rows["change"], f"{condition} · {replicate}", style.INK)
        drawn.append(dots | {"mode": "markers", "marker": marker} | hover(rows, "change"))
    return drawn


def band(curve: pd.DataFrame, colour: str, opacity: float = 0.2) -> Trace:
    x, low, high = (curve[name].to_numpy() for name in ("x", "low", "high"))
    return shape(np.r_[x, x[::-1]], np.r_[high, low[::-1]], style.translucent(colour, opacity))


def shape(x: np.ndarray, y: np.ndarray, fill: str) -> Trace:
    quiet = {"hoverinfo": "skip", "hovertemplate": None}
    return traces.line(x, y, "", fill, width=0) | {"fill": "toself", "fillcolor": fill} | quiet


def mean(curve: pd.DataFrame, name: str, colour: str, width: float = 2.6) -> Trace:
    return traces.line(curve["x"], curve["mean"], name, colour, width) | hover(curve, "mean")


def hover(rows: pd.DataFrame, column: str) -> Trace:
    told = {name: rows[name].tolist() for name in (*_OF_A_SAMPLE, column) if name in rows}
    records = (dict(zip(told, row, strict=True)) for row in zip(*told.values(), strict=True))
    texts = [
        f"{escape(sample_name(row))}: {number(row[column], '+z.2f')} (× {2 ** row[column]:.3g})"
        for row in records  # The table's own `to_dict` takes five times as long.
    ]
    return {"hovertext": texts, "hovertemplate": "%{hovertext}<extra></extra>"}


def sample_name(row: Mapping[Any, Any]) -> str:
    """Of as much as the row tells."""
    name = " · ".join(str(row[level]) for level in ("condition", "replicate") if level in row)
    where = [f"{row['temperature']:.3g} °C"] if pd.notna(row.get("temperature")) else []
    where += [concentration(row["dose"])] if row.get("dose") else []
    return ", ".join([name, *where])


def plot(
    drawn: Sequence[Trace],
    points: pd.DataFrame,
    colours: Mapping[str, str],
    across: SampleAxis,
    up: dict[str, Any],
) -> Figure:
    """With the legend of these points, and the names of those that stray."""
    return style.figure(
        [*drawn, *traces.replicate_keys(points, colours), *stray_keys(points)],
        xaxis=across.settings(),
        yaxis=up,
        annotations=stray_labels(points, across),
        showlegend=True,
    )


def stray_keys(points: pd.DataFrame) -> list[Trace]:
    key = traces.key("outlier", style.OUTLIER, symbol=traces.OUTLIER_SYMBOL)
    return [key] * bool(is_stray(points).any())


def stray_labels(points: pd.DataFrame, across: SampleAxis) -> list[Label]:
    """Name each replicate that strays, at its furthest point, and with the temperature if it
    strays at one alone. In numbers, labels would hide the points; the legend names the mark."""
    sample = ["temperature", "dose"] if has_doses(points) else ["temperature", "condition"]
    typical = points.groupby(sample, observed=True, dropna=False)["change"].transform("median")
    gaps = (points["change"] - typical).abs()
    strays = points[is_stray(points)].groupby(["condition", "replicate"], observed=True)
    if strays.ngroups > MOST_LABELS:
        return []
    labels, has_several = [], len(points[["condition", "replicate"]].drop_duplicates()) > 1
    for (condition, replicate), rows in strays:
        point = rows.iloc[np.lexsort((rows["change"].abs(), gaps[rows.index]))[-1]]
        kind = "wild point" if len(rows) == 1 and not point["outlier"] else "outlier"
        text = f"<b>{kind}</b>" + f" {escape(condition)} · {escape(replicate)}" * has_several
        if rows["temperature"].nunique() == 1 < points["temperature"].nunique():
            text += f" at {point['temperature']:g} °C"
        is_left = point["x"] <= np.mean(across.ends)
        beside = {"xanchor": "left" if is_left else "right", "xshift": 10 if is_left else -10}
        x, y = float(point["x"]), float(point["change"])
        labels.append(style.label(text, x, y, style.OUTLIER, bgcolor=BACKING, **beside))
    return labels
