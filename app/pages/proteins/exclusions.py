"""Leave a replicate out, of one protein or of all, as a new analysis."""

from dataclasses import replace
from typing import Any

from dash import Input, State, callback, html

from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Route, launch_fit, open_analysis, result_of
from meltscope.app.ui.selection import comparison_name

HEADING = "Exclude and refit"


def buttons(row: dict[Any, Any], id: str) -> list[html.Button]:
    labels = [str(row["condition"]), str(row["replicate"])]
    return [
        ui.action(
            text,
            "exclude",
            value,
            "button quiet small",
            **ui.aria(label=f"Exclude {' · '.join(labels)} {text}"),
        )
        for text, value in (("here", [*labels, id]), ("everywhere", labels))
    ]


@callback(
    Input("exclude", "data"),
    State("protein", "data"),
    State("protein-comparison", "data"),
    State("route", "data"),
    prevent_initial_call=True,
)
def exclude(clicked: dict[str, Any], id: str, comparison: int, route: Route) -> None:
    analysis = open_analysis(route)
    options, (condition, replicate, *only) = result_of(analysis).options, clicked["value"]
    name = " in ".join([f"{analysis.name} without {condition} · {replicate}", *only])
    options = replace(options, exclude=(*options.exclude, clicked["value"]))
    on_screen = {"protein": id, "comparison": comparison_name(analysis, comparison)}
    launch_fit(route, options, name=name, like=analysis.id, **on_screen)
