"""Two runs side by side: the hits gained and lost, and one protein's curves in each."""

from typing import Any

import pandas as pd
from dash import Input, Output, State, callback, ctx, dcc, html

from meltscope.app.figures import choices
from meltscope.app.pages.compare import side_by_side
from meltscope.app.pages.compare.compared import (
    Side,
    changes,
    finished_runs,
    likeliest_other,
    run_key,
)
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, analysis_url, dataset_url, navigate
from meltscope.app.ui.selection import Selection
from meltscope.model.explore.listing import pairs

MOST_ROWS = 1000
_SHOWN = {"changed": ("gained", "lost"), "kept": ("kept",), "all": ()}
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
    """The query may name the run `before` (DATASET.RUN.COMPARISON) and this run's `comparison`."""
    analyses = finished_runs(analysis)
    position = query.get("comparison", Selection.of(analysis, query["selection"]).comparison)
    after = Side.of(f"{run_key(analysis)}.{position}")
    if "before" in query:
        before = Side.of(query["before"])
    elif other := likeliest_other(analysis, list(analyses)):
        before = Side(other).matching(after)
    else:
        return _no_other_run(analysis, analyses)
    table = changes(before, after)
    scatter = choices.p_value_scatter(table)
    left = [
        _chooser(table["change"].value_counts()),
        ui.card(None, ui.graph(scatter, "p-values in both runs", height=240, id="compare-scatter")),
    ]
    return html.Div(
        [
            _head(before, after, analyses, table["change"].value_counts()),
            html.Div(left, className="stack"),
            side_by_side.layout(before, after, analyses.get(before.analysis, before.analysis.name)),
            dcc.Store("compare-sides", data=[before.key, after.key]),
        ],
        className="compare-page",
    )


def _no_other_run(analysis: Analysis, analyses: dict[Analysis, str]) -> html.Div:
    again = dataset_url(analysis.dataset_id, like=analysis.id)
    elsewhere = [
        html.Li(
            dcc.Link(
                label,
                href=analysis_url(analysis.dataset_id, analysis.id, "compare", before=run_key(x)),
            )
        )
        for x, label in analyses.items()
        if x != analysis
    ]
    state = ui.empty_state(
        "This data set has no other run",
        "Fit again, then come back to see which hits are gained and lost.",
        ui.link_button("Fit again with other options", again, "primary"),
    )
    others = ui.fold("Or compare with a run of another data set", html.Ul(elsewhere))
    return html.Div([state, others if elsewhere else None], className="no-other-run")


def _head(
    before: Side, after: Side, analyses: dict[Analysis, str], counts: pd.Series
) -> html.Section:
    def comparison(name: str, side: Side) -> html.Div:
        labels = dict(enumerate(map(" against ".join, pairs(side.result))))
        control = ui.dropdown(f"compare-{name}", labels, side.comparison)
        return html.Div(ui.field(name.capitalize(), control), hidden=len(labels) < 2)

    others = {run_key(analysis): label for analysis, label in analyses.items()}
    return ui.card(
        None,
        html.H1("Compare with"),
        ui.unlabelled(
            "The other run", ui.dropdown("compare-run", others, run_key(before.analysis))
        ),
        comparison("before", before),
        comparison("after", after),
        html.Div(
            [
                ui.stat(count, f"hit{'s' * (count != 1)} {change}")
                for change in ("gained", "lost", "kept")
                for count in [int(counts.get(change, 0))]
            ],
            id="compare-counts",
            className="stats push",
        ),
        className="compare-head",
    )


def _chooser(counts: pd.Series) -> html.Section:
    first = next(name for name, own in _SHOWN.items() if not own or counts.index.isin(own).any())
    labels = {"changed": "Changed", "kept": "Kept", "all": "All"}
    search = dcc.Input(id="compare-search", type="search", placeholder="Search", debounce=0.2)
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
        className="chooser",
    )


@callback(
    Input("compare-run", "value"),
    Input("compare-before", "value"),
    Input("compare-after", "value"),
    State("compare-sides", "data"),
    prevent_initial_call=True,
)
def choose_sides(other: str, position: int, own_position: int, keys: list[str]) -> None:
    before, after = Side.of(f"{other}.{position}"), Side(Side.of(keys[1]).analysis, own_position)
    if ctx.triggered_id != "compare-before":
        before = before.matching(after)
    query = {"before": before.key, "comparison": str(after.comparison)}
    navigate(analysis_url(after.analysis.dataset_id, after.analysis.id, "compare", **query))


@callback(
    Output("compare-rows", "rowData"),
    Output("compare-rows", "selectedRows"),
    Output("compare-more", "children"),
    Input("compare-show", "value"),
    Input("compare-search", "value"),
    State("compare-sides", "data"),
)
def list_rows(show: str, search: str | None, keys: list[str]) -> tuple[list, list, str]:
    """A search looks through every protein, whatever is being shown."""
    table = changes(*map(Side.of, keys))
    if search and search.strip():
        table = table[Selection(search=search).mask(table)]
    elif _SHOWN[show]:
        table = table[table["change"].isin(_SHOWN[show])]
    rows = table.head(MOST_ROWS)[[column["field"] for column in _COLUMNS]].replace(
        {"change": {"neither": ""}}
    )
    records = rows.reset_index(names="row").to_dict("records")
    more = f"The first {MOST_ROWS:,} of {len(table):,}. Search for others."
    return records, records[:1], more if len(table) > MOST_ROWS else ""
