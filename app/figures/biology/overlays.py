"""Posterior curves laid over each other: a complex's subunits, or one curve among its like."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from meltscope.app.figures import style, traces
from meltscope.app.figures.style import Figure, Trace
from meltscope.model.core.result import Result

_FRACTION = "Soluble fraction"
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")


def opening(trace: Trace, id: str, peptide: str | None = None) -> Trace:
    """The trace, with the protein or peptide that a click on it opens."""
    return trace | {"customdata": [id if peptide is None else [id, peptide]] * len(trace["x"])}


def subunits(
    result: Result,
    members: pd.DataFrame,
    conditions: Sequence[str],
    colours: Mapping[str, str],
    shifting: Collection[str] = (),
) -> Figure:
    """A panel for each condition, with a curve for each subunit.
    `members` are one complex's rows of `Biology.complex_members`. The `shifting` IDs are dark."""
    names = dict(zip(members["id"], members["gene"], strict=True))
    named: Collection[str] = shifting if len(shifting) else names
    dashes = dict(zip(named, _DASHES, strict=False)) if len(named) <= len(_DASHES) else {}
    curves = _condition_curves(result, list(names))

    def line(curve: pd.DataFrame, id: str, condition: str) -> Trace:
        colour = style.INK if id in shifting else colours[condition]
        if id in dashes:
            return opening(_lines(curve, names[id], colour, width=2, dash=dashes[id]), id)
        return opening(_lines(curve, names[id], style.translucent(colour, 0.6), width=1.2), id)

    def lines(condition: str) -> list[Trace]:
        own = curves[curves["condition"] == condition].groupby("id", observed=True)
        return [line(curve, str(id), condition) for id, curve in own]

    keys = [traces.key(names[id], style.INK, dash=dash) for id, dash in dashes.items()]
    if len(shifting) > len(_DASHES):
        keys = [traces.key("those that shift", style.INK)]
    figure = traces.panels([(name, lines(name)) for name in conditions], _FRACTION, keys=keys)
    figure["layout"]["legend"]["itemwidth"] = 40  # To tell the dashes apart.
    return figure


def among_neighbours(
    result: Result, names: Mapping[str, str], id: str, condition: str, colour: str
) -> Figure:
    """`names` are those of the protein and its neighbours, by ID."""
    curves = _condition_curves(result, list(names))
    curves = curves[curves["condition"] == condition]
    curves = curves.assign(name=curves["id"].astype("str").map(names))
    keys = [traces.key(names[id], colour), traces.key("nearest neighbours", style.FAINT)]
    drawn = _one_among_others(curves, curves["id"] == id, colour)
    return traces.panels([(condition, drawn)], _FRACTION, keys=keys)


def _condition_curves(result: Result, ids: Sequence[str]) -> pd.DataFrame:
    from meltscope.model.assays.melting.posteriors import compared_curves  # It imports torch.

    return compared_curves(result, ids)


def _one_among_others(curves: pd.DataFrame, is_own: pd.Series, colour: str) -> list[Trace]:
    others = curves[~is_own].groupby("name", sort=False)
    drawn = [_lines(curve, str(name), style.FAINT, width=1) for name, curve in others]
    if len(own := curves[is_own].dropna(subset="fraction")):
        band = own.assign(low=own["fraction_low"], high=own["fraction_high"])
        drawn += [traces.band(band, colour), _lines(own, own["name"].iloc[0], colour)]
    return drawn


def _lines(curves: pd.DataFrame, name: str, colour: str, **look: object) -> Trace:
    return traces.many_lines(curves, "fraction", name, colour, **look)
