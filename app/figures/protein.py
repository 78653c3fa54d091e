"""One protein: its measured points under the posterior of each level."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.style import Figure, Trace, escape
from meltscope.model.core.result import FITTED

if TYPE_CHECKING:
    from meltscope.model.explore.protein import Protein

# Past this many nodes on a level, bands would hide each other: only the means are drawn.
MOST_BANDS = 16
MOST_LABELS = 3
MOST_REPLICATES = 8
VALUE_TITLES = {
    "mean": "Soluble amount (curve’s mean = 1)",
    "median": "Soluble amount (curve’s median = 1)",
    "geometric-mean": "Soluble amount (curve’s geometric mean = 1)",
    "fold-change": "Soluble fraction (lowest temperature = 1)",
    "log": "Soluble amount (log, centred)",
    "none": "Soluble amount (uploaded units)",
}


def level_name(level: str) -> str:
    return "Protein" if level == "id" else level.replace("_", " ").capitalize()


def curve_name(row: Mapping[Any, Any], levels: Sequence[str]) -> str:
    return " · ".join(str(row[level]) for level in levels if pd.notna(row[level]))


def legible_levels(points: pd.DataFrame, levels: Sequence[str]) -> list[str]:
    """The levels to show at first: peptides or many replicates would hide the conditions."""
    replicates = points.groupby(["condition", "replicate"], observed=True).ngroups
    return (
        ["id", *levels]
        if len(levels) == 2 and replicates <= MOST_REPLICATES
        else ["id", "condition"]
    )


def curves(
    protein: Protein,
    colours: Mapping[str, str],
    *,
    drawn_levels: Sequence[str] | None = None,
    apart: bool = False,
    uploaded: bool = False,
    node: Mapping[str, str] | None = None,
    conditions: Sequence[str] | None = None,
) -> Figure:
    """Points with the posterior mean and 95% band of each of `drawn_levels` ("id" is the top).

    `apart` gives each level a panel; `node`, such as one peptide, narrows the plot to it,
    as `conditions` does to those.
    Posteriors are in fitted units, so `uploaded` values are drawn without them.
    """
    points = _of_conditions(node_points(protein, node), conditions)
    if points.empty:
        return style.message("This protein has no points to show.")
    compared = compared_level(protein, node)
    wanted = {compared if each == "condition" else each for each in drawn_levels or ()}
    levels = [each for each in ("id", *protein.levels) if drawn_levels is None or each in wanted]
    if uploaded or protein.status != FITTED:
        levels = []
    column = "uploaded" if uploaded else "value"
    title = VALUE_TITLES["none" if uploaded else protein.options.scaling]
    measured = measured_traces(points, column, colours, joined=not levels)

    posteriors = pd.DataFrame()
    if levels:
        posteriors = _of_conditions(traces.within(protein.posteriors(), node or {}), conditions)
    outliers = points.loc[points["outlier"], list(protein.levels)].drop_duplicates()
    layers = {
        each: _posterior(posteriors, each, protein.levels, colours, outliers, bold=each == compared)
        for each in levels
    }
    if apart and len(layers) > 1:
        contents = [(level_name(level), drawn + measured) for level, drawn in layers.items()]
    else:
        drawn = [trace for level in reversed(levels) for trace in layers[level]]
        contents = [("", sorted(drawn, key=lambda trace: "fill" not in trace) + measured)]

    keys = [traces.key("protein", style.INK, dash="dot")] if "id" in levels else []
    figure = traces.panels(contents, title, keys=keys + point_keys(points, colours))
    # In narrow panels or in numbers, labels would hide the points; the legend names the mark.
    if len(contents) == 1 and len(outliers) <= MOST_LABELS:
        figure["layout"]["annotations"] += _outlier_labels(points, column, protein.levels)
    return figure


def _of_conditions(table: pd.DataFrame, conditions: Sequence[str] | None) -> pd.DataFrame:
    """Rows above the conditions stay."""
    if conditions is None:
        return table
    return table[table["condition"].isna() | table["condition"].isin(conditions)]


def compared_level(protein: Protein, node: Mapping[str, str] | None) -> str:
    """The level that stands for the conditions: within one peptide, that peptide's own curves."""
    return [each for each in protein.levels[:-1] if each in ("condition", *(node or ()))][-1]


def node_points(protein: Protein, node: Mapping[str, str] | None = None) -> pd.DataFrame:
    points = traces.within(protein.points, node or {})
    return traces.flagged_points(points, protein.replicates, protein.levels)


