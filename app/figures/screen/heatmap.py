"""A whole screen as one figure: compounds by the proteins that are a hit anywhere.

A cell lies at x = the protein's position in `screen.proteins` and y = the compound's position in
`screen.compounds`, so a click on any trace names the pair.
"""

from typing import Any

import numpy as np

from meltscope.app.figures import style
from meltscope.app.figures.style import INK, MUTED, OUTLIER, Figure, Trace, escape, shortened
from meltscope.model.explore.screen import DEGREES, Screen

# Blue to orange through white, which every kind of colour vision tells apart.
SCALE = ((0, "#b35806"), (0.25, "#f1a340"), (0.5, "#ffffff"), (0.75, "#67a9cf"), (1, "#08519c"))
NO_VALUE = "#c9ced6"
NO_HITS = "No protein is a hit of any compound."
ONLY_A_PROTEIN = "protein"
_LONGEST_NAME = 22
_WIDTH, _ROW_HEIGHT = 1100, 13  # In pixels: the room for columns on a laptop, and for a name.


def heatmap(screen: Screen) -> Figure:
    """The layout's `height` leaves room for every compound's name."""
    if screen.proteins.empty:
        return style.message(NO_HITS)
    compounds, proteins = screen.effects.shape
    height = int(np.clip(30 * compounds, 150, max(400, _ROW_HEIGHT * compounds)))
    cell = min(_WIDTH / proteins, height / compounds)
    named = named_proteins(screen, _WIDTH // _ROW_HEIGHT)
    frame: dict[str, Any] = {"showgrid": False, "mirror": True, "automargin": True}
    figure = style.figure(
        [_cells(screen), _hits(screen, cell), _frequent_hitters(screen, cell), _no_value_key()],
        xaxis=style.axis(
            f"{proteins:,} proteins that are a hit anywhere",
            range=[-0.5, proteins - 0.5],
            tickangle=-90,
            **_ticks(named, screen.proteins["name"].take(named)),
            **frame,
        ),
        yaxis=style.axis(
            range=[compounds - 0.5, -0.5],
            **_ticks(np.arange(compounds), screen.compounds.index),
            **frame,
        ),
        plot_bgcolor=NO_VALUE,
        height=height + 150,
        margin={"l": 100, "r": 80, "t": 50, "b": 100},
        legend={"orientation": "h", "x": 0, "y": 1 + 14 / height, "yanchor": "bottom"},
    )
    return style.titled(figure, "Screen")


def effect_title(screen: Screen) -> str:
    return "ΔTm (°C)" if screen.unit == DEGREES else "log₂ change"


def colour_limit(screen: Screen) -> float:
    """The effect that has the full colour. A few large ones must not make the others pale."""
    sizes = screen.effects.abs().to_numpy()[screen.is_hit.to_numpy()]
    sizes = sizes[sizes > 0]
    return float(f"{np.quantile(sizes, 0.9):.2g}") if len(sizes) else 1.0


def named_proteins(screen: Screen, room: int) -> np.ndarray:
    """The positions of at most `room` proteins whose names do not touch; those with most hits."""
    count = len(screen.proteins)
    gap, is_free, named = -(-count // room), np.ones(count, bool), []
    for position in np.argsort(-screen.proteins["hits"].to_numpy(), kind="stable"):
        if is_free[position]:
            named.append(position)
            is_free[max(0, position - gap + 1) : position + gap] = False
    return np.sort(named)


def short_name(name: str) -> str:
    return shortened(name, _LONGEST_NAME)


def _ticks(positions: np.ndarray, names: Any) -> dict[str, Any]:
    return {"tickvals": positions.tolist(), "ticktext": [escape(short_name(x)) for x in names]}


def _cells(screen: Screen) -> Trace:
    limit, title = colour_limit(screen), effect_title(screen)
    return {
        "type": "heatmap",
        "name": "effects",
        "z": screen.effects.round(2).to_numpy().tolist(),
        "zmin": -limit,
        "zmax": limit,
        "colorscale": [list(step) for step in SCALE],
        "colorbar": {
            "title": {"text": title, "side": "right"},
            "thickness": 12,
            "outlinewidth": 0,
            "lenmode": "pixels",
            "len": 150,
            "y": 1,
            "yanchor": "top",
        },
        "hovertemplate": f"%{{y}}<br>{title} %{{z}}<extra></extra>",
    }


def _hits(screen: Screen, cell: float) -> Trace:
    is_hit = screen.is_hit.to_numpy()
    rows, columns = is_hit.nonzero()
    compounds = [escape(name) for name in screen.compounds.index]
    proteins = [escape(name) for name in screen.proteins["name"]]
    values = zip(screen.effects.to_numpy()[is_hit], screen.q_values.to_numpy()[is_hit], strict=True)
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "Hit (q ≤ 0.05)",
        "x": columns.tolist(),
        "y": rows.tolist(),
        "text": [
            f"{proteins[column]}, {compounds[row]}<br>{effect_title(screen)} "
            f"{style.number(effect, '+.2f')}, q = {style.scientific(q_value)}"
            for row, column, (effect, q_value) in zip(rows, columns, values, strict=True)
        ],
        "hovertemplate": "%{text}<extra></extra>",
        "marker": {
            "color": INK,
            "size": float(np.clip(0.4 * cell, 2.5, 7)),
            "line": {"color": "#ffffff", "width": 0.7 if cell > 8 else 0},
        },
    }


def _frequent_hitters(screen: Screen, cell: float) -> Trace:
    """Above their columns. These points have no compound: their `customdata` is "protein"."""
    marked = screen.proteins[screen.proteins["frequent_hitter"]]
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "Frequent hitter",
        "x": np.flatnonzero(screen.proteins["frequent_hitter"]).tolist(),
        "y": [-0.5] * len(marked),
        "customdata": [ONLY_A_PROTEIN] * len(marked),
        "cliponaxis": False,
        "text": [
            f"{escape(name)} responds to {count} of {len(screen.compounds)}"
            for name, count in zip(marked["name"], marked["responds_to"], strict=True)
        ],
        "hovertemplate": "%{text}<extra></extra>",
        "marker": {
            "symbol": "arrow-down",
            "color": OUTLIER,
            "size": float(np.clip(cell, 7, 11)),
        },
    }


def _no_value_key() -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "Not measured",
        "x": [None],
        "y": [None],
        "marker": {"symbol": "square", "size": 11, "color": NO_VALUE, "line": {"color": MUTED}},
    }
