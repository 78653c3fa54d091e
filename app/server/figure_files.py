"""Figures as files. A request may give a `width` and `height` in millimetres, and a `font_size`."""

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from flask import Blueprint, Response, request

from meltscope.app.export.paper import FORMATS, Paper
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui.navigation import open_analysis, result_of
from meltscope.app.ui.selection import Selection
from meltscope.model.core.errors import InputError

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
        sheet = on_paper(asked["figure"], _paper(asked))
        sheet.set_label(sheet.title or asked.get("label", ""))
        return _attachment(sheet, format)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"This figure cannot be drawn ({error!r}).") from error


@routes.route(
    f"/export/<dataset>/<analysis>/<any(volcano, panel):kind>.{_FORMAT}", methods=["GET", "POST"]
)
def paper_figure(dataset: str, analysis: str, kind: str, format: str) -> Response:
    """Of the `comparison` that is named, or else that of the `selection`."""
    from meltscope.app.export.paper_figures import PaperFigures  # It imports matplotlib.

    opened = open_analysis({"dataset": dataset, "analysis": analysis})
    asked = request.get_json() if request.is_json else request.args.to_dict()
    selection = Selection.asked_for(opened, {"selection": None} | asked)
    simulated = Dataset(opened.path.parents[1]).simulated
    figures = PaperFigures(result_of(opened), selection.comparison, _paper(asked), simulated)
    ids = None
    if asked.get("ids") == "selected" and selection.is_filtered:
        ids = selection.ids(figures.result)
    if kind == "volcano":
        return _attachment(figures.volcano(ids, asked.get("effect")), format)
    return _attachment(figures.panel(ids), format)


def _paper(asked: Mapping[str, Any]) -> Paper:
    given = [each.name for each in fields(Paper) if asked.get(each.name) not in (None, "")]
    try:
        sizes = {name: float(asked[name]) for name in given}
    except (TypeError, ValueError):
        raise InputError("A figure’s width, height and font size must be numbers.") from None
    return Paper(**sizes)


def _attachment(sheet: "Sheet", format: str) -> Response:
    from meltscope.app.export.paper_figures import file_name

    name = quote(file_name(str(sheet.get_label()), format))
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(sheet.to_bytes(format), mimetype=_TYPES[format], headers=headers)
