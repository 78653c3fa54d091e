"""A dose series: its curves, and with several temperatures the heatmap beside them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale, unlabel_rgb

from meltscope.app.figures import style, traces
from meltscope.app.figures.dots import TITLES
from meltscope.app.figures.response import levels, marks
from meltscope.app.figures.response.changes import Changes
from meltscope.app.figures.sample_axis import (
    MICROMOLAR,
    dose_axis,
    ec50_or_bound,
    plain_number,
    temperature_axis,
)
from meltscope.app.figures.style import Figure, Trace, number, numbers
from meltscope.model.explore.listing import bound_sides, value_or_bound

_DOWN_AND_UP = [[0, "#b35806"], [0.5, "#f7f7f7"], [1, "#2166ac"]]
_COOL_TO_HOT = ("Viridis", 0.0, 0.85)  # Its last yellow is too pale on white.
_LEAST_SATURATING = 1.0  # The log₂ change that takes the heatmap's full colour, at the least.
_MOST_NUMBERED_DOSES = 7
_HEATMAP, _CURVES = [0, 0.41], [0.56, 1]
_SECOND = {"xaxis": "x2", "yaxis": "y2"}


def dose_curves(changes: Changes, colours: Mapping[str, str]) -> Figure:
    """At one temperature: each compound's points, posteriors and EC50."""
    across, up = dose_axis(changes.points["dose"]), changes.axis()
    changes = changes.placed(across)
    symbols = traces.replicate_symbols(changes.points["replicate"])
    drawn, labels = list[Trace](), list[marks.Label]()
    for name, effects in changes.effects.items():
        own, colour = changes.where("condition", name), colours[name]
        potency, label = _potency(own.curves, effects, up["range"][0], colour, row=len(labels))
        drawn += levels.posteriors(own, name, colour, is_filled=changes.curves.empty)
        drawn += [*potency, *marks.measured(own.points, colour, symbols)]
        labels += label
    figure = marks.plot(drawn, changes.points, colours, across, up)
    figure["data"] += levels.keys(changes)
    figure["layout"]["annotations"] += labels
    return figure


def curves_by_temperature(changes: Changes) -> Figure:
    """Of one compound. Two temperatures have their bands and replicates: that of the peak, and that
    at which the EC50 is read."""
    ((compound, effects),) = changes.effects.items()
    across = replace(dose_axis(changes.points["dose"], brief=True), title=_dose_title(compound))
    changes, up = changes.placed(across), changes.axis()
    points, shades = changes.points, _shades(changes.points["temperature"])
    symbols, drawn = traces.replicate_symbols(points["replicate"]), list[Trace]()
    roles = {"peak": effects["peak_temperature"], "EC50": effects["pec50_temperature"]}
    bold = sorted(shades.keys() & roles.values())
    # The other temperatures' points share their traces: Plotly's time goes by the trace.
    for temperature, curve in changes.curves.groupby("temperature"):
        if temperature in shades.keys() - bold:
            drawn.append(marks.mean(curve, f"{temperature:g} °C", shades[temperature], 1.1))
    others = points[~points["temperature"].isin(bold)]
    drawn += marks.measured(others, others["temperature"].map(shades), symbols, size=5)
    for temperature in bold:
        own, colour = changes.where("temperature", temperature), shades[temperature]
        drawn += levels.posteriors(own, f"{temperature:g} °C", colour, is_filled=own.curves.empty)
        drawn += marks.measured(own.points, colour, symbols)
    onset = changes.where("temperature", roles["EC50"]).curves
    potency, labels = _potency(onset, effects, up["range"][0], style.INK)
    for temperature in sorted({min(shades), max(shades), *bold}):
        role = ", ".join(name for name in roles if roles[name] == temperature)
        name = f"{temperature:g} °C ({role})" if role else f"{temperature:g} °C"
        drawn.append(traces.key(name, shades[temperature]))
    return style.figure(
        [*drawn, *potency, *levels.keys(changes), *marks.stray_keys(points)],
        xaxis=across.settings(),
        yaxis=up,
        annotations=marks.stray_labels(points, across) + labels,
        showlegend=True,
    )


def heatmap_and_curves(changes: Changes) -> Figure:
    """Of one compound at several temperatures. A dot beside each row of the heatmap has the colour
    of its curve."""
    (compound,), curves = changes.effects, curves_by_temperature(changes)
    cells, axes = _heatmap(changes.points, _dose_title(compound))
    columns, shades = changes.points["dose"].nunique(), _shades(changes.points["temperature"])
    cells.append(
        _dots([columns - 0.3] * len(shades), range(len(shades)), [*shades.values()], "circle")
    )
    axes["xaxis"] |= {"domain": _HEATMAP, "range": [-0.5, columns]}
    layout = curves["layout"]
    return style.figure(
        [*cells, *(trace | _SECOND for trace in curves["data"])],
        **axes,
        xaxis2=layout["xaxis"] | {"domain": _CURVES, "anchor": "y2"},
        yaxis2=layout["yaxis"] | {"anchor": "x2"},
        annotations=[each | {"xref": "x2", "yref": "y2"} for each in layout["annotations"]],
        showlegend=True,
    )


