"""A project as a grid of genes by experiments: its columns, and what each cell says."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures.style import bound_text, number
from meltscope.model.core.errors import InputError
from meltscope.model.core.names import listed, quoted
from meltscope.model.core.result import is_hit
from meltscope.model.projects.evidence import DEGREES
from meltscope.model.projects.targets import Targets

HIT, HINT, NO_CHANGE = "a hit", "a hint, no hit alone", "measured, no clear change"
NOT_TESTED, NOT_MEASURED = "measured, not tested", "not measured"
HINT_P_VALUE = 0.05
_MATERIALS = {"cells": "Cells", "lysate": "Lysate", "": "Material not given"}
_COMPARISON = ["experiment", "compound", "condition", "control"]


def chosen_compound(targets: Targets, compound: str | None) -> str:
    """That one, or else the one with most targets."""
    if compound is None:
        counts = targets.hits["compound"].value_counts()
        return max(targets.compounds, key=lambda name: counts.get(name, 0))
    if compound not in targets.compounds:
        known = listed(map(quoted, targets.compounds))
        raise InputError(f"There is no compound {quoted(compound)}, only {known}.")
    return compound


def columns_of(targets: Targets, compound: str | None = None) -> pd.DataFrame:
    """Rows of `targets.experiments`, cells before lysate. `group` is a heading for the material.
    `label` is the experiment's name, with its comparison if it has two of one compound."""
    rows = targets.experiments
    rows = rows if compound is None else rows[rows["compound"] == compound]
    materials = rows["material"].astype("str").fillna("")
    in_full = rows["experiment"] + ": " + rows["condition"] + " against " + rows["control"]
    is_repeated = rows.duplicated(["experiment", "compound"], keep=False)
    rows = rows.assign(
        material=materials,
        group=materials.map(_MATERIALS),
        label=rows["experiment"].mask(is_repeated, in_full),
    )
    order = materials.map(list(_MATERIALS).index).sort_values(kind="stable")
    return rows.loc[order.index].reset_index(drop=True)


def cells_of(targets: Targets, columns: pd.DataFrame) -> pd.DataFrame:
    """The evidence in these columns, with its column's position, its `label` and its `state`."""
    places = columns[[*_COMPARISON, "label"]].assign(column=columns.index)
    rows = targets.evidence.merge(places, on=_COMPARISON)
    cases = [rows["p_value"].isna(), is_hit(rows), rows["p_value"] <= HINT_P_VALUE]
    return rows.assign(state=np.select(cases, [NOT_TESTED, HIT, HINT], NO_CHANGE))


def effect_text(cell: Mapping[Any, Any]) -> str:
    """Such as "+4.4 °C (3.4 to 5.4)" or "> 7.0 °C". Empty if its size cannot be told."""
    digits, unit = (".1f", DEGREES) if cell["unit"] == DEGREES else (".2f", "log₂")
    effect, low, high = (cell[f"effect{end}"] for end in ("", "_low", "_high"))
    if pd.notna(effect):
        text = f"{number(effect, f'+z{digits}')} {unit}"
        if pd.notna(low) and pd.notna(high):
            text += f" ({number(low, f'z{digits}')} to {number(high, f'z{digits}')})"
        return text
    if pd.notna(low) == pd.notna(high):
        return ""
    bound = bound_text(low, 1, digits) if pd.notna(low) else bound_text(high, -1, digits)
    return f"{bound} {unit}"
