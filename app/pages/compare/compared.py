"""The two analyses of the Compare page, and the table of what changed between them."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd
from cachetools import LRUCache, cached

from meltscope.app.figures.style import shortened
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.store.workspace import current_workspace
from meltscope.app.ui.analyses import menu_label
from meltscope.app.ui.navigation import open_analysis, result_of
from meltscope.model.assays.registry import assay_of
from meltscope.model.core.conditions import Pair
from meltscope.model.core.result import Result
from meltscope.model.explore.changes import hit_changes, mirrored
from meltscope.model.explore.listing import listing, pair_at, pairs

_LONGEST_PLACE = 36


@dataclass(frozen=True)
class ComparedAnalysis:
    """An analysis, and the position of one of its comparisons."""

    analysis: Analysis
    comparison: int = 0

    @classmethod
    def of(cls, key: str) -> Self:
        dataset, analysis, comparison = [*key.split(".", 2), "", ""][:3]
        position = int(comparison) if comparison.isdecimal() else 0
        return cls(open_analysis({"dataset": dataset, "analysis": analysis}), position)

    @property
    def key(self) -> str:
        return f"{analysis_key(self.analysis)}.{self.comparison}"

    @property
    def result(self) -> Result:
        return result_of(self.analysis)

    @property
    def pair(self) -> Pair | None:
        return pair_at(self.result, self.comparison)

    @property
    def rows(self) -> pd.DataFrame:
        return listing(self.result, self.comparison)

    def is_opposite(self, other: "ComparedAnalysis") -> bool:
        """Whether the two compare the same conditions, and differ in which is the control."""
        return self.pair is not None and self.pair[::-1] == other.pair

    def matching(self, other: "ComparedAnalysis") -> Self:
        """The comparison of the same two conditions; within one analysis, another one."""
        own = pairs(self.result)
        if self.analysis == other.analysis:
            return replace(self, comparison=(other.comparison - 1) % max(len(own), 1))
        either_way = [other.pair, other.pair[::-1]] if other.pair else []
        return replace(self, comparison=next((own.index(x) for x in either_way if x in own), 0))


def analysis_key(analysis: Analysis) -> str:
    return f"{analysis.dataset_id}.{analysis.id}"


def finished_analyses(near: Analysis) -> dict[Analysis, str]:
    """Every finished analysis with its label. Those of the same data set come first."""
    datasets = sorted(current_workspace().datasets(), key=lambda x: x.id != near.dataset_id)
    return {
        analysis: menu_label(analysis)
        if dataset.id == near.dataset_id
        else f"{dataset.name}: {analysis.name}"
        for dataset in datasets
        for analysis in dataset.analyses()
        if analysis == near or analysis.record.state == "done"
    }


def likeliest_other(analysis: Analysis, analyses: list[Analysis]) -> Analysis | None:
    """The latest earlier analysis of the same data set; else itself, if it has several
    comparisons; and a swap only as a last resort."""
    others = [
        other for other in analyses if other != analysis and other.dataset_id == analysis.dataset_id
    ]
    if len(pairs(result_of(analysis))) > 1 and all(other.options.swap for other in others):
        return analysis
    return min(others, key=lambda x: (x.options.swap, x.created > analysis.created), default=None)


def changes_for_export(before: ComparedAnalysis, after: ComparedAnalysis) -> pd.DataFrame:
    """`name` tells the peptide, if there is one. The last columns say what was compared."""
    table = changes(before, after).drop(columns=["words", "node"])
    if table["id_first"].equals(table["id"]):
        del table["id_first"]
    table.insert(1, "name", table.pop("name"))
    for when, compared in (("before", before), ("after", after)):
        table[f"analysis_{when}"] = compared.analysis.name
        table[f"comparison_{when}"] = " against ".join(compared.pair or ())
    if before.is_opposite(after):  # The numbers before have been mirrored.
        table["comparison_before"] = table["comparison_after"]
    return table.rename(
        columns=lambda name: name.replace("_first", "_before").replace("_second", "_after")
    )


def _as_stored(*compared: ComparedAnalysis) -> tuple[object, ...]:
    return tuple((x.analysis, x.pair, x.analysis.result_path.stat().st_mtime_ns) for x in compared)


@cached(LRUCache(4), key=_as_stored, condition=threading.Condition())
def changes(before: ComparedAnalysis, after: ComparedAnalysis) -> pd.DataFrame:
    """`hit_changes`, with a `name` to show, the `words` to search, and the effects' _low and _high.

    The levels give way to one column, `node`, such as {"peptide": "AAK"}: empty for a whole ID.
    It is shared between requests: do not change it.
    """
    table = hit_changes(before.result, after.result, (before.pair, after.pair))
    if table.empty:  # Nothing is measured yet, but the curves can be seen.
        table = table.reindex(range(len(after.rows)))
        table = table.assign(
            id=after.rows.index, id_first=after.rows.index, change="neither", tm_changed=False
        )
        table = table.assign(outliers_gained=0, outliers_lost=0)
    same_levels = before.result.levels == after.result.levels
    labels = table.filter(after.result.extra_levels if same_levels else [])
    levels = list(labels)
    for compared, ids, side in ((before, "id_first", "first"), (after, "id", "second")):
        ends = _interval_ends(compared, labels.assign(id=table[ids]))
        ends = mirrored(ends) if compared.is_opposite(after) else ends
        table = table.join(ends.add_suffix(f"_{side}"))
    nodes = [
        {level: label for level, label in zip(levels, row, strict=True) if pd.notna(label)}
        for row in labels.to_numpy().tolist()
    ]
    about = after.rows[["name", "words"]].combine_first(before.rows[["name", "words"]])
    table = table.drop(columns=labels.columns).join(about, on="id")
    names = [
        " · ".join([name, *node.values()])
        for name, node in zip(table["name"].tolist(), nodes, strict=True)
    ]
    return table.assign(name=names, node=nodes)


def _interval_ends(compared: ComparedAnalysis, tests: pd.DataFrame) -> pd.DataFrame:
    """For each of `tests`, an id with its levels. An effect beyond the range is known by these."""
    effects = [each.column for each in assay_of(compared.result).effects]
    names = [*effects, "tm_condition", "tm_control"]
    ends = compared.rows.filter([f"{name}_{end}" for name in names for end in ("low", "high")])
    found = ends.reindex(tests["id"]).set_axis(tests.index)
    is_part = tests.drop(columns="id").notna().any(axis="columns")
    if compared.pair and is_part.any():
        rows, (condition, control) = compared.result.comparisons, compared.pair
        rows = rows[(rows["condition"] == condition) & (rows["control"] == control)]
        parts = tests[is_part].merge(rows, how="left", on=list(tests))
        found.loc[is_part] = parts.reindex(columns=found.columns).to_numpy(float)
    return found


def one_side(row: Mapping[Any, Any], side: str) -> dict[str, Any]:
    """The numbers of the "first" or "second" analysis in a row of `changes`, by their own names."""
    suffix = f"_{side}"
    return {name.removesuffix(suffix): x for name, x in row.items() if name.endswith(suffix)}


@dataclass(frozen=True)
class Sides:
    """What the page calls the two analyses, and each kind of `change` between them."""

    first: str = "before"
    second: str = "after"
    are_of_one_dataset: bool = True

    @classmethod
    def of(cls, first: ComparedAnalysis, second: ComparedAnalysis) -> Self:
        if first.analysis.dataset_id == second.analysis.dataset_id:
            return cls()
        records = [Dataset(each.analysis.dataset_path).record for each in (first, second)]
        candidates = (
            [each.name for each in records],
            [f"{each.name}, {each.material}" if each.material else each.name for each in records],
            ["the other data set", "this data set"],
        )
        one, other = next(names for names in candidates if names[0] != names[1])
        return cls(one, other, False)

    @property
    def places(self) -> list[str]:
        """To follow a noun: "q before", or "q in lysate"."""
        return [x if self.are_of_one_dataset else f"in {x}" for x in (self.first, self.second)]

    @property
    def changes(self) -> dict[str, str]:
        if self.are_of_one_dataset:
            return {change: change for change in ("gained", "lost", "kept")}
        first, second = (shortened(place, _LONGEST_PLACE) for place in self.places)
        if first == second:
            first, second = self.places
        return {"gained": f"only {second}", "lost": f"only {first}", "kept": "in both"}
