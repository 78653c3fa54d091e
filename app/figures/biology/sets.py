"""Enriched sets, a set among all proteins, and a tree's score against shuffled labels."""

import textwrap

import numpy as np
import pandas as pd

from meltscope.app.figures import style
from meltscope.app.figures.style import Figure, escape
from meltscope.model.assays.interface import Directions
from meltscope.model.core.result import HIT_Q_VALUE

MOST_BARS = 12
_UP_AND_DOWN = ((style.ACCENT, ""), ("#882255", "/"))  # Colours and patterns.
_LINE_LENGTH = 38
_SMALLEST = 1e-300
_OUTLINE_POINTS = 400


def enriched_sets(rows: pd.DataFrame, directions: Directions) -> Figure:
    """A bar for each of the first rows of the enrichment table, of one comparison."""
    if (rows := rows.head(MOST_BARS).reset_index(drop=True)).empty:
        return style.message("No set is enriched.")
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": direction.capitalize(),
            "x": style.numbers(_minus_log(own["q_value"])),
            "y": own.index.tolist(),
            "width": 0.6,
            "text": [
                f"{hits} of {size}, in doubt" if caution else f"{hits} of {size}"
                for hits, size, caution in own[["hits", "size", "cautions"]].to_numpy()
            ],
            "textposition": "outside",
            "cliponaxis": False,
            "marker": {"color": colour, "pattern": {"shape": pattern}},
            "hoverinfo": "skip",
        }
        for direction, (colour, pattern) in zip(directions, _UP_AND_DOWN, strict=True)
        if len(own := rows[rows["direction"] == direction])
    ]
    names = ["<br>".join(map(escape, textwrap.wrap(name, _LINE_LENGTH))) for name in rows["name"]]
    ticks = {"tickvals": rows.index.tolist(), "ticktext": names, "range": [len(rows) - 0.5, -0.5]}
    return style.figure(
        traces,
        x="−log₁₀ q (labels: hits of the set’s proteins)",
        yaxis=style.axis(showgrid=False, automargin=True, **ticks),
        margin={"l": 230, "r": 110, "t": 30, "b": 44},
        shapes=[style.rule(x=-np.log10(HIT_Q_VALUE))],
        showlegend=True,
    )


def bars_height(rows: pd.DataFrame) -> int:
    return 90 + 36 * min(max(len(rows), 1), MOST_BARS)


def set_among_all(tests: pd.DataFrame, names: pd.Series, directions: Directions) -> Figure:
    """`tests` are one comparison's, by ID. `names` are those of the set's members, by ID."""
    has_p_values = bool(tests["p_value"].count())
    size = _minus_log(tests["p_value"]) if has_p_values else tests["strength"]
    ranked = tests.assign(height=tests["sign"] * size).sort_values("height")
    ranked = ranked.assign(rank=np.arange(len(ranked)) + 1)
    outline = ranked.iloc[np.unique(np.linspace(0, len(ranked) - 1, _OUTLINE_POINTS, dtype=int))]
    members = ranked[ranked.index.isin(names.index)]

    def trace(rows: pd.DataFrame, name: str, **looks: object) -> style.Trace:
        place = {"x": style.numbers(rows["rank"]), "y": style.numbers(rows["height"])}
        return {"type": "scatter", "name": name, **place, **looks}

    traces = [
        trace(outline, "All tested", mode="lines", line={"color": style.FAINT}, hoverinfo="skip"),
        *(
            trace(
                rows,
                f"{name} ({len(rows):,})",
                mode="markers",
                marker={"size": 7, "color": colour, "symbol": symbol},
                text=[escape(each) for each in names[rows.index]],
                customdata=rows.index.tolist(),
                hovertemplate="%{text}<extra></extra>",
            )
            for name, rows, colour, symbol in (
                ("Its other proteins", members[~members["hit"]], style.MUTED, "circle-open"),
                ("Its hits, either way", members[members["hit"]], style.ACCENT, "circle"),
            )
        ),
    ]
    return style.figure(
        traces,
        x="Rank, from most {1} to most {0}".format(*directions),
        y="−log₁₀ p, with the sign of the change" if has_p_values else "Change",
    )


def held_out_score(scores: pd.DataFrame) -> Figure:
    """`scores` are one question's rows of `Biology.rule_scores`."""
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": style.numbers(own["auc"]),
            "y": ["Shuffled labels" if shuffled else "Real labels"] * len(own),
            "marker": {"size": 11, "color": style.CONTROL if shuffled else style.ACCENT},
            "hovertemplate": "%{x:.2f}<extra></extra>",
        }
        for shuffled, own in scores.groupby("shuffled")
    ]
    lowest = min(0.45, scores["auc"].min() - 0.03)
    return style.figure(
        traces,
        xaxis=style.axis("AUC on held-out proteins", range=[lowest, 1.02]),
        yaxis=style.axis(type="category", range=[1.6, -0.6]),
        margin={"l": 100, "r": 14, "t": 18, "b": 44},
        shapes=[style.rule(x=0.5)],
        showlegend=False,
    )


def _minus_log(values: pd.Series) -> pd.Series:
    return -values.astype(float).clip(lower=_SMALLEST).map(np.log10)
