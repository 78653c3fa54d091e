"""The plots that suit a protein's design."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from meltscope.app.figures import checks, style, traces
from meltscope.app.figures.response import doses, levels, marks, ratios
from meltscope.app.figures.response.changes import LEVELS, Changes
from meltscope.app.figures.sample_axis import has_doses, has_temperatures, sample_axis
from meltscope.app.figures.style import Figure
from meltscope.model.core.conditions import Pair

if TYPE_CHECKING:
    from meltscope.model.assays.response.protein import ResponseProtein

NOT_COMPARED = "This protein has too few points for this comparison."


def overview(
    protein: ResponseProtein,
    colours: Mapping[str, str],
    pair: Pair | None = None,
    _node: Mapping[str, str] | None = None,
) -> Figure:
    """Of one comparison, or of as many as the plot can hold."""
    changes = Changes.of(protein, pair)
    return whole(changes.with_levels(), colours) if changes else style.message(NOT_COMPARED)


def narrow(
    protein: ResponseProtein,
    colours: Mapping[str, str],
    pair: Pair | None = None,
    _node: Mapping[str, str] | None = None,
) -> Figure:
    """As `overview`, but a heatmap stands without its curves."""
    if not (changes := Changes.of(protein, pair)):
        return style.message(NOT_COMPARED)
    if has_doses(changes.points) and has_temperatures(changes.points):
        strongest = changes.strongest()
        return doses.heatmap(strongest.points, *strongest.effects)
    return whole(changes.with_levels(["condition"]), colours)


def whole(changes: Changes, colours: Mapping[str, str]) -> Figure:
    match has_doses(changes.points), has_temperatures(changes.points):
        case True, True:
            return doses.heatmap_and_curves(changes.strongest())
        case True, False:
            return doses.dose_curves(changes, colours)
        case False, True:
            return ratios.along_temperature(changes, colours)
    return ratios.differences(changes, colours)


def by_level(changes: Changes, colours: Mapping[str, str]) -> Figure:
    """A panel for each level, so that each has its bands. There is no room for a heatmap."""
    is_2d = has_doses(changes.points) and has_temperatures(changes.points)
    alone = [changes.with_levels([level]) for level in LEVELS]
    panels = [doses.curves_by_temperature(x) if is_2d else whole(x, colours) for x in alone]
    return levels.side_by_side(panels, changes.axis())


def at_dose(changes: Changes, dose: float, colours: Mapping[str, str]) -> Figure:
    """Along temperature, where a change of stability parts from one of abundance."""
    return ratios.along_temperature(changes.with_levels().at_dose(dose), colours)


def replicates(changes: Changes, colours: Mapping[str, str]) -> Figure:
    """Each one's points, joined, and no curve. With one point each there is nothing to join."""
    changes = changes.with_levels(["condition"])
    if not (has_doses(changes.points) or has_temperatures(changes.points)):
        return ratios.differences(changes, colours)
    across = sample_axis(changes.points)
    points = changes.points.assign(x=across.place(changes.points))
    strays, symbols = points[marks.is_stray(points)], traces.replicate_symbols(points["replicate"])
    drawn = checks.replicate_lines(points, "change", colours)
    drawn += marks.measured(strays, style.OUTLIER, symbols, size=11)
    return marks.plot(drawn, points, colours, across, changes.axis())
