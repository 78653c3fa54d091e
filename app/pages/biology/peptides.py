"""The tests of peptides as a table and a volcano, and a protein's peptides as curves and a map."""

import math
from typing import Any

import pandas as pd
from dash import html

from meltscope.app.figures.biology.peptides import (
    PeptideView,
    ProteoformView,
    peptide_views,
    proteoform_view,
)
from meltscope.app.figures.style import number
from meltscope.app.pages.biology import parts
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, analysis_url, result_of
from meltscope.model.biology.answers import Biology
from meltscope.model.biology.peptides.names import REST
from meltscope.model.biology.peptides.proteoforms import FEWEST_IN_FORM
from meltscope.model.core.names import listed
from meltscope.model.core.result import HIT_Q_VALUE

_HINTS = {
    "peptides": "Each is tested on its own. A positive area means more stable.",
    "peptide_differences": "The shift is beyond that of the protein’s other peptides. A modified "
    "site or a proteoform stands out here, but so does a wrong identification.",
    "modifications": "ΔTm is the melting point of the modified peptide less that of the same "
    "peptide unmodified. Where that was not measured, the rest of the protein stands in.",
    "modification_responses": "ΔTm is how far the treatment shifts the modified peptide, less how "
    "far it shifts the unmodified one.",
}
_MOST_NAMES = 12
AnyView = PeptideView | ProteoformView


def section(analysis: Analysis, biology: Biology, query: Query) -> list[Any]:
    if not (views := _views(biology)):
        return [
            ui.empty_state(
                "No peptide was tested", " ".join(parts.worded_notes(analysis, biology, "peptides"))
            )
        ]
    choice = parts.view_choice("peptides-view", [view.title for view in views], query)
    return [parts.notes(analysis, biology, "peptides"), *choice]


def _views(biology: Biology) -> list[AnyView]:
    return [*peptide_views(biology), *filter(None, [proteoform_view(biology)])]


def _show(analysis: Analysis, view: AnyView) -> html.Div:
    detail = html.Div(_detail(analysis, view, view.open_row), id="peptides-detail")
    columns = [parts.link_column("gene", "Protein")]
    if isinstance(view, ProteoformView):
        plots = ui.card(None, detail)
        columns += [
            parts.number_column("peptides", "Peptides", width=92),
            parts.number_column("forms", "Forms"),
            parts.number_column("probability", "Probability", ".0%", 105),
        ]
        hint = (
            f"Click a row to see its peptides. A form is {FEWEST_IN_FORM} or more peptides that "
            "melt together, and apart from the others. It may be an isoform, a cleaved piece or a "
            "second protein that shares those peptides. Curves that only level off higher point "
            "to interference instead."
        )
    else:
        volcano = ui.graph(
            view.volcano(), "Volcano of the peptides", height=240, id="peptides-volcano"
        )
        plots = ui.card(None, volcano, detail)
        columns += [
            parts.link_column("name", "Peptide", 3, peptide=True),
            parts.number_column(*view.effect, "+.1f", 92),
            parts.number_column("q_value", "q", ".2~g"),
        ]
        hint = f"Click a row to see its curves. {_HINTS[view.table]}"
    table = parts.best_rows(analysis, "peptides-rows", view.table, view.rows, columns, hint)
    return ui.columns(table, plots)


def _detail(analysis: Analysis, view: AnyView, row: dict[Any, Any]) -> list[Any]:
    figure = view.curves(result_of(analysis), row)
    url = analysis_url(analysis.dataset_id, analysis.id, "proteins", protein=row["id"])
    head = ui.row(html.H2(row["gene"]), ui.link_button("Open the protein", url, "small push"))
    curves = ui.graph(figure, "The curves of the peptides", height=220, id="peptide-plot")
    if isinstance(view, PeptideView):
        return [head, html.P(_verdict(view, row)), curves]
    forms = [
        html.P([html.Strong(f"Form {at}: "), listed(own["name"], _MOST_NAMES)], className="hint")
        for at, own in view.forms_of(row).items()
    ]
    places = ui.graph(view.map(row), "The peptides along the protein", height=200, id="peptide-map")
    unplaced = html.P(
        "To see the peptides along the sequence, add a FASTA file under Annotation.",
        className="hint",
        hidden=bool(view.peptides_of(row)["start"].notna().any()),
    )
    return [head, curves, places, unplaced, *(forms or [html.P("Its peptides melt as one form.")])]


def _verdict(view: PeptideView, row: dict[Any, Any]) -> str:
    if view.table == "peptides":
        return row["name"]
    if pd.isna(row["p_value"]):
        return f"{row['name']} was not tested: {row['note']}."
    column = view.effect[0]
    value, low, high = (row[column + end] for end in ("", "_low", "_high"))
    if pd.isna(value):  # A bound.
        value = high if pd.isna(low) else low
        if (value > 0) != pd.isna(high):
            return f"{row['name']} may melt beyond the measured range. Its difference is unclear."
        size, interval = f"at least {abs(value):.1f} °C", ""
    else:
        ends = sorted(math.copysign(1, value) * end for end in (low, high))
        size, interval = (
            f"{abs(value):.1f} °C",
            " ({} to {})".format(*(number(x, ".1f") for x in ends)),
        )
    other = REST if row.get("against", REST) == REST else "its unmodified form"
    if len(view.conditions) > 1:
        words = f"is {size}{interval} {'more' if value > 0 else 'less'} stabilised than"
    else:
        words = f"melts {size}{interval} {'later' if value > 0 else 'earlier'} than"
    doubt = "" if row["q_value"] <= HIT_Q_VALUE else " That could be chance."
    return f"{row['name']} {words} {other}.{doubt}"


parts.connect_views("peptides", _views, _show, _detail)
for _plot in ("peptides-volcano", "peptide-plot", "peptide-map"):
    parts.open_on_click(_plot)
