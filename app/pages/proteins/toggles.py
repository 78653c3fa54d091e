"""The toggles under the plot, which refit the protein on screen, and the refit of all like it."""

from dataclasses import replace
from typing import Any

from dash import Input, State, callback, html

from meltscope.app.pages.proteins import choices
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, Route, launch_fit, open_analysis, result_of
from meltscope.app.ui.options_form import control, is_unused
from meltscope.app.ui.selection import comparison_name

# What a new analysis takes over from the page, as the keywords of `fit_again`.
ON_SCREEN = {
    "toggles": {name: State(id, "value") for name, id in choices.TOGGLE_IDS.items()},
    "id": State("protein", "data"),
    "comparison": State("protein-comparison", "data"),
    "route": State("route", "data"),
}
_HINTS = {
    "lengthscales": "The width of a bend. With 2, replicates get their own.",
    "output_scales": "How far a replicate may stray. With one each, a bad one counts for less.",
    "scaling": "Brings all curves to one height. Mean suits most.",
}


def layout(analysis: Analysis, query: Query) -> html.Section:
    experiment = analysis.experiment
    options = choices.toggled(query, result_of(analysis).options, experiment)
    toggles = [
        html.Div(
            control(id, name, getattr(options, name), experiment, _HINTS[name]),
            hidden=is_unused(name, experiment),
        )
        for name, id in choices.TOGGLE_IDS.items()
    ]
    return ui.card(None, *toggles, className="toggles", **ui.aria(label="Try another model"))


def fit_again(
    without: list[str] | None = None,
    *,
    toggles: dict[str, Any],
    id: str,
    comparison: int,
    route: Route,
) -> None:
    """From a callback: a new analysis under the toggles, which opens on the same protein."""
    analysis = open_analysis(route)
    options = replace(result_of(analysis).options, **toggles)
    if without:
        options = replace(options, exclude=(*options.exclude, tuple(without)))
    opens = {"protein": id, "comparison": comparison_name(analysis, comparison)}
    launch_fit(route, options, like=analysis.id, **opens)


@callback(
    inputs={"_clicks": Input("refit", "n_clicks")},
    state={"on_screen": ON_SCREEN},
    prevent_initial_call=True,
)
def refit(_clicks: int, on_screen: dict[str, Any]) -> None:
    fit_again(**on_screen)
