"""Draw a Plotly figure with matplotlib: true vectors, and no browser on the server.

It knows the parts of Plotly that app/figures uses, so no figure's logic is written twice.
"""

import io
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Sheet
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox, BboxTransformTo, Transform, blended_transform_factory

from meltscope.app.export import marks
from meltscope.app.export.axes import set_axis, turn_crowded_labels
from meltscope.app.export.lettering import colour, font, plain
from meltscope.app.figures import style
from meltscope.app.figures.style import Figure

POINTS_PER_INCH = 72
_PNG_SCALE = 3
_MOST_PANELS = 100
_MOST_OVERHANG = 5  # Inches.
_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans CJK JP")
Settings = Mapping[str, Any]

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # A name such as $a$ stays as it is.
        "font.family": [name for name in _FONTS if name in get_font_names()],
        # Text stays text, which a drawing program can edit.
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": style.FAINT,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
    }
)


def image(figure: Figure, format: str, width: float = 800, height: float = 480) -> bytes:
    """`format` is svg, pdf or png. The size is in pixels, as on screen."""
    sheet, file = new_sheet(width, height), io.BytesIO()
    draw(figure, sheet, Bbox.from_bounds(0, 0, width, height))
    # Long names may reach past the margins, so the sheet grows to hold them, within reason.
    wanted, allowed = sheet.get_tightbbox().padded(0.1), sheet.bbox_inches.padded(_MOST_OVERHANG)
    box = Bbox.intersection(wanted, allowed)
    sheet.savefig(file, format=format, dpi=_PNG_SCALE * POINTS_PER_INCH, bbox_inches=box)
    return file.getvalue()


def new_sheet(width: float, height: float) -> Sheet:
    return Sheet((width / POINTS_PER_INCH, height / POINTS_PER_INCH), POINTS_PER_INCH)


def draw(figure: Figure, sheet: Sheet, box: Bbox) -> None:
    """Into a box of the sheet, given in points from its lower left corner."""
    layout, margin = figure["layout"], figure["layout"]["margin"]
    inset = np.array([[margin["l"], margin["b"]], [-margin["r"], -margin["t"]]])
    paper = Bbox((box.get_points() + inset) / sheet.get_size_inches() / POINTS_PER_INCH)
    panels = _Panels(sheet, paper, layout)
    visible = [trace for trace in figure["data"] if trace.get("visible", True) is True]
    for trace in visible:
        marks.DRAW[trace["type"]](panels.at(trace.get("xaxis", "x")), trace)
    for shape in layout.get("shapes", ()):
        _shape(panels, shape)
    panels.finish()
    for note in layout.get("annotations", ()):
        _annotation(panels, note)
    named = [each for each in visible if each["type"] in ("scatter", "bar") and "name" in each]
    named = [each for each in named if each.get("showlegend", True)]
    if named and layout.get("showlegend", True):
        names = [plain(trace["name"]) for trace in named]
        fitting = paper.width * sheet.bbox.width // (40 + 6 * np.mean([len(x) for x in names]))
        sheet.legend(
            list(map(marks.key, named)),
            names,
            loc="lower left",
            bbox_to_anchor=(paper.x0, paper.y1),
            ncols=max(1, int(fitting)),
            fontsize=11,
            frameon=False,
            borderaxespad=0,
            columnspacing=1.2,
            handletextpad=0.4,
        )


class _Panels:
    """One pair of axes for each x axis. Plotly names them x, x2, x3 and y, y2, y3."""

    def __init__(self, sheet: Sheet, paper: Bbox, layout: Settings) -> None:
        self._sheet, self._paper, self._layout = sheet, paper, layout
        self._axes: dict[str, Axes] = {}
        self._on_paper = BboxTransformTo(paper) + sheet.transFigure

    def _settings(self, number: str) -> list[Settings]:
        return [self._layout.get(f"{letter}axis{number}", {}) for letter in "xy"]

    def at(self, reference: str) -> Axes:
        number = "" if reference == "paper" else reference.removesuffix(" domain")[1:]
        if number not in self._axes:
            if len(self._axes) >= _MOST_PANELS:
                raise ValueError(f"more than {_MOST_PANELS} panels")
            x, y = self._settings(number)
            corners = np.transpose([x.get("domain", (0, 1)), y.get("domain", (0, 1))])
            box = Bbox(self._paper.p0 + corners * self._paper.size)
            shared = {
                f"share{a}": self.at(s["matches"])
                for a, s in (("x", x), ("y", y))
                if "matches" in s
            }
            self._axes[number] = axes = self._sheet.add_axes(box.bounds, **shared)
            axes.set(
                **{f"{a}scale": "log" for a, s in (("x", x), ("y", y)) if s.get("type") == "log"}
            )
        return self._axes[number]

    def owner(self, item: Settings) -> Axes:
        """The axes of a shape or an annotation."""
        x, y = item.get("xref", "x"), item.get("yref", "y")
        return self.at(y if x == "paper" else x)

    def transform(self, item: Settings) -> Transform:
        def along(reference: str) -> Transform:
            if reference == "paper":
                return self._on_paper
            axes = self.at(reference)
            return axes.transAxes if reference.endswith("domain") else axes.transData

        return blended_transform_factory(along(item.get("xref", "x")), along(item.get("yref", "y")))

    def finish(self) -> None:
        self.at("x")
        for number, axes in self._axes.items():
            x, y = self._settings(number)
            set_axis(axes.xaxis, x, "bottom")
            set_axis(axes.yaxis, y, "left")
            turn_crowded_labels(axes)


def _shape(panels: _Panels, shape: Settings) -> None:
    x, y = (shape["x0"], shape["x1"]), (shape["y0"], shape["y1"])
    look: dict[str, Any] = marks.stroke(shape.get("line", {})) | {
        "transform": panels.transform(shape)
    }
    if shape["type"] == "line":
        panels.owner(shape).add_line(Line2D(x, y, **look))
    else:
        size = (x[1] - x[0], y[1] - y[0])
        panels.owner(shape).add_artist(Rectangle((x[0], y[0]), *size, fill=False, **look))


def _annotation(panels: _Panels, note: Settings) -> None:
    axes, position = panels.owner(note), []
    for letter, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        # On a log axis, Plotly places annotations by the exponent.
        in_data = note.get(f"{letter}ref", letter).rstrip("0123456789") == letter
        position.append(
            10 ** note[letter] if in_data and axis.get_scale() == "log" else note[letter]
        )
        low, high = sorted(axes.get_xlim() if letter == "x" else axes.get_ylim())
        if in_data and not low <= position[-1] <= high:
            return  # Zoomed out of sight.
    behind = (
        {"facecolor": colour(note["bgcolor"]), "linewidth": 0, "pad": 1}
        if "bgcolor" in note
        else None
    )
    axes.annotate(
        plain(note["text"]),
        (position[0], position[1]),
        xytext=(note.get("xshift", 0), note.get("yshift", 0)),
        xycoords=panels.transform(note),
        textcoords="offset points",
        ha=note.get("xanchor", "center"),
        va=note.get("yanchor", "middle").replace("middle", "center"),
        bbox=behind,
        **font(note.get("font"), note["text"]),
    )
