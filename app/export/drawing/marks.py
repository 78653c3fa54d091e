"""Draw Plotly's traces on matplotlib's axes."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from meltscope.app.export.drawing.lettering import colour, font, plain
from meltscope.app.export.drawing.sheet import points
from meltscope.app.figures import style
from meltscope.app.figures.style import Trace

# Each symbol's marker, and how much larger than a circle it must be to look as large.
_SYMBOLS = {
    "circle": ("o", 1.0),
    "square": ("s", 1.0),
    "triangle-up": ("^", 1.15),
    "triangle-down": ("v", 1.15),
    "triangle-left": ("<", 0.9),
    "triangle-right": (">", 0.9),
    "diamond": ("D", 0.9),
    "pentagon": ("p", 1.1),
    "star": ("*", 1.4),
    "cross": ("P", 1.15),
    "x": ("X", 1.15),
}
_DASHES = {
    "solid": "-",
    "dot": (0, (1.2, 1.6)),
    "dash": (0, (4, 3)),
    "dashdot": (0, (4, 1.5, 1.2, 1.5)),
    "longdash": (0, (7, 3)),
    "longdashdot": (0, (7, 2, 1.2, 2)),
}


def stroke(line: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "color": colour(line.get("color", style.INK)),
        "linewidth": points(line.get("width", 2)),
        "linestyle": _DASHES[line.get("dash", "solid")],
    }


def key(trace: Trace) -> Line2D | Patch:
    """What stands for a trace or a line in the legend."""
    marker, mode = trace.get("marker", {}), trace.get("mode", "lines")
    if trace["type"] == "bar":
        return Patch(facecolor=colour(marker["color"]))
    look = stroke(trace.get("line", {})) if "lines" in mode else {"linestyle": ""}
    if "markers" in mode:
        varying = marker.keys() & {"symbol", "color", "size"}
        first = {name: np.ravel(marker[name])[0] for name in varying}
        look |= _marker(marker | first)
    return Line2D([], [], **look)


def _values(values: Any) -> np.ndarray:
    """Numbers, with None as a gap, or the names on an axis of categories."""
    if any(isinstance(value, str) for value in values):
        return np.array([plain(value) for value in values])
    return np.array(values, dtype=float)


def _marker(marker: Mapping[str, Any]) -> dict[str, Any]:
    symbol, ink = marker.get("symbol", "circle"), colour(marker.get("color", style.INK))
    shape, factor = _SYMBOLS[symbol.removesuffix("-open")]
    edge, hollow = marker.get("line", {}), symbol.endswith("-open")
    return {
        "marker": shape,
        "markersize": points(marker.get("size", 6) * factor),
        "markerfacecolor": "none" if hollow else ink,
        "markeredgecolor": ink if hollow else colour(edge.get("color", "#ffffff")),
        "markeredgewidth": points(edge.get("width", int(hollow))),
        "alpha": marker.get("opacity"),
    }


def _scatter(axes: Axes, trace: Trace) -> None:
    x, y, mode = _values(trace["x"]), _values(trace["y"]), trace.get("mode", "lines")
    line, marker = trace.get("line", {}), trace.get("marker", {})
    if trace.get("fill") == "toself":
        axes.fill(x, y, facecolor=colour(trace["fillcolor"]), linewidth=0)
    if "lines" in mode and line.get("width", 2):
        steps = "steps-post" if line.get("shape") == "hv" else "default"
        axes.plot(x, y, drawstyle=steps, alpha=trace.get("opacity"), **stroke(line))
    if "markers" in mode:
        usual = {"symbol": "circle", "color": style.INK, "size": 6}
        looks = (np.broadcast_to(marker.get(name, usual[name]), len(x)).tolist() for name in usual)
        alike = defaultdict(list)
        for index, look in enumerate(zip(*looks, strict=True)):
            alike[look].append(index)
        for look, at in sorted(alike.items()):
            own = _marker(marker | dict(zip(usual, look, strict=True)))
            axes.plot(x[at], y[at], linestyle="", **own)
    if "text" in mode:
        gap = points(8) * ("markers" in mode)
        beside: dict[str, Any] = {
            "xytext": (gap, 0),
            "textcoords": "offset points",
            "va": "center_baseline",
        }
        for text, *position in zip(trace["text"], x, y, strict=True):
            axes.annotate(
                plain(text), tuple(position), **font(trace.get("textfont"), text), **beside
            )


def _bar(axes: Axes, trace: Trace) -> None:
    x, y, marker = _values(trace["x"]), _values(trace["y"]), trace["marker"]
    look: dict[str, Any] = {"color": [colour(each) for each in np.ravel(marker["color"])]}
    if "pattern" in marker:
        look |= {"hatch": "//", "edgecolor": "white", "linewidth": 0}
    width, base = trace.get("width", 0.8), trace.get("base", 0)
    if trace.get("orientation") == "h":
        axes.barh(y, x, width, base, **look)
    else:
        axes.bar(x, y, width, base, **look)


def _colours(scale: list[list[Any]]) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("scale", [(at, colour(css)) for at, css in scale])


def _heatmap(axes: Axes, trace: Trace) -> None:
    cells = np.array(trace["z"], dtype=float)
    limits = Normalize(trace.get("zmin"), trace.get("zmax"))
    across, down = (np.arange(size) for size in reversed(cells.shape))
    # From centres alone, a single row or column would have no width.
    edges = (np.arange(size + 1) - 0.5 for size in reversed(cells.shape))
    mesh = axes.pcolormesh(*edges, cells, cmap=_colours(trace["colorscale"]), norm=limits)
    for axis, positions, names in ((axes.xaxis, across, "x"), (axes.yaxis, down, "y")):
        if isinstance(trace[names][0], str):  # Numbers are places, which the layout names.
            axis.set_ticks(positions, [plain(name) for name in trace[names]])
    if "text" in trace:
        for (row, column), value in np.ndenumerate(cells):
            dark = sum(mesh.cmap(limits(value))[:3]) < 1.5 and np.isfinite(value)
            look = font(trace.get("textfont", {}) | {"color": "white" if dark else style.INK})
            axes.text(
                column, row, plain(trace["text"][row][column]), ha="center", va="center", **look
            )
    elif trace.get("showscale", True):
        bar = axes.figure.colorbar(mesh, cax=axes.inset_axes((1.02, 0, 0.04, 1)))
        bar.set_label(plain(trace.get("colorbar", {}).get("title", {}).get("text", "")))
        bar.solids.set_rasterized(False)  # type: ignore[union-attr]


DRAW: dict[str, Callable[[Axes, Trace], None]] = {
    "scatter": _scatter,
    "bar": _bar,
    "heatmap": _heatmap,
}
