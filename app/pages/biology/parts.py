"""What the sections of the Biology page share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd
from dash import (
    ClientsideFunction,
    Input,
    Output,
    State,
    callback,
    clientside_callback,
    dcc,
    html,
    set_props,
)
from dash.exceptions import PreventUpdate

from meltscope.app.assays.nouns import in_nouns, noun_of
from meltscope.app.figures.biology.view import ROW_NAMES, View
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.biology import answered
from meltscope.app.ui.links import link
from meltscope.app.ui.navigation import (
    Query,
    Route,
    analysis_url,
    keep_in_address,
    open_analysis,
    result_of,
)
from meltscope.model.biology.answers import Biology
from meltscope.model.core.conditions import Pair
from meltscope.model.core.names import counted
from meltscope.model.explore.listing import pairs

_MOST_ROWS, _MOST_LINKS = 2000, 200
SomeView = TypeVar("SomeView", bound=View)


def worded_notes(analysis: Analysis, biology: Biology, question: str) -> list[str]:
    return [in_nouns(note, result_of(analysis)) for note in biology.notes[question]]


def notes(analysis: Analysis, biology: Biology, question: str) -> html.Div:
    said = [html.P(note) for note in worded_notes(analysis, biology, question)]
    return html.Div(said, className="biology-notes")


def download(analysis: Analysis, table: str, text: str = "Download CSV") -> Any:
    """`table` is one of `answers.FILES`."""
    url = link("export", analysis.dataset_id, analysis.id, f"{table}.csv")
    return ui.link_button(text, url, "small", download=True)


def text_column(name: str, header: str, share: float = 1) -> dict[str, Any]:
    """It wraps, so that no name is cut off."""
    wrapping = {"wrapText": True, "autoHeight": True, "cellClass": "wrapped"}
    return {"field": name, "headerName": header, "flex": share, "minWidth": 110, **wrapping}


def link_column(
    name: str, header: str, share: float = 1, *, peptide: bool = False
) -> dict[str, Any]:
    """A `text_column` whose text opens the row's protein (its `id`), or its `peptide`."""
    link = {"cellRenderer": "ProteinLink", "cellRendererParams": {"opensPeptide": peptide}}
    return text_column(name, header, share) | link


def protein_links(analysis: Analysis, names: Mapping[str, str]) -> list[Any]:
    """Names by ID, with commas between them. Each opens its protein."""
    shown: list[Any] = []
    for id, name in list(names.items())[:_MOST_LINKS]:
        url = analysis_url(analysis.dataset_id, analysis.id, "proteins", protein=id)
        shown += [", ", dcc.Link(name, href=url)]
    if len(names) > _MOST_LINKS:
        shown.append(f" and {len(names) - _MOST_LINKS:,} more")
    return shown[1:]


def open_on_click(plot: str) -> None:
    """At import: a click on a curve or dot of this graph opens what its `customdata` names,
    which is an ID, or an ID and a peptide. See `overlays.opening`."""
    clientside_callback(
        ClientsideFunction("biology", "open"), Input(plot, "clickData"), prevent_initial_call=True
    )


def number_column(name: str, header: str, style: str = ",", width: int = 80) -> dict[str, Any]:
    """`style` is a format of d3, such as ".2g"."""
    chosen = f"'{style}'"
    if style.endswith("g"):  # It would write five zeros after the point, which no column holds.
        chosen = f"params.value > 0 && params.value < 0.001 ? '.1e' : {chosen}"
    formatter = {"function": f"params.value == null ? '–' : d3.format({chosen})(params.value)"}
    shown = {"valueFormatter": formatter, "type": "rightAligned", "cellDataType": "number"}
    return {"field": name, "headerName": header, "width": width, **shown}


def records(table: pd.DataFrame) -> list[Mapping[Any, Any]]:
    """For a grid's rowData."""
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))


def clickable_grid(id: str, columns: list[dict[str, Any]], **props: Any) -> Any:
    """Listen to its `selectedRows`, which a click or the space bar sets."""
    one_row = {"mode": "singleRow", "checkboxes": False, "enableClickSelection": True}
    return ui.grid(id, columns, options={"rowSelection": one_row}, **props)


def clicked(selected_rows: list[dict[str, Any]] | None) -> dict[str, Any]:
    """The row of a `clickable_grid`. Without one, the callback ends here."""
    if not selected_rows:
        raise PreventUpdate
    return selected_rows[0]


