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

from meltscope.app.assays.effects import MEANINGS, Row
from meltscope.app.pages.projects import words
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
from meltscope.model.core.names import counted
from meltscope.model.core.result import HIT_Q_VALUE, is_hit
from meltscope.model.projects.verdicts import DIRECT, INDIRECT, NO_PROOF, UNCLEAR

ROWS_AT_ONCE = 40
_SHOWN = {
    "targets": "Targets",
    **{x: x.capitalize() for x in (DIRECT, INDIRECT, UNCLEAR)},
    "all": "All genes",
}
_VERDICTS = (
    "Direct: it responds in lysate. Indirect: it responds in cells, and lysate shows no such "
    "change, or only its amount changes. Unclear: the experiments cannot tell."
)
_CELLS = (
    "▲ and ▼ mark a hit in that experiment alone. Grey: measured, with no clear change. "
    f"An effect is a shift of the melting point in °C, or else in log₂: {MEANINGS['log2_change']} "
    f"Combined q: the share of targets this clear that are false. A target has {HIT_Q_VALUE} or less."
)


def layout(combined: Combined, query: Query) -> html.Div:
    targets, compound = combined.targets, combined.compound(query.get("compound"))
    heading, more = words.answer(targets, compound)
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
                    _compounds(combined, compound),
                    html.H1(heading),
                    html.P(more, className="answer"),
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


def _compounds(combined: Combined, compound: str) -> html.Div | None:
    if len(compounds := combined.targets.compounds) < 2:
        return None
    counts = combined.targets.hits["compound"].value_counts()
    labels = {x: f"{x} ({counted(counts.get(x, 0), 'target')})" for x in compounds}
    choice = ui.dropdown("targets-compound", labels, compound)
    return ui.unlabelled("Compound", choice, "comparison-choice")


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
    evidence, experiments = combined.targets.evidence, combined.targets.experiments
    columns = experiments[experiments["compound"] == compound].to_dict("records")
    own = evidence[(evidence["compound"] == compound) & evidence["gene"].isin(genes["gene"])]
    cells = {(row["gene"], *_column_of(row)): row for row in own.to_dict("records")}
    names = [column["experiment"] for column in columns]
    heads = [_head(column, names.count(column["experiment"]) > 1) for column in columns]
    rows = []
    for gene in genes.to_dict("records"):
        url = project_url(combined.project.id, "gene", gene=gene["gene"], compound=compound)
        contradiction = (
            " Its experiments disagree on the direction." if gene["contradicted"] else ""
        )
        row = [
            html.Th(dcc.Link(gene["gene"], href=url), scope="row"),
            html.Td(ui.number(gene["q_value"], ".2g"), className="nowrap"),
            *(_cell(cells.get((gene["gene"], *_column_of(column)))) for column in columns),
            html.Td(words.verdict_badge(gene["verdict"]) or "no target", className="nowrap"),
            html.Td(gene["reason"] + contradiction),
        ]
        rows.append(html.Tr(row))
    head = [html.Th(x, scope="col") for x in ("Gene", "Combined q", *heads, "Verdict", "Why")]
    return html.Table([html.Thead(html.Tr(head)), html.Tbody(rows)], className="table targets")


def _column_of(row: Row) -> tuple[str, str, str]:
    return row["experiment"], row["condition"], row["control"]


def _head(column: Row, has_several: bool) -> list[Any]:
    pair = f", {column['condition']} against {column['control']}" if has_several else ""
    return [html.Strong(column["experiment"]), html.Div(words.about_experiment(column) + pair)]


def _cell(row: Row | None) -> html.Td:
    if row is None:
        return html.Td(words.NOT_MEASURED, className="effect absent")
    if not row["q_value"] <= HIT_Q_VALUE:
        return html.Td(words.effect(row), className="effect")
    mark, way = ("▲", "more") if row["sign"] > 0 else ("▼", "less")
    kind = " amount" if row["change_of"] == "abundance" else ""
    return html.Td(f"{mark} {words.effect(row)}{kind}", className=f"effect {way}")
