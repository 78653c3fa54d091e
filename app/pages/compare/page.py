"""Two analyses side by side: the hits gained and lost, and one protein's curves in each."""

from typing import Any

import pandas as pd
from dash import Input, Output, State, callback, ctx, dcc, html

from meltscope.app.figures import choices
from meltscope.app.pages.compare import side_by_side
from meltscope.app.pages.compare.compared import (
    ComparedAnalysis,
    analysis_key,
    changes,
    finished_analyses,
    likeliest_other,
)
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.links import link
from meltscope.app.ui.navigation import Query, analysis_url, dataset_url, keep_in_address, navigate
from meltscope.app.ui.selection import Selection
from meltscope.model.explore.listing import comparison_names

MOST_ROWS = 1000
_CHANGES_LISTED = {"changed": ("gained", "lost"), "kept": ("kept",), "all": ()}
_Q = {
    "type": "rightAligned",
    "width": 88,
    "valueFormatter": {"function": "params.value == null ? '' : d3.format('.2~g')(params.value)"},
}
_COLUMNS: list[dict[str, Any]] = [
    {"field": "name", "headerName": "Protein", "flex": 1, "tooltipField": "name"},
    {"field": "change", "headerName": "Hit", "width": 72},
    {"field": "q_value_first", "headerName": "q before", **_Q},
    {"field": "q_value_second", "headerName": "q after", **_Q},
]
_GRID = {
    "rowSelection": {"mode": "singleRow", "checkboxes": False, "enableClickSelection": True},
    "localeText": {"noRowsToShow": "None. Choose “All”, or search."},
}


def layout(analysis: Analysis, query: Query) -> html.Div:
    """The query may name `before` (DATASET.ANALYSIS.COMPARISON) and this one's `comparison`."""
    analyses = finished_analyses(analysis)
    after = ComparedAnalysis(analysis, Selection.of(analysis, query["selection"]).comparison)
    if "before" in query:
        before = ComparedAnalysis.of(query["before"])
    elif other := likeliest_other(analysis, list(analyses)):
        before = ComparedAnalysis(other).matching(after)
    else:
        return _no_other_analysis(analysis, analyses)
    table = changes(before, after)
    scatter = choices.p_value_scatter(table)
    left = [
        _chooser(table["change"].value_counts(), query, _downloads(before, after)),
        ui.card(
            None, ui.graph(scatter, "p-values in both analyses", height=240, id="compare-scatter")
        ),
    ]
    return html.Div(
        [
            _head(before, after, analyses, table),
            html.Div(left, className="stack"),
            side_by_side.layout(before, after, analyses.get(before.analysis, before.analysis.name)),
            dcc.Store("compare-keys", data=[before.key, after.key]),
        ],
        className="compare-page",
    )


def _no_other_analysis(analysis: Analysis, analyses: dict[Analysis, str]) -> html.Div:
    again = dataset_url(analysis.dataset_id, like=analysis.id)
    elsewhere = [
        html.Li(
            dcc.Link(
                label,
                href=analysis_url(
                    analysis.dataset_id, analysis.id, "compare", before=analysis_key(x)
                ),
            )
        )
        for x, label in analyses.items()
        if x != analysis
    ]
    state = ui.empty_state(
        "This data set has no other analysis",
        "Fit again, then come back to see which hits are gained and lost.",
        ui.link_button("Fit again with other options", again, "primary"),
    )
    others = ui.fold("Or compare with an analysis of another data set", html.Ul(elsewhere))
    return html.Div([state, others if elsewhere else None], className="no-other-analysis")


def _head(
    before: ComparedAnalysis,
    after: ComparedAnalysis,
    analyses: dict[Analysis, str],
    table: pd.DataFrame,
) -> html.Section:
    def comparison(name: str, compared: ComparedAnalysis) -> html.Div:
        labels = dict(enumerate(comparison_names(compared.result)))
        control = ui.dropdown(f"compare-{name}", labels, compared.comparison)
        return html.Div(ui.field(name.capitalize(), control), hidden=len(labels) < 2)

    others = {analysis_key(analysis): label for analysis, label in analyses.items()}
    return ui.card(
        None,
        html.H1("Compare with"),
        ui.unlabelled(
            "The other analysis",
            ui.dropdown("compare-other", others, analysis_key(before.analysis)),
        ),
        comparison("before", before),
        comparison("after", after),
        html.Div(_counts(table, after), id="compare-counts", className="stats push"),
        className="compare-head",
    )


