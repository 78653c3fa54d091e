"""A PDF with a page for each of some proteins."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.transforms import Bbox

from meltscope.app.assays import effects
from meltscope.app.assays.registry import presentation_of
from meltscope.app.export.drawing.figure import draw
from meltscope.app.export.drawing.sheet import Sheet, house_style
from meltscope.app.export.finished import FinishedAnalysis
from meltscope.app.export.paper_figures import full_plot
from meltscope.app.figures import gallery, style
from meltscope.app.figures.style import number
from meltscope.model.core.result import FITTED, Result
from meltscope.model.explore.listing import comparison_names, listing

_A4, _FONT_SIZE = (297, 210), 11
_MOST_VERDICTS = 4
_LEFT, _LINE = 40, 135  # The margin in points, and the characters that fit on a line.


def booklet(finished: FinishedAnalysis, ids: Sequence[str]) -> bytes:
    """The pages are in the order given."""
    file = io.BytesIO()
    document = PdfPages(file, metadata={"Title": finished.caption})
    plot_of = _plotter(finished, ids)
    for page, id in enumerate([*ids] or [None], start=1):
        with house_style(_FONT_SIZE):  # Page by page, so that other downloads get their turn.
            sheet = Sheet(*_A4, _FONT_SIZE)
            if id is None:
                _write(sheet, "There are no proteins to show.", 555)
            else:
                _page(sheet, finished.result, id, plot_of(id))
                footer = f"{finished.caption[-110:]} · page {page} of {len(ids)}"
                _write(sheet, footer, 22, size=9)
            document.savefig(sheet)
    with house_style():  # Closing embeds the fonts.
        document.close()
    return file.getvalue()


def _page(sheet: Sheet, result: Result, id: str, plot: style.Figure) -> None:
    row, verdicts = listing(result).loc[id], _verdicts(result, id)
    _write(sheet, row["name"][:70], 555, size=17, weight="bold", color=style.INK)
    _write(sheet, f"{id * (id != row['name'])} {row['description']}".strip(), 538)
    for line, verdict in enumerate(verdicts):
        _write(sheet, verdict, 520 - 15 * line, color=style.INK)
    box = Bbox.from_extents(_LEFT, _LEFT, sheet.bbox.width - _LEFT, 515 - 15 * len(verdicts))
    draw(plot, sheet, box)


def _plotter(finished: FinishedAnalysis, ids: Sequence[str]) -> Callable[[str], style.Figure]:
    """The curves of many IDs take hardly longer than those of one, so all are computed at once."""
    presentation = presentation_of(finished.result)
    if not (presentation.small_holds_all and ids):
        return lambda id: full_plot(finished.result, id, finished.colours)
    small = presentation.small_curves(finished.result, ids)
    return lambda id: _enlarged(small.of_id(id), id, finished.colours)


def _enlarged(small: gallery.SmallCurves, id: str, colours: Mapping[str, str]) -> style.Figure:
    figure = gallery.gallery(small, colours).get(id) or style.message("No fitted curves.")
    if figure["data"]:
        figure["data"] += gallery.keys(small, colours)
        figure["layout"]["yaxis"]["title"]["text"] = small.y_title
    return figure


def _write(sheet: Sheet, text: str, height: float, **look: Any) -> None:
    text = text if len(text) <= _LINE else text[: _LINE - 1] + "…"
    settings: dict[str, Any] = {"size": 11, "color": style.MUTED} | look
    sheet.text(_LEFT / sheet.bbox.width, height / sheet.bbox.height, text, **settings)


def _verdicts(result: Result, id: str) -> list[str]:
    """A line for each comparison, the strongest first."""
    if (status := listing(result).loc[id, "status"]) != FITTED:
        return [f"{str(status).capitalize()}."]
    rows = {
        name: listing(result, at).loc[id].to_dict()
        for at, name in enumerate(comparison_names(result))
    }
    p_values = pd.Series({name: row["p_value"] for name, row in rows.items() if row["compared"]})
    tests = p_values.sort_values(kind="stable").index
    lines = [f"{name}: {_effects(result, rows[name])}." for name in tests[:_MOST_VERDICTS]]
    return lines + [f"Other comparisons: {len(tests) - len(lines)}."] * (len(tests) > len(lines))


def _effects(result: Result, row: effects.Row) -> str:
    parts = [f"q = {number(row['q_value'], '.2g')}"] if pd.notna(row["q_value"]) else []
    parts += presentation_of(result).phrases(row)
    return ", ".join(
        parts
        + ["rests on one replicate"] * bool(row["fragile"])
        + [row["cautions"]] * bool(row["cautions"])
    )
