"""The two runs of the Compare page, and the table of what changed between them."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from meltscope.app.pages.listing import Pair, listing, pair_at, pairs
from meltscope.app.pages.place import open_run, result_of
from meltscope.app.run import Run
from meltscope.app.workspace import current_workspace
from meltscope.model.result import Result
from meltscope.model.stats.changes import hit_changes


@dataclass(frozen=True)
class Side:
    """A run, and the position of one of its comparisons."""

    run: Run
    comparison: int = 0

    @classmethod
    def of(cls, key: str) -> Self:
        dataset, run, comparison = [*key.split(".", 2), "", ""][:3]
        position = int(comparison) if comparison.isdecimal() else 0
        return cls(open_run({"dataset": dataset, "run": run}), position)

    @property
    def key(self) -> str:
        return f"{run_key(self.run)}.{self.comparison}"

    @property
    def result(self) -> Result:
        return result_of(self.run)

    @property
    def pair(self) -> Pair | None:
        return pair_at(self.result, self.comparison)

    @property
    def rows(self) -> pd.DataFrame:
        return listing(self.result, self.comparison)

    def matching(self, other: "Side") -> Self:
        """This run's comparison of the same two conditions, whichever is the control."""
        own = [set(pair) for pair in pairs(self.result)]
        wanted = set(other.pair or ())
        return replace(self, comparison=own.index(wanted) if wanted in own else 0)


def run_key(run: Run) -> str:
    return f"{run.dataset_id}.{run.id}"


def finished_runs(near: Run) -> dict[Run, str]:
    """Every finished run with its label. Those of the same data set come first."""
    datasets = sorted(current_workspace().datasets(), key=lambda x: x.id != near.dataset_id)
    return {
        run: run.name if dataset.id == near.dataset_id else f"{dataset.name}: {run.name}"
        for dataset in datasets
        for run in dataset.runs()
        if run == near or run.record["state"] == "done"
    }


def likeliest_other(run: Run, runs: list[Run]) -> Run | None:
    """The latest earlier run of the same data set, and a swap only if there is nothing else."""
    others = [other for other in runs if other != run and other.dataset_id == run.dataset_id]
    return min(others, key=lambda x: (x.options.swap, x.created > run.created), default=None)


def changes(before: Side, after: Side) -> pd.DataFrame:
    """`hit_changes`, with a `name` to show and the `words` to search."""
    table = hit_changes(before.result, after.result, (before.pair, after.pair))
    if table.empty:  # Neither run compares anything, but their curves can still be seen.
        table = table.reindex(range(len(after.rows)))
        table = table.assign(id=after.rows.index, change="neither")
    about = after.rows[["name", "words"]].combine_first(before.rows[["name", "words"]])
    table = table.join(about, on="id")
    for level in after.result.extra_levels:
        if level in table:
            table["name"] += (" · " + table[level]).fillna("")
    return table