def _counts(table: pd.DataFrame, after: ComparedAnalysis) -> list[html.Div]:
    """Peptides' hits are counted apart."""
    is_part = table["node"].astype(bool)
    whole, parts = (table.loc[rows, "change"].value_counts() for rows in (~is_part, is_part))
    stats = [
        ui.stat(count, f"hit{'s' * (count != 1)} {change}")
        for change in ("gained", "lost", "kept")
        for count in [int(whole.get(change, 0))]
    ]
    if is_part.any():
        change = f"+{parts.get('gained', 0):,} −{parts.get('lost', 0):,}"
        stats.append(ui.stat(change, f"{after.result.extra_levels[-1]} hits"))
    return stats


def _downloads(before: ComparedAnalysis, after: ComparedAnalysis) -> html.Div:
    links = [
        html.A(text, href=link("export", "changes", before.key, after.key, name), download="")
        for text, name in (("xlsx", "changes.xlsx"), ("CSV", "changes.csv"))
    ]
    return ui.row("Download every row:", *links, className="hint")


def _chooser(counts: pd.Series, query: Query, downloads: html.Div) -> html.Section:
    first = next(
        name for name, own in _CHANGES_LISTED.items() if not own or counts.index.isin(own).any()
    )
    labels = {"changed": "Changed", "kept": "Kept", "all": "All"}
    if query.get("compare-show") in labels:
        first = query["compare-show"]
    search = dcc.Input(
        query.get("compare-search"),
        id="compare-search",
        type="search",
        placeholder="Search",
        debounce=0.2,
    )
    return ui.card(
        None,
        ui.row(
            ui.unlabelled("Show", ui.segmented("compare-show", labels, first)),
            ui.unlabelled("Search all proteins", search, "search"),
        ),
        html.Div(
            ui.grid("compare-rows", _COLUMNS, height="100%", options=_GRID), className="id-table"
        ),
        html.P(id="compare-more", className="hint"),
        downloads,
        className="chooser",
    )


keep_in_address("compare-show")
keep_in_address("compare-search")


@callback(
    Input("compare-other", "value"),
    Input("compare-before", "value"),
    Input("compare-after", "value"),
    State("compare-keys", "data"),
    prevent_initial_call=True,
)
def choose_analyses(other: str, position: int, own_position: int, keys: list[str]) -> None:
    before, after = (
        ComparedAnalysis.of(f"{other}.{position}"),
        ComparedAnalysis(ComparedAnalysis.of(keys[1]).analysis, own_position),
    )
    if ctx.triggered_id == "compare-other":
        before = before.matching(after)
    query = {"before": before.key, "comparison": str(after.comparison)}
    navigate(analysis_url(after.analysis.dataset_id, after.analysis.id, "compare", **query))


@callback(
    Output("compare-rows", "rowData"),
    Output("compare-rows", "selectedRows"),
    Output("compare-more", "children"),
    Input("compare-show", "value"),
    Input("compare-search", "value"),
    State("compare-keys", "data"),
)
def list_rows(show: str, search: str | None, keys: list[str]) -> tuple[list, list, str]:
    """A search looks through every protein, whatever is being shown."""
    table = changes(*map(ComparedAnalysis.of, keys))
    if search and search.strip():
        table = table[Selection(search=search).mask(table)]
    elif _CHANGES_LISTED[show]:
        table = table[table["change"].isin(_CHANGES_LISTED[show])]
    rows = table.head(MOST_ROWS)[[column["field"] for column in _COLUMNS]].replace(
        {"change": {"neither": ""}}
    )
    records = rows.reset_index(names="row").to_dict("records")
    more = f"The first {MOST_ROWS:,} of {len(table):,}. Search for others."
    return records, records[:1], more if len(table) > MOST_ROWS else ""
