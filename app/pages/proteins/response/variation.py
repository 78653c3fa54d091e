"""How a protein varies: by its response, by the way its samples were made, and by noise."""

from typing import Any

import pandas as pd
from dash import html

from meltscope.app.figures.sample_axis import has_temperatures
from meltscope.app.pages.proteins import value_lists
from meltscope.app.ui import components as ui
from meltscope.app.ui.open_protein import OpenResponseProtein
from meltscope.model.core.conditions import Pair

_SOURCES = {
    "response": "Response",
    "batch": "Batches",
    "replicate": "Replicates",
    "plex": "Plexes",
    "dose": "Dose offsets",
    "culture": "Cultures",
    "factors": "Hidden factors",
    "noise": "Noise",
}


def _pair_with_levels(on_screen: OpenResponseProtein) -> Pair | None:
    is_known = on_screen.fitted and on_screen.protein.has_levels and on_screen.row["compared"]
    return on_screen.pair if is_known else None


def sources(on_screen: OpenResponseProtein) -> list[Any] | None:
    """Bars of the SD that each source adds."""
    if not (pair := _pair_with_levels(on_screen)):
        return None
    table = on_screen.protein.variation(*pair).dropna(subset="sd")
    rows = [
        (_SOURCES[row["source"]], _size(row["sd"], row["usual_sd"]), row["sd"])
        for row in table.to_dict("records")
    ]
    hint = "Standard deviations in log₂. In brackets: what is usual among all proteins."
    return [html.H2("How it varies"), value_lists.bars(rows), html.P(hint, className="hint")]


def _size(sd: float, usual: float) -> str:
    return f"{sd:.2f}" if pd.isna(usual) else f"{sd:.2f} ({usual:.2f})"


def fitted_values(on_screen: OpenResponseProtein) -> list[tuple[str, str, str]]:
    """At one temperature a response has no lengthscale, and the noise is among the sources."""
    pair = _pair_with_levels(on_screen)
    if not pair or not has_temperatures(on_screen.result.samples):
        return []
    response, errors = (f"{ui.number(x)} °C" for x in on_screen.protein.lengthscales(*pair))
    rows = [("Lengthscale", response, "How many degrees a bend takes. All proteins share it.")]
    if on_screen.protein.options.lengthscales == 2:
        rows.append(("Replicate lengthscale", errors, "The same for a replicate’s own wiggles."))
    return rows
