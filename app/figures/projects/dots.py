"""The dot plot: a row for each target, and a column for each experiment. Lengths are in pixels."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style
from meltscope.app.figures.projects import cells
from meltscope.app.figures.style import Figure, Trace, escape
from meltscope.model.projects.targets import Targets
from meltscope.model.projects.verdicts import DIRECT

MOST_TARGETS = 25
_ROW, _LINE, _LEGEND = 17, 14, 66
_SMALLEST, _LARGEST, _STRONGEST_P = 6, 15, 1e-10
_KEYED_P = (1e-2, 1e-6, _STRONGEST_P)
_LETTERS, _FEWEST_LETTERS, _MOST_LETTERS, _NAME_LINES = 64, 8, 22, 3  # Of all columns, and of one.
_LONGEST_GENE = 24
_REACH = 50  # Of the pointer. A verdict answers to it from where its word starts.
_MORE = {"symbol": "triangle-up", "color": style.PALETTE[0]}
_LESS = {"symbol": "triangle-down", "color": style.PALETTE[1]}
_PLAIN = {
    cells.NO_CHANGE: {"symbol": "circle", "color": style.CONTROL, "size": 4},
    cells.NOT_TESTED: {"symbol": "square-open", "color": style.CONTROL, "size": 6},
    cells.NOT_MEASURED: {"symbol": "x", "color": style.FAINT, "size": 7},
}


def dot_plot(
    targets: Targets, compound: str | None = None, genes: Sequence[str] | None = None
) -> Figure:
    """Of these genes, or of the strongest targets. Each mark's `customdata` is its gene.

    The layout's `meta` has the `height` that suits it, and how many targets are `shown`.
    """
    compound = cells.chosen_compound(targets, compound)
    table = targets.hits if genes is None else targets.targets
    rows = table[table["compound"] == compound]
    rows = rows.head(MOST_TARGETS) if genes is None else rows[rows["gene"].isin(genes)]
    if rows.empty:
        empty = style.message("No protein is a target.")
        return empty | {"layout": empty["layout"] | {"meta": {"height": 160, "shown": 0}}}
    columns = cells.columns_of(targets, compound)
    grid, names = _grid(targets, rows, columns), _headings(columns)
    left = -0.5 - max(0.6, len(columns) / 6)  # The verdicts stand there.
    above = _LINE * max(map(len, names)) + 10
    margin = {"l": 70, "r": 10, "t": above + 2 * _LINE, "b": _LEGEND}
    height = margin["t"] + _ROW * max(len(rows), 3) + margin["b"]
    lettering = {"size": 11, "color": style.INK}
    bare: dict[str, Any] = {
        "showline": False,
        "fixedrange": True,
        "tickfont": lettering,
        "showgrid": False,
    }
    return style.figure(
        [*_keys(grid), *_marks(grid), *_verdicts(rows, left)],
        xaxis=style.axis(
            side="top",
            range=[left + 0.1 * (left + 0.5), len(columns) - 0.5],
            tickvals=list(columns.index),
            ticktext=["<br>".join(map(escape, lines)) for lines in names],
            tickangle=0,
            **bare,
        ),
        yaxis=style.axis(
            range=[len(rows) - 0.5, -0.5],
            tickvals=list(range(len(rows))),
            ticktext=[escape(style.shortened(gene, _LONGEST_GENE)) for gene in rows["gene"]],
            automargin=True,
            **bare,
        ),
        **_groups(columns, left, above, len(rows)),
        legend={"orientation": "h", "x": 0, "y": 0, "yanchor": "top", "font": lettering}
        | {"itemclick": False, "itemdoubleclick": False},
        showlegend=True,
        margin=margin,
        dragmode=False,
        hoverdistance=_REACH,
        meta={"height": height, "shown": len(rows)},
    )


def _grid(targets: Targets, rows: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    """Every cell, measured or not."""
    places = pd.DataFrame({"gene": rows["gene"], "row": range(len(rows))}).merge(
        columns[["label"]].assign(column=columns.index), how="cross"
    )
    grid = places.merge(cells.cells_of(targets, columns), "left", ["gene", "label", "column"])
    return grid.fillna({"state": cells.NOT_MEASURED})


def _headings(columns: pd.DataFrame) -> list[list[str]]:
    """The lines of each. Names often differ only in their ends, so a long one loses its middle."""
    letters = int(np.clip(_LETTERS // len(columns), _FEWEST_LETTERS, _MOST_LETTERS))
    headings = []
    for label, counted in zip(columns["label"], columns["counted"], strict=True):
        # A line may end after an underscore too.
        lines = textwrap.wrap(re.sub("_(?=.)", "_ ", label), letters + 1)
        lines = [line.replace("_ ", "_") for line in lines]
        if lines[_NAME_LINES:]:
            lines = [lines[0] + "…", *lines[1 - _NAME_LINES :]]
        headings.append(lines if counted else [*lines, "(not counted)"])
    return headings


def _size(p_values: Any) -> np.ndarray:
    strength = np.log(np.clip(p_values, _STRONGEST_P, 1)) / np.log(_STRONGEST_P)
    return (_SMALLEST + (_LARGEST - _SMALLEST) * strength).round(1)


def _marks(grid: pd.DataFrame) -> list[Trace]:
    drawn = []
    for (state, is_less), own in grid.groupby(["state", grid["sign"] < 0]):
        marker: dict[str, Any] | None = _PLAIN.get(str(state))
        if marker is None:
            marker = (_LESS if is_less else _MORE) | {"size": _size(own["p_value"]).tolist()}
            if state == cells.HINT:
                marker |= {"symbol": f"{marker['symbol']}-open", "line": {"width": 1.2}}
        drawn.append(
            _clickable(own["column"], own["row"], own["gene"], map(_hover, own.to_dict("records")))
            | {"mode": "markers", "marker": marker | {"opacity": 1}, "meta": state}
        )
    return drawn


def _clickable(x: Any, y: Any, genes: pd.Series, hovers: Any) -> Trace:
    return {
        "type": "scatter",
        "x": style.numbers(x),
        "y": style.numbers(y),
        "customdata": genes.tolist(),
        "hovertext": list(hovers),
        "hovertemplate": "%{hovertext}<extra></extra>",
        "showlegend": False,
    }


def _hover(cell: Mapping[Any, Any]) -> str:
    lines = [f"{cell['gene']} in {cell['label']}", cell["state"].capitalize()]
    if cell["state"] != cells.NOT_MEASURED:
        lines.append(cells.effect_text(cell))
    if pd.notna(cell["q_value"]):
        lines.append(f"q = {style.scientific(cell['q_value'])}")
    return "<br>".join(map(escape, filter(None, lines)))


def _verdicts(rows: pd.DataFrame, x: float) -> list[Trace]:
    drawn = []
    for verdict, own in rows.reset_index(drop=True).groupby("verdict"):
        hovers = (
            f"{escape(gene)}: q = {style.scientific(q)} over all experiments<br>{reason}"
            for gene, q, reason in own[["gene", "q_value", "reason"]].to_numpy()
        )
        colour = style.ACCENT if verdict == DIRECT else style.MUTED
        text = f"<b>{verdict}</b>" if verdict == DIRECT else verdict or "no target"
        drawn.append(
            _clickable([x] * len(own), own.index, own["gene"], hovers)
            | {"mode": "text", "text": [text] * len(own), "textposition": "middle right"}
            | {"textfont": {"size": 11, "color": colour}, "cliponaxis": False}
        )
    return drawn


def _keys(grid: pd.DataFrame) -> list[Trace]:
    grey, states = {"symbol": "triangle-up", "color": style.CONTROL}, set(grid["state"])
    looks: dict[str, dict[str, Any]] = {"more soluble": _MORE, "less soluble": _LESS}
    if cells.HINT in states:
        looks[f"open: {cells.HINT}"] = grey | {"symbol": "triangle-up-open"}
    looks |= {state: look for state, look in _PLAIN.items() if state in states}
    for p in _KEYED_P:
        name = f"p {'≤' if p == _STRONGEST_P else '='} {style.power_of_ten(np.log10(p))}"
        looks[name] = grey | {"size": float(_size(p))}
    empty = {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "hoverinfo": "skip"}
    return [empty | {"name": name, "marker": {"size": 10} | look} for name, look in looks.items()]


def _groups(columns: pd.DataFrame, left: float, above: float, rows: int) -> dict[str, Any]:
    """A heading over each material's columns, and faint lines around them and between the rows."""
    top = {"yref": "y domain", "yanchor": "bottom"}
    notes = [style.label("Verdict", left, 1, xanchor="left", yshift=2, **top)]
    lines = [
        style.rule(y=row - 0.5, line={"color": style.RULE, "width": 0.6}) for row in range(rows + 1)
    ]
    for group, own in columns.groupby("group"):
        middle = float(np.mean(own.index))
        notes.append(style.label(f"<b>{group}</b>", middle, 1, style.INK, yshift=above, **top))
        lines.append(style.rule(x=int(own.index[0]) - 0.5, line={"color": style.FAINT, "width": 1}))
    return {"annotations": notes, "shapes": lines}
