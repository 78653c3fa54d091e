"""The sentences under the protein's plots."""

from typing import Any

import numpy as np
from dash import dcc, html

from meltscope.app.figures.melting import Values
from meltscope.app.figures.style import Figure
from meltscope.app.ui.navigation import dataset_url
from meltscope.app.ui.open_protein import OpenProtein

_LINES = "Lines: posterior means with 95% bands; “by level” shades each level’s."
_MODERATED = (
    "The test weighs the gap between the conditions’ replicates against their scatter, with "
    "priors learned from all proteins."
)
_GPMELT = "GPMelt’s test asks how much better two curves fit than that one."


def curves(on_screen: OpenProtein, figure: Figure) -> html.P:
    values = figure["layout"].get("meta", {}).get("values")
    if values == Values.UPLOADED:
        return _caption("Values as uploaded, before any normalisation or scaling.")
    steps = _corrections(on_screen)
    if values == Values.FRACTION:
        steps.append("divided by their curve’s fitted start")
    else:
        scaling = on_screen.protein.options.scaling
        steps.append("not scaled" if scaling == "none" else f"scaled ({scaling.replace('-', ' ')})")
    return _caption(f"Points: {' and '.join(steps)}. {_LINES}", *_older_model(on_screen))


def difference(on_screen: OpenProtein) -> html.P:
    """It goes by what was learned, because release 0.1.0 gave few IDs GPMelt's test."""
    learned = on_screen.result.state.hierarchies.values()
    test = "These were not tested."
    if not np.isnan((on_screen.part_test or on_screen.row)["p_value"]):
        is_moderated = on_screen.pair and any(each.comparison(on_screen.pair) for each in learned)
        test = _MODERATED if is_moderated else _GPMELT
    return _caption(
        "The conditions part where the 95% band of their difference leaves zero. "
        f"The joint model gives both one curve. {test}"
    )


def replicates(*, tested: bool) -> html.P:
    estimate = (
        " “p without it” estimates excluding it here. What “everywhere” gives, only that "
        "analysis can tell."
    )
    return _caption(
        "The less surely a replicate places the curve, the less it weighs in its condition."
        + estimate * tested
    )


def _corrections(on_screen: OpenProtein) -> list[str]:
    fitted = on_screen.protein.points.dropna(subset="normalised")
    if np.allclose(fitted["normalised"], fitted["uploaded"], atol=0):
        return []
    removed = on_screen.result.factors["removed"].any()
    return ["corrected for run effects" if removed else "normalised"]


def _older_model(on_screen: OpenProtein) -> list[Any]:
    result, analysis = on_screen.result, on_screen.analysis
    if result.state.has_priors or result.options.method != "moderated":
        return []
    again = dcc.Link("Fit again", href=dataset_url(analysis.dataset_id, like=analysis.id))
    fitted = "This analysis keeps the curves of Meltscope 0.1.0. "
    return [html.Br(), fitted, again, " for the current model."]


def _caption(*parts: Any) -> html.P:
    return html.P(list(parts), className="hint")
