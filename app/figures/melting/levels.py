"""One protein: its measured points under the posterior of each level."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.melting.heights import MOST_BANDS, Heights, Values
from meltscope.app.figures.melting.points import (
    is_crowded,
    measured_traces,
    outlier_labels,
    point_keys,
    pointers,
)
from meltscope.app.figures.names import MOST_REPLICATES, level_name
from meltscope.app.figures.style import Figure, Trace
from meltscope.model.core.conditions import Pair
from meltscope.model.core.errors import InputError

if TYPE_CHECKING:
    from meltscope.model.assays.melting.protein.protein import MeltingProtein

_MELTED = 0.5
_DROP: dict[str, Any] = {"width": 1.2, "dash": "dot"}


def legible_levels(points: pd.DataFrame, levels: Sequence[str]) -> list[str]:
    """The levels to show at first: peptides or many replicates would hide the conditions."""
    replicates = points.groupby(["condition", "replicate"], observed=True).ngroups
    return (
        ["id", *levels]
        if len(levels) == 2 and replicates <= MOST_REPLICATES
        else ["id", "condition"]
    )


def curves(
    protein: MeltingProtein,
    colours: Mapping[str, str],
    *,
    values: str = Values.FRACTION,
    drawn_levels: Sequence[str] | None = None,
    apart: bool = False,
    node: Mapping[str, str] | None = None,
    conditions: Sequence[str] | None = None,
    melting_points: Mapping[str, float] | None = None,
    before: MeltingProtein | None = None,
) -> Figure:
    """Points with the posterior mean and 95% band of each of `drawn_levels` ("id" is the top).

    apart: gives each level a panel.
    node, conditions: narrow the plot, such as to one peptide.
    melting_points: by condition, to be marked on fractions.
    before: another fit of this protein, whose conditions are drawn dashed.
    """
    heights = Heights.of(protein, Values(values), node, conditions)
    points, compared = heights.points, heights.compared
    if points.empty:
        return style.message("This protein has no points to show.")
    wanted = {compared if each == "condition" else each for each in drawn_levels or ()}
    levels = [each for each in ("id", *protein.levels) if drawn_levels is None or each in wanted]
    if heights.curves.empty:
        levels = []
    # Bands over one another melt into grey, so a panel fills those of one level.
    filled = levels if apart else [compared] if compared in levels else levels[-1:]
    layers = {
        level: _level(heights, level, protein.levels, colours, filled=level in filled)
        for level in levels
    }
    keys = [traces.key("protein", style.INK, dash="dot")] * ("id" in levels)
    keys += point_keys(points, colours)
    if compared in layers:
        marks = melting_marks(heights, melting_points or {}, colours)
        earlier = Heights.of(before, heights.values, node, conditions) if before else None
        dashed = _before(earlier, colours) if earlier and earlier.is_like(heights) else []
        layers[compared] += marks + dashed
        keys += [melting_key()] * (bool(melting_points) and heights.values is Values.FRACTION)
        keys += [traces.key("before", style.MUTED, dash="dash")] * bool(dashed)

    measured = measured_traces(points, colours, joined=not levels)
    if apart and len(layers) > 1:
        contents = [(level_name(level), drawn + measured) for level, drawn in layers.items()]
    else:
        drawn = [trace for level in reversed(levels) for trace in layers[level]]
        bands, lines = ([x for x in drawn if ("fill" in x) == is_band] for is_band in (True, False))
        # A crowd of points would hide the curves; a few are hidden by them.
        contents = [("", bands + (measured + lines if is_crowded(points) else lines + measured))]
    figure = heights.frame(traces.panels(contents, heights.title, keys=keys))
    labels = figure["layout"]["annotations"]
    if len(contents) == 1:
        labels += outlier_labels(heights, protein.levels)
    if not heights.curves.empty:
        for panel in range(len(contents)):
            labels += pointers(points, heights.limits, colours, panel)
    return figure


def overview(
    protein: MeltingProtein,
    colours: Mapping[str, str],
    pair: Pair | None = None,
    node: Mapping[str, str] | None = None,
) -> Figure:
    """For a page without controls: the levels that stay legible, and the melting points."""
    is_many = not node and len(protein.replicates) > MOST_REPLICATES
    levels = ["condition", *["replicate"] * (not is_many)]
    try:
        melting_points = protein.melting_points(node).set_index("condition")["tm"].to_dict()
    except InputError:  # It was not fitted, or the node is in one condition only.
        melting_points = {}
    look: dict[str, Any] = {"drawn_levels": levels, "node": node, "conditions": pair}
    return curves(protein, colours, melting_points=melting_points, **look)


def melting_marks(
    heights: Heights, melting_points: Mapping[str, float], colours: Mapping[str, str]
) -> list[Trace]:
    """A dotted line from each condition's melting point down to the axis."""
    if heights.values is not Values.FRACTION:
        return []
    present, ends = set(heights.points["condition"]), [heights.limits[0], _MELTED]
    return [
        traces.line([tm, tm], ends, f"Tm of {name}", colours[name], **_DROP)
        | {"hovertemplate": f"Tm of {style.escape(name)}: {tm:.1f} °C<extra></extra>"}
        for name, tm in melting_points.items()
        if name in present and pd.notna(tm)
    ]


def melting_key() -> Trace:
    key = traces.key("Tm", style.MUTED)
    return key | {"line": key["line"] | _DROP}


def _before(heights: Heights, colours: Mapping[str, str]) -> list[Trace]:
    return [
        traces.mean_line(rows, f"{name}, before", colours[str(name)], width=1.8, dash="dash")
        for name, rows in heights.of_level(heights.compared).groupby("condition", observed=True)
    ]


def _level(
    heights: Heights, level: str, levels: Sequence[str], colours: Mapping[str, str], *, filled: bool
) -> list[Trace]:
    rows = heights.of_level(level)
    if rows.empty:
        return []
    if level == "id":
        band = traces.band(rows, style.INK, 0.1) if filled else traces.band_edges(rows, style.INK)
        return [band, traces.mean_line(rows, "protein", style.INK, width=1.6, dash="dot")]
    # A trace for each colour and not for each node: Plotly's time goes by the trace.
    groups = rows["condition"].to_numpy(dtype=object, na_value="")
    few = (np.diff(rows["temperature"].to_numpy()) <= 0).sum() < MOST_BANDS
    flagged, bold = _are_outliers(rows, heights.points, levels), level == heights.compared
    rows, drawn = rows[["temperature", "mean", "variance", "low", "high"]], []
    for outlier, condition in sorted(set(zip(flagged.tolist(), groups, strict=True))):
        own, colour = rows[(groups == condition) & (flagged == outlier)], colours.get(condition)
        look: dict[str, Any] = {"width": (2.6 if bold else 1) if few else 0.6}
        if outlier:
            colour, look = style.OUTLIER, {"width": 1.6 if few else 0.9, "dash": "dash"}
        name = condition if level == "condition" else f"{condition} {level}".strip()
        colour = colour or style.ACCENT
        if few and filled:
            drawn.append(traces.band(own, colour, 0.22 if bold else 0.14))
        mean = traces.mean_line(own, name, colour, **look)
        drawn.append(mean if few else mean | {"opacity": 0.4})
    return drawn


def _are_outliers(curves: pd.DataFrame, points: pd.DataFrame, levels: Sequence[str]) -> np.ndarray:
    if not points["outlier"].any():
        return np.zeros(len(curves), dtype=bool)
    outliers = pd.MultiIndex.from_frame(points.loc[points["outlier"], list(levels)])
    return pd.MultiIndex.from_frame(curves[list(levels)]).isin(outliers)
