"""The lists that the Compare page offers: which rows of `changes`, under which columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from meltscope.app.assays import effects
from meltscope.app.pages.compare.compared import ComparedAnalysis, Sides, one_side
from meltscope.model.explore.changes import have_melting_points

Column = dict[str, Any]
# Of the analyses of one data set, and of two.
_LABELS_IN_ONE = ("Hits before", "Hits changed", "Kept")
_LABELS_IN_TWO = ("The other’s hits", "Hits in one", "In both")
_HIT_IN = {"gained": "this", "lost": "other", "kept": "both"}


@dataclass(frozen=True)
class ChangeList:
    label: str
    chosen: Callable[[pd.DataFrame], pd.Series]
    columns: list[Column]

    def records(self, changes: pd.DataFrame, sides: Sides) -> list[dict[Any, Any]]:
        """For the grid. `row` is the position among all changes."""
        words = {} if sides.are_of_one_dataset else _HIT_IN
        cells = changes.assign(change=changes["change"].replace({"neither": "", **words}))
        fields = [column["field"] for column in self.columns]
        if "tm_first" in fields:
            cells = cells.assign(
                **{f"tm_{x}": _melting_points(changes, x) for x in ("first", "second")}
            )
        return cells[fields].reset_index(names="row").to_dict("records")


def _melting_points(changes: pd.DataFrame, side: str) -> list[str]:
    """From the control's to the condition's."""
    rows = (one_side(row, side) for row in changes.filter(like="tm_").to_dict("records"))
    both = (
        [effects.value(row, f"tm_{x}", "none") for x in ("control", "condition")] for row in rows
    )
    return [" → ".join(tm.replace(" ", "") for tm in pair) for pair in both]


def _number(field: str, header: str, spec: str, width: int = 88) -> Column:
    formatter = {"function": f"params.value == null ? '' : d3.format('{spec}')(params.value)"}
    look = {"type": "rightAligned", "width": width, "valueFormatter": formatter}
    return {"field": field, "headerName": header, **look}


_NAME: Column = {"field": "name", "headerName": "Protein", "flex": 1, "tooltipField": "name"}
_WRAPPED = {"wrapHeaderText": True, "autoHeaderHeight": True}


def all_lists(sides: Sides) -> dict[str, ChangeList]:
    is_one, (first, second) = sides.are_of_one_dataset, sides.places
    width, only = 88 if is_one else 110, sides.changes
    hits = [
        _NAME,
        {"field": "change", "headerName": "Hit" if is_one else "Hit in", "width": 72},
        _number("q_value_first", f"q {first}", ".2~g", width) | _WRAPPED,
        _number("q_value_second", f"q {second}", ".2~g", width) | _WRAPPED,
    ]
    shifts = [
        _NAME,
        {"field": "tm_first", "headerName": f"Tm {first}", "width": 124, **_WRAPPED},
        {"field": "tm_second", "headerName": f"Tm {second}", "width": 124, **_WRAPPED},
    ]
    flags = [
        _NAME,
        _number("outliers_gained", f"Flags {only['gained']}", "d", 104) | _WRAPPED,
        _number("outliers_lost", f"Flags {only['lost']}", "d", 104) | _WRAPPED,
    ]
    earlier, changed, kept = _LABELS_IN_ONE if is_one else _LABELS_IN_TWO
    return {
        "earlier": ChangeList(earlier, lambda x: x["change"].isin(["kept", "lost"]), hits),
        "changed": ChangeList(changed, lambda x: x["change"].isin(["gained", "lost"]), hits),
        "moved": ChangeList("Tm", lambda x: x["tm_changed"], shifts),
        "flags": ChangeList(
            "Outliers", lambda x: x["outliers_gained"] + x["outliers_lost"] > 0, flags
        ),
        "kept": ChangeList(kept, lambda x: x["change"] == "kept", hits),
        "all": ChangeList("All", lambda x: x["id"].notna(), hits),
    }


def offered(before: ComparedAnalysis, after: ComparedAnalysis) -> dict[str, ChangeList]:
    """Another experiment has other replicates, and the first question is whether its hits hold."""
    are_alike = before.result.assay == after.result.assay and (
        before.analysis.dataset_id == after.analysis.dataset_id or before.pair == after.pair
    )
    suits = {
        "earlier": not are_alike,
        "moved": have_melting_points(before.result, after.result),
        "flags": are_alike,
        "kept": are_alike,
    }
    lists = all_lists(Sides.of(before, after))
    return {name: listed for name, listed in lists.items() if suits.get(name, True)}
