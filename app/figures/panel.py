"""The panel of proteins: a grid of small plots with axes, captions and one legend.

Lengths are in pixels.
"""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from meltscope.app.figures import gallery, style
from meltscope.app.figures.gallery import SmallCurves
from meltscope.app.figures.style import Figure, escape
from meltscope.model.core.errors import InputError

MOST_PROTEINS, STRONGEST = 24, 12
_MARGIN = {"l": 44, "r": 8, "t": 44, "b": 38}
_ACROSS, _DOWN = 40, 34  # Between plots: room for the ticks.
_NARROWEST, _LOWEST = 140, 60
_LEAST_HEIGHT, _MOST_HEIGHT, _ASPECT = 100, 320, 0.68
_LINE, _LETTER, _BOLD_LETTER = 13.5, 6.1, 8.2
_NAME_LINES = 2
_CELL = (26, 11)  # The width and height of a heatmap's cell that holds a number.
_MOST_LEVEL_TICKS, _TURNED_TICK_LINES = 5, 3  # More doses than that may be written upright.
_HIDDEN = {"visible": False}
_OUTDENT = 24  # A caption starts above the ticks.


@dataclass(frozen=True)
class Caption:
    name: str
    phrases: Sequence[str]

    def lines(self, width: float) -> tuple[list[str], list[str]]:
        """Of the name and of the phrases. A long phrase is broken before its brackets."""
        most = int(width / _BOLD_LETTER)
        name = textwrap.wrap(self.name, most)
        if name[_NAME_LINES:]:
            name = [name[0], style.shortened(" ".join(name[1:]), most)]
        most, lines = int(width / _LETTER), list[str]()
        for phrase in self.phrases:
            if lines and len(joined := f"{lines[-1]}, {phrase}") <= most:
                lines[-1] = joined
            else:
                lines += [phrase] if len(phrase) <= most else re.split(r" (?=\()", phrase)
        return name, lines


def panel(
    small: SmallCurves,
    captions: Mapping[str, Caption],
    colours: Mapping[str, str],
    width: float,
    height: float | None = None,
) -> Figure:
    """A plot for each of the `captions`' IDs, in their order, on a page of this size."""
    heatmaps = {id: plot for id in captions if small.heatmap and (plot := small.heatmap(id))}
    if heatmaps:
        rows, columns = np.max([np.shape(each["data"][0]["z"]) for each in heatmaps.values()], 0)
        tick_lines = 1 if columns <= _MOST_LEVEL_TICKS else _TURNED_TICK_LINES
        grid = _Grid(list(captions.values()), width, height, rows * _LINE, tick_lines)
        has_room = grid.plot_width >= columns * _CELL[0] and grid.plot_height >= rows * _CELL[1]
        plots, keys = _on_one_scale(heatmaps, with_numbers=has_room), []
    else:
        tick_lines = max(map(len, small.across.tick_lines), default=1)
        grid = _Grid(list(captions.values()), width, height, 0, tick_lines)
        plots, keys = _curves(small, captions, colours), gallery.keys(small, colours)
    drawn, notes, axes = [], [], dict[str, Any]()
    for at, (id, caption) in enumerate(captions.items()):
        plot = plots.get(id) or style.figure([], xaxis=_HIDDEN, yaxis=_HIDDEN)
        number = str(at + 1) if at else ""
        x, y = f"x{number}", f"y{number}"
        drawn += [trace | {"xaxis": x, "yaxis": y} for trace in plot["data"]]
        is_lowest, is_leftmost = at + grid.columns >= len(captions), at % grid.columns == 0
        x_domain, y_domain = grid.domains(at)
        axes[f"xaxis{number}"] = _placed(plot["layout"]["xaxis"], x_domain, y, is_lowest)
        axes[f"yaxis{number}"] = _placed(plot["layout"]["yaxis"], y_domain, x, is_leftmost)
        notes += _caption(caption, grid, xref=f"{x} domain", yref=f"{y} domain")
    meta = {"height": grid.height}
    return style.figure(
        [*keys, *drawn], annotations=notes, margin=_MARGIN, showlegend=True, meta=meta, **axes
    )


