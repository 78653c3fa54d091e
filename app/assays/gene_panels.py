"""One gene in each experiment of a project, drawn and worded as that experiment's assay does."""

from dataclasses import dataclass, replace

from meltscope.app.assays.registry import presentation_of
from meltscope.app.assays.verdicts import verdict
from meltscope.app.figures import style
from meltscope.app.figures.projects.cells import cells_of, chosen_compound, columns_of
from meltscope.app.figures.style import Figure
from meltscope.model.assays.protein import Protein
from meltscope.model.core.conditions import Pair
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import listing, pairs
from meltscope.model.projects.targets import Targets


@dataclass(frozen=True, kw_only=True)
class GenePanel:
    """experiment: the member's name. label: the heading, which is usually the same.
    material: "cells", "lysate" or empty. comparison: its position among the result's.
    id, figure: None if the gene was not measured there.
    """

    experiment: str
    label: str
    material: str
    assay: str
    counted: bool
    comparison: int
    pair: Pair
    id: str | None = None
    figure: Figure | None = None
    verdict: str = "Not measured."

    @property
    def about(self) -> str:
        """Such as "Melting curves in cells"."""
        text = f"{self.assay} in {self.material}" if self.material else self.assay
        return text if self.counted else f"{text}, not counted"


def gene_panels(targets: Targets, gene: str, compound: str | None = None) -> list[GenePanel]:
    """One for each column of the dot plot, in its order."""
    columns = columns_of(targets, chosen_compound(targets, compound))
    own = replace(targets, evidence=targets.evidence[targets.evidence["gene"] == gene])
    ids = cells_of(own, columns).set_index("column")["id"]
    results, panels = {member.name: member.result for member in targets.members}, []
    for at, column in enumerate(columns.to_dict("records")):
        result, pair = results[column["experiment"]], (column["condition"], column["control"])
        panel = GenePanel(
            **{x: column[x] for x in ("experiment", "label", "material", "assay", "counted")},
            comparison=pairs(result).index(pair),
            pair=pair,
        )
        panels.append(_measured(panel, result, ids[at]) if at in ids.index else panel)
    return panels


def _measured(panel: GenePanel, result: Result, id: str) -> GenePanel:
    conditions = result.measurements["condition"].unique().sort_values()
    colours = style.condition_colours(conditions, result.options.control)
    plot = presentation_of(result).narrow_plot(Protein.from_result(result, id), colours, panel.pair)
    sentences = verdict(listing(result, panel.comparison).loc[id].to_dict())
    return replace(panel, id=id, figure=plot, verdict=" ".join(sentences))
