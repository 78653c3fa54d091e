"""The panel of proteins: a grid of small plots with axes, captions and one legend.

Lengths are in pixels.
"""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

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
    grid = _Grid(list(captions.values()), width, height)
    heights = small.heights(shared=True)
    marks = gallery.marks(small, colours, heights)
    drawn, notes, axes = gallery.keys(small, colours), [], dict[str, Any]()
    for at, (id, caption) in enumerate(captions.items()):
        number = str(at + 1) if at else ""
        x, y = f"x{number}", f"y{number}"
        drawn += [trace | {"xaxis": x, "yaxis": y} for trace in marks.get(id, ())]
        is_lowest, is_leftmost = at + grid.columns >= len(captions), at % grid.columns == 0
        x_domain, y_domain = grid.domains(at)
        axes[f"xaxis{number}"] = small.across.settings(domain=x_domain, anchor=y)
        axes[f"xaxis{number}"]["title"]["text"] *= is_lowest
        axes[f"yaxis{number}"] = style.axis(
            small.y_title * is_leftmost,
            domain=y_domain,
            anchor=x,
            range=heights.get(id, style.padded(*small.usual_range)),
        )
        notes += _caption(caption, grid, xref=f"{x} domain", yref=f"{y} domain")
    meta = {"height": grid.height}
    return style.figure(
        drawn, annotations=notes, margin=_MARGIN, showlegend=True, meta=meta, **axes
    )


class _Grid:
    """As few rows as the width allows, evenly filled."""

    def __init__(self, captions: Sequence[Caption], width: float, height: float | None) -> None:
        self._width = width - _MARGIN["l"] - _MARGIN["r"] + _ACROSS
        self._rows = math.ceil(len(captions) / max(1, self._width // (_NARROWEST + _ACROSS)))
        self.columns = math.ceil(len(captions) / self._rows)
        self.plot_width = max(self._width / self.columns - _ACROSS, _LOWEST)
        lines = [each.lines(self.plot_width + _OUTDENT) for each in captions]
        name_lines, self.phrase_lines = (max(map(len, part)) for part in zip(*lines, strict=True))
        self._between = _DOWN + _LINE * (name_lines + self.phrase_lines)
        around = _MARGIN["t"] + _MARGIN["b"] - _DOWN + self._rows * self._between
        suited = min(max(_ASPECT * self.plot_width, _LEAST_HEIGHT), _MOST_HEIGHT)
        self.height = height or around + self._rows * suited
        self._plot_height = (self.height - around) / self._rows
        if self._plot_height < _LOWEST:
            raise InputError(
                f"This height leaves no room for {self._rows} × {self.columns} plots. "
                "Leave it empty, or choose fewer proteins or a smaller font."
            )

    def domains(self, at: int) -> tuple[list[float], list[float]]:
        row, column = divmod(at, self.columns)
        across = _shares(column, self.columns, self.plot_width, _ACROSS)
        return across, _shares(self._rows - 1 - row, self._rows, self._plot_height, self._between)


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
