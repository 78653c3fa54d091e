"""Is this hit real? The difference between two conditions, and what each replicate says of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.protein import (
    MOST_BANDS,
    VALUE_TITLES,
    compared_level,
    curve_name,
    measured_traces,
    node_points,
    point_keys,
)
from meltscope.app.figures.style import Figure, Trace
from meltscope.model.core.conditions import Pair

if TYPE_CHECKING:
    from meltscope.model.explore.protein import Protein

DASHES = ("dash", "dot", "dashdot", "longdash", "longdashdot")


def difference(
    protein: Protein,
    pair: Pair,
    colours: Mapping[str, str],
    node: Mapping[str, str] | None = None,
) -> Figure:
    """Two curves against the one of the joint model, beside their difference with its 95% band."""
    condition, control = pair
    points = node_points(protein, node)
    points = points[points["condition"].isin(pair)]
    gap = protein.difference(condition, control, within=node or None)
    joint = protein.joint(condition, control, within=node or None)
    both = protein.conditions(condition, control, within=node or None)
    models = [traces.band(joint, style.INK, 0.1)]
    models += [traces.mean_line(both[both["condition"] == n], n, colours[n]) for n in pair]
    models.append(traces.mean_line(joint, "joint model", style.INK, width=2, dash="dash"))
    colour = colours[condition]
    change = [
        traces.band(gap, colour, 0.2),
        traces.mean_line(gap, f"{condition} − {control}", colour),
    ]
    figure = traces.panels(
        [
            ("One curve or two?", models + measured_traces(points, "value", colours)),
            ("Difference", change),
        ],
        [
            VALUE_TITLES[protein.options.scaling],
            style.escape(f"{condition} − {control} (same units)"),
        ],
        keys=[traces.key("joint model", style.INK, dash="dash"), *point_keys(points, colours)],
    )
    figure["layout"]["shapes"] = [style.rule(y=0, xref="x2 domain", yref="y2")]
    return figure


def messages(
    protein: Protein,
    conditions: list[str],
    colours: Mapping[str, str],
    node: Mapping[str, str] | None = None,
) -> Figure:
    """A panel per condition: what each replicate alone says, and the posterior that they make."""
    said = traces.within(protein.messages(), node or {})
    posteriors = traces.within(protein.posteriors(), node or {})
    points = node_points(protein, node)
    levels = list(protein.levels)
    flagged = set(points.loc[points["outlier"], levels].itertuples(index=False, name=None))
    parent = compared_level(protein, node)
    replicates = traces.replicate_symbols(said["replicate"])
    dashes = {name: DASHES[index % len(DASHES)] for index, name in enumerate(replicates)}
    contents = []
    for condition in conditions:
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
        drawn += _condition(posteriors[posteriors["level"] == parent], condition, colour)
        drawn += measured_traces(points[points["condition"] == condition], "value", colours)
        contents.append((condition, drawn))
    keys = [traces.key("combined", style.MUTED)]
    keys += [
        traces.key(f"rep. {name} alone", style.MUTED, dash=dash) for name, dash in dashes.items()
    ]
    if flagged:
        keys.append(traces.key("outlier", style.OUTLIER, symbol=traces.OUTLIER_SYMBOL))
    figure = traces.panels(contents, VALUE_TITLES[protein.options.scaling], keys=keys)
    # The band of a replicate that says next to nothing would squeeze all the rest.
    low, high = points["value"].min(), points["value"].max()
    figure["layout"]["yaxis"]["range"] = style.numbers(
        [low - 0.15 * (high - low), high + 0.15 * (high - low)]
    )
    return figure


def _condition(posteriors: pd.DataFrame, name: str, colour: str) -> list[Trace]:
    rows = posteriors[posteriors["condition"] == name]
    if not rows["temperature"].is_unique:  # a curve for each peptide
        return [traces.many_lines(rows, "mean", name, colour, width=0.8)]
    mean = traces.mean_line(rows, name, colour, width=2.8)
    return [traces.band(rows, colour, 0.2), mean]
