"""Figures as files. A request may give a `width` and `height` in millimetres, and a `font_size`."""

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from flask import Blueprint, Response, request

from meltscope.app.export import screen
from meltscope.app.export.paper import FORMATS, Paper, file_name
from meltscope.app.figures.panel import MOST_PROTEINS
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui.navigation import open_analysis, result_of
from meltscope.app.ui.selection import Selection
from meltscope.model.core.errors import InputError
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import listing
from meltscope.model.explore.lookup import comparison_named, ids_named
from meltscope.model.explore.pasted_names import find_pasted

if TYPE_CHECKING:
    from meltscope.app.export.drawing.sheet import Sheet

routes = Blueprint("figures", __name__)
_FIGURE_BYTES = 20_000_000
_FORMAT = f"<any({', '.join(FORMATS)}):format>"
_TYPES = {"pdf": "application/pdf", "png": "image/png", "svg": "image/svg+xml"}


@routes.post(f"/export/figure.{_FORMAT}")
def plot_on_screen(format: str) -> Response:
    """Takes the `figure` as it stands in the browser, zoom included, and its `label` there."""
    from meltscope.app.export.drawing.figure import on_paper  # It imports matplotlib.

    request.max_content_length = _FIGURE_BYTES
    asked = request.get_json()
    try:
        sheet = on_paper(asked["figure"], asked_paper(asked))
        sheet.set_label(sheet.title or asked.get("label", ""))
        return _attachment(sheet, format)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"This figure cannot be drawn ({error!r}).") from error


@routes.route(
    f"/export/<dataset>/<analysis>/<any(volcano, panel, screen):kind>.{_FORMAT}",
    methods=["GET", "POST"],
)
def paper_figure(dataset: str, analysis: str, kind: str, format: str) -> Response:
    """Takes a `comparison`, `proteins` and an `effect`. The first two default to a `selection`.

    That is in the table's order, unless `order` is "pasted".
    """
    from meltscope.app.export.paper_figures import PaperFigures  # It imports matplotlib.

    opened = open_analysis({"dataset": dataset, "analysis": analysis})
    asked: Mapping[str, Any] = request.get_json() if request.is_json else request.args
    result, selection = result_of(opened), Selection.of(opened, asked.get("selection"))
    simulated = Dataset(opened.path.parents[1]).was_simulated(opened.record.experiment)
    if kind == "screen":
        return _attachment(screen.sheet(result, asked_paper(asked), simulated), format)
    comparison, ids = selection.comparison, None
    if "comparison" in asked:
        comparison = comparison_named(result, asked["comparison"])
    if names := asked.get("proteins"):
        ids = ids_named([names] if isinstance(names, str) else names, result.fits)
    elif selection.is_filtered:
        ids = selection.ids(result)
        if asked.get("order") == "pasted":
            ids = _as_pasted(ids, selection, result)
        ids = ids[: MOST_PROTEINS if kind == "panel" else None]
    figures = PaperFigures(result, comparison, asked_paper(asked), simulated)
    if kind == "volcano":
        return _attachment(figures.volcano(ids, asked.get("effect")), format)
    return _attachment(figures.panel(ids), format)


def _as_pasted(ids: list[str], selection: Selection, result: Result) -> list[str]:
    """Other criteria of the selection may have left only some of the pasted names."""
    rows = listing(result, selection.comparison)
    pasted = rows.index[find_pasted(selection.names, rows).positions]
    return list(dict.fromkeys([*pasted[pasted.isin(ids)], *ids]))


def asked_paper(asked: Mapping[str, Any]) -> Paper:
    given = [each.name for each in fields(Paper) if asked.get(each.name) not in (None, "")]
    try:
        sizes = {name: float(asked[name]) for name in given}
    except (TypeError, ValueError):
        raise InputError("A figure’s width, height and font size must be numbers.") from None
    return Paper(**sizes)


def _attachment(sheet: "Sheet", format: str) -> Response:
    name = quote(file_name(str(sheet.get_label()), format))
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(sheet.to_bytes(format), mimetype=_TYPES[format], headers=headers)