def _curves(
    small: SmallCurves, ids: Iterable[str], colours: Mapping[str, str]
) -> dict[str, Figure]:
    heights, usual = small.heights(shared=True), style.padded(*small.usual_range)
    marks = gallery.marks(small, colours, heights)
    return {
        id: style.figure(
            marks.get(id, []),
            xaxis=small.across.settings(),
            yaxis=style.axis(small.y_title, range=heights.get(id, usual)),
        )
        for id in ids
    }


def _on_one_scale(heatmaps: Mapping[str, Figure], with_numbers: bool) -> dict[str, Figure]:
    """A colour means the same in each. One legend and one bar of colours serve them all."""
    reach = max(plot["data"][0]["zmax"] for plot in heatmaps.values())
    plots, named = {}, set[str | None]()
    for id, plot in heatmaps.items():
        cells, *marks = plot["data"]
        cells = cells | {"zmin": -reach, "zmax": reach, "showscale": id == list(heatmaps)[-1]}
        if not with_numbers:
            cells = {name: value for name, value in cells.items() if not name.startswith("text")}
        marks = [each for each in marks if each.get("name") not in named]
        named |= {each["name"] for each in marks if "name" in each}
        plots[id] = plot | {"data": [cells, *marks]}
    return plots


def _placed(
    axis: Mapping[str, Any], domain: list[float], anchor: str, has_title: bool
) -> dict[str, Any]:
    settings = {**axis, "domain": domain, "anchor": anchor}
    return settings if has_title else settings | {"title": {"text": ""}}


class _Grid:
    """As few rows as the width allows, evenly filled.

    least_height: what a plot asks for, if no height is given. tick_lines: below each plot.
    """

    def __init__(
        self,
        captions: Sequence[Caption],
        width: float,
        height: float | None,
        least_height: float,
        tick_lines: int,
    ) -> None:
        self._width = width - _MARGIN["l"] - _MARGIN["r"] + _ACROSS
        self._rows = math.ceil(len(captions) / max(1, self._width // (_NARROWEST + _ACROSS)))
        self.columns = math.ceil(len(captions) / self._rows)
        self.plot_width = max(self._width / self.columns - _ACROSS, _LOWEST)
        lines = [each.lines(self.plot_width + _OUTDENT) for each in captions]
        name_lines, self.phrase_lines = (max(map(len, part)) for part in zip(*lines, strict=True))
        self._between = _DOWN + _LINE * (name_lines + self.phrase_lines + tick_lines - 1)
        around = _MARGIN["t"] + _MARGIN["b"] - _DOWN + self._rows * self._between
        suited = max(min(_ASPECT * self.plot_width, _MOST_HEIGHT), _LEAST_HEIGHT, least_height)
        self.height = height or around + self._rows * suited
        self.plot_height = (self.height - around) / self._rows
        if self.plot_height < _LOWEST:
            raise InputError(
                f"This height leaves no room for {self._rows} × {self.columns} plots. "
                "Leave it empty, or choose fewer proteins or a smaller font."
            )

    def domains(self, at: int) -> tuple[list[float], list[float]]:
        row, column = divmod(at, self.columns)
        across = _shares(column, self.columns, self.plot_width, _ACROSS)
        return across, _shares(self._rows - 1 - row, self._rows, self.plot_height, self._between)


def _shares(at: int, count: int, length: float, gap: float) -> list[float]:
    whole, start = count * (length + gap) - gap, at * (length + gap)
    return [start / whole, min((start + length) / whole, 1)]


def _caption(caption: Caption, grid: _Grid, **place: Any) -> list[dict[str, Any]]:
    """Above the plot, where it covers no data. A note for each line keeps the lines level."""
    name, phrases = caption.lines(grid.plot_width + _OUTDENT)
    lines = [f"<b>{escape(line)}</b>" for line in name] + [escape(line) for line in phrases]
    first = len(name) + grid.phrase_lines - 1
    place |= {"xanchor": "left", "yanchor": "bottom", "xshift": -_OUTDENT}
    return [
        style.label(line, 0, 1, style.INK, yshift=5 + _LINE * (first - at), **place)
        for at, line in enumerate(lines)
    ]
