"""Melting points and their shifts, in words."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from meltscope.app.figures.style import number

TABLES = {
    "comparisons": "A supplementary table: gene, p, q, area, ΔTm and each replicate’s Tm",
    "detections": "IDs that are seen in one condition only, the least likely first",
    "fits": "Status and fitted values of each ID",
    "replicates": "Output-scale and outlier flag of each measured curve",
    "melting_points": "Melting point of each ID in each condition",
    "measurements": "Every point: as uploaded, normalised and as fitted",
    "curves": "Posterior mean and 95% band of every level, on a fine grid",
}
_NONE = "n.d."


def phrases(row: Mapping[Any, Any]) -> list[str]:
    """Tm goes from the control's to the condition's."""
    if pd.isna(row.get("abc")):
        return [f"Tm {row['tm']:.1f} °C"] if pd.notna(row.get("tm")) else []
    shift = f"area {number(row['abc'], '+z.1f')} °C"
    if pd.notna(row["delta_tm"]):
        low, high = (number(row[f"delta_tm_{end}"], "z.1f") for end in ("low", "high"))
        interval = f" ({low} to {high})" * pd.notna(row["delta_tm_low"])
        shift = f"ΔTm {number(row['delta_tm'], '+z.1f')} °C{interval}"
    control, condition = (number(row[f"tm_{x}"], ".1f", _NONE) for x in ("control", "condition"))
    if control == condition == _NONE:
        return [shift, f"Tm {_NONE}"]
    return [shift, f"Tm {control} → {condition}" + " °C" * (condition != _NONE)]
