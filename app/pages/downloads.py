"""The downloads: the report, tables and a PDF of proteins. Clicks go to assets/export.js."""

from typing import Any

from dash import html

from meltscope.app.export.command import stored_command
from meltscope.app.export.tables import MOST_DETAILED_CURVES, MOST_PAGES, TABLES
from meltscope.app.jobs import client as jobs
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui import components as ui
from meltscope.app.ui.links import link
from meltscope.app.ui.navigation import Query, result_of
from meltscope.app.ui.selection import chosen_ids


def layout(analysis: Analysis, query: Query) -> html.Div:
    unfinished = jobs.status(analysis).state != "done"
    warning = "This analysis has fits but no tests yet, and so has whatever you download now."
    return ui.page(
        "Take the results away",
        ui.notice(warning, kind="warning") if unfinished else None,
        html.Div(
            [html.Div(_whole(analysis), className="stack"), _chosen(analysis, query)],
            className="export",
        ),
        lead="For a single plot, use Save in its corner: SVG, PDF or PNG.",
    )


def _whole(analysis: Analysis) -> list[html.Section]:
    return [
        ui.card(
            "Report",
            ui.row(_button(analysis, "Download the report", "report.html", "primary")),
            hint="One file that opens offline: design, quality, hits, their curves, a methods "
            "paragraph with citations, and versions.",
        ),
        ui.card(
            "Repeat this analysis",
            html.Pre(stored_command(analysis), id="command"),
            ui.row(_button(analysis, "Download its output as a zip", "results.zip")),
            hint="Run this beside the uploaded files. The zip holds what it writes, with exact "
            "names for R or Python, and the design file if there is one.",
        ),
    ]


def _chosen(analysis: Analysis, query: Query) -> html.Section:
    total = len(result_of(analysis).fits)
    hits, selected = (
        len(chosen_ids(analysis, x, query["selection"]) or ()) for x in ("hits", "selected")
    )
    scopes = {"all": f"All {total:,} IDs"}
    if hits:
        scopes["hits"] = f"{hits:,} with a hit"
    if 0 < selected < total:
        scopes["selected"] = f"{selected:,} selected"
    rows: list[list[Any]] = [
        [
            "Proteins",
            f"A page of curves for each, up to {MOST_PAGES}",
            _small(analysis, "proteins.pdf", "Proteins"),
        ],
        [
            "All tables",
            f"A sheet each; the last two for up to {MOST_DETAILED_CURVES:,} measured curves",
            _small(analysis, "results.xlsx", "All tables"),
        ],
    ]
    for name, meaning in TABLES.items():
        title = name.replace("_", " ").capitalize()
        rows.append(
            [title, meaning, [_small(analysis, f"{name}.{x}", title) for x in ("xlsx", "csv")]]
        )
    return ui.card(
        "Tables and proteins",
        ui.field(
            "Which IDs",
            ui.segmented("export-ids", scopes, "selected" if "selected" in scopes else "all"),
            "Search, filter or paste genes under Explore to select your own.",
        ),
        ui.table(["What", "Content", "Download"], rows),
        html.P(
            "In xlsx every name is exact. In these CSV files a name that a spreadsheet would turn "
            "into a date, number or formula, such as SEPT2, gets a leading apostrophe.",
            className="hint",
        ),
    )


def _small(analysis: Analysis, name: str, title: str) -> html.Button:
    format = name.rpartition(".")[2]
    text = format if format == "xlsx" else format.upper()
    return _button(analysis, text, name, "small", **ui.aria(label=f"{title} as {text}"))


def _button(analysis: Analysis, text: str, name: str, kind: str = "", **props: Any) -> html.Button:
    prefix = f"{Dataset(analysis.path.parents[1]).name} {analysis.name}"[:100]
    target = ui.data(
        download=link("export", analysis.dataset_id, analysis.id, name), name=f"{prefix} {name}"
    )
    return html.Button(text, className=f"button {kind}", type="button", **target, **props)
