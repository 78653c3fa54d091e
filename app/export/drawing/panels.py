"""A Plotly figure's pairs of axes, with the shapes and annotations that are placed by them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox, BboxTransformTo, Transform, blended_transform_factory

from meltscope.app.export.drawing import marks
from meltscope.app.export.drawing.axes import set_axis, turn_crowded_labels
from meltscope.app.export.drawing.lettering import colour, font, plain
from meltscope.app.export.drawing.sheet import Sheet, points

_MOST_PANELS = 100
Settings = Mapping[str, Any]


class Panels:
    """One pair of axes for each x axis. Plotly names them x, x2, x3 and y, y2, y3."""

    def __init__(self, sheet: Sheet, area: Bbox, layout: Settings) -> None:
        """`area`, in points, is what Plotly calls the paper: the page without its margins."""
        self._sheet, self._layout = sheet, layout
        self._axes: dict[str, Axes] = {}
        self._shares = area.transformed(sheet.transFigure.inverted()).frozen()
        self._on_paper = BboxTransformTo(self._shares) + sheet.transFigure

    @property
    def area(self) -> Bbox:
        return self._shares.transformed(self._sheet.transFigure)

    def move_to(self, area: Bbox) -> None:
        self._shares.set(area.transformed(self._sheet.transFigure.inverted()))
        for number, axes in self._axes.items():
            axes.set_position(self._box(number))

    def extent(self) -> Bbox:
        """Of the axes with all their text."""
        boxes = (axes.get_tightbbox() for axes in self._axes.values())
        return Bbox.union([self.area, *(box for box in boxes if box)])

    def _box(self, number: str) -> Bbox:
        corners = np.transpose([each.get("domain", (0, 1)) for each in self._settings(number)])
        return Bbox(self._shares.p0 + corners * self._shares.size)

    def _settings(self, number: str) -> list[Settings]:
        return [self._layout.get(f"{letter}axis{number}", {}) for letter in "xy"]

    def at(self, reference: str) -> Axes:
        number = "" if reference == "paper" else reference.removesuffix(" domain")[1:]
        if number not in self._axes:
            if len(self._axes) >= _MOST_PANELS:
                raise ValueError(f"more than {_MOST_PANELS} panels")
            x, y = self._settings(number)
            shared = {
                f"share{a}": self.at(s["matches"])
                for a, s in (("x", x), ("y", y))
                if "matches" in s
            }
            self._axes[number] = axes = self._sheet.add_axes(self._box(number).bounds, **shared)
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


def add_shape(panels: Panels, shape: Settings) -> None:
    x, y = (shape["x0"], shape["x1"]), (shape["y0"], shape["y1"])
    look: dict[str, Any] = marks.stroke(shape.get("line", {})) | {
        "transform": panels.transform(shape)
    }
    if shape["type"] == "line":
        panels.owner(shape).add_line(Line2D(x, y, **look))
    else:
        size = (x[1] - x[0], y[1] - y[0])
        panels.owner(shape).add_artist(Rectangle((x[0], y[0]), *size, fill=False, **look))


def add_annotation(panels: Panels, note: Settings) -> None:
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
        xytext=(points(note.get("xshift", 0)), points(note.get("yshift", 0))),
        xycoords=panels.transform(note),
        textcoords="offset points",
        ha=note.get("xanchor", "center"),
        va=note.get("yanchor", "middle").replace("middle", "center"),
        multialignment=note.get("align", "center"),
        bbox=behind,
        **font(note.get("font"), note["text"]),
    )
