"""The two runs of the Compare page, and the table of what changed between them."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from meltscope.app.store.analysis import Analysis
from meltscope.app.store.workspace import current_workspace
from meltscope.app.ui.navigation import open_analysis, result_of
from meltscope.model.core.result import Result
from meltscope.model.explore.changes import hit_changes
from meltscope.model.explore.listing import Pair, listing, pair_at, pairs


@dataclass(frozen=True)
class Side:
    """A run, and the position of one of its comparisons."""

    analysis: Analysis
    comparison: int = 0

    @classmethod
    def of(cls, key: str) -> Self:
        dataset, analysis, comparison = [*key.split(".", 2), "", ""][:3]
        position = int(comparison) if comparison.isdecimal() else 0
        return cls(open_analysis({"dataset": dataset, "analysis": analysis}), position)

    @property
    def key(self) -> str:
        return f"{run_key(self.analysis)}.{self.comparison}"

    @property
    def result(self) -> Result:
        return result_of(self.analysis)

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


def run_key(analysis: Analysis) -> str:
    return f"{analysis.dataset_id}.{analysis.id}"


def finished_runs(near: Analysis) -> dict[Analysis, str]:
    """Every finished run with its label. Those of the same data set come first."""
    datasets = sorted(current_workspace().datasets(), key=lambda x: x.id != near.dataset_id)
    return {
        analysis: analysis.name
        if dataset.id == near.dataset_id
        else f"{dataset.name}: {analysis.name}"
        for dataset in datasets
        for analysis in dataset.analyses()
        if analysis == near or analysis.record.state == "done"
    }


def likeliest_other(analysis: Analysis, analyses: list[Analysis]) -> Analysis | None:
    """The latest earlier run of the same data set, and a swap only if there is nothing else."""
    others = [
        other for other in analyses if other != analysis and other.dataset_id == analysis.dataset_id
    ]
    return min(others, key=lambda x: (x.options.swap, x.created > analysis.created), default=None)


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
