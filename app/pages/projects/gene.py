"""One gene in all of a project's experiments, side by side."""

from typing import Any

from dash import dcc, html

from meltscope.app.assays.gene_panels import GenePanel, gene_panels
from meltscope.app.figures import style
from meltscope.app.pages.projects import files, parts
from meltscope.app.pages.projects.combined import Combined
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, analysis_url, project_url
from meltscope.app.ui.selection import comparison_name
from meltscope.model.core.names import quoted
from meltscope.model.projects.verdicts import NO_PROOF


def layout(combined: Combined, query: Query) -> html.Div:
    project, targets = combined.project, combined.targets
    gene, compound = query.get("gene", ""), combined.compound(query.get("compound"))
    back = ui.link_button("All targets", project_url(project.id, compound=compound))
    panels = gene_panels(targets, gene, compound)
    if not any(panel.figure for panel in panels):
        return ui.empty_state(
            f"{quoted(gene)} was not measured", f"No experiment on {compound} compares it.", back
        )
    tests = targets.targets
    tests = tests[(tests["gene"] == gene) & (tests["compound"] == compound)]
    save = files.figure_menu("Save as one figure", project, "gene", gene=gene, compound=compound)
    return ui.page(
        f"{gene} with {compound}",
        html.Div(_verdict(tests.to_dict("records")), id="gene-verdict"),
        html.Div([_card(combined, gene, panel) for panel in panels], className="gene-experiments"),
        actions=[back, save],
    )


def _verdict(tests: list[dict[Any, Any]]) -> list[Any]:
    if not tests:
        return [html.P("No experiment that counts has tested it.")]
    test = tests[0]
    text = test["reason"] or "It is no target: together, its experiments show no clear change."
    text += f" Combined q is {ui.number(test['q_value'], '.2g')}."
    if test["contradicted"]:
        text += " Its experiments disagree on the direction."
    return [
        html.P([parts.verdict_badge(test["verdict"]), " ", text]),
        html.P(NO_PROOF, className="hint") if test["verdict"] else None,
    ]


def _card(combined: Combined, gene: str, panel: GenePanel) -> html.Section:
    if panel.figure is None:
        return ui.card(panel.label, html.P(panel.verdict), hint=panel.about)
    analysis, _ = combined.fitted[panel.experiment]
    comparison = comparison_name(analysis, panel.comparison)
    url = analysis_url(analysis.dataset_id, analysis.id, protein=panel.id, comparison=comparison)
    return ui.card(
        panel.label,
        html.P(panel.verdict),
        ui.graph(
            style.titled(panel.figure, gene, panel.label), f"{gene} in {panel.label}", height=350
        ),
        dcc.Link("Open it in its analysis", href=url),
        hint=panel.about,
    )
