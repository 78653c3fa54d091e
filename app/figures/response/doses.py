"""A dose series: its curves, and with several temperatures the heatmap beside them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale, unlabel_rgb

from meltscope.app.figures import style, traces
from meltscope.app.figures.response import marks
from meltscope.app.figures.response.changes import Changes
from meltscope.app.figures.sample_axis import (
    MICROMOLAR,
    SampleAxis,
    dose_axis,
    ec50,
    plain_number,
)
from meltscope.app.figures.style import Figure, Trace, number, numbers

_DOWN_AND_UP = [[0, "#b35806"], [0.5, "#f7f7f7"], [1, "#2166ac"]]
_COOL_TO_HOT = ("Viridis", 0.0, 0.85)  # Its last yellow is too pale on white.
_LEAST_SATURATING = 1.0  # The log₂ change that takes the heatmap's full colour, at the least.
_MOST_NUMBERED_DOSES = 7
_LEAD_IN = 0.72  # A curve starts at this share of the lowest dose.
_HEATMAP, _CURVES = [0, 0.41], [0.56, 1]
_SECOND = {"xaxis": "x2", "yaxis": "y2"}


def dose_curves(changes: Changes, colours: Mapping[str, str]) -> Figure:
    """At one temperature: each compound's points, posterior and EC50."""
    across, up = dose_axis(changes.points["dose"]), changes.axis()
    points, curves = _placed(changes, across)
    symbols, drawn, labels = traces.replicate_symbols(points["replicate"]), [], list[marks.Label]()
    for name, effects in changes.effects.items():
        curve, colour = curves[curves["condition"] == name], colours[name]
        potency, label = _potency(curve, effects, up["range"][0], colour, row=len(labels))
        drawn += [marks.band(curve, colour), marks.mean(curve, name, colour), *potency]
        drawn += marks.measured(points[points["condition"] == name], colour, symbols)
        labels += label
    figure = marks.plot(drawn, points, colours, across, up)
    figure["layout"]["annotations"] += labels
    return figure


def heatmap_and_curves(changes: Changes) -> Figure:
    """Of one compound at several temperatures. The peak temperature has the band, and a dot
    beside each row of the heatmap has the colour of its curve."""
    ((compound, effects),) = changes.effects.items()
    across, up = dose_axis(changes.points["dose"], brief=True), changes.axis(anchor="x2")
    points, curves = _placed(changes, across)
    symbols, drawn, keys = traces.replicate_symbols(points["replicate"]), list[Trace](), []
    shades, peak = _shades(points["temperature"]), effects["peak_temperature"]
    in_second: dict[str, Any] = {"xref": "x2", "yref": "y2"}
    labels = marks.stray_labels(points, across, **in_second)
    # The other temperatures' points share their traces: Plotly's time goes by the trace.
    others = points[points["temperature"] != peak]
    for temperature in sorted(shades.keys() - {peak}):
        curve = curves[curves["temperature"] == temperature]
        drawn.append(marks.mean(curve, f"{temperature:g} °C", shades[temperature], 1.1))
    drawn += marks.measured(others, others["temperature"].map(shades), symbols, size=5)
    if peak in shades:
        curve, colour = curves[curves["temperature"] == peak], shades[peak]
        potency, label = _potency(curve, effects, up["range"][0], style.INK, **in_second)
        drawn += [
            marks.band(curve, colour),
            *potency,
            marks.mean(curve, f"{peak:g} °C", colour, 2.8),
        ]
        drawn += marks.measured(points[points["temperature"] == peak], colour, symbols)
        labels += label
    for temperature in sorted({min(shades), max(shades), peak} & shades.keys()):
        name = f"{temperature:g} °C" + " (peak)" * bool(temperature == peak)
        keys.append(traces.key(name, shades[temperature]))
    across = replace(across, title=_dose_title(compound))
    cells, axes = _heatmap(points, across.title)
    columns = points["dose"].nunique()
    cells.append(
        _dots([columns - 0.3] * len(shades), range(len(shades)), [*shades.values()], "circle")
    )
    axes["xaxis"] |= {"domain": _HEATMAP, "range": [-0.5, columns]}
    return style.figure(
        [*cells, *(trace | _SECOND for trace in drawn), *keys, *marks.stray_keys(points)],
        **axes,
        xaxis2=across.settings(domain=_CURVES, anchor="y2"),
        yaxis2=up,
        annotations=labels,
        showlegend=True,
    )


def heatmap(changes: Changes) -> Figure:
    """Of one compound at several temperatures."""
    (compound,) = changes.effects
    cells, axes = _heatmap(changes.points, _dose_title(compound))
    cells[0] |= {"showscale": True, "colorbar": {"title": {"text": "log₂"}, "thickness": 10}}
    return style.figure([*cells, *marks.stray_keys(changes.points)], **axes, showlegend=True)


