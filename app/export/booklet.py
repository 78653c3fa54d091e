"""A PDF with a page for each of some proteins."""

import io
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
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
from meltscope.model.assays.registry import assay_of
from meltscope.model.core.conditions import Pair
from meltscope.model.core.result import FITTED, Result
from meltscope.model.explore.listing import listing, pairs

_A4, _FONT_SIZE = (297, 210), 11
_MOST_VERDICTS = 4
_LEFT, _LINE = 40, 135  # The margin in points, and the characters that fit on a line.


def booklet(finished: FinishedAnalysis, ids: Sequence[str]) -> bytes:
    """The pages are in the order given."""
    file = io.BytesIO()
    document = PdfPages(file, metadata={"Title": finished.caption})
    tests = {id: _tests(finished.result, id) for id in ids}
    drawn = {id: _drawn(finished.result, list(tests[id])) for id in ids}
    plot_of = _plotter(finished, drawn)
    for page, id in enumerate([*ids] or [None], start=1):
        with house_style(_FONT_SIZE):  # Page by page, so that other downloads get their turn.
            sheet = Sheet(*_A4, _FONT_SIZE)
            if id is None:
                _write(sheet, "There are no proteins to show.", 555)
            else:
                verdicts = _verdicts(finished.result, id, tests[id], drawn[id])
                _page(sheet, listing(finished.result).loc[id].to_dict(), verdicts, plot_of(id))
                footer = f"{finished.caption[-110:]} · page {page} of {len(ids)}"
                _write(sheet, footer, 22, size=9)
            document.savefig(sheet)
    with house_style():  # Closing embeds the fonts.
        document.close()
    return file.getvalue()


def _page(sheet: Sheet, row: effects.Row, verdicts: list[str], plot: style.Figure) -> None:
    id = row["id"]
    _write(sheet, row["name"][:70], 555, size=17, weight="bold", color=style.INK)
    _write(sheet, f"{id * (id != row['name'])} {row['description']}".strip(), 538)
    for line, verdict in enumerate(verdicts):
        _write(sheet, verdict, 520 - 15 * line, color=style.INK)
    box = Bbox.from_extents(_LEFT, _LEFT, sheet.bbox.width - _LEFT, 515 - 15 * len(verdicts))
    draw(plot, sheet, box)


def _tests(result: Result, id: str) -> dict[Pair, effects.Row]:
    """An ID's row in each comparison that it is in: by p-value, and without one by its effect."""
    rows = {pair: listing(result, at).loc[id].to_dict() for at, pair in enumerate(pairs(result))}

    def weakness(pair: Pair) -> tuple[float, float]:
        return np.nan_to_num(rows[pair]["p_value"], nan=np.inf), -abs(rows[pair]["signed_effect"])

    compared = [pair for pair, row in rows.items() if row["compared"]]
    return {pair: rows[pair] for pair in sorted(compared, key=weakness)}


def _drawn(result: Result, compared: list[Pair]) -> list[Pair]:
    """Those that its plot shows: the strongest, and such captioned ones as can stand beside it."""
    if assay_of(result).has_melting_curves:
        return compared
    if not presentation_of(result).small_holds_all:
        return compared[:1]
    # A plot of changes has one zero, which is one control.
    return [pair for pair in compared[:_MOST_VERDICTS] if pair[1] == compared[0][1]]


def _plotter(
    finished: FinishedAnalysis, drawn: Mapping[str, list[Pair]]
) -> Callable[[str], style.Figure]:
    """The curves of many IDs take hardly longer than those of one, so IDs whose plots have the same
    conditions are computed at once."""
    result, presentation = finished.result, presentation_of(finished.result)
    if not presentation.small_holds_all:
        return lambda id: full_plot(result, id, finished.colours, next(iter(drawn[id]), None))
    shown = {id: _conditions(result, own) for id, own in drawn.items()}

    @cache
    def small(conditions: tuple[str, ...]) -> gallery.SmallCurves:
        ids = [id for id in shown if shown[id] == conditions]
        return presentation.small_curves(result, ids, conditions or None)

    return lambda id: _enlarged(small(shown[id]).of_id(id), id, finished.colours)


def _conditions(result: Result, drawn: list[Pair]) -> tuple[str, ...]:
    """With their control last. Empty for all, as melting curves need no control to be drawn."""
    if assay_of(result).has_melting_curves or not drawn:
        return ()
    return *sorted(condition for condition, _ in drawn), drawn[0][1]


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


def _verdicts(
    result: Result, id: str, tests: Mapping[Pair, effects.Row], drawn: list[Pair]
) -> list[str]:
    """A line for each of the strongest comparisons. Those of the plot come first."""
    if (status := listing(result).loc[id, "status"]) != FITTED:
        return [f"{str(status).capitalize()}."]
    lines = []
    for pair in sorted(list(tests)[:_MOST_VERDICTS], key=lambda pair: pair not in drawn):
        name = style.against(pair) if pair in drawn else f"{style.against(pair)} (not drawn)"
        lines.append(f"{name}: {_effects(result, tests[pair])}.")
    if others := len(tests) - len(lines):
        lines.append(f"Other comparisons: {others}.")
    return lines


def _effects(result: Result, row: effects.Row) -> str:
    parts = [f"q = {number(row['q_value'], '.2g')}"] if pd.notna(row["q_value"]) else []
    parts += presentation_of(result).phrases(row)
    return ", ".join(
        parts
        + ["rests on one replicate"] * bool(row["fragile"])
        + [row["cautions"]] * bool(row["cautions"])
    )
