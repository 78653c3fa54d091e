"""A project's report: one HTML file that opens offline, in which any gene can be looked up."""

from datetime import date
from typing import Any

import pandas as pd

from meltscope.app.assays import project_words
from meltscope.app.assays.gene_panels import gene_panels
from meltscope.app.export.finished import versions
from meltscope.app.export.methods import REFERENCES
from meltscope.app.export.report.rendering import CONFIG, as_json, rendered
from meltscope.app.export.report.words import records
from meltscope.app.figures.projects import cells, dot_plot
from meltscope.app.figures.style import number
from meltscope.model.core.result import HIT_Q_VALUE
from meltscope.model.projects.targets import Targets
from meltscope.model.projects.verdicts import NO_PROOF

MOST_DRAWN = 8  # Targets whose curves the file holds.
_MOST_PRINTED = 1000  # Targets in the page's own text.


def report(targets: Targets, compound: str, title: str, notes: str, simulated: bool) -> str:
    genes, hits = (x[x["compound"] == compound] for x in (targets.targets, targets.hits))
    columns, dots = cells.columns_of(targets, compound), dot_plot(targets, compound)
    drawn = {gene: gene_panels(targets, gene, compound) for gene in hits["gene"].head(MOST_DRAWN)}
    figures = {
        f"{place} {at}": panel.figure
        for place, panels in enumerate(drawn.values())
        for at, panel in enumerate(panels)
    }
    data = {
        "genes": _genes(targets, genes, columns),
        "experiments": columns[["label", "material"]].to_numpy().tolist(),
        "not_measured": cells.NOT_MEASURED,
        "figures": figures | {"dots": dots},
        "config": CONFIG,
    }
    return rendered(
        "projects/report.html",
        ["projects/report.js"],
        title=f"{title} (simulated data)" if simulated else title,
        own_notes=notes,
        notes=targets.notes,
        today=date.today().isoformat(),
        compound=compound,
        answer=project_words.answer(targets, compound),
        others=[project_words.answer(targets, x) for x in targets.compounds if x != compound],
        meaning_of_target=project_words.MEANING_OF_TARGET,
        meanings=project_words.MEANINGS,
        no_proof=NO_PROOF,
        threshold=HIT_Q_VALUE,
        hint=cells.HINT_P_VALUE,
        dots=dots["layout"]["meta"],
        count=len(hits),
        hits=list(records(hits.head(_MOST_PRINTED))),
        drawn=drawn,
        experiments=list(records(columns)),
        benjamini_hochberg=REFERENCES["[bh]"],
        versions=versions(),
        data_as_json=lambda: as_json(data),
    )


def _genes(targets: Targets, genes: pd.DataFrame, columns: pd.DataFrame) -> list[dict[str, Any]]:
    """The strongest first, and last those that only an experiment that is not counted measured.
    `cells` has, by its column, each experiment's ID, finding, effect and q-value."""
    found: dict[str, dict[str, Any]] = {
        row["gene"]: {"q": number(row["q_value"], ".2g"), "cells": {}}
        | ({"verdict": row["verdict"], "reason": row["reason"]} if row["verdict"] else {})
        for row in records(genes)
    }
    for cell in records(cells.cells_of(targets, columns)):
        texts = [cell["id"], cell["state"], cells.effect_text(cell), number(cell["q_value"], ".2g")]
        found.setdefault(cell["gene"], {"cells": {}})["cells"][str(cell["column"])] = texts
    return [{"name": gene} | own for gene, own in found.items()]
