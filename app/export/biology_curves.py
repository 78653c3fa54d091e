"""The report on complexes, the series and peptides. Its template is biology_curves.html."""

from typing import Any

import pandas as pd

from meltscope.app.export.finished import FinishedAnalysis
from meltscope.app.figures.biology import series
from meltscope.app.figures.biology.complexes import complex_views
from meltscope.app.figures.biology.peptides import peptide_views, proteoform_view
from meltscope.model.biology.answers import Biology
from meltscope.model.core.result import HIT_Q_VALUE, is_hit

_MOST_ROWS = 15


def sections(finished: FinishedAnalysis, biology: Biology) -> dict[str, Any]:
    complexes, views = [], complex_views(biology)
    kinds = dict.fromkeys(view.words.many for view in views)
    for view in views:
        if rows := _first(view.found):
            figure = view.overlay(finished.result, rows[0], finished.colours)
            complexes.append({"view": view, "rows": rows, "figure": figure})
    peptides = [
        {"view": view, "rows": rows, "figure": view.volcano()}
        for view in peptide_views(biology)
        if (rows := _first(view.rows[is_hit(view.rows)]))
    ]
    return {
        "complexes": complexes,
        "complexes_heading": " and ".join(kinds or ["complexes"]).capitalize(),
        "series": _series(biology),
        "peptides": peptides,
        "proteoforms": _proteoforms(finished, biology),
        "has_series": not biology.series.empty,
        "has_peptides": not biology.peptide_melting_points.empty,
    }


def _proteoforms(finished: FinishedAnalysis, biology: Biology) -> dict[str, Any] | None:
    if biology.proteoforms.empty or (view := proteoform_view(biology)) is None:
        return None
    rows = _first(view.rows[view.rows["forms"] > 1])
    return {"rows": rows, "curves": view.curves(finished.result, rows[0]), "map": view.map(rows[0])}


def _series(biology: Biology) -> dict[str, Any] | None:
    tests = biology.series
    if (found := tests[is_hit(tests) | (tests["trend_q_value"] <= HIT_Q_VALUE)]).empty:
        return None
    ids = found["id"].tolist()
    figure = series.heatmap(biology.series_profiles, ids)
    return {"rows": _first(found), "figure": figure, "height": series.heatmap_height(ids)}


def _first(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    return rows.head(_MOST_ROWS).to_dict("records")
