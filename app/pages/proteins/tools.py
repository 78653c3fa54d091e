"""Ways of looking at a protein's levels, in any assay. None of them fits anything."""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import Input, dcc, html

from meltscope.app.figures.names import level_name
from meltscope.app.ui import components as ui

# The controls, as keywords of the figure. A design may lack some.
LOOK = {
    "drawn_levels": Input("levels", "value", allow_optional=True),
    "apart": Input("panels", "value", allow_optional=True),
    "values": Input("values", "value", allow_optional=True),
}


def levels(names: Sequence[str], drawn: list[str]) -> html.Div:
    switches: list[Any] = [{"label": level_name(name), "value": name} for name in names]
    return ui.unlabelled(
        "Levels", dcc.Checklist(switches, drawn, id="levels", className="switches")
    )


def panels() -> html.Div:
    choice = ui.segmented("panels", {0: "together", 1: "by level"}, 0)
    return ui.unlabelled("Panels", choice, "push")


def values(labels: Mapping[Any, str], classes: str = "") -> html.Div:
    """The first is chosen."""
    return ui.unlabelled("Values", ui.segmented("values", labels, next(iter(labels))), classes)
