"""The Export page's figures for a paper. assets/export.js adds the size and takes the clicks."""

from dash import ClientsideFunction, Input, Output, clientside_callback, html

from meltscope.app.assays.nouns import noun_of
from meltscope.app.export.paper import FORMATS
from meltscope.app.figures import panel, style, volcano
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, keep_in_address, result_of
from meltscope.app.ui.selection import Selection
from meltscope.model.explore.listing import listing, pair_at
from meltscope.model.explore.screen import is_screen


def figure_card(analysis: Analysis, query: Query) -> html.Section:
    result, selection = result_of(analysis), Selection.of(analysis, query["selection"])
    rows = listing(result, selection.comparison)
    picks = int(selection.mask(rows).sum()) if selection.is_filtered else None
    labelled, drawn = _what_is_shown(picks, "hits" if rows["hit"].any() else f"{noun_of(result)}s")
    volcanoes = {f"Volcano of {name}": effect for effect, name in volcano.effects_of(rows).items()}
    lines = [
        [title, labelled, _buttons(title, figure="volcano", effect=effect)]
        for title, effect in volcanoes.items()
    ]
    lines.append(["Panel", drawn, _buttons("Panel", figure="panel")])
    if is_screen(result):
        whole = "The heatmap of all comparisons"
        lines.insert(0, ["Screen", whole, _buttons("Screen", figure="screen")])
    against = style.against(pair_at(result, selection.comparison))
    return ui.card(
        "Figures for a paper" + f": {against}" * bool(against),
        html.Div(id="figure-size"),
        ui.table(["What", "Content", "Download"], lines),
        _order(query) if selection.names.strip() and not selection.set_name else None,
        hint="Choose the proteins and the comparison under Explore, say by pasting genes.",
    )


def _order(query: Query) -> html.Div:
    orders = {"pasted": "As pasted", "table": "As in the table"}
    order = "table" if query.get("panel-order") == "table" else "pasted"
    return ui.field("Order in the panel", ui.segmented("panel-order", orders, order))


keep_in_address("panel-order")


def _what_is_shown(picks: int | None, strongest: str) -> tuple[str, str]:
    """In the volcano's labels, and in the panel."""
    if picks is None:
        return "Names the strongest hits", f"The strongest {strongest}, up to {panel.STRONGEST}"
    selected = f"{picks:,} selected"
    return (
        f"Names the {'strongest hits of the ' * (picks > volcano.MOST_PICKS)}{selected}",
        f"The {f'first {panel.MOST_PROTEINS} of the ' * (picks > panel.MOST_PROTEINS)}{selected}",
    )


def _buttons(title: str, **asked: str) -> list[html.Button]:
    return [
        html.Button(
            format.upper(),
            className="button small",
            type="button",
            **ui.data(save=format, **asked),
            **ui.aria(label=f"{title} as {format.upper()}"),
        )
        for format in FORMATS
    ]


clientside_callback(
    ClientsideFunction("figures", "showSize"),
    Output("figure-size", "hidden"),
    Input("figure-size", "id"),
)