def heatmap(points: pd.DataFrame, compound: str) -> Figure:
    """Of one compound at several temperatures."""
    cells, axes = _heatmap(points, _dose_title(compound))
    cells[0] |= {"showscale": True, "colorbar": {"title": {"text": "log₂"}, "thickness": 10}}
    return style.figure([*cells, *marks.stray_keys(points)], **axes, showlegend=True)


def potencies(table: pd.DataFrame, changes: Changes, colour: str) -> Figure:
    """The pEC50 at each temperature of `table`. A triangle is a bound, and points to the value."""
    values, sides = value_or_bound(table, "pec50"), bound_sides(table, "pec50")
    drawn = [
        traces.line([at, at], [low, high], "95% interval", colour, 1.6)
        | {"hoverinfo": "skip", "hovertemplate": None}
        for at, low, high in table.loc[
            sides == 0, ["temperature", "pec50_low", "pec50_high"]
        ].to_numpy()
    ]
    symbols = np.select([sides > 0, sides < 0], ["triangle-up", "triangle-down"], "circle").tolist()
    drawn.append(
        traces.markers(table.assign(y=values), "y", "pEC50", colour, symbol=symbols, size=11)
    )
    doses = changes.points["dose"]
    weakest, strongest = (MICROMOLAR - np.log10(doses[doses > 0].agg(["max", "min"]))).tolist()
    ends = np.r_[
        weakest - 0.3, strongest + 0.3, table[["pec50_low", "pec50_high"]].to_numpy().ravel()
    ]
    corner: dict[str, Any] = {"xref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return style.figure(
        drawn,
        xaxis=temperature_axis(changes.points["temperature"]).settings(),
        yaxis=style.axis(
            TITLES["pec50"], **style.limited(style.padded(np.nanmin(ends), np.nanmax(ends)))
        ),
        shapes=[style.rule(y=weakest), style.rule(y=strongest)],
        annotations=[
            style.label("top dose", 0, weakest, **corner),
            style.label("lowest dose", 0, strongest, **corner),
        ],
    )


def _dose_title(compound: str) -> str:
    return f"{style.escape(style.shortened(compound, 24))} (µM)"


def _potency(
    curve: pd.DataFrame, effects: Mapping[Any, Any], floor: float, colour: str, row: int = 0
) -> tuple[list[Trace], list[marks.Label]]:
    """A dotted line from the EC50 down to the axis, its interval across it, and its label.
    A bound has only the label."""
    places = MICROMOLAR - np.array([effects[f"pec50{end}"] for end in ("", "_high", "_low")], float)
    if np.isnan(places).all() or curve.empty:
        return [], []
    text, drawn = f"EC50 {style.escape(ec50_or_bound(effects))}", []
    if pd.notna(effects["pec50_temperature"]):
        text += f" at {effects['pec50_temperature']:g} °C"
    at, *ends = places.clip(curve["x"].min(), curve["x"].max()).tolist()
    if np.isnan(at):
        at = float(np.nanmax(ends))
    else:
        height = np.interp(at, curve["x"], curve["mean"])
        hover = {"hovertemplate": f"{text}<extra></extra>"}
        drawn = [
            traces.line([at, at], [floor, height], "EC50", colour, 1.2, "dot") | hover,
            traces.line(ends, [height] * 2, "95% interval of the EC50", colour, 1.6) | hover,
        ]
    is_left = at < curve["x"].mean()
    beside = {"xanchor": "left" if is_left else "right", "xshift": 4 if is_left else -4}
    above = {"yanchor": "bottom", "yshift": 6 + 16 * row, "bgcolor": marks.BACKING}
    return drawn, [style.label(text, at, floor, colour, **beside, **above)]


def _shades(temperatures: pd.Series) -> dict[float, str]:
    """A colour for each temperature, in their order."""
    each, (scale, first, last) = np.unique(temperatures).tolist(), _COOL_TO_HOT
    colours = sample_colorscale(scale, np.linspace(first, last, len(each)).tolist())
    codes = ["#" + bytes(map(int, unlabel_rgb(colour))).hex() for colour in colours]
    return dict(zip(each, codes, strict=True))


def _heatmap(points: pd.DataFrame, title: str) -> tuple[list[Trace], Figure]:
    """The changes from the vehicle with no model, as means over replicates. A cross marks a cell
    with a stray point."""
    by_cell = points.assign(stray=marks.is_stray(points)).groupby(["temperature", "dose"])
    means = by_cell["measured"].mean().unstack()
    rows, columns = np.nonzero(by_cell["stray"].any().unstack(fill_value=False).to_numpy())
    down, across = (list(range(size)) for size in means.shape)
    reach = float(np.nanmax(means.abs().to_numpy(), initial=_LEAST_SATURATING))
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
