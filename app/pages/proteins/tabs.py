"""The tabs of the protein view. Each gives the main figure and what stands below it."""

from dataclasses import replace
from typing import Any

from dash import Input, State, callback, html

from meltscope.app.figures import evidence, style
from meltscope.app.figures import protein as figures
from meltscope.app.pages.proteins import groups
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Place, launch_fit, open_analysis, result_of
from meltscope.app.ui.open_protein import OpenProtein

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


def content(tab: str, shown: OpenProtein, look: dict[str, Any]) -> Content:
    if tab == "curves" or not shown.fitted:
        return _curves(shown, look)
    views = {"difference": _difference, "replicates": _replicates, "groups": groups.content}
    return views[tab](shown)


def _curves(shown: OpenProtein, look: dict[str, Any]) -> Content:
    protein = shown.protein
    figure = figures.curves(protein, shown.colours, node=shown.node, **look)
    if not shown.fitted:
        return figure, ui.notice(f"Not fitted: {protein.status}.", kind="warning")
    if look["uploaded"]:
        return figure, _caption("Values as uploaded, before any normalisation or scaling.")
    steps = []
    if not protein.points["normalised"].equals(protein.points["uploaded"]):
        factors = shown.result.factors["removed"].any()
        steps.append("normalised, rid of hidden factors" if factors else "normalised")
    scaling = protein.options.scaling
    steps.append("not scaled" if scaling == "none" else f"scaled ({scaling.replace('-', ' ')})")
    return figure, _caption(
        f"Points as fitted: {' and '.join(steps)}. Lines: posterior means with 95% bands."
    )


def _difference(shown: OpenProtein) -> Content:
    if not shown.compared or not shown.pair:
        return style.message("This needs curves in both conditions. See the Curves tab."), None
    figure = evidence.difference(shown.protein, shown.pair, shown.colours, shown.within)
    return figure, _caption(
        "The joint model gives both conditions one curve; the test asks how much better two fit. "
        "Where the 95% band of the difference leaves zero, the conditions part."
    )


def _replicates(shown: OpenProtein) -> Content:
    protein, pair = shown.protein, shown.pair
    present = set(protein.points["condition"])
    conditions = [name for name in shown.colours if name in present and name in (pair or present)]
    if not conditions:
        return style.message("Neither condition has a curve. Choose another comparison."), None
    analyses = protein.points[["condition", "replicate"]].drop_duplicates()
    if shown.compared and pair:
        analyses = protein.evidence(*pair, within=shown.within or None)
    columns = {name: column for name, column in _EVIDENCE.items() if name in analyses}
    rows = (
        [
            f"{analysis['condition']} · {analysis['replicate']}",
            *(ui.number(analysis[name], spec) for name, (_, spec) in columns.items()),
            _exclusions(analysis, protein.id),
        ]
        for analysis in analyses.to_dict("records")
    )
    header = ["Replicate", *(label for label, _ in columns.values()), "Exclude, as a new run"]
    figure = evidence.messages(protein, conditions, shown.colours, shown.within)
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
    State("place", "data"),
    prevent_initial_call=True,
)
def exclude(clicked: dict[str, Any], id: str, place: Place) -> None:
    analysis = open_analysis(place)
    options, (condition, replicate, *only) = result_of(analysis).options, clicked["value"]
    name = " in ".join([f"{analysis.name} without {condition} · {replicate}", *only])
    options = replace(options, exclude=(*options.exclude, clicked["value"]))
    launch_fit(analysis.dataset_id, options, name=name, like=analysis.id, protein=id)
