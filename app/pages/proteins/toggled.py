"""What a toggle did to the protein on screen: its numbers before and after."""

from typing import Any

import pandas as pd
from dash import html

from meltscope.app.assays import effects
from meltscope.app.ui import components as ui
from meltscope.app.ui.open_protein import OpenProtein
from meltscope.model.assays.protein import Estimated

_LIKELIHOOD = "log_marginal_likelihood"
_EXACTNESS = {
    Estimated.NOTHING: "“Fit all like this” gives exactly these.",
    Estimated.OUTLIERS: "The outliers are an estimate, as their cut is set among all proteins. "
    "“Fit all like this” gives exactly the rest.",
    Estimated.EVERYTHING: "An estimate: “Fit all like this” first learns from all proteins again, "
    "which moves these.",
}


def before_and_after(on_screen: OpenProtein) -> list[Any] | None:
    if not on_screen.previewed or not on_screen.fitted:
        return None
    before, after = on_screen.stored, on_screen.protein
    outliers = [_count(on_screen.outlier_flags(each)) for each in (before, after)]
    rows = [*_effects(on_screen), ["Outliers", *outliers]]
    if _LIKELIHOOD in after.fit:
        rows.append(
            ["Log likelihood", *(ui.number(x.fit[_LIKELIHOOD], ".1f") for x in (before, after))]
        )
    notes = [_EXACTNESS[after.estimated]]
    if before.options.scaling != after.options.scaling:
        notes.append("Likelihoods of two scalings cannot be compared.")
    return [
        html.H2("What the toggles did"),
        ui.table(["Number", "Before", "After"], rows),
        html.P(" ".join(notes), className="hint"),
    ]


def _effects(on_screen: OpenProtein) -> list[list[str]]:
    """Those of the open peptide, if it has a test of its own."""
    part: dict[str, Any] = {"within": on_screen.within} if on_screen.part_test else {}
    if not on_screen.pair or not on_screen.compared:
        return []
    before = on_screen.part_test or on_screen.row
    after = on_screen.protein.effects(*on_screen.pair, **part)
    return [
        [label, effects.value(before, column), effects.value(after, column)]
        for column, label in effects.headlines(on_screen.result).items()
    ]


def _count(flags: pd.Series) -> str:
    return str(flags.sum()) if flags.count() else "not judged"
