"""Which IDs were matched, where the sets come from, and the upload of further sets."""

import base64
from typing import Any

from dash import ClientsideFunction, Input, Output, State, callback, clientside_callback, dcc, html

from meltscope.app.pages.biology import parts
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.limits import MB, in_words
from meltscope.app.store.workspace import current_workspace
from meltscope.app.ui import components as ui
from meltscope.app.ui.biology import set_files
from meltscope.app.ui.navigation import Query, Route, open_analysis, refresh
from meltscope.model.biology.answers import Biology

LARGEST_UPLOAD = 20 * MB  # As text it must fit in one request.


def section(analysis: Analysis, biology: Biology, query: Query) -> list[Any]:
    rows = [
        [
            row["source"],
            f"{row['sets']:,}" if row["sets"] else "–",
            f"{row['ids']:,}",
            row["credit"] or "Supplied with the data",
            row["licence"],
            html.Span(row["date"], className="whole"),
        ]
        for row in biology.sources.to_dict("records")
    ]
    sources = ui.table(["Source", "Sets", "IDs", "Credit", "Licence", "Date"], rows)
    return [
        ui.card("Sources", parts.notes(biology, "annotation"), sources),
        ui.columns(uploads(analysis), _unmatched(analysis, biology)),
    ]


def uploads(analysis: Analysis) -> html.Section:
    files = [
        ui.row(
            html.Span(path.name),
            ui.action("Remove", "sets-remove", path.name, "button small danger"),
        )
        for path in set_files(analysis).dataset.set_files
    ]
    chooser = dcc.Upload("Add a file of sets", id="sets-file", disable_click=True)
    return ui.card(
        "Your own sets",
        *files,
        ui.row(html.Label(chooser, className="button file-chooser")),
        dcc.Store("sets-largest", data=LARGEST_UPLOAD),
        dcc.Store("sets-upload"),
        dcc.Store("sets-remove"),
        hint="For any organism: GMT, GAF, ComplexTAB or a table from UniProt, gzipped or not, up "
        f"to {in_words(LARGEST_UPLOAD)}. They stay with the data set and serve all its analyses.",
    )


def _unmatched(analysis: Analysis, biology: Biology) -> html.Section:
    ids = biology.annotation
    unmatched = ids.loc[(ids["gene"] == "") & (ids["sets"] == 0), ["id"]]
    column = {"field": "id", "headerName": "ID", "flex": 1}
    grid = ui.grid("unmatched-ids", [column], height=220, rowData=parts.records(unmatched))
    return ui.card(
        f"IDs without a gene or a set: {len(unmatched):,}",
        grid if len(unmatched) else None,
        ui.row(parts.download(analysis, "annotation", "Download every ID’s match")),
    )


clientside_callback(
    ClientsideFunction("biology", "upload"),
    Output("sets-upload", "data"),
    Output("sets-file", "contents"),
    Input("sets-file", "contents"),
    State("sets-file", "filename"),
    State("sets-largest", "data"),
    prevent_initial_call=True,
)


@callback(Input("sets-upload", "data"), State("route", "data"), prevent_initial_call=True)
def add(upload: dict[str, str], route: Route) -> None:
    content = base64.b64decode(upload["base64"])
    current_workspace().check_room(len(content))
    set_files(open_analysis(route)).add(upload["name"], content)
    refresh()


@callback(Input("sets-remove", "data"), State("route", "data"), prevent_initial_call=True)
def remove(clicked: dict[str, str], route: Route) -> None:
    set_files(open_analysis(route)).remove(clicked["value"])
    refresh()
