"""Fill the protein view. The next protein's is made while the user looks at this one."""

import json
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cachetools import TTLCache, cached
from dash import Input, Output, State, callback, set_props

from meltscope.app.figures import style
from meltscope.app.figures.scales import output_scales
from meltscope.app.pages.proteins import compounds, level_tree, numbers, toggled
from meltscope.app.pages.proteins.assay_views import view_of
from meltscope.app.pages.proteins.choices import TOGGLE_IDS
from meltscope.app.pages.proteins.tools import LOOK
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui.navigation import Route, analysis_colours, open_analysis, result_of
from meltscope.app.ui.open_protein import OpenProtein, open_protein
from meltscope.app.ui.selection import Selection
from meltscope.model.core.errors import InputError
from meltscope.model.explore.listing import listing, pair_at

# The protein's `id`, and how it is looked at: the inputs of `show_protein`.
Choices = dict[str, Any]
_KEPT_VIEWS, _KEPT_SECONDS = 48, 300


@callback(
    output={
        "title": Output("protein-title", "children"),
        "figure": Output("curves", "figure"),
        "below": Output("protein-below", "children"),
        "toggled": Output("protein-toggled", "children"),
        "variation": Output("protein-variation", "children"),
        "test": Output("protein-test", "children"),
        "tree": Output("protein-tree", "children"),
        "scales": Output("scales", "figure"),
        "no_scales": Output("protein-scales", "hidden"),
        "values": Output("protein-values", "children"),
        "as_fitted": Output("protein-preview", "hidden"),
        "shown": Output("protein-shown", "data"),
    },
    inputs={
        "choices": {
            "id": Input("protein", "data"),
            "comparison": Input("protein-comparison", "data"),
            "opened": Input("node", "data"),
            "tab": Input("tab", "value"),
            "look": LOOK,
            "toggles": {name: Input(id, "value") for name, id in TOGGLE_IDS.items()},
        }
    },
    state={"route": State("route", "data")},
)
def show_protein(choices: Choices, route: Route) -> dict[str, Any]:
    if not level_tree.opened_node(choices["opened"], choices["id"]):
        choices = choices | {"opened": None}  # As it was read ahead.
    parts = _contents(open_analysis(route), route["key"], **choices) | {"shown": choices}
    for id, props in parts.pop("of_screen").items():  # An output would have to be on every page.
        set_props(id, props)
    return parts


@callback(
    Input("protein-shown", "data"),
    State("selection", "data"),
    State("route", "data"),
    prevent_initial_call=True,
)
def read_ahead(shown: Choices, stored: dict[str, Any], route: Route) -> None:
    with suppress(InputError):  # It is told if the user gets there.
        analysis = open_analysis(route)
        selection = Selection.of(analysis, stored)
        if (following := selection.after(result_of(analysis), shown["id"])) is not None:
            choices: Choices = shown | {"id": following, "opened": None}
            _contents(analysis, route["key"], **choices)


@cached(
    TTLCache(_KEPT_VIEWS, _KEPT_SECONDS),
    key=lambda *page, **choices: (*page, json.dumps(choices, sort_keys=True)),
    condition=threading.Condition(),
)
def _contents(
    analysis: Analysis,
    _page_key: str,
    *,
    id: str,
    comparison: int,
    opened: dict[str, Any] | None,
    tab: str,
    look: dict[str, Any],
    toggles: dict[str, Any],
) -> dict[str, Any]:
    """Kept under the page's key, which is new whenever a changed result rebuilds the page."""
    result = result_of(analysis)
    view = view_of(result)
    protein = open_protein(analysis, id, replace(result.options, **toggles))
    row = listing(result, comparison).loc[id].to_dict()
    node = level_tree.opened_node(opened, id)
    on_screen = OpenProtein(
        analysis, protein, row, pair_at(result, comparison), node, analysis_colours(analysis)
    )
    is_of_all = tab == compounds.TAB
    figure, below = (
        compounds.content(on_screen) if is_of_all else view.content(tab, on_screen, look)
    )
    draws_all = view.draws_all_conditions and not on_screen.has_too_many_to_draw
    drawn = None if draws_all else on_screen.pair
    scales = output_scales(protein, on_screen.colours, node, drawn)
    named = [row["name"], *on_screen.node_names, style.against(on_screen.pair)]
    return {
        "title": numbers.title(on_screen),
        "figure": style.titled(figure, *named, tab if tab != "curves" else None),
        "below": below,
        "toggled": toggled.before_and_after(on_screen),
        "variation": view.variation(on_screen),
        "test": numbers.test(on_screen),
        "of_screen": compounds.in_panel(on_screen, tab),
        "tree": level_tree.layout(on_screen),
        "scales": style.titled(scales, *named, "output-scales"),
        "no_scales": not (on_screen.fitted and protein.replicates["output_scale"].count()),
        "values": numbers.raw(on_screen),
        "as_fitted": not on_screen.previewed,
    }
