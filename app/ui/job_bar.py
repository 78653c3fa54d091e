"""The background callback that submits a fit and follows it, and the bar that shows its progress.

The queue owns the work, so a reload or a closed tab loses nothing: the next page follows again.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dash import Input, Output, State, callback, dcc, html, set_props

from meltscope.app.jobs import client as jobs
from meltscope.app.jobs.status import Status
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import (
    analysis_url,
    dataset_url,
    navigate,
    notify,
    open_analysis,
    open_dataset,
    refresh,
)
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options

Order = dict[str, Any]


def layout() -> html.Div:
    bar = [
        html.Span(id="job-text", role="status"),
        html.Progress(id="job-progress", max="1", value="0", **ui.aria(label="Progress")),
        ui.button("Cancel", "job-cancel", "small"),
    ]
    return html.Div(
        [
            *(dcc.Store(id=name) for name in ("job-order", "job-ended", "job-retry")),
            html.Div(bar, id="job-bar", className="job-bar", hidden=True),
            html.Div(id="job-stopped"),
        ]
    )


def swap_of(analysis: Analysis) -> Analysis | None:
    """The analysis that repeats this one with the balanced swap."""
    wanted = (replace(analysis.options, swap=True), analysis.record.experiment)
    others = (each for each in Dataset(analysis.path.parents[1]).analyses() if each != analysis)
    return next((r for r in others if (r.options, r.record.experiment) == wanted), None)


def watch(analysis: Analysis | None, order: Order | None) -> None:
    """Follow the analysis on screen, or its swap check, while it is unfinished."""
    candidates = [analysis, swap_of(analysis)] if analysis else []
    busy = next((each for each in candidates if each and not jobs.status(each).finished), None)
    if busy:
        waiting = busy == analysis and busy.result is None
        order = {
            "dataset": busy.dataset_id,
            "analysis": busy.id,
            "waiting": waiting,
            "at": time.time(),
        }
        set_props("job-order", {"data": order})
        set_props("job-text", {"children": describe(busy, jobs.status(busy))})
    elif order:
        set_props("job-order", {"data": None})
    set_props("job-bar", {"hidden": busy is None})
    set_props(
        "job-stopped", {"children": _stopped(analysis) if analysis and analysis.result else None}
    )


@callback(
    Output("job-ended", "data"),
    Input("job-order", "data"),
    background=True,
    interval=250,
    progress=[Output("job-text", "children"), Output("job-progress", "value")],
    prevent_initial_call=True,
)
def submit_and_follow(set_progress: Callable[[Any], None], order: Order | None) -> None:
    if not order:
        return
    try:
        analysis = open_analysis(order) if "analysis" in order else _submit(order)
        for status in jobs.follow(analysis):
            set_progress((describe(analysis, status), str(status.fraction)))
            if "analysis" in order and (status.finished or (order["waiting"] and analysis.result)):
                refresh()
                return
    except InputError as error:
        notify(str(error))


def _submit(order: Order) -> Analysis:
    dataset = open_dataset(order)
    like = dataset.analysis(order["like"]) if order.get("like") else None
    analysis = jobs.submit_fit(dataset, Options(**order["options"]), order.get("name"), like=like)
    if order.get("stay"):
        refresh()
    else:
        navigate(analysis_url(dataset.id, analysis.id, protein=order.get("protein")))
    return analysis


def describe(analysis: Analysis, status: Status) -> str:
    if status.state == "queued":
        turn = "is next in line" if status.place == 1 else f"is number {status.place} in line"
        return f"{analysis.name} {turn}."
    if status.finished:
        return f"{analysis.name}: {status.state}."
    left = status.seconds_left
    if left is None:
        return f"{analysis.name}: {status.stage}…"
    wait = f"{max(left, 1):.0f} s" if left < 90 else f"{left / 60:.0f} min"
    return f"{analysis.name}: {status.stage}, {status.fraction:.0%}. About {wait} left."


def waiting_page(analysis: Analysis) -> html.Div:
    """Stands in for every view of an analysis that has no fits."""
    status = jobs.status(analysis)
    if status.state == "failed":
        return ui.empty_state("The fit failed", status.error or "", *_ways_on(analysis))
    if status.state == "cancelled":
        return ui.empty_state(
            "This analysis was cancelled", "Nothing was fitted.", *_ways_on(analysis)
        )
    return ui.empty_state(
        "Fitting every protein",
        "The curves appear here as soon as they are fitted, and the hits follow. "
        "You can close this tab: the analysis carries on and is listed on the first page.",
    )


def _stopped(analysis: Analysis) -> html.Div | None:
    status = jobs.status(analysis)
    if status.state not in ("failed", "cancelled"):
        return None
    text = f"This analysis has fits but no tests. {status.error or 'It was cancelled.'}"
    return ui.notice(ui.row(text, *_ways_on(analysis, "small")), kind="warning")


def _ways_on(analysis: Analysis, size: str = "") -> list[Any]:
    return [
        ui.action("Try again", "job-retry", analysis.id, f"button primary {size}"),
        ui.link_button(
            "Change the options", dataset_url(analysis.dataset_id, like=analysis.id), size
        ),
    ]


@callback(Input("job-cancel", "n_clicks"), State("job-order", "data"), prevent_initial_call=True)
def cancel(_: int, order: Order | None) -> None:
    if order and "analysis" in order:
        jobs.cancel(open_analysis(order))


@callback(Input("job-retry", "data"), State("route", "data"), prevent_initial_call=True)
def retry(clicked: dict[str, Any], route: dict[str, Any]) -> None:
    jobs.retry(open_dataset(route).analysis(clicked["value"]))
    refresh()
