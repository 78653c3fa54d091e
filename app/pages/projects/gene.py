"""One gene in all of a project's experiments, side by side."""

from typing import Any

from dash import dcc, html

from meltscope.app.assays.effects import Row
from meltscope.app.assays.verdicts import verdict
from meltscope.app.figures.projects import gene_panels
from meltscope.app.pages.projects import words
from meltscope.app.pages.projects.combined import Combined
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, analysis_url, project_url
from meltscope.app.ui.selection import comparison_name
from meltscope.model.core.names import quoted
from meltscope.model.explore.listing import listing, pairs
from meltscope.model.projects.verdicts import NO_PROOF


def layout(combined: Combined, query: Query) -> html.Div:
    targets, compound = combined.targets, combined.compound(query.get("compound"))
    gene = query.get("gene", "")
    back = ui.link_button("All targets", project_url(combined.project.id, compound=compound))
    evidence, tests, experiments = (
        table[table["compound"] == compound]
        for table in (targets.evidence, targets.targets, targets.experiments)
    )
    evidence = evidence[evidence["gene"] == gene]
    if evidence.empty:
        return ui.empty_state(
            f"{quoted(gene)} was not measured", f"No experiment on {compound} compares it.", back
        )
    ids = evidence.set_index(["experiment", "condition", "control"])["id"]
    cards = [
        _card(combined, x, ids.get((x["experiment"], x["condition"], x["control"])))
        for x in experiments.to_dict("records")
    ]
    figure = gene_panels(targets, gene, compound)
    height = figure["layout"].get("height", 360)
    return ui.page(
        f"{gene} and {compound}",
        html.Div(_verdict(tests[tests["gene"] == gene].to_dict("records")), id="gene-verdict"),
        ui.card(
            None, ui.graph(figure, f"{gene} in every experiment", height=height, id="gene-panels")
        ),
        html.Div(cards, className="gene-experiments"),
        actions=[back],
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
        html.P([words.verdict_badge(test["verdict"]), " ", text]),
        html.P(NO_PROOF, className="hint") if test["verdict"] else None,
    ]


def _card(combined: Combined, experiment: Row, id: str | None) -> html.Section:
    name, about = experiment["experiment"], words.about_experiment(experiment)
    if id is None:
        return ui.card(name, html.P(ui.sentence(words.NOT_MEASURED)), hint=about)
    analysis, member = combined.fitted[name]
    position = pairs(member.result).index((experiment["condition"], experiment["control"]))
    row = listing(member.result, position).loc[[id]].to_dict("records")[0]
    comparison = comparison_name(analysis, position)
    url = analysis_url(analysis.dataset_id, analysis.id, protein=id, comparison=comparison)
    onward = dcc.Link(f"Open it in {analysis.name}", href=url)
    return ui.card(name, html.P(" ".join(verdict(row))), onward, hint=about)
