"""Is this hit real? The difference between two conditions, and what each replicate says of it."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.melting.heights import MOST_BANDS, Heights, Values, convert
from meltscope.app.figures.melting.levels import melting_key, melting_marks
from meltscope.app.figures.melting.points import measured_traces, point_keys, pointers
from meltscope.app.figures.names import curve_name
from meltscope.app.figures.style import Figure, Trace
from meltscope.model.core.conditions import Pair

if TYPE_CHECKING:
    from meltscope.model.assays.melting.protein.protein import MeltingProtein

DASHES = ("dash", "dot", "dashdot", "longdash", "longdashdot")
_JOINT = "joint model"


def difference(
    protein: MeltingProtein,
    pair: Pair,
    colours: Mapping[str, str],
    node: Mapping[str, str],
    melting_points: Mapping[str, float],
) -> Figure:
    """Two curves against the one of the joint model, beside their difference with its 95% band."""
    (condition, control), heights = pair, Heights.of(protein, node=node, conditions=pair)
    gap, joint, both = (
        convert(table(condition, control, within=node or None), heights.values)
        for table in (protein.difference, protein.joint, protein.conditions)
    )
    marks = melting_marks(heights, melting_points, colours)
    models = [
        traces.band(joint, style.INK, 0.1),
        *(traces.mean_line(both[both["condition"] == name], name, colours[name]) for name in pair),
        traces.mean_line(joint, _JOINT, style.INK, width=2, dash="dash"),
        *marks,
        *measured_traces(heights.points, colours),
    ]
    name, colour = f"{condition} − {control}", colours[condition]
    change = [traces.band(gap, colour, 0.2), traces.mean_line(gap, name, colour)]
    keys = [traces.key(_JOINT, style.INK, dash="dash"), *point_keys(heights.points, colours)]
    figure = traces.panels(
        [("One curve or two?", models), ("Difference", change)],
        [heights.title, style.escape(f"{name} (same units)")],
        keys=keys + [melting_key()] * bool(marks),
    )
    figure["layout"]["shapes"] = [style.rule(y=0, xref="x2 domain", yref="y2")]
    figure["layout"]["annotations"] += pointers(heights.points, heights.limits, colours)
    return heights.frame(figure)


def messages(
    protein: MeltingProtein,
    conditions: list[str],
    colours: Mapping[str, str],
    node: Mapping[str, str],
) -> Figure:
    """A panel per condition: what each replicate alone says, and the posterior that they make."""
    heights, levels = Heights.of(protein, Values.FRACTION, node, conditions), list(protein.levels)
    said = convert(traces.within(protein.messages(), node), heights.values)
    points, combined = heights.points, heights.of_level(heights.compared)
    flagged = set(points.loc[points["outlier"], levels].itertuples(index=False, name=None))
    dashes = dict(zip(traces.replicate_symbols(said["replicate"]), cycle(DASHES), strict=False))
    contents, labels = [], []
    for panel, condition in enumerate(conditions):
        colour, rows = colours[condition], said[said["condition"] == condition]
        curves = rows.groupby(levels, observed=True, sort=False)
        drawn: list[Trace] = []
        if curves.ngroups > MOST_BANDS:
            each = traces.many_lines(rows, "mean", "one replicate alone", colour, width=0.5)
            drawn.append(each | {"opacity": 0.25})
        else:
            for names, curve in curves:
                first, own = curve.iloc[0].to_dict(), style.OUTLIER if names in flagged else colour
                name = f"{curve_name(first, levels)} alone"
                dash = dashes[first["replicate"]]
                drawn.append(traces.band(curve, own, 0.08))
                drawn.append(traces.mean_line(curve, name, own, width=1.5, dash=dash))
        measured = points[points["condition"] == condition]
        drawn += _combined(combined[combined["condition"] == condition], condition, colour)
        contents.append((condition, drawn + measured_traces(measured, colours)))
        labels += pointers(measured, heights.limits, colours, panel)
    keys = [traces.key("combined", style.MUTED)]
    keys += [
        traces.key(f"rep. {name} alone", style.MUTED, dash=dash) for name, dash in dashes.items()
    ]
    if flagged:
        keys.append(traces.key("outlier", style.OUTLIER, symbol=traces.OUTLIER_SYMBOL))
    figure = traces.panels(contents, heights.title, keys=keys)
    figure["layout"]["annotations"] += labels
    return heights.frame(figure)


def _combined(rows: pd.DataFrame, name: str, colour: str) -> list[Trace]:
    if not rows["temperature"].is_unique:  # a curve for each peptide
        return [traces.mean_line(rows, name, colour, width=0.8)]
    return [traces.band(rows, colour, 0.2), traces.mean_line(rows, name, colour, width=2.8)]
