"""Ways of looking at a protein's levels, in any assay. None of them fits anything."""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import Input, dcc, html

from meltscope.app.figures.names import level_name
from meltscope.app.pages.proteins import choices
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query

# The controls, as keywords of the figure. A design may lack some.
LOOK = {
    "drawn_levels": Input("levels", "value", allow_optional=True),
    "apart": Input("panels", "value", allow_optional=True),
    "values": Input("values", "value", allow_optional=True),
}


def levels(query: Query, names: Sequence[str], legible: list[str]) -> html.Div:
    switches: list[Any] = [{"label": level_name(name), "value": name} for name in names]
    asked = choices.list_in(query, "levels")
    drawn = legible if asked is None else [name for name in names if name in asked]
    return ui.unlabelled(
        "Levels", dcc.Checklist(switches, drawn, id="levels", className="switches")
    )


def panels(query: Query) -> html.Div:
    return _choice(query, "panels", {0: "together", 1: "by level"}, "push")


def values(query: Query, labels: Mapping[Any, str], classes: str = "") -> html.Div:
    return _choice(query, "values", labels, classes)


def _choice(query: Query, id: str, labels: Mapping[Any, str], classes: str) -> html.Div:
    """The first is the default."""
    chosen = choices.one_of(query, id, labels, next(iter(labels)))
    return ui.unlabelled(id.capitalize(), ui.segmented(id, labels, chosen), classes)
