"""The IDs that one condition sees and the other misses, the least likely first."""

from typing import Any

import pandas as pd
from dash import dcc, html

from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import analysis_url, result_of
from meltscope.model.explore.listing import listing

_SHOWN = 10
_HEADER = ["Protein", "Seen in", "Missed in", "Where", "Chance"]
_HINT = (
    "A test of values cannot see these. Chance is how often a protein as intense, and as abundant "
    "at another temperature, is missed in those samples. It ranks them, and is no q-value."
)


def layout(analysis: Analysis) -> html.Section | None:
    detections = result_of(analysis).detections
    if detections.empty:
        return None
    first = detections.sort_values("chance", kind="stable").head(_SHOWN).to_dict("records")
    everything = analysis_url(analysis.dataset_id, analysis.id, "explore", show="one-sided")
    return ui.card(
        "Seen on one side only",
        ui.table(_HEADER, [_cells(analysis, row) for row in first]),
        dcc.Link(f"See all {len(detections):,}", href=everything),
        hint=_HINT,
        id="one-sided",
    )


def _cells(analysis: Analysis, row: dict[Any, Any]) -> list[Any]:
    name = listing(result_of(analysis))["name"][row["id"]]
    other = row["control"] if row["seen_in"] == row["condition"] else row["condition"]
    return [
        dcc.Link(name, href=analysis_url(analysis.dataset_id, analysis.id, protein=row["id"])),
        f"{row['replicates_seen']} of {row['seen_in']}",
        f"all {row['replicates_missed']} of {other}",
        "any temperature" if pd.isna(row["temperature"]) else f"{row['temperature']:g} °C",
        ui.number(row["chance"], ".2g"),
    ]
