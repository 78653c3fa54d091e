"""The first page: drop files, try the demo, or go back to a stored data set or analysis."""

from typing import Any

from dash import Input, callback, dcc, html
from flask import current_app

from meltscope.app.pages import damaged
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.damage import damaged_analyses, damaged_datasets
from meltscope.app.store.dataset import Dataset
from meltscope.app.store.demos import DEMOS, FIRST_DEMO
from meltscope.app.store.limits import in_words
from meltscope.app.store.workspace import current_workspace
from meltscope.app.ui import components as ui
from meltscope.app.ui import job_bar, uploading
from meltscope.app.ui.links import link
from meltscope.app.ui.navigation import analysis_url, dataset_url, navigate, refresh
from meltscope.app.ui.options_form import CHANCE_CHECK, in_brief
from meltscope.model.core.names import counted, listed

SOURCES = (
    "Proteome Discoverer, MaxQuant, FragPipe, DIA-NN, Spectronaut, isobarQuant or any table, as "
    "text, Excel, Parquet or RData. Drop all the files or folders of one experiment together, "
    "with its sample sheet if you have one."
)


def layout() -> html.Div:
    workspace = current_workspace()
    stored = [
        *(
            ui.card(None, damaged.entry(damage), className="stored")
            for damage in damaged_datasets(workspace)
        ),
        *map(_dataset, workspace.datasets()),
    ]
    limit = in_words(workspace.limits.upload_bytes)
    private = (
        "Your uploads are private to this browser and expire. "
        if current_app.config["DEMO"]
        else ""
    )
    other_demos = [
        ui.action(demo.label, "open-demo", key, "button quiet small")
        for key, demo in DEMOS.items()
        if key != FIRST_DEMO
    ]
    drop_zone = html.Div(
        [
            html.H2("Drop your thermal profiling files here"),
            html.P(SOURCES, className="hint"),
            ui.row(
                uploading.chooser("Choose files", "files", "primary"),
                uploading.chooser("Choose a folder", "folder"),
                ui.action("Try the simulated demo", "open-demo", FIRST_DEMO),
            ),
            ui.row("Other simulated demos:", *other_demos, className="hint"),
            *uploading.progress(),
            html.P(
                f"{private}Up to {limit}. Nothing leaves this server.",
                className="hint",
            ),
        ],
        className="drop-zone",
        **uploading.takes_files(),
    )
    intro = [
        html.H1("See which proteins your treatment shifts"),
        html.P(
            "Meltscope fits a curve of any shape to every replicate, points out the bad ones, "
            "and tests each protein for a change. It takes melting curves, 2D-TPP, dose series, "
            "PISA and IMPRINTS.",
            className="lead",
        ),
    ]
    heading = ui.row(
        html.H2("Your data sets"),
        uploading.chooser("Import a data set", "archive", "quiet small push"),
    )
    none_yet = html.P("None yet. Data sets and their analyses will be kept here.", className="hint")
    return html.Div(
        [
            html.Div(intro, className="intro"),
            drop_zone,
            heading,
            *stored,
            None if stored else none_yet,
            dcc.Store(id="open-demo"),
            dcc.Store(id="home-action"),
            dcc.Store(id="home-repair"),
        ],
        className="page home",
    )


def _dataset(dataset: Dataset) -> html.Section:
    summary = dataset.summary
    contents = "Its design needs your attention"
    if dataset.ready:
        contents = f"{counted(summary.ids, 'protein')} · {', '.join(summary.conditions)}"
    elif awaited := dataset.record.awaited:
        contents = f"Incomplete: the upload still lacks {listed(awaited, 2)}"
    export = ui.link_button("Export", link("archive", dataset.id), "quiet small", download=True)
    head = [
        dcc.Link(dataset.name, href=link("data", dataset.id), className="name clip"),
        html.Span("simulated data", className="badge") if dataset.simulated else None,
        html.Span(f"{contents} · {dataset.created:%d %b %Y}", className="hint clip"),
        html.Span(
            [export, *_manage(dataset, {"dataset": dataset.id}, " and all its analyses")],
            className="push",
        ),
    ]
    return ui.card(
        None,
        html.Div(head, className="entry"),
        *map(damaged.entry, damaged_analyses(dataset)),
        *map(_analysis, dataset.analyses()),
        className="stored",
    )


def _analysis(analysis: Analysis) -> html.Div:
    status = job_bar.rebuild_when_finished(analysis)
    badge = job_bar.live_status(
        analysis, status, f"badge {'warning' if status.finished else 'hit'}"
    )
    parts = [
        dcc.Link(
            analysis.name,
            href=analysis_url(analysis.dataset_id, analysis.id, "overview"),
            className="clip",
        ),
        None if status.state == "done" else badge,
        html.Span(CHANCE_CHECK, className="badge warning") if analysis.options.swap else None,
        html.Span(
            f"{in_brief(analysis.options)} · {analysis.created:%d %b, %H:%M}", className="hint clip"
        ),
        html.Span(
            _manage(analysis, {"dataset": analysis.dataset_id, "analysis": analysis.id}),
            className="push",
        ),
    ]
    return html.Div(parts, className="entry analysis")


def _manage(
    item: Dataset | Analysis, route: dict[str, str], with_it: str = ""
) -> list[html.Button]:
    name = item.name
    ask = ui.data(ask="New name", answer=name) | ui.aria(label=f"Rename {name}")
    confirm = ui.data(confirm=f"Delete “{name}”{with_it}? This cannot be undone.")
    confirm |= ui.aria(label=f"Delete {name}")
    return [
        ui.action("Rename", "home-action", route | {"do": "rename"}, "button quiet small", **ask),
        ui.action(
            "Delete",
            "home-action",
            route | {"do": "delete"},
            "button quiet small danger",
            **confirm,
        ),
    ]


@callback(Input("home-action", "data"), prevent_initial_call=True)
def manage(clicked: dict[str, Any]) -> None:
    route = clicked["value"]
    dataset = current_workspace().dataset(route["dataset"])
    item = dataset.analysis(route["analysis"]) if "analysis" in route else dataset
    if route["do"] == "rename":
        item.rename(clicked["answer"])
    else:
        item.delete()
    refresh()


@callback(Input("open-demo", "data"), prevent_initial_call=True)
def open_demo(clicked: dict[str, Any]) -> None:
    navigate(dataset_url(current_workspace().demo_dataset(clicked["value"]).id))
