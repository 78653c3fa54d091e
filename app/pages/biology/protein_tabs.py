"""Tabs of the protein view: its sets and neighbours, and its course over a series."""

import math
import threading
import weakref
from typing import Any

import pandas as pd
from dash import dcc, html

from meltscope.app.assays import effects
from meltscope.app.assays.registry import presentation_of
from meltscope.app.figures import overview, style
from meltscope.app.figures.biology import overlays, series
from meltscope.app.ui import components as ui
from meltscope.app.ui.biology import annotation_of, biology_of
from meltscope.app.ui.navigation import analysis_url
from meltscope.app.ui.open_protein import OpenProtein
from meltscope.model.biology.curves.order import in_order
from meltscope.model.biology.curves.soluble import SolubleCurves, soluble_curves
from meltscope.model.core.names import listed
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import listing, pairs

Content = tuple[style.Figure, Any]
_NAMED_SETS = 3
_PARTNER_GRID = (2, 4)
_curves: dict[int, SolubleCurves] = {}
_computing = threading.Lock()


def related(on_screen: OpenProtein) -> Content:
    """In the compared condition, or else the first that the protein has a curve in."""
    # Here and not at the top: it imports SciPy.
    from meltscope.model.biology.complexes.neighbours import nearest_neighbours

    id, result, annotation = (
        on_screen.protein.id,
        on_screen.result,
        annotation_of(on_screen.analysis),
    )
    sets, curves = _sets(annotation.sets_of(id)), _curves_of(result)
    for condition in (*(on_screen.pair or ()), *curves.fractions):
        if len(nearest := nearest_neighbours(curves, annotation, id, condition)):
            break
    else:
        return style.message("Neighbours need curves over the whole range of temperatures."), sets
    names = {id: on_screen.row["name"], **dict(zip(nearest["id"], nearest["name"], strict=True))}
    figure = overlays.among_neighbours(result, names, id, condition, on_screen.colours[condition])
    rows = [
        [_link(on_screen, name, "proteins", protein=other, tab="related"), f"{area:.2f}", shared]
        for other, name, area, shared in nearest.itertuples(index=False)
    ]
    table = ui.table([f"Nearest in {condition}", "Area between (°C)", "Shared complexes"], rows)
    caution = "Many unrelated proteins melt alike: a neighbour is a lead, not an interaction."
    return figure, [*sets, table, html.P(caution, className="hint")]


def among_partners(on_screen: OpenProtein) -> Content:
    """Where there are no melting curves: do the proteins of its complexes change with it?"""
    from meltscope.model.biology.complexes.neighbours import partners

    id, result, pair = on_screen.protein.id, on_screen.result, on_screen.pair
    annotation, presentation = annotation_of(on_screen.analysis), presentation_of(result)
    sets = _sets(annotation.sets_of(id))
    rows = listing(result, pairs(result).index(pair) if pair else 0)
    complexes = partners(annotation, id, rows.index[rows["compared"]])
    if complexes.empty:
        return style.message(
            "No known complex holds this protein and another that was tested."
        ), sets
    shown = rows.loc[[id, *complexes.index[: math.prod(_PARTNER_GRID) - 1]]]
    small = presentation.small_curves(result, shown.index, pair)
    figure = overview.small_curves(shown, small, on_screen.colours, _PARTNER_GRID)
    cells = [
        [
            _link(on_screen, row["name"], "proteins", protein=other, tab="related"),
            ui.number(row["q_value"], ".2g"),
            effects.value(row, "log2_change"),
            html.Span(complexes[other], className="lines"),
        ]
        for other, row in shown.iloc[1:].to_dict("index").items()
    ]
    table = ui.table(["Partner", "q", "Change", "Shared complexes"], cells)
    which = f"Of the {len(complexes):,} tested proteins in its complexes, those with the least p."
    return figure, [*sets, html.P(which, className="hint"), table]


def over_conditions(on_screen: OpenProtein) -> Content:
    result, id = on_screen.result, on_screen.protein.id
    order, _ = in_order(list(on_screen.colours), result.options.control)
    rows = result.melting_points[result.melting_points["id"] == id]
    words = "The analysis’s melting points, with 95% intervals. "
    if (biology := biology_of(on_screen.analysis)) is not None:
        for row in biology.series[biology.series["id"] == id].to_dict("records"):
            for test, column in (("Any change", "q_value"), ("A trend", "trend_q_value")):
                words += f"{test}: q = {ui.number(row[column], '.2g')}. " * pd.notna(row[column])
    tests = _link(on_screen, "See the tests of all proteins", "biology", question="series")
    figure = series.melting_points(rows, order, on_screen.colours)
    return figure, html.P([words, tests], className="hint")


def _sets(sets: pd.DataFrame) -> list[Any]:
    if sets.empty:
        return [
            html.P("It is in no set. Add your own under Biology, Annotation.", className="hint")
        ]
    lines = [
        html.P([html.Strong(f"{source}: "), listed(own["name"], len(own))], className="hint")
        for source, own in sets.groupby("source")
    ]
    smallest = html.P([html.Strong("Smallest sets: "), listed(sets["name"].head(_NAMED_SETS))])
    return [smallest, ui.fold(f"All its sets ({len(sets):,})", *lines, id="protein-sets")]


def _link(on_screen: OpenProtein, text: str, page: str, **query: str) -> dcc.Link:
    analysis = on_screen.analysis
    return dcc.Link(text, href=analysis_url(analysis.dataset_id, analysis.id, page, **query))


def _curves_of(result: Result) -> SolubleCurves:
    """Kept for as long as the workspace keeps the result in memory."""
    with _computing:
        if id(result) not in _curves:
            _curves[id(result)] = soluble_curves(result)
            weakref.finalize(result, _curves.pop, id(result), None)
        return _curves[id(result)]
