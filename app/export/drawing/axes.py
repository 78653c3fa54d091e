"""Give a matplotlib axis the title, ticks and range of a Plotly one."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import AutoLocator, FixedLocator, MaxNLocator, NullLocator

from meltscope.app.export.drawing.lettering import font, plain, power_of_ten
from meltscope.app.export.drawing.sheet import points
from meltscope.app.figures import style

_AXIS_WIDTH = 0.8


def set_axis(axis: Axis, settings: Mapping[str, Any], spine: str) -> None:
    axes, letter, logged = axis.axes, "x" if spine == "bottom" else "y", axis.get_scale() == "log"
    axis.set_visible(settings.get("visible", True))
    axes.spines[spine].set_visible(axis.get_visible() and settings.get("showline", False))
    axes.spines[spine].set_linewidth(points(_AXIS_WIDTH))
    title = plain(settings.get("title", {}).get("text", ""))
    axis.set_label_text(title, **font(None))
    axis.labelpad = points(4)
    length = points(3) * settings.get("showline", False)
    axis.set_tick_params(length=length, width=points(_AXIS_WIDTH), pad=points(3), colors=style.INK)
    axis.set_tick_params(labelsize=font(settings.get("tickfont"))["size"])
    if settings.get("side") == "top":
        axis.set_tick_params(label1On=False, label2On=True)
    if not settings.get("showticklabels", True):
        axis.set_tick_params(label1On=False)
    # In print, tick marks do the work of the grid.
    if settings.get("showgrid", True) and not length:
        axis.grid(color=style.RULE, linewidth=points(1))
    if settings.get("zeroline") and letter == "y":
        axes.axhline(0, color=style.FAINT, linewidth=points(1), zorder=0)
    axis.set_minor_locator(NullLocator())
    if "tickvals" in settings:
        names = [plain(text) for text in settings.get("ticktext", settings["tickvals"])]
        axis.set_ticks(settings["tickvals"], names)
    elif logged:
        axis.set_major_formatter(_log_tick)
    elif isinstance(axis.get_major_locator(), AutoLocator):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    if settings.get("tickformat", "").endswith("%"):
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    if settings.get("autorange") == "reversed":
        axis.set_inverted(True)
    if "range" in settings:
        ends = np.array(settings["range"], dtype=float)
        axes.set(**{f"{letter}lim": 10**ends if logged else ends})
    elif settings.get("rangemode") == "tozero":
        axes.set(**{f"{letter}lim": (0, None)})


def _log_tick(value: float, _position: float) -> str:
    return f"{value:g}" if 0.01 <= value <= 1000 else power_of_ten(round(np.log10(value)))


def turn_crowded_labels(axes: Axes) -> None:
    if isinstance(axes.xaxis.get_major_locator(), FixedLocator):
        boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
        if any(one.overlaps(other) for one, other in pairwise(boxes)):
            axes.tick_params("x", labelrotation=90)
