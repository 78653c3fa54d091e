"""A project's tables."""

import pandas as pd

from meltscope.app.assays import project_words
from meltscope.app.export.spreadsheets import workbook
from meltscope.app.figures.projects.cells import cells_of, columns_of
from meltscope.model.projects.evidence import DEGREES
from meltscope.model.projects.targets import Targets
from meltscope.model.projects.verdicts import NO_PROOF

_KEY = ["gene", "compound"]


def with_each_experiment(targets: Targets) -> pd.DataFrame:
    """The targets, with columns such as `q_value: NAME`. None of our own has a colon."""
    columns, table = columns_of(targets), targets.targets
    cells, keys = cells_of(targets, columns), pd.MultiIndex.from_frame(table[_KEY])
    added = {}
    for label in columns["label"].unique():
        own = cells[cells["label"] == label]
        effect = "delta_tm" if own["unit"].iloc[0] == DEGREES else "log2_change"
        names = {f"effect{end}": f"{effect}{end}" for end in ("", "_low", "_high")}
        own = own.set_index(_KEY).reindex(keys)
        for column, name in (names | {"q_value": "q_value"}).items():
            added[f"{name}: {label}"] = own[column].to_numpy(float)
    return table.join(pd.DataFrame(added, table.index))


def as_workbook(targets: Targets, title: str, notes: str, simulated: bool) -> bytes:
    about = [
        title,
        *(["The data are simulated."] if simulated else []),
        *notes.splitlines(),
        *(" ".join(project_words.answer(targets, each)) for each in targets.compounds),
        *targets.notes,
        project_words.MEANING_OF_TARGET,
        *(f"{verdict}: {meaning}" for verdict, meaning in project_words.MEANINGS.items()),
        NO_PROOF,
        "delta_tm is the shift of the melting point in °C. A log2_change of 1 is twice as much. "
        "_low and _high hold the 95% interval, or one of them a bound.",
        "Where all of an experiment’s cells are empty, it did not measure that gene.",
    ]
    return workbook(
        {
            "targets": with_each_experiment(targets),
            "experiments": targets.experiments,
            "about": pd.DataFrame({"about": about}),
        }
    )
