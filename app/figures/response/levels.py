"""The posterior of each level, along the dose or the temperature."""

from collections.abc import Sequence

from meltscope.app.figures import style, traces
from meltscope.app.figures.names import level_name
from meltscope.app.figures.response import marks
from meltscope.app.figures.response.changes import LEVELS, Changes
from meltscope.app.figures.style import Figure, Trace

_REPLICATE_WIDTH = 1


def posteriors(changes: Changes, name: str, colour: str, *, is_filled: bool) -> list[Trace]:
    """Of placed changes with one curve on the condition's level.

    is_filled: whether the replicates have bands. Bands over one another melt into grey.
    """
    bands, lines = [], []
    strays = changes.points[changes.points["outlier"]]
    for (condition, replicate), curve in changes.replicates.groupby(["condition", "replicate"]):
        is_outlier = (strays["replicate"] == replicate).any()
        own = style.OUTLIER if is_outlier else colour
        curve = curve.sort_values("x")
        if is_filled:
            bands.append(marks.band(curve, own, 0.14))
        line = marks.mean(curve, f"curve of {condition} · {replicate}", own, _REPLICATE_WIDTH)
        lines.append(_dashed(line) if is_outlier else line)
    if len(changes.curves):
        bands.append(marks.band(changes.curves, colour))
        lines.append(marks.mean(changes.curves, name, colour))
    if len(changes.before):
        lines.append(_dashed(marks.mean(changes.before, f"{name}, before", colour, 1.8)))
    return bands + lines


def _dashed(line: Trace) -> Trace:
    return line | {"line": line["line"] | {"dash": "dash"}}


def keys(changes: Changes) -> list[Trace]:
    found = []
    if len(changes.replicates):
        key = traces.key("replicate", style.MUTED)
        found.append(key | {"line": key["line"] | {"width": _REPLICATE_WIDTH}})
    if len(changes.before):
        found.append(traces.key("before", style.MUTED, dash="dash"))
    return found


def side_by_side(figures: Sequence[Figure], up: dict) -> Figure:
    """One plot for each of LEVELS, on the shared axis `up`. The first keeps its labels."""
    every = [trace for figure in figures for trace in figure["data"]]
    legend = {trace["name"]: trace for trace in every if trace["showlegend"]}
    contents = [
        (level_name(level), [trace for trace in figure["data"] if not trace["showlegend"]])
        for level, figure in zip(LEVELS, figures, strict=True)
    ]
    joined = traces.panels(contents, "", keys=list(legend.values()))
    layout, first = joined["layout"], figures[0]["layout"]
    layout["xaxis"] |= first["xaxis"]
    layout["xaxis2"] |= first["xaxis"]
    layout["yaxis"] |= up
    layout["yaxis2"] |= up | {"title": {}}
    layout["annotations"] += first["annotations"]
    return joined
