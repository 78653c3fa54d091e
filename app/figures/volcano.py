"""The volcano: every ID as a dot, its effect against its significance.

`rows` is a listing (see model/explore/listing.py), strongest first; `selected` is a mask over it.
`axes` are two of its columns, so any effect with a title in dots.py can be drawn.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from meltscope.app.figures import labels, style, traces
from meltscope.app.figures.dots import Axes, Dots, values_of
from meltscope.app.figures.style import Figure, Trace
from meltscope.model.core.names import listed
from meltscope.model.core.result import HIT_Q_VALUE
from meltscope.model.explore.listing import SIZES, has

EFFECTS = {
    "abc": "area",
    "delta_tm": "ΔTm",
    "log2_change": "change",
    "largest_change": "largest",
    "pec50": "pEC50",
    "stability_change": "stability",
    "abundance_change": "abundance",
}
MOST_PICKS = 40  # Of a larger selection, only the strongest are named.
_STRONGEST, _STRONGEST_ON_SCREEN, _MOST_PICKS_ON_SCREEN = 12, 6, 12
_LONGEST_NAME, _MOST_ABSENT = 24, 2
# The plot's area in pixels: the report's, and Explore's in the narrowest window.
_AREA, _AREA_ON_SCREEN = (700, 300), (400, 190)
_CROWD, _CROWD_OF_HITS = 150, 500
_FINER = 1.5  # Hits are thinned only where they overlap.
_HIT, _FRAGILE = f"hit (q ≤ {HIT_Q_VALUE})", "rests on one replicate"
_NO_HIT_MARKER = {"color": "#98a2b0", "size": 5}
_HIT_MARKER = {"color": style.ACCENT, "size": 7, "line": {"color": "#ffffff", "width": 0.4}}
_FRAGILE_MARKER = {"color": style.OUTLIER, "size": 7, "symbol": "diamond-open"}
Ranges = Mapping[str, Sequence[Sequence[float]]]


def effects_of(rows: pd.DataFrame) -> dict[str, str]:
    return {column: name for column, name in EFFECTS.items() if has(rows, column)}


def axes_of(rows: pd.DataFrame, effect: str | None = None) -> Axes:
    """Without p-values or without a comparison, the most telling columns that there are."""
    if effects := effects_of(rows):
        height = next(name for name in ("significance", *SIZES) if has(rows, name))
        return effect if effect in effects else next(iter(effects)), height
    return "tm" if has(rows, "tm") else "points", "log_noise"


def complete(rows: pd.DataFrame, axes: Axes, selected: np.ndarray | None = None) -> Figure:
    """With every dot, for a file or the report. A selection chooses what is named."""
    if np.isnan(values_of(rows, axes)).any(axis=1).all():
        return style.message("Nothing has both of these values.")
    named, picked = _named(rows, selected, MOST_PICKS, _STRONGEST)
    dots = Dots(rows, axes, named)
    others = "no hit" if has(rows, "q_value") else "not tested"
    layers = [
        dots.trace(~dots.hit, others, _NO_HIT_MARKER | {"size": 4, "opacity": 0.6}),
        dots.trace(dots.hit & ~dots.fragile, _HIT, _HIT_MARKER),
        dots.trace(dots.hit & dots.fragile, f"hit, {_FRAGILE}", _FRAGILE_MARKER),
    ]
    layers = [each | {"name": f"{each['name']}, n = {len(each['x']):,}"} for each in layers]
    if dots.beyond.any():
        edge = {"color": style.MUTED, "size": 7, "symbol": "square-open"}
        layers.append(dots.trace(dots.beyond, "beyond the axis", edge))
    ring = {"color": style.INK, "size": 6, "symbol": "circle-open"}
    layers.append(dots.trace(named & ~dots.hit, "named", ring) | {"showlegend": False})
    if picked and (absent := named & ~dots.drawn).any():
        names = [style.shortened(name, _LONGEST_NAME) for name in rows["name"][absent]]
        layers.append(_remark(f"not tested: {listed(names, _MOST_ABSENT)}"))
    return _labelled(dots.figure(layers), dots, picked, _AREA)


def on_screen(rows: pd.DataFrame, axes: Axes, selected: np.ndarray, ranges: Ranges) -> Figure:
    """In a crowd, dots that hide each other are drawn once, to stay quick."""
    if np.isnan(values_of(rows, axes)).any(axis=1).all():
        return style.message("Nothing has both of these values.")
    named, picked = _named(rows, selected, _MOST_PICKS_ON_SCREEN, _STRONGEST_ON_SCREEN)
    dots = Dots(rows, axes, named)
    hit, cells = dots.hit, dots.cells()
    behind = _thinned(dots, ~selected & ~hit & ~np.isin(cells, cells[selected]), _CROWD)
    kinds = (hit & ~selected, hit & selected & ~dots.fragile, hit & selected & dots.fragile)
    left_out, firm, fragile = (_thinned(dots, each, _CROWD_OF_HITS, _FINER) for each in kinds)
    others = "no hit" if has(rows, "q_value") else "selected"
    layers = [
        dots.trace(behind | left_out, "not selected", {"color": "#d5dae1", "size": 6}),
        dots.trace(_thinned(dots, selected & ~hit, _CROWD), others, _NO_HIT_MARKER | {"size": 6}),
        dots.trace(firm, _HIT, _HIT_MARKER),
        dots.trace(fragile, _FRAGILE, _FRAGILE_MARKER),
    ]
    file = {"name": "volcano", "effect": axes[0]}  # What Save asks for: the complete one.
    # assets/selection.js turns a drag into values by the axes' ranges and the margin.
    figure = dots.figure(
        layers,
        margin={"l": 56, "r": 14, "t": 28, "b": 44, "autoexpand": False},
        meta={
            "columns": list(axes),
            "limits": dots.limits.tolist(),
            "aside": dots.aside_at,
            "file": file,
        },
    )
    figure["layout"]["shapes"] = [each | {"showlegend": False} for each in dots.threshold()]
    if all(column in ranges for column in axes):
        (x0, x1), (y0, y1) = (dots.extent(at, ranges[column]) for at, column in enumerate(axes))
        box = {"type": "rect", "x0": x0, "x1": x1, "y0": y0, "y1": y1}
        figure["layout"]["shapes"].append(box | {"line": {"width": 1, "dash": "dot"}})
    return _labelled(figure, dots, picked, _AREA_ON_SCREEN)


def _remark(text: str) -> Trace:
    """A line of the legend without a mark."""
    return traces.key(text, "rgba(0,0,0,0)") | {"x": [np.nan], "y": [np.nan]}


def _thinned(dots: Dots, members: np.ndarray, crowd: int, fineness: float = 1) -> np.ndarray:
    """Of more than a crowd, the first in each cell, and those with a name."""
    at = np.flatnonzero(members & dots.drawn)
    if len(at) <= crowd:
        return members
    kept = members & dots.named
    kept[at[~pd.Index(dots.cells(fineness)[at]).duplicated()]] = True
    return kept


def _named(
    rows: pd.DataFrame, selected: np.ndarray | None, most_picks: int, strongest: int
) -> tuple[np.ndarray, bool]:
    """Which IDs get a label, and whether those are the user's own picks."""
    if selected is None:
        selected = np.ones(len(rows), dtype=bool)
    elif selected.sum() <= most_picks:
        return selected, True
    candidates = selected & rows["hit"].to_numpy(bool) if has(rows, "q_value") else selected
    return candidates & (candidates.cumsum() <= strongest), False


def _labelled(figure: Figure, dots: Dots, picked: bool, area: tuple[float, float]) -> Figure:
    names, places = dots.rows["name"][dots.named], dots.places[dots.named].tolist()
    figure["layout"]["annotations"] = [
        labels.label(style.shortened(name, _LONGEST_NAME), x, y, picked=picked)
        for name, (x, y) in zip(names, places, strict=True)
    ]
    placed, crowded_out = labels.spread(figure, area)
    # A file of another size may have room for them.
    figure["layout"]["annotations"] = placed + [note | {"visible": False} for note in crowded_out]
    return figure
