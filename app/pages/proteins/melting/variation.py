"""How a protein varies: between conditions, between replicates and by noise."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from dash import html

from meltscope.app.assays.melting_models import MODEL_WORDS
from meltscope.app.figures.names import level_name
from meltscope.app.pages.proteins import value_lists
from meltscope.app.ui import components as ui
from meltscope.app.ui.open_protein import OpenMeltingProtein
from meltscope.model.core.result import SMALLEST_SCALE

if TYPE_CHECKING:
    from meltscope.model.assays.melting.protein.protein import MeltingProtein

# Column of `fits`: its label, its unit and what it means.
_VALUES = {
    "lengthscale_1": ("Lengthscale", " °C", "How many degrees a bend takes."),
    "lengthscale_2": ("Replicate lengthscale", " °C", "The same for a replicate’s own wiggles."),
    "output_scale_id": ("Protein output-scale", "", "How far its curve reaches from zero."),
    "output_scale_condition": ("Condition output-scale", "", "How far the conditions part."),
    "output_scale_replicate": ("Replicate output-scale", "", "How far the worst one strays."),
    "noise_variance": ("Noise variance", "", "The scatter of points about their curve."),
    "log_marginal_likelihood": ("Log likelihood", "", "Higher is better, at the same scaling."),
}
# With priors, the model has a sigmoid, whose shifts no output-scale carries.
_BESIDE_A_SIGMOID = {
    "output_scale_id": "How far it departs from a sigmoid.",
    "output_scale_condition": "How they differ beyond a shift, a new slope or a new plateau.",
}
_SMALLEST_SHARE = 0.005


def shares(on_screen: OpenMeltingProtein) -> list[Any] | None:
    """Bars of the SD that each level adds."""
    if not on_screen.fitted:
        return None
    sds = _variation(on_screen.protein)
    if sds.empty:
        return None
    rows = []
    for at, (level, sd) in enumerate(sds.items(), start=1):
        what = "Points scatter" if at == len(sds) else f"{level_name(str(level))}s differ"
        size = "under 1%" if sd < _SMALLEST_SHARE else f"about {sd:.0%}"
        rows.append((f"{what} by", size, sd))
    return [
        html.H2("How it varies" + ", as a whole" * bool(on_screen.node)),
        value_lists.bars(rows),
        html.P("Standard deviations, as shares of the starting amount.", className="hint"),
    ]


@lru_cache(maxsize=32)
def _variation(protein: MeltingProtein) -> pd.Series:
    sds = protein.variation()
    return sds[np.isfinite(sds.to_numpy())]


def fitted_values(on_screen: OpenMeltingProtein) -> list[tuple[str, str, str]]:
    if not on_screen.fitted:
        return []
    fit = on_screen.protein.fit
    names = [name for name in _VALUES if pd.notna(fit.get(name))]
    if on_screen.protein.options.lengthscales == 1:
        names = [name for name in names if name != "lengthscale_2"]
    rows = []
    for name in names:
        label, unit, meaning = _VALUES[name]
        if MODEL_WORDS[on_screen.result.model].has_sigmoids:
            meaning = _BESIDE_A_SIGMOID.get(name, meaning)
        vanished = name.startswith("output_scale") and fit[name] < SMALLEST_SCALE
        rows.append((label, "≈ 0" if vanished else ui.number(fit[name]) + unit, meaning))
    return rows