def measured_traces(
    points: pd.DataFrame, column: str, colours: Mapping[str, str], *, joined: bool = False
) -> list[Trace]:
    symbols = traces.replicate_symbols(points["replicate"])
    crowded = len(points) > 400
    drawn = []
    for (outlier, condition, replicate), rows in points.groupby(
        ["outlier", "condition", "replicate"], observed=True
    ):
        name = f"{condition} · {replicate}" + (" (outlier)" if outlier else "")
        colour = style.OUTLIER if outlier else colours[str(condition)]
        if joined:
            drawn.append(
                traces.many_lines(rows, column, name, colour, width=0.5 if crowded else 1.2)
            )
        look: dict[str, Any] = {"symbol": symbols[str(replicate)]}
        if outlier:
            look = {"symbol": traces.OUTLIER_SYMBOL, "size": 9}
        if crowded:
            look |= {"size": 4, "opacity": 0.55, "line": {"width": 0}}
        drawn.append(traces.markers(rows, column, name, colour, **look))
    if points["wild"].any():
        ring = {"symbol": "circle-open", "size": 11 if crowded else 20, "line": {"width": 1.5}}
        drawn.append(
            traces.markers(points[points["wild"]], column, "wild point", style.OUTLIER, **ring)
        )
    return drawn


def point_keys(points: pd.DataFrame, colours: Mapping[str, str]) -> list[Trace]:
    keys = traces.replicate_keys(points, colours)
    if points["outlier"].any():
        keys.append(traces.key("outlier", style.OUTLIER, symbol=traces.OUTLIER_SYMBOL))
    if points["wild"].any():
        keys.append(traces.key("wild point", style.OUTLIER, symbol="circle-open"))
    return keys


def _posterior(
    posteriors: pd.DataFrame,
    level: str,
    levels: Sequence[str],
    colours: Mapping[str, str],
    outliers: pd.DataFrame,
    *,
    bold: bool,
) -> list[Trace]:
    rows = posteriors[posteriors["level"] == level]
    if rows.empty:
        return []
    if level == "id":
        mean = traces.mean_line(rows, "protein", style.INK, width=1.8, dash="dot")
        return [traces.band(rows, style.INK, 0.045), mean]
    # A trace for each colour and not for each node: Plotly's time goes by the trace.
    groups = rows["condition"].to_numpy(dtype=object, na_value="")
    few = (np.diff(rows["temperature"].to_numpy()) <= 0).sum() < MOST_BANDS
    flagged = np.zeros(len(rows), dtype=bool)
    if level == levels[-1] and len(outliers):
        flagged = pd.MultiIndex.from_frame(rows[list(levels)]).isin(
            pd.MultiIndex.from_frame(outliers)
        )
    rows, drawn = rows[["temperature", "mean", "variance"]], []
    for outlier, condition in sorted(set(zip(flagged.tolist(), groups, strict=True))):
        own, colour = rows[(groups == condition) & (flagged == outlier)], colours.get(condition)
        look: dict[str, Any] = {"width": (2.8 if bold else 1.1) if few else 0.6}
        if outlier:
            colour, look = style.OUTLIER, {"width": 1.6 if few else 0.9, "dash": "dash"}
        name = condition if level == "condition" else f"{condition} {level}".strip()
        colour = colour or style.ACCENT
        if few:
            drawn.append(traces.band(own, colour, 0.16 if bold else 0.07))
        mean = traces.many_lines(own, "mean", name, colour, **look)
        drawn.append(mean if few else mean | {"opacity": 0.4})
    return drawn


def _outlier_labels(
    points: pd.DataFrame, column: str, levels: Sequence[str]
) -> list[dict[str, Any]]:
    """Name each outlier beside its wild point, or where it lies furthest from the others."""
    if not points["outlier"].any():
        return []
    typical = points.groupby("temperature")[column].transform("median")
    ranked = points.take(np.lexsort((-(points[column] - typical).abs(), ~points["wild"])))
    furthest = ranked[ranked["outlier"]].drop_duplicates(list(levels))
    middle = points["temperature"].median()
    return [
        style.label(
            f"<b>{'wild point' if point['wild'] else 'outlier'}</b> "
            + escape(curve_name(point, ("condition", "replicate"))),
            point["temperature"],
            point[column],
            style.OUTLIER,
            xanchor="left" if point["temperature"] <= middle else "right",
            xshift=12 if point["temperature"] <= middle else -12,
            bgcolor="rgba(255,255,255,0.8)",
        )
        for point in furthest.to_dict("records")
    ]
