"""What a project found, in sentences. Its page, its report and `meltscope combine` share them."""

import pandas as pd

from meltscope.app.figures.projects.cells import chosen_compound
from meltscope.model.core.names import counted, listed
from meltscope.model.core.result import HIT_Q_VALUE
from meltscope.model.projects.targets import Targets
from meltscope.model.projects.verdicts import DIRECT, INDIRECT, UNCLEAR

MEANING_OF_TARGET = (
    f"A target is a protein whose q-value over all experiments is {HIT_Q_VALUE} or less. "
    f"Expect about one target in {1 / HIT_Q_VALUE:.0f} to be false."
)
MEANINGS = {
    DIRECT: "It responds in lysate, where no living cell can pass an effect on.",
    INDIRECT: "It responds in cells. Either lysate would have shown that and does not, "
    "or only its amount changes.",
    UNCLEAR: "The experiments cannot tell which it is.",
}
_NAMED = 6
# Of one target, and of several.
_VERDICTS = {
    DIRECT: (
        "responds in lysate, so it probably binds the compound",
        "respond in lysate, so they probably bind it",
    ),
    INDIRECT: (
        "responds in cells, but probably not by binding it",
        "respond in cells, but probably not by binding it",
    ),
    UNCLEAR: ("could be direct or indirect", "could be direct or indirect"),
}


def answer(targets: Targets, compound: str | None = None) -> list[str]:
    """Of that compound, or of the one with most targets. The first sentence can stand alone."""
    compound = chosen_compound(targets, compound)
    genes, hits, experiments = (
        table[table["compound"] == compound]
        for table in (targets.targets, targets.hits, targets.experiments)
    )
    if genes.empty:
        return [f"{compound} was not tested in any experiment, so nothing can be called a target."]
    where = counted(experiments["counted"].sum(), "experiment")
    if hits.empty:
        return [
            f"{compound} has no clear target among {counted(len(genes), 'protein')} in {where}.",
            f"The nearest is {genes['gene'].iloc[0]}, and that could be chance.",
        ]
    sentences = [f"{compound} has {counted(len(hits), 'target')} in {where}."]
    for verdict, (of_one, of_several) in _VERDICTS.items():
        if names := hits.loc[hits["verdict"] == verdict, "gene"].tolist():
            what = of_several if names[1:] else of_one
            sentences.append(f"{len(names):,} {what}: {listed(names, _NAMED)}.")
    return [*sentences, *_contradictions(hits), *_missing_lysate(experiments)]


def _contradictions(hits: pd.DataFrame) -> list[str]:
    names = hits.loc[hits["contradicted"], "gene"]
    return (
        [f"Experiments disagree on the direction of {listed(names, _NAMED)}."] if len(names) else []
    )


def _missing_lysate(experiments: pd.DataFrame) -> list[str]:
    """Where a material is not known, the project's notes ask for it."""
    if (experiments.loc[experiments["counted"], "material"] == "cells").all():
        return ["It takes an experiment in lysate to call a target direct."]
    return []
