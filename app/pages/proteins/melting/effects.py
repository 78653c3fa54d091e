"""Melting points, their shift and the area, in words and numbers."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from dash import html

from meltscope.app.assays import effects
from meltscope.app.assays.melting_words import from_to
from meltscope.app.ui import components as ui
from meltscope.app.ui.open_protein import OpenMeltingProtein
from meltscope.model.core.errors import InputError

Test = Mapping[Any, Any]
_OTHER_PLEXES = "No abundance ratio: its conditions are in different plexes, without a bridge."


def melting_points(on_screen: OpenMeltingProtein) -> pd.DataFrame:
    """Of the curves on screen, by condition: tm, tm_low, tm_high and tm_note."""
    stored, protein = on_screen.result.melting_points, on_screen.protein
    if not (stored.empty or on_screen.previewed or on_screen.within):
        return stored[stored["id"] == protein.id].set_index("condition")
    try:
        return protein.melting_points(on_screen.within).set_index("condition")
    except InputError:  # It was not fitted, or the open node is in one condition only.
        return pd.DataFrame(columns=["tm"])


def in_words(on_screen: OpenMeltingProtein, test: Test) -> list[str]:
    return [*_shift(test), *_abundance(test, on_screen.analysis.experiment.common_scale)]


def _shift(test: Test) -> list[str]:
    control, condition = (effects.value(test, f"tm_{x}", "none") for x in ("control", "condition"))
    melting = f"Tm (°C): {from_to(control, condition)}."
    if pd.notna(test["delta_tm"]):
        return [melting, f"ΔTm’s 95% interval: {_interval(test, 'delta_tm', '+z.1f')}."]
    if effects.bound(test, "delta_tm"):
        return [melting, "ΔTm is a 95% bound: the shift may be larger.", f"{test['tm_note']}."]
    why = f"No ΔTm ({test['tm_note']})."
    return [why] if control == condition == "none" else [melting, why]


def _abundance(test: Test, common_scale: bool) -> list[str]:
    if pd.isna(test["abundance_ratio"]):
        return [] if common_scale else [_OTHER_PLEXES]
    text = f"Abundance before melting: × {test['abundance_ratio']:.2f}"
    if pd.isna(test["abundance_ratio_low"]):
        return [f"{text}."]
    return [f"{text} (95%: {_interval(test, 'abundance_ratio', '.2f')})."]


def _interval(row: Test, name: str, spec: str) -> str:
    return " to ".join(ui.number(row[f"{name}_{end}"], spec, "?") for end in ("low", "high"))


def without_comparison(on_screen: OpenMeltingProtein) -> list[Any] | None:
    rows = melting_points(on_screen).to_dict("index")
    if not rows:
        return None
    stats = [ui.stat(effects.value(row, "tm"), str(name)) for name, row in rows.items()]
    lines = [f"{name}: {about}." for name, row in rows.items() if (about := _about_tm(row))]
    return [
        html.H2("Melting point (°C)"),
        html.P("Tm: the temperature at which half is still soluble.", className="hint"),
        html.Div(stats, className="stats"),
        html.P("\n".join(lines), className="hint lines"),
    ]


def _about_tm(row: Test) -> str | None:
    if effects.interval(row, "tm"):
        return f"95% interval {_interval(row, 'tm', '.1f')}"
    return row["tm_note"] if pd.notna(row["tm_note"]) else None
