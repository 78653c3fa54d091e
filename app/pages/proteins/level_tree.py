"""The tree of a deep design, such as peptides. Opening a node narrows the plots to it."""

import json
from typing import Any

import pandas as pd
from dash import html

from meltscope.app.assays import effects
from meltscope.app.figures.names import level_name
from meltscope.app.figures.traces import within
from meltscope.app.pages.proteins import choices
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query
from meltscope.app.ui.open_protein import OpenProtein
from meltscope.model.biology.peptides.names import node_of
from meltscope.model.core.result import Result, is_hit

_CURVE_LEVELS = ("condition", "replicate")


def opened_node(clicked: dict[str, Any] | None, id: str) -> dict[str, str]:
    """The path to the node last clicked, unless that was in another protein."""
    return dict(clicked["value"]["node"]) if clicked and clicked["value"]["id"] == id else {}


def asked_node(result: Result, id: str, query: Query) -> dict[str, Any] | None:
    """What a click on the node in the address would have stored, if the protein has it."""
    node = node_of(query["peptide"], result.extra_levels) if query.get("peptide") else {}
    node |= dict(zip(_CURVE_LEVELS, choices.list_in(query, "curve") or (), strict=False))
    if not node or within(result.replicates, {"id": id, **node}).empty:
        return None
    return {"value": {"id": id, "node": node}}


def _in_address(node: dict[str, str]) -> str:
    """The changes to the query from which `asked_node` gives this node back."""
    peptide = " · ".join(label for level, label in node.items() if level not in _CURVE_LEVELS)
    curve = [node[level] for level in _CURVE_LEVELS if level in node]
    return json.dumps({"peptide": peptide, "curve": curve or None})


def layout(on_screen: OpenProtein) -> list[Any] | None:
    extra = list(on_screen.result.extra_levels)
    if not extra or on_screen.protein.replicates.empty:
        return None
    hint = "Open one to plot it alone." + " The numbers are its own ΔTm and q." * bool(
        on_screen.pair
    )
    rows = _branch(on_screen, on_screen.protein.replicates, [*extra, *_CURVE_LEVELS], {})
    return [
        html.H2(f"{level_name(extra[0])} tree"),
        html.P(hint, className="hint"),
        html.Div(rows, className="tree"),
    ]


def _branch(
    on_screen: OpenProtein, curves: pd.DataFrame, levels: list[str], parent: dict[str, str]
) -> list[html.Button]:
    """A row for each child of `parent`, and under the open one its own children."""
    level, rows = levels[len(parent)], []
    flagged = curves["outlier"].fillna(False).groupby(curves[level], observed=True).any()
    tests = _tests(on_screen, parent, level)
    for name in dict.fromkeys([*(name for name in tests if name in flagged), *flagged.index]):
        has_outlier = flagged[name]
        node = parent | {level: str(name)}
        is_open, (numbers, hit) = on_screen.node.get(level) == name, tests.get(name, ("", False))
        clicked = parent if is_open else node
        rows.append(
            ui.action(
                on_screen.readable(level, str(name)),
                "node",
                {"id": on_screen.protein.id, "node": clicked},
                f"node{' is-hit' * hit}{' has-outlier' * bool(has_outlier)}",
                title=f"{level_name(level)} {name}{', with an outlier' * bool(has_outlier)}",
                style={"marginLeft": 14 * len(parent)},
                key=repr(node),
                **ui.data(numbers=numbers, keeps=_in_address(clicked)),
                **ui.aria(expanded=str(is_open).lower()),
            )
        )
        if is_open and len(node) < len(levels):
            rows += _branch(on_screen, curves[curves[level] == name], levels, node)
    return rows


def _tests(
    on_screen: OpenProtein, parent: dict[str, str], level: str
) -> dict[Any, tuple[str, bool]]:
    """For each child that was tested on its own: its numbers, and whether it is a hit.

    The strongest comes first.
    """
    if level not in on_screen.result.extra_levels:
        return {}
    tests = within(on_screen.tests, parent)
    tests = tests[tests["tested"] == level].sort_values("p_value")
    return {
        row[level]: (
            f"{effects.value(row, 'delta_tm')}  {ui.number(row['q_value'], '.2g'):>7}",
            bool(hit),
        )
        for row, hit in zip(tests.to_dict("records"), is_hit(tests), strict=True)
    }