def _dose_title(compound: str) -> str:
    return f"{style.escape(style.shortened(compound, 24))} (µM)"


def _placed(changes: Changes, across: SampleAxis) -> tuple[pd.DataFrame, pd.DataFrame]:
    points = changes.points.assign(x=across.place(changes.points))
    curves = within_doses(changes.curves, changes.points["dose"])
    return points, curves.assign(x=across.place(curves))


def within_doses(curves: pd.DataFrame, doses: pd.Series) -> pd.DataFrame:
    """No curve crosses the gap to the vehicle, where the axis is broken."""
    return curves[curves["dose"] >= _LEAD_IN * doses[doses > 0].min()]


def _potency(
    curve: pd.DataFrame,
    effects: Mapping[Any, Any],
    floor: float,
    colour: str,
    row: int = 0,
    **place: Any,
) -> tuple[list[Trace], list[marks.Label]]:
    """A dotted line from the EC50 down to the axis, its interval across it, and its label."""
    if pd.isna(effects["pec50"]) or curve.empty:
        return [], []
    places = MICROMOLAR - np.array([effects[f"pec50{end}"] for end in ("", "_high", "_low")])
    at, *ends = places.clip(curve["x"].min(), curve["x"].max()).tolist()
    height, text = np.interp(at, curve["x"], curve["mean"]), f"EC50 {ec50(effects['pec50'])}"
    hover = {"hovertemplate": f"{text}<extra></extra>"}
    drawn = [
        traces.line([at, at], [floor, height], "EC50", colour, 1.2, "dot") | hover,
        traces.line(ends, [height] * 2, "95% interval of the EC50", colour, 1.6) | hover,
    ]
    is_left = at < curve["x"].mean()
    beside = {"xanchor": "left" if is_left else "right", "xshift": 4 if is_left else -4}
    above = {"yanchor": "bottom", "yshift": 2 + 16 * row, "bgcolor": marks.BACKING}
    return drawn, [style.label(text, at, floor, colour, **beside, **above, **place)]


def _shades(temperatures: pd.Series) -> dict[float, str]:
    """A colour for each temperature, in their order."""
    each, (scale, first, last) = np.unique(temperatures).tolist(), _COOL_TO_HOT
    colours = sample_colorscale(scale, np.linspace(first, last, len(each)).tolist())
    codes = ["#" + bytes(map(int, unlabel_rgb(colour))).hex() for colour in colours]
    return dict(zip(each, codes, strict=True))


def _heatmap(points: pd.DataFrame, title: str) -> tuple[list[Trace], Figure]:
    """The measured changes, as means over replicates. A cross marks a cell with a stray point."""
    by_cell = points.assign(stray=marks.is_stray(points)).groupby(["temperature", "dose"])
    means = by_cell["change"].mean().unstack()
    rows, columns = np.nonzero(by_cell["stray"].any().unstack(fill_value=False).to_numpy())
    down, across = (list(range(size)) for size in means.shape)
    reach = max(float(np.nanmax(means.abs())), _LEAST_SATURATING)
    texts = [[number(cell, "z.1f", "") for cell in row] for row in means.to_numpy()]
    cells = {
        "type": "heatmap",
        "x": across,
        "y": down,
        "z": numbers(means),
        "zmin": -reach,
        "zmax": reach,
        "colorscale": _DOWN_AND_UP,
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hoverongaps": False,
        "hovertemplate": "%{y} °C, %{x} µM: %{z:+.2f}<extra></extra>",
    }
    if len(across) <= _MOST_NUMBERED_DOSES:
        cells |= {"text": texts, "texttemplate": "%{text}", "textfont": {"size": 10}}
    crosses = _dots(columns + 0.36, rows + 0.24, style.OUTLIER, traces.OUTLIER_SYMBOL)
    bare: dict[str, Any] = {"showgrid": False, "showline": False}
    doses = {"tickvals": across, "ticktext": [plain_number(x, 2) for x in means.columns]}
    degrees = {"tickvals": down, "ticktext": [f"{x:g}" for x in means.index]}
    return [cells, crosses], {
        "xaxis": style.axis(title, range=[-0.5, len(across) - 0.5], **doses, **bare),
        "yaxis": style.axis(style.TEMPERATURE, range=[-0.5, len(down) - 0.5], **degrees, **bare),
    }


def _dots(x: Any, y: Any, colour: Any, symbol: str) -> Trace:
    marker = {"color": colour, "symbol": symbol, "size": 7}
    quiet = {"hoverinfo": "skip", "showlegend": False}
    place = {"x": numbers(x), "y": numbers(y)}
    return {"type": "scatter", "mode": "markers", "marker": marker, **place, **quiet}
