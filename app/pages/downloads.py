"""The downloads: the report, tables and a PDF of proteins. Clicks go to assets/export.js."""

from dataclasses import asdict
from typing import Any

from dash import dcc, html

from meltscope.app.assays.nouns import in_nouns, noun_of
from meltscope.app.assays.registry import presentation_of
from meltscope.app.export import screen
from meltscope.app.export.tables import MOST_DETAILED_CURVES, MOST_PAGES
from meltscope.app.jobs import client as jobs
from meltscope.app.pages.paper_figures import figure_card
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui import components as ui
from meltscope.app.ui.biology import biology_of, command_of
from meltscope.app.ui.links import link
from meltscope.app.ui.navigation import Query, analysis_url, keep_in_address, result_of
from meltscope.app.ui.selection import Selection, comparison_name, rows_to_export
from meltscope.model.core.names import counted
from meltscope.model.explore.screen import is_screen
from meltscope.model.stored.archive import ANALYSIS_FILE


def layout(analysis: Analysis, query: Query) -> html.Div:
    unfinished = jobs.status(analysis).state != "done"
    warning = "This analysis has fits but no tests yet, and so has whatever you download now."
    return ui.page(
        "Take the results away",
        ui.notice(warning, kind="warning") if unfinished else None,
        html.Div(
            [
                html.Div([figure_card(analysis, query), *_whole(analysis)], className="stack"),
                html.Div([_screen(analysis), _chosen(analysis, query)], className="stack"),
            ],
            className="export",
        ),
        lead="For any other plot, use Save in its corner.",
    )


def _whole(analysis: Analysis) -> list[html.Section]:
    biology: list[Any] = ["The report and the zip include Biology."]
    if biology_of(analysis) is None:
        url = analysis_url(analysis.dataset_id, analysis.id, "biology")
        opened = dcc.Link("open Biology", href=url)
        biology = ["The report and the zip lack Biology’s answers until you ", opened, "."]
    return [
        ui.card(
            "Report",
            ui.row(_button(analysis, "Download the report", "report.html", "primary")),
            html.P(biology, id="export-biology", className="hint"),
            hint="One file that opens offline: design, quality, hits, their curves, a methods "
            "paragraph with citations, and versions.",
        ),
        ui.card(
            "Reopen or repeat this analysis",
            html.Pre(command_of(analysis), id="command"),
            ui.row(
                _button(analysis, "Download its output as a zip", "results.zip"),
                _button(analysis, "Download the analysis", ANALYSIS_FILE),
            ),
            _inputs(analysis),
            hint="Run the command beside the original files. The zip holds what it writes, with "
            "exact names for R or Python, and any design file. The analysis is one file that "
            "reopens in any Meltscope: drop it on the first page.",
        ),
    ]


def _screen(analysis: Analysis) -> html.Section | None:
    result = result_of(analysis)
    if not is_screen(result):
        return None
    files = {
        "Matrix": (
            f"Each {noun_of(result)} with a hit, by compound",
            screen.WORKBOOK,
            screen.MATRIX,
        ),
        "Compounds": ("The targets of each, and those most like it", screen.COMPOUNDS),
        "All hits": ("The whole screen, judged as one list", screen.HITS),
    }
    rows = [
        [title, content, [_small(analysis, name, title) for name in names]]
        for title, (content, *names) in files.items()
    ]
    return ui.card(
        "The whole screen",
        ui.table(["What", "Content", "Download"], rows),
        hint="The xlsx file holds all three, and the q-values.",
    )


def _inputs(analysis: Analysis) -> html.Details | None:
    record = analysis.record
    if not record.checksums:
        return None
    made_by = [html.P("It was first made by:", className="hint"), html.Pre(record.command)]
    return ui.fold(
        "What it was made from",
        html.P("Each file’s checksum (SHA-256) changes if the file does.", className="hint"),
        html.Pre("\n".join(f"{digest}  {name}" for name, digest in record.checksums.items())),
        *(made_by if record.command else []),
    )


def _scopes(analysis: Analysis, selection: Selection) -> dict[str, str]:
    """The choices of which rows to take, each with its count."""
    result, stored = result_of(analysis), asdict(selection)
    comparison = comparison_name(analysis, selection.comparison)
    where = f" in {comparison}" if comparison else ""
    any_hits, hits, selected = (
        len(rows_to_export(analysis, scope, stored)[0] or ())
        for scope in ("hits", "comparison-hits", "selected")
    )
    scopes = {"all": f"All {counted(len(result.fits), noun_of(result))}"}
    if any_hits and comparison:
        scopes["hits"] = f"{any_hits:,} with a hit in any comparison"
    if hits:
        scopes["comparison-hits"] = counted(hits, "hit") + where
    if selection.is_filtered or selection.sort or comparison:
        scopes["selected"] = f"{selected:,} selected{where}"
    return scopes


def _chosen(analysis: Analysis, query: Query) -> html.Section:
    result, selection = result_of(analysis), Selection.of(analysis, query["selection"])
    noun = noun_of(result)
    scopes, scope = _scopes(analysis, selection), query.get("export-ids")
    if scope not in scopes:
        scope = "selected" if selection.is_filtered else "all"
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
    for name, meaning in presentation_of(result).tables.items():
        title = name.replace("_", " ").capitalize()
        buttons = [_small(analysis, f"{name}.{format}", title) for format in ("xlsx", "csv")]
        rows.append([title, in_nouns(meaning, result), buttons])
    return ui.card(
        "Tables and proteins",
        ui.field(
            f"Which {noun}s",
            ui.segmented("export-ids", scopes, scope),
            "Search, filter or paste genes under Explore to select your own. A selection "
            f"comes in the table’s order. A {noun} that was not fitted has a row with the reason.",
        ),
        ui.table(["What", "Content", "Download"], rows),
        html.P(
            "In xlsx every name is exact. In these CSV files a name that a spreadsheet would turn "
            "into a date, number or formula, such as SEPT2, gets a leading apostrophe.",
            className="hint",
        ),
    )


keep_in_address("export-ids")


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
