"""The open protein in all compounds of a screen: a tab, and the same in small beside the others."""

from typing import Any

import pandas as pd
from dash import ClientsideFunction, Input, clientside_callback, html

from meltscope.app.figures import style
from meltscope.app.figures.screen.ranked import ranked, ranked_effects
from meltscope.app.ui import components as ui
from meltscope.app.ui.open_protein import OpenProtein
from meltscope.app.ui.screen import has_many_comparisons, screen_if_any, short_names
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import pairs

TAB = "compounds"


def tabs(result: Result) -> dict[str, str]:
    return {TAB: "All compounds"} if has_many_comparisons(result) else {}


def panel(result: Result) -> html.Div | None:
    if not has_many_comparisons(result):
        return None
    label, config = "This protein in all compounds", {"displayModeBar": False}
    plot = ui.graph(None, label, height=170, id="ranked", config=config)
    parts = [html.H2("In all compounds"), plot, html.P(id="ranked-about", className="hint")]
    return html.Div(parts, id="protein-compounds")


def content(on_screen: OpenProtein) -> tuple[style.Figure, html.P]:
    text = f"{_count(on_screen)} Lines are 95% intervals. Click a dot to choose its compound."
    rows = ranked_effects(on_screen.all_tests, short_names(on_screen.result))
    if rows["side"].any():
        text += " A triangle is a bound: the shift lies beyond it."
    if left_out := len(pairs(on_screen.result)) - len(rows):
        text += f" Compounds without a value, and not drawn: {left_out:,}."
    return _figure(on_screen, is_small=False), html.P(text, className="hint")


def in_panel(on_screen: OpenProtein, tab: str) -> dict[str, dict[str, Any]]:
    """The properties of the `panel`'s parts, by their IDs."""
    if not has_many_comparisons(on_screen.result):
        return {}
    if tab == TAB:
        return {"protein-compounds": {"hidden": True}}
    figure = style.titled(_figure(on_screen, is_small=True), on_screen.row["name"], "all compounds")
    about = f"{_count(on_screen)} Hits are filled. The open compound has a ring. Click to choose."
    return {
        "protein-compounds": {"hidden": False},
        "ranked": {"figure": figure},
        "ranked-about": {"children": about},
    }


def frequent_hitter_badge(on_screen: OpenProtein) -> dict[str, str]:
    screen, id = screen_if_any(on_screen.result), on_screen.protein.id
    if screen is None or not screen.proteins["frequent_hitter"].get(id):
        return {}
    count = screen.proteins["responds_to"][id]
    return {f"frequent hitter: {count:,} of {len(screen.compounds):,} compounds": "warning"}


def _figure(on_screen: OpenProtein, *, is_small: bool) -> style.Figure:
    result = on_screen.result
    opened = pairs(result).index(on_screen.pair or pairs(result)[0])
    return ranked(on_screen.all_tests, short_names(result), opened, is_small=is_small)


def _count(on_screen: OpenProtein) -> str:
    tests: pd.DataFrame = on_screen.all_tests
    if not (tested := tests["q_value"].count()):
        return "It was not tested."
    return f"A hit in {tests['hit'].sum() or 'none'} of {tested:,} tested."


for _plot in ("ranked", "curves"):
    clientside_callback(
        ClientsideFunction("screen", "choose"), Input(_plot, "clickData"), prevent_initial_call=True
    )
