"""The marks that curve plots are made of: posterior bands, measured points and panels."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style
from meltscope.app.figures.style import Figure, Trace, escape, numbers

SYMBOLS = ("circle", "square", "triangle-up", "diamond", "triangle-down", "pentagon", "star")
OUTLIER_SYMBOL = "x"
_HOVER = "%{x:.1f} °C: %{y:.3g}<extra></extra>"
_POSTERIOR_HOVER = "%{x:.1f} °C: mean %{y:.3g}, SD %{customdata:.2g}<extra></extra>"


def within(table: pd.DataFrame, node: Mapping[str, str]) -> pd.DataFrame:
    """The rows on the path to a node or below it; a level is empty on the rows above it."""
    keep = np.ones(len(table), dtype=bool)
    for level, name in node.items():
        keep &= (table[level].isna() | (table[level] == name)).to_numpy(dtype=bool)
    return table[keep] if node else table


def flagged_points(
    points: pd.DataFrame, replicates: pd.DataFrame, levels: Sequence[str]
) -> pd.DataFrame:
    """The points, each with the `outlier` flag of its curve."""
    curve = ["id", *levels]
    flagged = replicates.loc[replicates["outlier"].fillna(False).astype(bool), curve]
    if flagged.empty:
        return points.assign(outlier=False)
    outliers = list(flagged.itertuples(index=False, name=None))
    return points.assign(outlier=pd.MultiIndex.from_frame(points[curve]).isin(outliers))


def replicate_symbols(replicates: pd.Series) -> dict[str, str]:
    return dict(zip(replicates.drop_duplicates().sort_values(), cycle(SYMBOLS), strict=False))


def _restarts(temperature: np.ndarray) -> np.ndarray:
    """Where, among curves that follow one another in a table, each next one begins."""
    return np.flatnonzero(np.diff(temperature) <= 0) + 1


def band(curves: pd.DataFrame, colour: str, opacity: float = 0.16) -> Trace:
    """The band of each curve in a table with `temperature`, `low` and `high`."""
    temperature, low, high = (curves[name].to_numpy() for name in ("temperature", "low", "high"))
    upper, lower = np.c_[temperature, high], np.c_[temperature, low]
    each = [
        at[np.isfinite(low[at])] for at in np.split(np.arange(len(low)), _restarts(temperature))
    ]
    outline = np.vstack([np.r_[upper[at], lower[at[::-1]], [[np.nan] * 2]] for at in each])[:-1]
    return {
        "type": "scatter",
        "x": numbers(outline[:, 0]),
        "y": numbers(outline[:, 1]),
        "mode": "lines",
        "line": {"width": 0},
        "fill": "toself",
        "fillcolor": style.translucent(colour, opacity),
        "hoverinfo": "skip",
        "showlegend": False,
    }


def band_edges(curve: pd.DataFrame, colour: str) -> Trace:
    """One curve's band as two hairlines, which leave the bands inside it their colours."""
    x, y = (np.r_[curve[a], np.nan, curve[b]] for a, b in (["temperature"] * 2, ["low", "high"]))
    return line(x, y, "edge of the 95% band", style.translucent(colour, 0.4), 0.8, "dot")


def line(x: Any, y: Any, name: str, colour: str, width: float = 2.5, dash: str = "solid") -> Trace:
    return {
        "type": "scatter",
        "x": numbers(x),
        "y": numbers(y),
        "mode": "lines",
        "name": escape(name),
        "line": {"color": colour, "width": width, "dash": dash},
        "hovertemplate": f"{escape(name)}<br>{_HOVER}",
        "showlegend": False,
    }


def many_lines(curves: pd.DataFrame, column: str, name: str, colour: str, **look: Any) -> Trace:
    """Curves that follow one another in a table, as one trace."""
    return line(_broken(curves, "temperature"), _broken(curves, column), name, colour, **look)


def mean_line(curves: pd.DataFrame, name: str, colour: str, **look: Any) -> Trace:
    """The same of posterior curves, with the mean and SD on hover."""
    return many_lines(curves, "mean", name, colour, **look) | {
        "customdata": numbers(np.sqrt(_broken(curves, "variance").clip(0))),
        "hovertemplate": f"{escape(name)}<br>{_POSTERIOR_HOVER}",
    }


def _broken(curves: pd.DataFrame, column: str) -> np.ndarray:
    """With a gap between each two curves."""
    breaks = _restarts(curves["temperature"].to_numpy(dtype=float))
    return np.insert(curves[column].to_numpy(dtype=float), breaks, np.nan)


def markers(points: pd.DataFrame, column: str, name: str, colour: str, **marker: Any) -> Trace:
    return {
        "type": "scatter",
        "x": numbers(points["temperature"]),
        "y": numbers(points[column]),
        "mode": "markers",
        "name": escape(name),
        "marker": {"color": colour, "size": 7, "line": {"color": "#ffffff", "width": 0.6}} | marker,
        "hovertemplate": f"{escape(name)}<br>{_HOVER}",
        "showlegend": False,
    }


def key(name: str, colour: str, *, symbol: str | None = None, dash: str = "solid") -> Trace:
    """An entry in the legend that draws nothing."""
    return {
        "type": "scatter",
        "x": [None],
        "y": [None],
        "name": escape(name),
        "mode": "markers" if symbol else "lines",
        "marker": {"color": colour, "symbol": symbol or "circle", "size": 8},
        "line": {"color": colour, "width": 2.5, "dash": dash},
        "showlegend": True,
    }


def replicate_keys(points: pd.DataFrame, colours: Mapping[str, str]) -> list[Trace]:
    """Colour tells the condition and shape the replicate."""
    present = set(points["condition"])
    keys = [key(name, colour) for name, colour in colours.items() if name in present]
    symbols = replicate_symbols(points["replicate"])
    if 1 < len(symbols) <= 4:
        keys += [key(f"rep. {name}", style.MUTED, symbol=s) for name, s in symbols.items()]
    return keys


def panels(
    contents: Sequence[tuple[str, Sequence[Trace]]],
    y: str | Sequence[str],
    *,
    keys: Sequence[Trace] = (),
    x: str = style.TEMPERATURE,
) -> Figure:
    """Titled panels side by side. One `y` title shares the axis; one for each panel does not."""
    shared = isinstance(y, str)
    gap = 0.025 if shared else 0.11
    width = (1 - gap * (len(contents) - 1)) / len(contents)
    axes: dict[str, Any] = {}
    drawn, titles = list(keys), []
    for index, (title, traces) in enumerate(contents):
        number, left = str(index + 1) if index else "", index * (width + gap)
        drawn += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in traces]
        domain = [left, min(left + width, 1)]
        axes[f"xaxis{number}"] = style.axis(x, domain=domain, anchor=f"y{number}")
        if shared and index:
            axes[f"yaxis{number}"] = style.axis(
                anchor=f"x{number}", matches="y", showticklabels=False
            )
        else:
            title_y = y if isinstance(y, str) else y[index]
            axes[f"yaxis{number}"] = style.axis(title_y, anchor=f"x{number}")
        if title:
            corner = {
                "xref": f"x{number} domain",
                "yref": "paper",
                "xanchor": "right",
                "yanchor": "top",
            }
            titles.append(style.label(f"<b>{escape(title)}</b>", 1, 1, style.INK, **corner))
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemwidth": 30}
    legend |= {"itemclick": False, "itemdoubleclick": False, "bgcolor": "rgba(0,0,0,0)"}
    return style.figure(drawn, annotations=titles, legend=legend, showlegend=bool(keys), **axes)
