"""The list of a whole screen, whose false discoveries are controlled as one."""

from dash import ClientsideFunction, Input, clientside_callback, dcc, html

from meltscope.app.assays.nouns import noun_of
from meltscope.app.assays.screen_answer import meaning_of_frequent_hitter
from meltscope.app.figures.screen.heatmap import effect_title
from meltscope.app.pages.overview import page as overview
from meltscope.app.pages.screen import grids
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, keep_in_address, result_of
from meltscope.app.ui.screen import screen_if_any
from meltscope.model.core.names import counted
from meltscope.model.core.result import HIT_Q_VALUE
from meltscope.model.explore.screen import DEGREES


def layout(analysis: Analysis, query: Query) -> html.Div:
    result = result_of(analysis)
    if (screen := screen_if_any(result)) is None:
        return overview.layout(analysis, query)
    hits, noun, words = screen.hits, noun_of(result), query.get("screen-search", "")
    responds = "frequent hitter: " + hits["responds_to"].astype("str") + " compounds"
    rows = hits.assign(
        comparison=hits["compound"].map(grids.comparisons(result, screen)),
        description=hits["id"].map(screen.proteins["description"]),
        frequent_hitter=responds.where(hits["frequent_hitter"], ""),
    )
    columns = [
        grids.link("name", noun.capitalize(), "proteins"),
        grids.link("compound", "Compound", "compound"),
        grids.number("effect", effect_title(screen), "+.2f"),
        grids.number("screen_q_value", "Screen’s q", ".2g"),
        grids.number("q_value", "Compound’s q", ".2g", 125),
        grids.text("frequent_hitter", "Caution", 1.5),
        grids.text("description", "What it is", 2.2),
        {"field": "id", "hide": True},
    ]
    search = dcc.Input(
        words, "search", id="screen-search", placeholder=f"{noun.capitalize()} or compound"
    )
    meanings = [
        "The compound’s q judges a change among that compound’s tests alone.",
        "The screen’s q judges it among all tests of all compounds.",
        "A shift beyond the measured range is given as its bound."
        if screen.unit == DEGREES
        else "",
        meaning_of_frequent_hitter(noun),
    ]
    return ui.page(
        f"The whole screen has {counted(len(hits), 'hit')}",
        grids.grid(
            "screen-hits",
            columns,
            rows,
            quickFilterText=words,
            includeHiddenColumnsInQuickFilter=True,
        ),
        html.P(" ".join(meanings), className="hint"),
        lead=f"Each row is a {noun} and a compound with a screen’s q of {HIT_Q_VALUE} or less. "
        f"Expect about one row in {1 / HIT_Q_VALUE:.0f} to be false.",
        actions=ui.unlabelled("Search", search, "screen-search"),
    )


keep_in_address("screen-search")
clientside_callback(
    ClientsideFunction("screen", "search"),
    Input("screen-search", "value"),
    prevent_initial_call=True,
)
