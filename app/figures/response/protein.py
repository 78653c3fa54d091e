"""The plot that suits a protein's design."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from meltscope.app.figures import style
from meltscope.app.figures.response import doses, ratios
from meltscope.app.figures.response.changes import Changes
from meltscope.app.figures.sample_axis import has_doses, has_temperatures
from meltscope.app.figures.style import Figure
from meltscope.model.core.conditions import Pair

if TYPE_CHECKING:
    from meltscope.model.explore.response_protein import ResponseProtein

NOT_COMPARED = "This protein has too few points for this comparison."


def response(protein: ResponseProtein, colours: Mapping[str, str], pair: Pair | None) -> Figure:
    """Of one comparison, or of as many as the plot can hold."""
    changes = Changes.of(protein, pair)
    if changes is None:
        return style.message(NOT_COMPARED)
    match has_doses(changes.points), has_temperatures(changes.points):
        case True, True:
            return doses.heatmap_and_curves(changes.only(next(iter(changes.effects))))
        case True, False:
            return doses.dose_curves(changes, colours)
        case False, True:
            return ratios.along_temperature(changes, colours)
    return ratios.differences(changes, colours)


def at_top_dose(protein: ResponseProtein, colours: Mapping[str, str], pair: Pair | None) -> Figure:
    """Along temperature, where a change of stability parts from one of abundance."""
    changes = Changes.of(protein, pair)
    if changes is None:
        return style.message(NOT_COMPARED)
    return ratios.along_temperature(changes.at_top_dose(), colours)
