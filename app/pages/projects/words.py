"""What a project's pages say of a compound, a gene and an effect."""

from typing import Any

import pandas as pd
from dash import html

from meltscope.app.assays.effects import Row
from meltscope.app.figures.style import bound_text, number
from meltscope.model.core.names import counted, listed
from meltscope.model.projects.evidence import DEGREES
from meltscope.model.projects.targets import Targets
from meltscope.model.projects.verdicts import DIRECT, INDIRECT, UNCLEAR

NOT_MEASURED = "not measured"


def answer(targets: Targets, compound: str) -> tuple[str, str]:
    """A heading, and the sentences under it."""
    hits = targets.hits[targets.hits["compound"] == compound]
    own = targets.experiments[targets.experiments["compound"] == compound]
    basis = counted(int(own["counted"].sum()), "experiment")
    if hits.empty:
        return f"No protein clearly responds to {compound}", f"That rests on {basis}."
    genes = {x: hits.loc[hits["verdict"] == x, "gene"] for x in (DIRECT, INDIRECT, UNCLEAR)}
    heading = f"Responding to {compound}: {listed(hits['gene'])}"
    if len(genes[DIRECT]):
        heading = f"The evidence is that {compound} binds {listed(genes[DIRECT])}"
    counts = listed(f"{len(own):,} {verdict}" for verdict, own in genes.items() if len(own))
    return heading, f"{counted(len(hits), 'target')} in {basis}: {counts}."


def verdict_badge(verdict: Any) -> html.Span | None:
    return html.Span(verdict, className=f"badge verdict-{verdict}") if verdict else None


def effect(row: Row) -> str:
    """Of a row of `Targets.evidence`. Beyond the measured range it is a bound."""
    spec, unit = ("+z.1f", " °C") if row["unit"] == DEGREES else ("+z.2f", "")
    if pd.notna(row["effect"]):
        return number(row["effect"], spec) + unit
    low, high = row["effect_low"], row["effect_high"]
    if pd.isna(low) == pd.isna(high):
        return "no size"
    return (bound_text(low, 1, spec) if pd.notna(low) else bound_text(high, -1, spec)) + unit


def about_experiment(row: Row) -> str:
    """Of a row of `Targets.experiments`."""
    material = row["material"] if pd.notna(row["material"]) else ""
    return ", ".join(
        filter(None, [row["assay"], material, "" if row["counted"] else "not counted"])
    )
