"""A whole figure on a sheet: its marks, legend and title, with margins that just hold them."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from meltscope.app.export.drawing import marks
from meltscope.app.export.drawing.lettering import font, plain
from meltscope.app.export.drawing.panels import Panels, add_annotation, add_shape
from meltscope.app.export.drawing.sheet import Sheet, house_style, points
from meltscope.app.export.paper import Paper
from meltscope.app.figures import labels, style
from meltscope.app.figures.style import Figure
from meltscope.model.core.errors import InputError

_EDGE = 3  # Pixels between the outermost text and the edge of the page.
_GAP = 5  # Pixels below the title and the legend.
_SMALLEST_PLOT = 40  # Pixels.
_MOST_FITTINGS = 4
_MORE_ROOM = "Make the figure larger or its font smaller."


def on_paper(figure: Figure, paper: Paper) -> Sheet:
    """The layout's `meta` may hold a `title`, and the `height` in pixels that suits it."""
    meta = figure["layout"].get("meta", {})
    with house_style(paper.font_size):
        sheet, box = titled_sheet(paper, meta.get("title", ""), meta.get("height"))
        draw(figure, sheet, box)
    return sheet


def titled_sheet(paper: Paper, title: str, height: float | None) -> tuple[Sheet, Bbox]:
    """With the box that is left below its title. `height` is in pixels. Needs the `house_style`."""
    sheet = Sheet(*paper.size(height), paper.font_size, title)
    box = sheet.bbox.padded(-points(_EDGE))
    return sheet, write(title, sheet, box, weight="bold") if title else box


def draw(figure: Figure, sheet: Sheet, box: Bbox) -> None:
    """Into a box of the sheet, in points from its lower left corner. Needs the `house_style`."""
    layout, margin = figure["layout"], figure["layout"]["margin"]
    if legend := _legend(figure, sheet, box):
        box = _below(legend, box)
    inset = np.array([[margin["l"], margin["b"]], [-margin["r"], 0]])
    panels = Panels(sheet, _roomy(box.get_points() + points(1) * inset), layout)
    for trace in _visible(figure):
        marks.DRAW[trace["type"]](panels.at(trace.get("xaxis", "x")), trace)
    for shape in layout.get("shapes", ()):
        add_shape(panels, shape)
    panels.finish()
    for note in layout.get("annotations", ()):
        if not labels.is_label(note):
            add_annotation(panels, note)
    _fit(panels, box)
    _label(figure, panels)


def _visible(figure: Figure) -> list[style.Trace]:
    return [trace for trace in figure["data"] if trace.get("visible", True) is True]


def write(sentence: str, sheet: Sheet, box: Bbox, **look: Any) -> Bbox:
    """At the top of the box. Gives what is left below it.

    Matplotlib's own wrapping measures a name such as $a$ as a formula, whatever it is told.
    """
    x, y = sheet.transFigure.inverted().transform((box.x0, box.y1))
    look.setdefault("color", style.INK)
    heading = sheet.text(x, y, "", va="top", **look)
    text, *words = sentence.split(" ")
    for word in words:
        heading.set_text(f"{text} {word}")
        is_too_wide = heading.get_window_extent().width > box.width
        text += f"\n{word}" if is_too_wide else f" {word}"
    heading.set_text(text)
    return _below(heading, box)


def _below(artist: Artist, box: Bbox) -> Bbox:
    return _roomy([box.p0, (box.x1, artist.get_window_extent().y0 - points(_GAP))])


def _roomy(corners: Any) -> Bbox:
    box = Bbox(corners)
    if min(box.size) < points(_SMALLEST_PLOT):
        raise InputError(f"The text leaves no room for the plot. {_MORE_ROOM}")
    return box


def _legend(figure: Figure, sheet: Sheet, box: Bbox) -> Artist | None:
    """Along the top of the box, in as few rows as fit."""
    layout = figure["layout"]
    keyed = [each for each in _visible(figure) if each["type"] in ("scatter", "bar")]
    keyed = [each for each in keyed if "name" in each and each.get("showlegend", True)]
    keyed += [each for each in layout.get("shapes", ()) if each.get("showlegend")]
    if not keyed or not layout.get("showlegend", True):
        return None
    for rows in range(1, len(keyed) + 1):
        legend = sheet.legend(
            list(map(marks.key, keyed)),
            [plain(each["name"]) for each in keyed],
            loc="upper left",
            bbox_to_anchor=box.transformed(sheet.transFigure.inverted()),
            ncols=-(-len(keyed) // rows),
            labelcolor=style.INK,
            frameon=False,
            borderpad=0.2,
            borderaxespad=0,
            columnspacing=1.2,
            labelspacing=0.3,
            handlelength=1.6,
            handletextpad=0.4,
        )
        if legend.get_window_extent().width <= box.width:
            return legend
        legend.remove()
    raise InputError(f"A name in the legend is wider than the page. {_MORE_ROOM}")


def _fit(panels: Panels, box: Bbox) -> None:
    """Move the margins until the text around the axes ends at the box. Ticks move with them."""
    for _ in range(_MOST_FITTINGS):
        spare = box.get_points() - panels.extent().get_points()
        if abs(spare).max() < points(_EDGE) / 2:
            return
        panels.move_to(_roomy(panels.area.get_points() + spare))


def _label(figure: Figure, panels: Panels) -> None:
    """Labels are placed afresh, for this plot's size and this font's widths."""
    if not any(map(labels.is_label, figure["layout"].get("annotations", ()))):
        return
    axes = panels.at("x")

    def width_of(text: str) -> float:
        probe = Text(text=plain(text), figure=axes.figure, **font(None))
        return probe.get_window_extent().width / points(1)

    placed, crowded_out = labels.spread(
        figure, tuple(np.divide(axes.bbox.size, points(1))), width_of
    )
    if missing := sum(note["name"] == labels.PICKED for note in crowded_out):
        raise InputError(f"There is no room for {missing} of the labels. {_MORE_ROOM}")
    leader = {"arrowstyle": "-", "color": style.MUTED, "linewidth": points(labels.LEADER_WIDTH)}
    for note in placed:
        axes.annotate(
            plain(note["text"]),
            (note["x"], note["y"]),
            (note["ax"], note["ay"]),
            ha="center",
            va="center",
            bbox={"boxstyle": "square,pad=0.1", "visible": False},
            arrowprops=leader | {"shrinkA": 0, "shrinkB": points(note["standoff"])},
            **font(note["font"]),
        )
