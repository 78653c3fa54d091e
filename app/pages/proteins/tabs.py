"""The tabs of the protein view. Each gives the main figure and what stands below it."""

from dataclasses import replace
from typing import Any

import numpy as np
from dash import Input, State, callback, html

from meltscope.app.figures import evidence, style
from meltscope.app.figures import protein as figures
from meltscope.app.pages.proteins import groups
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Route, launch_fit, open_analysis, result_of
from meltscope.app.ui.open_protein import OpenProtein
from meltscope.app.ui.selection import comparison_name

Content = tuple[style.Figure, Any]
_EVIDENCE = {
    "weight": ("Weight in its condition", ".0%"),
    "statistic_without": ("Statistic without it", ".3g"),
    "p_value_without": ("p without it", ".2g"),
}


def labels(*, tested: bool, conditions: int) -> dict[str, str]:
    difference = {"difference": "Difference"} if tested else {}
    grouped = {"groups": "Groups"} if conditions > 2 else {}
    return {"curves": "Curves", **difference, "replicates": "Replicates", **grouped}


def content(tab: str, on_screen: OpenProtein, look: dict[str, Any]) -> Content:
    if tab == "curves" or not on_screen.fitted:
        return _curves(on_screen, look)
    contents = {"difference": _difference, "replicates": _replicates, "groups": groups.content}
    return contents[tab](on_screen)


def _curves(on_screen: OpenProtein, look: dict[str, Any]) -> Content:
    protein = on_screen.protein
    figure = figures.curves(protein, on_screen.colours, node=on_screen.node, **look)
    if not on_screen.fitted:
        return figure, ui.notice(ui.sentence(protein.status), kind="warning")
    if look["uploaded"]:
        return figure, _caption("Values as uploaded, before any normalisation or scaling.")
    steps = []
    fitted = protein.points.dropna(subset="normalised")
    if not np.allclose(fitted["normalised"], fitted["uploaded"], atol=0):
        factors = on_screen.result.factors["removed"].any()
        steps.append("corrected for run effects" if factors else "normalised")
    scaling = protein.options.scaling
    steps.append("not scaled" if scaling == "none" else f"scaled ({scaling.replace('-', ' ')})")
    return figure, _caption(
        f"Points as fitted: {' and '.join(steps)}. Lines: posterior means with 95% bands."
    )


def _difference(on_screen: OpenProtein) -> Content:
    if not on_screen.compared or not on_screen.pair:
        return style.message("This needs curves in both conditions. See the Curves tab."), None
    figure = evidence.difference(
        on_screen.protein, on_screen.pair, on_screen.colours, on_screen.within
    )
    return figure, _caption(
        "The joint model gives both conditions one curve; the test asks how much better two fit. "
        "Where the 95% band of the difference leaves zero, the conditions part."
    )


def _replicates(on_screen: OpenProtein) -> Content:
    protein, pair = on_screen.protein, on_screen.pair
    present = set(protein.points["condition"])
    conditions = [
        name for name in on_screen.colours if name in present and name in (pair or present)
    ]
    if not conditions:
        return style.message("Neither condition has a curve. Choose another comparison."), None
    replicates = protein.points[["condition", "replicate"]].drop_duplicates()
    if on_screen.compared and pair:
        replicates = protein.evidence(*pair, within=on_screen.within or None)
    columns = {name: column for name, column in _EVIDENCE.items() if name in replicates}
    rows = (
        [
            f"{replicate['condition']} · {replicate['replicate']}",
            *(ui.number(replicate[name], spec) for name, (_, spec) in columns.items()),
            _exclusions(replicate, protein.id),
        ]
        for replicate in replicates.to_dict("records")
    )
    header = ["Replicate", *(label for label, _ in columns.values()), "Exclude, as a new analysis"]
    figure = evidence.messages(protein, conditions, on_screen.colours, on_screen.within)
    caption = _caption("The less surely a replicate places the curve, the less it weighs.")
    return figure, [caption, ui.table(header, rows)]


def _exclusions(row: dict[Any, Any], id: str) -> list[html.Button]:
    labels = [str(row["condition"]), str(row["replicate"])]
    return [
        ui.action(
            text,
            "exclude",
            value,
            "button quiet small",
            **ui.aria(label=f"Exclude {' · '.join(labels)} {text}"),
        )
        for text, value in (("here", [*labels, id]), ("everywhere", labels))
    ]


def _caption(text: str) -> html.P:
    return html.P(text, className="hint")


@callback(
    Input("exclude", "data"),
    State("protein", "data"),
    State("protein-comparison", "data"),
    State("route", "data"),
    prevent_initial_call=True,
)
def exclude(clicked: dict[str, Any], id: str, comparison: int, route: Route) -> None:
    analysis = open_analysis(route)
    options, (condition, replicate, *only) = result_of(analysis).options, clicked["value"]
    name = " in ".join([f"{analysis.name} without {condition} · {replicate}", *only])
    options = replace(options, exclude=(*options.exclude, clicked["value"]))
    on_screen = {"protein": id, "comparison": comparison_name(analysis, comparison)}
    launch_fit(route, options, name=name, like=analysis.id, **on_screen)
