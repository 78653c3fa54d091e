"""Conditions against a control: the replicates, with the posterior of their difference."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.response import marks
from meltscope.app.figures.response.changes import Changes
from meltscope.app.figures.sample_axis import condition_axis, temperature_axis
from meltscope.app.figures.style import Figure, Trace, number
from meltscope.model.core.intervals import Z_95

_REPLICATES, _DIFFERENCES = [0, 0.58], [0.62, 1]
_DEVIATES = np.linspace(-3.2, 3.2, 65)
_BELL = 0.35  # Its width at the mean, in places of the axis.
_DODGE = 0.012  # Between conditions at one temperature, as a share of the axis.


def differences(changes: Changes, colours: Mapping[str, str]) -> Figure:
    """At one temperature. Both halves share an axis on which the control's level is zero."""
    sides = condition_axis([changes.control, *changes.effects])
    compared = condition_axis(list(changes.effects))
    points = changes.points.assign(x=marks.side_by_side(changes.points, sides))
    curves = changes.curves.assign(x=compared.place(changes.curves))
    symbols, drawn, labels = traces.replicate_symbols(points["replicate"]), [], []
    for name, rows in points.groupby("condition", observed=True):
        drawn += marks.measured(rows, colours[str(name)], symbols, size=11)
    for row in curves.to_dict("records"):
        posterior = _posterior(pd.Series(row), colours[row["condition"]])
        drawn += [trace | {"xaxis": "x2", "yaxis": "y2"} for trace in posterior]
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
    figure["layout"]["annotations"] += labels
    return figure


def _posterior(change: pd.Series, colour: str) -> list[Trace]:
    """The mean and its 95% interval, under a bell that is drawn through both."""
    at, mean, low, high = (change[name] for name in ("x", "mean", "low", "high"))
    heights = mean + _DEVIATES * np.where(_DEVIATES < 0, mean - low, high - mean) / Z_95
    widths = _BELL * np.exp(-(_DEVIATES**2) / 2)
    hover = {"hovertemplate": "%{y:+.2f}<extra></extra>"}
    dot = {"mode": "markers", "marker": {"color": style.INK, "size": 9}}
    return [
        marks.shape(at + widths, heights, style.translucent(colour, 0.3)),
        traces.line([at, at], [low, high], "95% interval", style.INK, 2) | hover,
        traces.line([at], [mean], "posterior mean", style.INK) | dot | hover,
    ]


def along_temperature(changes: Changes, colours: Mapping[str, str]) -> Figure:
    """Each condition's change at every temperature, with the control's points about zero."""
    across = temperature_axis(changes.points["temperature"])
    order = pd.factorize(changes.points["condition"], sort=True)[0]
    dodge = _DODGE * np.ptp(across.ends) * (order - order.max() / 2)
    points = changes.points.assign(x=across.place(changes.points) + dodge)
    curves = changes.curves.assign(x=across.place(changes.curves))
    symbols, drawn = traces.replicate_symbols(points["replicate"]), []
    for name, curve in curves.groupby("condition", observed=True):
        colour = colours[str(name)]
        drawn += [marks.band(curve, colour), marks.mean(curve, str(name), colour)]
    for name, rows in points.groupby("condition", observed=True):
        drawn += marks.measured(rows, colours[str(name)], symbols)
    return marks.plot(drawn, points, colours, across, changes.axis())
