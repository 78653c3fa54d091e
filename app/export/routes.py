"""The downloads. A request may name the `ids` wanted (all, hits, selected) and the `selection`."""

from collections.abc import Iterator
from typing import Any

from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound as UnknownFile

from meltscope.app.dataset import Dataset
from meltscope.app.export import tables
from meltscope.app.export.report import report
from meltscope.app.export.results import zipped_results
from meltscope.app.export.spreadsheets import csv_for_spreadsheets
from meltscope.app.export.subject import Subject
from meltscope.app.pages.place import open_run, result_of
from meltscope.app.pages.selection import selected_ids
from meltscope.app.run import Run
from meltscope.app.storage import NotFound
from meltscope.model.errors import InputError

routes = Blueprint("export", __name__)
MOST_PAGES = 300
_FIGURE_BYTES = 20_000_000
_SIDES = (100, 3000)
_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "pdf": "application/pdf",
    "png": "image/png",
    "svg": "image/svg+xml",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}


@routes.errorhandler(InputError)
def refuse(error: InputError) -> tuple[dict[str, str], int]:
    return {"error": str(error)}, 404 if isinstance(error, NotFound) else 400


@routes.post("/export/figure.<any(svg, pdf, png):format>")
def figure(format: str) -> Response:
    """Takes {"figure", "width", "height"}: the plot as it stands in the browser, zoom included."""
    from meltscope.app.export.drawing import image  # It imports matplotlib.

    request.max_content_length = _FIGURE_BYTES
    asked = request.get_json()
    try:
        size = (min(max(asked[side], _SIDES[0]), _SIDES[1]) for side in ("width", "height"))
        return _attachment(image(asked["figure"], format, *size), f"figure.{format}")
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"This figure cannot be drawn ({error!r}).") from error


@routes.route("/export/<dataset>/<run>/<name>", methods=["GET", "POST"])
def download(dataset: str, run: str, name: str) -> Response:
    opened = open_run({"dataset": dataset, "run": run})
    asked = request.get_json() if request.is_json else request.args
    scope = asked.get("ids", "all")
    return _attachment(_content(opened, name, scope, asked.get("selection")), name)


def chosen_ids(run: Run, scope: str, selection: Any) -> list[str] | None:
    if scope == "hits":
        return list(result_of(run).hits["id"].unique())
    if scope not in ("all", "selected"):
        raise InputError("The IDs to export must be all, hits or selected.")
    return selected_ids(run, selection) if scope == "selected" else None


def _content(run: Run, name: str, scope: str, selection: Any) -> bytes | Iterator[bytes]:
    subject, ids = _subject(run), chosen_ids(run, scope, selection)
    match name.split("."):
        case ["report", "html"]:
            return report(subject).encode()
        case ["results", "zip"]:
            return zipped_results(subject)
        case ["results", "xlsx"]:
            return tables.workbook(subject, ids)
        case ["proteins", "pdf"]:
            from meltscope.app.export.booklet import booklet  # It imports matplotlib.

            ids = selected_ids(run, None) if ids is None else ids
            if len(ids) > MOST_PAGES:
                raise InputError(
                    f"A PDF takes {MOST_PAGES} proteins, and these are {len(ids):,}. "
                    "Choose the hits, or select fewer under Explore."
                )
            return booklet(subject, ids)
        case [table, "xlsx"] if table in tables.TABLES:
            return tables.sheet(subject.result, table, ids)
        case [table, "csv"] if table in tables.TABLES:
            parts = enumerate(tables.in_parts(subject.result, table, ids))
            return (csv_for_spreadsheets(part, header=not at) for at, part in parts)
        case _:
            raise UnknownFile


def _subject(run: Run) -> Subject:
    dataset = Dataset(run.path.parents[1])
    title = f"{dataset.name}, {run.name}"
    return Subject(run.experiment, result_of(run), run.command, title, dataset.simulated)


def _attachment(content: bytes | Iterator[bytes], name: str) -> Response:
    """The name is one of ours. The browser puts the user's own words in front of it."""
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(content, mimetype=_TYPES[name.rpartition(".")[2]], headers=headers)
