"""The trees in words, the hits that they leave unexplained, and the near misses."""

from typing import Any

import pandas as pd
from dash import Input, State, callback, dcc, html, set_props

from meltscope.app.figures.biology import sets as figures
from meltscope.app.pages.biology import parts
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.biology import annotation_of, answered
from meltscope.app.ui.navigation import (
    Query,
    Route,
    analysis_url,
    navigate,
    open_analysis,
    result_of,
)
from meltscope.app.ui.selection import comparison_name
from meltscope.model.biology.answers import Biology
from meltscope.model.biology.rules.wording import NEAR_MISS_P_VALUE, classes_of, trees_in_words
from meltscope.model.explore.listing import pairs

_LISTS = {
    "unexplained_hits": (
        "Hits that no rule explains",
        "If the rules describe the intended targets, these are candidate off-targets.",
    ),
    "near_misses": (
        "Near misses",
        f"A rule expected these to be hits, and they have p ≤ {NEAR_MISS_P_VALUE}.",
    ),
}


def section(analysis: Analysis, biology: Biology, query: Query) -> list[Any]:
    worded = trees_in_words(biology.rules, result_of(analysis).assay)
    notes = parts.notes(analysis, biology, "rules")
    if not worded:
        return [ui.card("No rules", notes)]
    trees = [_tree(tree, biology.rule_scores) for tree in worded]
    return [
        notes,
        parts.selection_bar(),
        *trees,
        html.Div(_detail(analysis, biology, query.get("rule")), id="rule-detail"),
        ui.columns(*(_proteins(analysis, name, getattr(biology, name)) for name in _LISTS)),
        ui.row(parts.download(analysis, "rules", "Download the rules")),
        dcc.Store("rule-chosen"),
        parts.open_row_store(query),
    ]


def _tree(tree: dict[str, Any], scores: pd.DataFrame) -> html.Section:
    figure = figures.held_out_score(scores[scores["question"] == tree["question"]])
    score = ui.graph(figure, "Real against shuffled labels", height=150)
    return ui.card(
        tree["title"],
        html.Div([_branches(tree["rules"]), score], className="rules"),
        hint="A protein’s score is the sum of its rules’ weights. Stability is how often a rule "
        "is found again in four fifths of the proteins. Click a rule to list and select its "
        "proteins.",
    )


def _branches(rules: list[dict[str, Any]]) -> html.Ul | None:
    items = [html.Li([*_rule(rule), _branches(rule["below"])]) for rule in rules]
    return html.Ul(items, className="rule-tree") if items else None


def _rule(rule: dict[str, Any]) -> list[Any]:
    name = f"{rule['question']}-{rule['number']}"
    numbers = f"weight {ui.number(rule['weight'], '+.2f')} · stability {rule['stability']:.0%}"
    return [
        ui.action(rule["words"], "rule-chosen", name, "rule-words"),
        html.Span(numbers, className="badge"),
        html.P(rule["verdict"], className="hint"),
    ]


def _named(table: pd.DataFrame, name: str | None) -> pd.DataFrame:
    """The rows of the rule that has this name in the address, such as hit-1."""
    question, _, number = (name or "").partition("-")
    return table[(table["question"] == question) & (table["number"].astype("str") == number)]


def _detail(analysis: Analysis, biology: Biology, name: str | None) -> html.Section | None:
    if (rule := _named(biology.rules, name)).empty:
        return None
    covered, names = _named(biology.rule_proteins, name), annotation_of(analysis).proteins["name"]
    classes = classes_of(result_of(analysis).assay)[rule["question"].item()]
    favoured, other = classes if rule["weight"].item() > 0 else classes[::-1]
    groups = {favoured: covered["agrees"], other: ~covered["agrees"]}
    lists = [
        html.P(
            [
                html.Strong(f"{title.capitalize()} ({len(ids):,}): "),
                *parts.protein_links(analysis, names[ids].to_dict()),
            ],
            className="hint",
        )
        for title, rows in groups.items()
        if len(ids := covered.loc[rows, "id"])
    ]
    return ui.card(f"If a protein {rule['rule'].item()}", *lists)


def _proteins(analysis: Analysis, name: str, table: pd.DataFrame) -> html.Section | None:
    title, hint = _LISTS[name]
    if table.empty:
        return None
    columns = [
        parts.text_column("gene", "Protein"),
        parts.text_column("condition", "Condition"),
        parts.text_column("direction", "Direction"),
        parts.number_column("p_value", "p", ".2~g"),
        parts.number_column("q_value", "q", ".2~g"),
    ]
    return ui.card(
        f"{title}: {len(table):,}",
        parts.clickable_grid(f"rules-{name}", columns, height=260, rowData=parts.records(table)),
        ui.row(parts.download(analysis, name)),
        hint=f"{hint} Click one to open it.",
    )


@callback(Input("rule-chosen", "data"), State("route", "data"), prevent_initial_call=True)
def choose_rule(clicked: dict[str, Any], route: Route) -> None:
    analysis, name = open_analysis(route), clicked["value"]
    biology = answered(analysis)
    rule, covered = _named(biology.rules, name), _named(biology.rule_proteins, name)
    set_props("rule-detail", {"children": _detail(analysis, biology, name)})
    parts.keep_open({"rule": name}, ["rule"])
    parts.select(analysis, covered["id"].tolist(), f"the rule that a protein {rule['rule'].item()}")


def open_protein(chosen: list[dict[str, Any]] | None, route: Route) -> None:
    for row in chosen or []:
        analysis = open_analysis(route)
        position = pairs(result_of(analysis)).index((row["condition"], row["control"]))
        where = {"protein": row["id"], "comparison": comparison_name(analysis, position)}
        navigate(analysis_url(analysis.dataset_id, analysis.id, **where))


for _name in _LISTS:
    callback(
        Input(f"rules-{_name}", "selectedRows"), State("route", "data"), prevent_initial_call=True
    )(open_protein)
