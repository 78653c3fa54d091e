"""Where a project opens: what each compound binds, and the table of genes by experiments."""

from typing import Any

import pandas as pd
from dash import (
    Input,
    Output,
    State,
    callback,
    ctx,
    dcc,
    html,
)

from meltscope.app.assays import project_words
from meltscope.app.assays.effects import MEANINGS, Row
from meltscope.app.figures.projects.cells import (
    HIT,
    NOT_MEASURED,
    cells_of,
    columns_of,
    effect_text,
)
from meltscope.app.pages.projects import parts
from meltscope.app.pages.projects.combined import Combined
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import (
    Query,
    Route,
    keep_in_address,
    navigate,
    open_project,
    project_url,
)
from meltscope.model.core.result import is_hit
from meltscope.model.projects.verdicts import DIRECT, INDIRECT, NO_PROOF, UNCLEAR

ROWS_AT_ONCE = 40
_SHOWN = {
    "targets": "Targets",
    **{x: x.capitalize() for x in (DIRECT, INDIRECT, UNCLEAR)},
    "all": "All genes",
}
_VERDICTS = " ".join(
    f"{x.capitalize()}: {text[0].lower()}{text[1:]}" for x, text in project_words.MEANINGS.items()
)
_CELLS = (
    "▲ and ▼ mark a hit in that experiment alone. Grey: measured, with no clear change alone. "
    "“Amount”: it changes even before heating. "
    f"An effect is a shift of the melting point in °C, or else in log₂: {MEANINGS['log2_change']} "
    f"{project_words.MEANING_OF_TARGET}"
)


def layout(combined: Combined, query: Query) -> html.Div:
    targets, compound = combined.targets, combined.compound(query.get("compound"))
    heading, *more = project_words.answer(targets, compound)
    notes = [*combined.absences, *targets.notes]
    experiments = dcc.Link("Open Experiments", href=project_url(combined.project.id, "experiments"))
    has_targets = (targets.hits["compound"] == compound).any()
    shown = query.get("targets-show", "targets" if has_targets else "all")
    search = dcc.Input(
        query.get("targets-search"),
        id="targets-search",
        type="search",
        placeholder="Search all genes",
        debounce=0.2,
    )
    controls = ui.row(
        ui.unlabelled(
            "Show", ui.segmented("targets-show", _SHOWN, shown if shown in _SHOWN else "all")
        ),
        ui.unlabelled("Search all genes", search, "gene-search"),
    )
    return html.Div(
        [
            html.Header(
                [
                    parts.compound_choice("targets-compound", targets, compound),
                    html.H1(heading),
                    html.P(" ".join(more), className="answer"),
                    html.P(f"{_VERDICTS} {NO_PROOF}", className="hint"),
                ],
                id="answer",
            ),
            ui.notice(" ".join(notes), " ", experiments, kind="warning") if notes else None,
            ui.card(None, controls, html.P(_CELLS, className="hint"), html.Div(id="targets-table")),
            dcc.Store("targets-of", data=compound),
            dcc.Store("targets-from", data={"value": query.get("targets-from")}),
        ],
        className="page targets-page",
    )


keep_in_address("targets-show")
keep_in_address("targets-search")


@callback(Input("targets-compound", "value"), State("route", "data"), prevent_initial_call=True)
def choose_compound(compound: str, route: Route) -> None:
    navigate(project_url(route["project"], compound=compound))


@callback(
    Output("targets-table", "children"),
    Input("targets-show", "value"),
    Input("targets-search", "value"),
    Input("targets-from", "data"),
    State("targets-of", "data"),
    State("route", "data"),
)
def list_genes(
    shown: str, search: str | None, start: dict[str, Any], compound: str, route: Route
) -> list[Any]:
    """A search looks through every gene, whatever is being shown."""
    combined = Combined.of(open_project(route))
    genes = _chosen(combined, compound, shown, (search or "").strip())
    if genes.empty:
        return [html.P("None. Choose “All genes”, or search for another name.")]
    asked = str(start["value"]) if ctx.triggered_id in (None, "targets-from") else ""
    first = int(asked) if asked.isdecimal() and int(asked) < len(genes) else 0
    table = _table(combined, compound, genes.iloc[first : first + ROWS_AT_ONCE])
    return [html.Div(table, className="scrolls"), _pager(first, len(genes))]


def _chosen(combined: Combined, compound: str, shown: str, search: str) -> pd.DataFrame:
    genes = combined.targets.targets
    genes = genes[genes["compound"] == compound]
    if search:
        return genes[genes["gene"].str.contains(search, case=False, regex=False)]
    if shown == "all":
        return genes
    return genes[is_hit(genes) if shown == "targets" else genes["verdict"] == shown]


def _pager(first: int, count: int) -> html.Div:
    starts = {"Previous": max(first - ROWS_AT_ONCE, 0), "Next": first + ROWS_AT_ONCE}
    buttons = [
        ui.action(
            text, "targets-from", at, "button small", **ui.data(keeps=f'{{"targets-from": {at}}}')
        )
        for text, at in starts.items()
        if first != at < count
    ]
    last = min(first + ROWS_AT_ONCE, count)
    return ui.row(html.Span(f"{first + 1:,} to {last:,} of {count:,}", className="hint"), *buttons)


def _table(combined: Combined, compound: str, genes: pd.DataFrame) -> html.Table:
    columns = columns_of(combined.targets, compound)
    own = cells_of(combined.targets, columns)
    own = own[own["gene"].isin(genes["gene"])].to_dict("records")
    cells = {(cell["gene"], cell["column"]): cell for cell in own}
    heads = map(_head, columns.to_dict("records"))
    rows = []
    for gene in genes.to_dict("records"):
        url = project_url(combined.project.id, "gene", gene=gene["gene"], compound=compound)
        contradiction = (
            " Its experiments disagree on the direction." if gene["contradicted"] else ""
        )
        row = [
            html.Th(dcc.Link(gene["gene"], href=url), scope="row"),
            html.Td(ui.number(gene["q_value"], ".2g"), className="nowrap"),
            *(_cell(cells.get((gene["gene"], at))) for at in columns.index),
            html.Td(parts.verdict_badge(gene["verdict"]) or "no target", className="nowrap"),
            html.Td(gene["reason"] + contradiction),
        ]
        rows.append(html.Tr(row))
    head = [html.Th(x, scope="col") for x in ("Gene", "Combined q", *heads, "Verdict", "Why")]
    return html.Table([html.Thead(html.Tr(head)), html.Tbody(rows)], className="table targets")


def _head(column: Row) -> list[Any]:
    about = [column["assay"], column["material"], "" if column["counted"] else "not counted"]
    return [html.Strong(column["label"]), html.Div(", ".join(filter(None, about)))]


def _cell(cell: Row | None) -> html.Td:
    if cell is None:
        return html.Td(NOT_MEASURED, className="effect absent")
    in_full = effect_text(cell) or "no size"
    text, title = in_full.partition(" (")[0].removesuffix(" log₂"), f"{in_full}: {cell['state']}"
    if cell["state"] != HIT:
        return html.Td(text, className="effect", title=title)
    mark, way = ("▲", "more") if cell["sign"] > 0 else ("▼", "less")
    kind = " amount" if cell["change_of"] == "abundance" else ""
    return html.Td(f"{mark} {text}{kind}", className=f"effect {way}", title=title)
