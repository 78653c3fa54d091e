"""The histogram of p-values, and the check that shows what chance gives."""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import Input, State, callback, dcc, html

from meltscope.app.assays.registry import presentation_of
from meltscope.app.figures import checks as figures
from meltscope.app.jobs import client as jobs
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui import components as ui
from meltscope.app.ui import job_bar
from meltscope.app.ui.navigation import Route, analysis_url, launch_fit, open_analysis, result_of
from meltscope.model.assays.registry import assay_of
from meltscope.model.core.names import counted
from meltscope.model.core.options import Options
from meltscope.model.core.result import HIT_Q_VALUE, Result, is_fitted, is_hit, whole_ids
from meltscope.model.explore.listing import pairs
from meltscope.model.prepare.swap import swappable

_TITLE = "How many hits does chance give?"
_TEST = ["condition", "control", "id"]


def layout(analysis: Analysis) -> html.Section:
    p_values = whole_ids(result_of(analysis).comparisons)["p_value"]
    if not p_values.count():
        waiting = not jobs.status(analysis).finished
        why = "The tests are under way." if waiting else "This analysis has no p-values."
        return ui.card(_TITLE, hint=why)
    swap = None if analysis.options.swap else swap_of(analysis)
    done = swap and job_bar.rebuild_when_finished(swap).state == "done"
    swapped = whole_ids(result_of(swap).comparisons)["p_value"] if swap and done else None
    return ui.card(
        _TITLE,
        ui.graph(figures.p_values(p_values, swapped), "Histogram of p-values", height=270),
        _verdict(analysis, swap),
        hint="Real shifts make a peak near zero. Elsewhere the bars should be flat or rise to one.",
    )


def swap_of(analysis: Analysis) -> Analysis | None:
    """The analysis that repeats this one as a check of chance. Outlier flags change no test."""

    def fitted_with(each: Analysis) -> tuple[Options, str]:
        options = replace(
            each.options, swap=False, ignore_findings=False, outlier_rule="otsu", outlier_cut=None
        )
        return options, each.record.experiment

    swaps = (each for each in Dataset(analysis.dataset_path).analyses() if each.options.swap)
    return next((swap for swap in swaps if fitted_with(swap) == fitted_with(analysis)), None)


def _verdict(analysis: Analysis, swap: Analysis | None) -> Any:
    if analysis.options.swap:
        return ui.notice("This analysis is itself the check: each of its hits is due to chance.")
    if swap is None and not _can_be_swapped(result_of(analysis)):
        text = f"The {_name(analysis)} needs two replicates of both conditions."
        return html.P(text, className="hint")
    if swap is None:
        text = assay_of(result_of(analysis)).chance_check_method
        start = ui.button(f"Run the {_name(analysis)}", "swap", "primary")
        return html.Div([start, html.Span(text, className="hint")], className="beside")
    status = jobs.status(swap)
    if not status.finished:
        return ui.notice("The check is running. Its count of hits will appear here.")
    if status.state != "done":
        again = ui.action("Try again", "job-retry", swap.id, "button small")
        return ui.notice(ui.row(status.error or "The check was cancelled.", again), kind="warning")
    return _outcome(analysis, swap)


def _name(analysis: Analysis) -> str:
    return assay_of(result_of(analysis)).chance_check.lower()


def _can_be_swapped(result: Result) -> bool:
    if not presentation_of(result).chance_needs_replicates:
        return True
    curves = result.replicates[is_fitted(result.replicates)]
    return bool(swappable(curves[["id", *result.levels]], pairs(result)))


def _outcome(analysis: Analysis, swap: Analysis) -> html.Div:
    """Like against like: only the IDs and comparisons that both analyses have tested."""
    real, chance = (
        whole_ids(result_of(each).comparisons).dropna(subset="p_value").set_index(_TEST)
        for each in (analysis, swap)
    )
    shared = real.index.intersection(chance.index)
    found = pd.DataFrame(
        {"swap": is_hit(chance.loc[shared]), "real": is_hit(real.loc[shared])}, shared
    )
    (hits, real_hits), left_out = found.sum(), len(real) - len(shared)
    by_pair = found.groupby(_TEST[:2], sort=False).sum()
    rows = [[" against ".join(pair), *counts] for pair, *counts in by_pair.itertuples()]
    return ui.notice(
        html.Strong(f"Chance gives {counted(hits, 'hit')}, against {real_hits:,}. "),
        f"Of its {len(chance):,} p-values, {ui.number((chance['p_value'] < 0.01).mean(), '.1%')} "
        "are below 0.01, where chance gives 1%. ",
        f"Neither count takes in {counted(left_out, 'test')} that cannot be balanced. "
        if left_out
        else None,
        dcc.Link("Open that analysis", href=analysis_url(swap.dataset_id, swap.id)),
        ui.table(["Comparison", "By chance", "As labelled"], rows) if len(rows) > 1 else None,
        kind="good" if hits <= HIT_Q_VALUE * real_hits else "warning",
    )


@callback(Input("swap", "n_clicks"), State("route", "data"), prevent_initial_call=True)
def start_swap(_: int, route: Route) -> None:
    analysis = open_analysis(route)
    options = replace(analysis.options, swap=True)
    launch_fit(
        route, options, name=f"{analysis.name}, {_name(analysis)}", like=analysis.id, stay=True
    )
