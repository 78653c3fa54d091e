"""How far each of a protein's replicates strays from the others."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.names import MOST_LABELS, MOST_REPLICATES, curve_name
from meltscope.app.figures.style import Figure, escape, numbers
from meltscope.model.assays.protein import Protein
from meltscope.model.core.result import SMALLEST_SCALE


def output_scales(
    protein: Protein,
    colours: Mapping[str, str],
    node: Mapping[str, str] | None = None,
    conditions: Collection[str] | None = None,
) -> Figure:
    """Each replicate's output-scale against the cut above which it is an outlier."""
    rows = traces.within(protein.replicates, node or {}).dropna(subset="output_scale")
    if conditions:
        rows = rows[rows["condition"].isin(conditions)]
    if rows.empty:
        return style.message("No replicate has an output-scale.")
    records = rows.to_dict("records")
    names = [escape(curve_name(row, ("condition", "replicate"))) for row in records]
    offsets = np.zeros(len(rows))
    if len(set(names)) > MOST_REPLICATES:  # Then a condition's replicates share a row.
        names = [escape(row["condition"]) for row in records]
        order = pd.factorize(rows["replicate"])[0]
        offsets = 0.5 * (order / max(order.max(), 1) - 0.5)
    position = {name: index for index, name in enumerate(dict.fromkeys(names))}
    outlier = rows["outlier"].fillna(False).to_numpy(dtype=bool)
    cut, scales = protein.outlier_cut, rows["output_scale"].to_numpy(dtype=float)
    has_cut = cut is not None and 0 < cut < np.inf
    span = np.log10(np.r_[scales, [cut] if has_cut else []].clip(SMALLEST_SCALE))
    dots = {
        "type": "scatter",
        "mode": "markers+text",
        "x": numbers(scales.clip(SMALLEST_SCALE)),
        "y": numbers(offsets + [position[name] for name in names]),
        # Plotly never draws a label again at a dot whose label was once empty.
        "text": ["outlier" if flag and outlier.sum() <= MOST_LABELS else " " for flag in outlier],
        "textposition": "middle right",
        "textfont": {"color": style.OUTLIER, "size": 11},
        "cliponaxis": False,
        "hovertext": [escape(curve_name(row, protein.levels)) for row in records],
        "hovertemplate": "%{hovertext}: %{x:.2g}<extra></extra>",
        "marker": {
            "size": 10 if len(rows) <= MOST_REPLICATES else 7,
            "color": np.where(
                outlier, style.OUTLIER, [colours[row["condition"]] for row in records]
            ).tolist(),
            "symbol": np.where(outlier, traces.OUTLIER_SYMBOL, "circle").tolist(),
        },
    }
    reach = [span.min() - 0.5, span.max() + 0.4 + 0.35 * np.ptp(span)]
    powers = np.arange(np.ceil(reach[0]), reach[1], np.ceil(np.ptp(reach) / 4))
    ticks = {"tickvals": list(position.values()), "ticktext": list(position)}
    layout: dict[str, Any] = {
        "xaxis": style.axis(
            "Output-scale",
            type="log",
            range=reach,
            tickvals=numbers(10**powers),
            ticktext=[style.power_of_ten(power) for power in powers],
            tickangle=0,
        ),
        "yaxis": style.axis(
            None, range=[len(position) - 0.5, -0.5], automargin=True, showline=False, **ticks
        ),
        "margin": {"l": 10, "r": 8, "t": 16, "b": 38},
        "dragmode": False,
    }
    if cut and has_cut:
        layout["shapes"] = [style.rule(x=cut)]
        layout["annotations"] = [
            style.label("cut", np.log10(cut), 1, yref="paper", xanchor="right", yanchor="bottom")
        ]
    return style.figure([dots], **layout)
