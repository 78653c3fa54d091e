"""What the small plots of a temperature range show: soluble fractions, with Tm, ΔTm and q."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.gallery import SmallCurves
from meltscope.app.figures.style import number
from meltscope.model.core.result import Result

_MELTED = 0.5
_NONE = "n.d."


def small_curves(
    result: Result, ids: Collection[str], conditions: Collection[str] | None = None
) -> SmallCurves:
    """Of these conditions, or of all."""
    from meltscope.model.explore.posteriors import compared_curves  # It imports torch.

    def own(table: pd.DataFrame) -> pd.DataFrame:
        table = table[table["id"].isin(ids)]
        return table[table["condition"].isin(conditions)] if conditions else table

    curves = compared_curves(result, ids)
    points = own(result.measurements).dropna(subset="value")
    start = curves.groupby(["id", "condition"], observed=True)["mean"].first().rename("start")
    curves, points = (each.join(start, on=["id", "condition"]) for each in (curves, points))
    for name, column in {"": "mean", "_low": "low", "_high": "high"}.items():
        curves[f"fraction{name}"] = curves[column] / curves["start"]
    points["fraction"] = points["value"] / points["start"]
    points = traces.flagged_points(points, result.replicates, result.levels)
    temperatures = result.measurements["temperature"]
    return SmallCurves(
        points=_renamed(
            points, replicate="replicate", outlier="outlier", x="temperature", y="fraction"
        ),
        curves=_renamed(
            own(curves), x="temperature", y="fraction", low="fraction_low", high="fraction_high"
        ),
        midpoints=_renamed(own(result.melting_points), x="tm").assign(y=_MELTED),
        x_title=style.TEMPERATURE,
        y_title="Soluble fraction",
        midpoint_name="Tm",
        x_range=(temperatures.min(), temperatures.max()),
        usual_range=(0, 1),
    )


def _renamed(table: pd.DataFrame, **columns: str) -> pd.DataFrame:
    """Nothing but these, since a user's level may be called x."""
    names = {"id": "id", "condition": "condition"} | columns
    return pd.DataFrame({new: table[old] for new, old in names.items()})


def effects_in_words(row: Mapping[Any, Any]) -> list[str]:
    """Short phrases on one row of a listing; Tm goes from the control's to the condition's."""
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
