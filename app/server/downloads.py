"""The downloads. A request may name the `ids` wanted (all, hits, selected) and the `selection`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound as UnknownFile

from meltscope.app.assays.nouns import noun_of
from meltscope.app.assays.registry import presentation_of
from meltscope.app.export import screen, spreadsheets, tables
from meltscope.app.export.finished import FinishedAnalysis
from meltscope.app.export.report import report
from meltscope.app.export.results import saved_analysis, zipped_results
from meltscope.app.export.spreadsheets import csv_for_spreadsheets
from meltscope.app.export.tables import MOST_PAGES
from meltscope.app.pages.compare.compared import ComparedAnalysis, changes_for_export
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui.biology import answered, biology_of, command_of
from meltscope.app.ui.navigation import open_analysis, result_of
from meltscope.app.ui.selection import rows_to_export, selected_ids
from meltscope.model.biology import answers
from meltscope.model.core.conditions import Pair
from meltscope.model.core.errors import InputError
from meltscope.model.core.result import Result
from meltscope.model.stored.archive import ANALYSIS_FILE

routes = Blueprint("export", __name__)
_WHOLE_ANALYSIS = ("report.html", "results.zip", ANALYSIS_FILE, screen.WORKBOOK, *screen.CSV_FILES)
_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "meltscope": "application/octet-stream",
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}


@routes.get("/export/changes/<before>/<after>/changes.<any(csv, xlsx):format>")
def changes(before: str, after: str, format: str) -> Response:
    """The table of the Compare page."""
    table = changes_for_export(ComparedAnalysis.of(before), ComparedAnalysis.of(after))
    content = (
        csv_for_spreadsheets(table)
        if format == "csv"
        else spreadsheets.workbook({"changes": table})
    )
    return _attachment(content, f"changes.{format}")


@routes.route("/export/<dataset>/<analysis>/<name>", methods=["GET", "POST"])
def download(dataset: str, analysis: str, name: str) -> Response:
    opened = open_analysis({"dataset": dataset, "analysis": analysis})
    asked = request.get_json() if request.is_json else request.args
    scope = asked.get("ids", "all")
    return _attachment(_content(opened, name, scope, asked.get("selection")), name)


def _content(analysis: Analysis, name: str, scope: str, selection: Any) -> bytes | Iterator[bytes]:
    finished, (ids, pair) = _finished(analysis), rows_to_export(analysis, scope, selection)
    if pair and name not in _WHOLE_ANALYSIS:
        finished = replace(finished, result=_of_one_comparison(finished.result, pair))
    if scope == "selected" and not ids and name not in _WHOLE_ANALYSIS:
        noun = noun_of(finished.result)
        raise InputError(f"No {noun} is selected, so there is nothing to download.")
    match name.split("."):
        case ["report", "html"]:
            return report(finished).encode()
        case ["results", "zip"]:
            return zipped_results(finished)
        case ["analysis", "meltscope"]:
            return saved_analysis(finished)
        case ["results", "xlsx"]:
            return tables.workbook(finished, ids)
        case _ if name == screen.WORKBOOK:
            return screen.workbook(finished)
        case _ if name in screen.CSV_FILES:
            return csv_for_spreadsheets(screen.table(finished.result, name))
        case ["proteins", "pdf"]:
            from meltscope.app.export.booklet import booklet  # It imports matplotlib.

            ids = selected_ids(analysis, None) if ids is None else ids
            if len(ids) > MOST_PAGES:
                raise InputError(
                    f"A PDF takes {MOST_PAGES} proteins, and these are {len(ids):,}. "
                    "Choose the hits, or select fewer under Explore."
                )
            return booklet(finished, ids)
        case [table, "xlsx"] if table in presentation_of(finished.result).tables:
            return tables.sheet(finished.result, table, ids)
        case [table, "csv"] if table in presentation_of(finished.result).tables:
            parts = enumerate(tables.in_parts(finished.result, table, ids))
            return (csv_for_spreadsheets(part, header=not at) for at, part in parts)
        case [table, "csv"] if table in answers.FILES:
            return csv_for_spreadsheets(getattr(answered(analysis), table))
        case _:
            raise UnknownFile


def _of_one_comparison(result: Result, pair: Pair) -> Result:
    tests, detections = (
        table[(table["condition"] == pair[0]) & (table["control"] == pair[1])]
        for table in (result.comparisons, result.detections)
    )
    return replace(result, comparisons=tests, detections=detections)


def _finished(analysis: Analysis) -> FinishedAnalysis:
    dataset = Dataset(analysis.path.parents[1])
    title = f"{dataset.name}, {analysis.name}"
    command, biology = command_of(analysis), biology_of(analysis)
    return FinishedAnalysis(
        analysis.experiment,
        result_of(analysis),
        command,
        title,
        dataset.was_simulated(analysis.record.experiment),
        biology,
        dataset.origin_of(analysis),
    )


def _attachment(content: bytes | Iterator[bytes], name: str) -> Response:
    """The name is one of ours. The browser puts the user's own words in front of it."""
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(content, mimetype=_TYPES[name.rpartition(".")[2]], headers=headers)
