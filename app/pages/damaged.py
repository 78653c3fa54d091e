"""The first page's rows for projects, data sets and analyses that cannot be opened."""

from typing import Any

from dash import Input, callback, html

from meltscope.app.jobs import client as jobs
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.damage import Damage, repair_analysis, repair_dataset
from meltscope.app.store.project import Project
from meltscope.app.store.workspace import current_workspace
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import refresh


def entry(damage: Damage) -> html.Div:
    item, name = damage.item, damage.name
    if isinstance(item, Analysis):
        route = {"dataset": item.dataset_id, "analysis": item.id}
        kind, repair, with_it = "analysis", "Fit again", ""
    elif isinstance(item, Project):
        route = {"project": item.id}
        kind, repair, with_it = "project", "", " but keep its data sets"
    else:
        route = {"dataset": item.id}
        kind, repair, with_it = "dataset", "Read its files again", " and all its analyses"
    confirm = ui.data(confirm=f"Delete “{name}”{with_it}? This cannot be undone.")
    confirm |= ui.aria(label=f"Delete {name}")
    delete = route | {"do": "delete"}
    actions = [
        ui.action(repair, "home-repair", route, "button small") if damage.repairable else None,
        ui.action("Delete", "home-action", delete, "button quiet small danger", **confirm),
    ]
    parts = [
        html.Strong(name),
        html.Span("cannot be opened", className="badge warning"),
        html.Span(damage.reason, className="hint"),
        html.Span(actions, className="push"),
    ]
    return html.Div(parts, className=f"entry {kind}")


@callback(Input("home-repair", "data"), prevent_initial_call=True)
def repair(clicked: dict[str, Any]) -> None:
    route = clicked["value"]
    dataset = current_workspace().dataset(route["dataset"])
    refresh()  # Even if the files cannot be read, the list has changed.
    if "analysis" in route:
        analysis = dataset.analysis(route["analysis"])
        repair_analysis(dataset, analysis)
        jobs.retry(analysis)
    else:
        repair_dataset(dataset)
    jobs.resume(dataset)
