"""The tests of peptides as a table and a volcano, and one peptide among its protein's others."""

from typing import Any

from dash import html

from meltscope.app.figures import style
from meltscope.app.figures.biology.overlays import among_peptides
from meltscope.app.figures.biology.peptides import PeptideView, peptide_views
from meltscope.app.pages.biology import parts
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import (
    Query,
    analysis_colours,
    analysis_url,
    result_of,
)
from meltscope.model.biology.answers import Biology

_HINTS = {
    "peptides": "Each is tested on its own; a positive area means more stable.",
    "peptide_differences": "The shift is beyond that of the protein’s other peptides. A modified "
    "site or a proteoform stands out here, but so does a wrong identification.",
}


def section(analysis: Analysis, biology: Biology, query: Query) -> list[Any]:
    if not (views := peptide_views(biology)):
        return [ui.empty_state("No peptide was tested", " ".join(biology.notes["peptides"]))]
    choice = parts.view_choice("peptides-view", [view.title for view in views], query)
    return [parts.notes(biology, "peptides"), *choice]


def _detail(analysis: Analysis, view: PeptideView, row: dict[Any, Any]) -> list[Any]:
    result, colours = result_of(analysis), analysis_colours(analysis)
    figure = among_peptides(result, row["id"], row["peptide"], view.conditions, colours)
    url = analysis_url(analysis.dataset_id, analysis.id, "proteins", protein=row["id"])
    figure = style.titled(figure, row["gene"], row["peptide"])
    return [
        ui.row(html.H2(row["gene"]), ui.link_button("Open the protein", url, "small push")),
        ui.graph(figure, "The peptide among its protein’s", height=220, id="peptide-plot"),
    ]


def _show(analysis: Analysis, view: PeptideView) -> html.Div:
    columns = [
        parts.text_column("gene", "Protein"),
        parts.text_column("peptide", "Peptide", 3),
        parts.number_column(*view.effect, "+.1f", 92),
        parts.number_column("q_value", "q", ".2~g"),
    ]
    hint = f"Click a peptide to see its curves. {_HINTS[view.table]}"
    plots = ui.card(
        None,
        ui.graph(view.volcano(), "Volcano of the peptides", height=240, id="peptides-volcano"),
        html.Div(_detail(analysis, view, view.strongest), id="peptides-detail"),
    )
    table = parts.best_rows(analysis, "peptides-rows", view.table, view.rows, columns, hint)
    return ui.columns(table, plots)


parts.connect_views("peptides", peptide_views, _show, _detail)