def best_rows(
    analysis: Analysis,
    id: str,
    table: str,
    rows: pd.DataFrame,
    columns: list[dict[str, Any]],
    hint: str,
) -> html.Section:
    """A clickable grid of the first rows, with a search and the whole table's download."""
    if len(rows) > _MOST_ROWS:
        hint += f" These are the first {_MOST_ROWS:,} of {len(rows):,}; the download has all."
    searchable = [each | {"filter": "flex" in each} for each in columns]
    grid = clickable_grid(id, searchable, height=380, rowData=records(rows.head(_MOST_ROWS)))
    return ui.card(None, grid, html.P(hint, className="hint"), ui.row(download(analysis, table)))


def view_choice(id: str, titles: Sequence[str], query: Query) -> list[Any]:
    """A choice whose value is a position, and a place named ID-shown for a callback to fill."""
    positions = {str(position): position for position in range(len(titles))}
    choice = ui.dropdown(id, dict(enumerate(titles)), positions.get(query.get(id, ""), 0))
    shown = html.Div(id=f"{id}-shown")
    return [ui.unlabelled("Test", choice, "view-choice"), open_row_store(query), shown]


def open_row_store(query: Query) -> dcc.Store:
    """A section that calls `keep_open` has one of these. `view_choice` brings its own."""
    return dcc.Store("biology-open", data={name: query.get(name) for name in ROW_NAMES})


def keep_open(row: Mapping[Any, Any], names: Sequence[str] = ROW_NAMES) -> None:
    """From a callback: put these columns of a row in the address, for `view.named_row`."""
    set_props("biology-open", {"data": {name: row.get(name) for name in names}})


def connect_views(
    name: str,
    views_of: Callable[[Biology], Sequence[SomeView]],
    show: Callable[[Analysis, SomeView], Any],
    choose: Callable[[Analysis, SomeView, dict[str, Any]], Any],
) -> None:
    """At import: `show` fills the place of the `view_choice` NAME-view. It holds a grid NAME-rows,
    whose clicked row goes to `choose`, which fills NAME-detail. That row is kept in the address,
    and `show` gets it back as the view's `open_row`."""
    choice, page = f"{name}-view", State("route", "data")
    keep_in_address(choice)

    def opened(position: int, route: Route) -> tuple[Analysis, SomeView]:
        analysis = open_analysis(route)
        return analysis, views_of(answered(analysis))[position]

    @callback(
        Output(f"{choice}-shown", "children"),
        Input(choice, "value"),
        State("biology-open", "data"),
        page,
    )
    def show_view(position: int, asked: dict[str, str | None], route: Route) -> Any:
        analysis, view = opened(position, route)
        return show(analysis, replace(view, asked=asked))

    @callback(
        Output(f"{name}-detail", "children"),
        Input(f"{name}-rows", "selectedRows"),
        State(choice, "value"),
        page,
        prevent_initial_call=True,
    )
    def choose_row(chosen: list[dict[str, Any]] | None, position: int, route: Route) -> Any:
        keep_open(row := clicked(chosen))
        return choose(*opened(position, route), row)


def selection_bar() -> html.Div:
    """A section that calls `select` has one of these."""
    parts = [dcc.Store("biology-select"), html.Div(id="biology-selected")]
    return html.Div(parts, className="selection-bar")


def select(analysis: Analysis, ids: Sequence[str], title: str, pair: Pair | None = None) -> None:
    """From a callback: make these IDs the selection of every page, and say so."""
    changes: dict[str, Any] = {"names": "\n".join(ids), "set_name": title}
    if pair in (compared := pairs(result_of(analysis))):
        changes["comparison"] = compared.index(pair)
    links = [
        ui.link_button(label, analysis_url(analysis.dataset_id, analysis.id, tab), "small")
        for tab, label in (("proteins", "See their curves"), ("explore", "Explore them"))
    ]
    noun = noun_of(result_of(analysis))
    words = html.Span(f"Selected on every page: {counted(len(ids), noun)} of {title}.")
    set_props("biology-select", {"data": changes})
    set_props("biology-selected", {"children": ui.notice(ui.row(words, *links), kind="good")})


clientside_callback(
    ClientsideFunction("biology", "select"),
    Input("biology-select", "data"),
    prevent_initial_call=True,
)
clientside_callback(
    ClientsideFunction("biology", "keep"), Input("biology-open", "data"), prevent_initial_call=True
)
