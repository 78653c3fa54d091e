"""Conditions against a control: the replicates, with the posterior of their difference."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.response import levels, marks
from meltscope.app.figures.response.changes import Changes
from meltscope.app.figures.sample_axis import condition_axis, temperature_axis
from meltscope.app.figures.style import Figure, Trace, number
from meltscope.model.core.intervals import Z_95

_REPLICATES, _DIFFERENCES = [0, 0.58], [0.62, 1]
_DEVIATES = np.linspace(-3.2, 3.2, 65)
_BELL = 0.35  # Its width at the mean, in places of the axis.
_BESIDE = 0.05  # From a replicate's point to its level, in places of the axis.
_SECOND = {"xaxis": "x2", "yaxis": "y2"}
_HOVER = {"hovertemplate": "%{y:+.2f}<extra></extra>"}
_MOST_LABELS = 8  # More would overprint one another.
_DODGE = 0.012  # Between conditions at one temperature, as a share of the axis.


def differences(changes: Changes, colours: Mapping[str, str]) -> Figure:
    """At one temperature. Both halves share an axis on which the control's level is zero."""
    sides = condition_axis([changes.control, *changes.effects])
    compared = condition_axis(list(changes.effects))
    points = changes.points.assign(x=marks.side_by_side(changes.points, sides))
    curves = changes.curves.assign(x=compared.place(changes.curves))
    symbols, drawn, labels = traces.replicate_symbols(points["replicate"]), [], []
    drawn += _replicate_levels(changes.replicates, points, colours)
    for name, rows in points.groupby("condition", observed=True):
        drawn += marks.measured(rows, colours[str(name)], symbols, size=11)
    if curves.empty:
        return marks.plot(drawn, points, colours, sides, changes.axis())
    for row in changes.before.assign(x=compared.place(changes.before)).to_dict("records"):
        ends = row["x"] + _BELL * np.array([0, 1.2])
        line = traces.line(ends, [row["mean"]] * 2, "before", style.INK, 1.8, "dash")
        drawn.append(line | _SECOND | _HOVER | {"showlegend": True})
    for row in curves.to_dict("records"):
        posterior = _posterior(pd.Series(row), colours[row["condition"]])
        drawn += [trace | _SECOND for trace in posterior]
        beside = {"xref": "x2", "yref": "y2", "xanchor": "right", "xshift": -8}
        text = number(row["mean"], "+z.2f")
        labels.append(style.label(text, row["x"], row["mean"], style.INK, **beside))
    halves: dict[str, Any] = {"xaxis": sides.settings(domain=_REPLICATES, showgrid=False)}
    halves["xaxis2"] = compared.settings(domain=_DIFFERENCES, showgrid=False, anchor="y2")
    for axis, title in zip(halves.values(), ("Replicates", "Difference"), strict=True):
        axis["title"]["text"] = title
    figure = marks.plot(drawn, points, colours, sides, up := changes.axis(_DEVIATES[-1] / Z_95))
    shared = {"title": {}, "anchor": "x2", "matches": "y", "showticklabels": False}
    figure["layout"] |= halves | {"yaxis2": up | shared}
    figure["layout"]["annotations"] += labels if len(labels) <= _MOST_LABELS else []
    return figure


def _replicate_levels(
    replicates: pd.DataFrame, points: pd.DataFrame, colours: Mapping[str, str]
) -> list[Trace]:
    """Beside each point, its replicate's posterior mean and 95% interval."""
    if replicates.empty:
        return []
    drawn, labels = [], ["condition", "replicate"]
    places = points[[*labels, "x"]].astype(dict.fromkeys(labels, "str"))
    for condition, rows in replicates.merge(places, on=labels).groupby("condition"):
        x, colour = rows["x"] + _BESIDE, colours[str(condition)]
        ends = rows[["low", "high"]].assign(gap=np.nan).to_numpy().ravel()
        means = traces.line(x, rows["mean"], f"levels of {condition}", colour)
        dots = {"mode": "markers", "marker": {"color": colour, "size": 4, "symbol": "circle"}}
        drawn += [
            traces.line(x.repeat(3), ends, f"intervals of {condition}", colour, 1.2) | _HOVER,
            means | dots | marks.hover(rows, "mean"),
        ]
    return drawn


def _posterior(change: pd.Series, colour: str) -> list[Trace]:
    """The mean and its 95% interval, under a bell that is drawn through both."""
    at, mean, low, high = (change[name] for name in ("x", "mean", "low", "high"))
    heights = mean + _DEVIATES * np.where(_DEVIATES < 0, mean - low, high - mean) / Z_95
    widths = _BELL * np.exp(-(_DEVIATES**2) / 2)
    dot = {"mode": "markers", "marker": {"color": style.INK, "size": 9}}
    return [
        marks.shape(at + widths, heights, style.translucent(colour, 0.3)),
        traces.line([at, at], [low, high], "95% interval", style.INK, 2) | _HOVER,
        traces.line([at], [mean], "posterior mean", style.INK) | dot | _HOVER,
    ]


def along_temperature(changes: Changes, colours: Mapping[str, str]) -> Figure:
    """Each condition's change at every temperature, with the control's points about zero."""
    across = temperature_axis(changes.points["temperature"])
    order = pd.factorize(changes.points["condition"], sort=True)[0]
    dodge = _DODGE * np.ptp(across.ends) * (order - order.max() / 2)
    points = changes.points.assign(x=across.place(changes.points) + dodge)
    placed, symbols = changes.placed(across), traces.replicate_symbols(points["replicate"])
    drawn = []
    for name in (changes.control, *changes.effects):
        own = placed.where("condition", name)
        drawn += levels.posteriors(
            own, name, colours.get(name, style.CONTROL), is_filled=changes.curves.empty
        )
    for name, rows in points.groupby("condition", observed=True):
        drawn += marks.measured(rows, colours[str(name)], symbols)
    figure = marks.plot(drawn, points, colours, across, changes.axis())
    figure["data"] += levels.keys(changes)
    return figure
