"""Which IDs the user is looking at. The browser keeps it as JSON, in assets/selection.js."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from meltscope.app.store.analysis import Analysis
from meltscope.app.ui.navigation import Query, result_of
from meltscope.model.assays.response.fitting.shapes import BIPHASIC, TOP_DOSE
from meltscope.model.core.conditions import Pair
from meltscope.model.core.errors import InputError
from meltscope.model.core.result import HIT_Q_VALUE, Result, is_fitted
from meltscope.model.explore.listing import (
    comparison_names,
    least_size,
    listing,
    pair_at,
    value_or_bound,
    with_most_hits,
)
from meltscope.model.explore.pasted_names import find_pasted

FILTERS: dict[str, tuple[str, Callable[[pd.DataFrame], Any]]] = {
    "all": ("All IDs", lambda rows: True),
    "hits": (f"Hits (q ≤ {HIT_Q_VALUE})", lambda rows: rows["hit"]),
    "robust": ("Hits, not on one replicate", lambda rows: rows["hit"] & ~rows["fragile"]),
    "fragile": ("Hits resting on one replicate", lambda rows: rows["fragile"]),
    "plain": ("Hits without a caution", lambda rows: rows["hit"] & (rows["cautions"] == "")),
    "cautions": ("Hits with a caution", lambda rows: rows["hit"] & (rows["cautions"] != "")),
    "one-sided": (
        "Seen on one side only",
        lambda rows: rows.filter(["seen_only_in"]).notna().any(axis=1),
    ),
    "biphasic": ("Rise and fall with the dose", lambda rows: _has_form(rows, BIPHASIC)),
    "precipitation": ("Fall at the top dose only", lambda rows: _has_form(rows, TOP_DOSE)),
    "parts": ("With a peptide that is a hit", lambda rows: rows["part_hits"] > 0),
    "outliers": ("With an outlier", lambda rows: rows["outliers"] > 0),
    "clean": ("Without outliers", lambda rows: rows["outliers"] == 0),
    "unfitted": ("Not fitted", lambda rows: ~is_fitted(rows)),
}
# Each cut's label, the column whose size it applies to, and how. A bound passes if it is enough.
CUTS = {
    "most_q": ("q ≤", "q_value", np.less_equal),
    "least_shift": ("|ΔTm| ≥", "delta_tm", np.greater_equal),
    "least_area": ("|area| ≥", "abc", np.greater_equal),
    "least_change": ("|log₂| ≥", "log2_change_absolute", np.greater_equal),
    "least_potency": ("pEC50 ≥", "pec50", np.greater_equal),
}


@dataclass(frozen=True)
class Selection:
    """An ID is selected if it meets every criterion.

    names: pasted text that lists genes or IDs.
    set_name: the set that was clicked under Biology. `names` then has its exact IDs, a line each.
    most_q and least_*: the user's own CUTS, or empty.
    ranges: for each brushed column of the listing, the (low, high) intervals that count. An empty
        one stands for the IDs that have no value there.
    boxed: the columns of `ranges` that the last box on the volcano set.
    sort: the table's order, as AG Grid gives it: [{"colId": column, "sort": "asc" or "desc"}].
    """

    analysis: str = ""
    comparison: int = 0
    search: str = ""
    show: str = "all"
    peptides: int = 0
    spectra: int = 0
    names: str = ""
    set_name: str = ""
    most_q: float | str = ""
    least_shift: float | str = ""
    least_area: float | str = ""
    least_change: float | str = ""
    least_potency: float | str = ""
    ranges: Mapping[str, Sequence[Sequence[float]]] = field(default_factory=dict)
    boxed: Sequence[str] = ()
    sort: Sequence[Mapping[str, str]] = ()

    @classmethod
    def of(cls, analysis: Analysis, stored: Mapping[str, Any] | None) -> Self:
        """What the browser remembers counts only if it is about this analysis."""
        if not stored or stored.get("analysis") != analysis.id:
            stored = {}
        given = {each.name: stored[each.name] for each in fields(cls) if stored.get(each.name)}
        comparison = _position_of(result_of(analysis), stored.get("comparison"))
        return replace(cls(**given), analysis=analysis.id, comparison=comparison)

    @classmethod
    def asked_for(cls, analysis: Analysis, query: Query) -> Self:
        """The address has the last word. A link with `show` starts afresh with that filter."""
        selection = cls.of(analysis, query["selection"])
        if query.get("show") in FILTERS:
            selection = cls(analysis.id, selection.comparison, show=query["show"])
        asked = query.get("comparison", selection.comparison)
        return replace(selection, comparison=_position_of(result_of(analysis), asked))

    @property
    def is_filtered(self) -> bool:
        criteria = (
            self.search.strip(),
            self.peptides,
            self.spectra,
            self.names.strip(),
            self.ranges,
            self.cuts,
        )
        return self.show != "all" or any(criteria)

    @property
    def cuts(self) -> dict[str, float]:
        typed = {name: getattr(self, name) for name in CUTS}
        return {name: cut for name, cut in typed.items() if isinstance(cut, int | float) and cut}

    def mask(self, rows: pd.DataFrame) -> np.ndarray:
        keep = pd.Series(True, index=rows.index) & FILTERS.get(self.show, FILTERS["all"])[1](rows)
        for word in self.search.lower().split():
            found = rows["words"].str.contains(word, regex=False)
            if "spellings" in rows:  # The word may be another symbol of the gene.
                found |= np.isin(np.arange(len(rows)), find_pasted(word, rows).positions)
            keep &= found
        for count, fewest in (("peptides", self.peptides), ("spectra", self.spectra)):
            if fewest and count in rows:
                keep &= rows[count] >= fewest
        for name, cut in self.cuts.items():
            _, column, passes = CUTS[name]
            if column in rows:
                keep &= passes(least_size(rows, column), abs(cut))
        if self.set_name:
            keep &= rows.index.isin(self.names.split("\n"))
        elif self.names.strip():
            keep &= np.isin(np.arange(len(rows)), find_pasted(self.names, rows).positions)
        for column, intervals in self.ranges.items():
            if column in rows and intervals:
                values = value_or_bound(rows, column)
                keep &= np.any([_within(values, ends) for ends in intervals], axis=0)
        return keep.to_numpy(dtype=bool, na_value=False)

    def positions(self, rows: pd.DataFrame) -> np.ndarray:
        """Where the selected rows stand in the listing, in the table's order."""
        chosen = np.flatnonzero(self.mask(rows))
        sort = self.sort or [{"colId": "detection_chance", "sort": "asc"}] * (
            self.show == "one-sided"
        )
        if not sort or sort[0]["colId"] not in rows:
            return chosen
        values = value_or_bound(rows, sort[0]["colId"]).iloc[chosen].set_axis(chosen)
        if pd.api.types.is_string_dtype(values):
            values = values.str.lower()
        ascending = sort[0]["sort"] == "asc"
        return values.sort_values(ascending=ascending, kind="stable").index.to_numpy()

    def ids(self, result: Result) -> list[str]:
        rows = listing(result, self.comparison)
        return list(rows.index[self.positions(rows)])

    def after(self, result: Result, id: str) -> str | None:
        """The next ID in the table, if there is one."""
        rows = listing(result, self.comparison)
        ids = rows.index[self.positions(rows)]
        return next(iter(ids[1:][ids[:-1] == id]), None)


def _has_form(rows: pd.DataFrame, form: str) -> pd.Series:
    return (rows.filter(["dose_response"]) == form).any(axis=1)


def _within(values: pd.Series, ends: Sequence[float]) -> pd.Series:
    return values.between(min(ends), max(ends)) if ends else values.isna()


def _position_of(result: Result, comparison: object) -> int:
    """From a comparison's name or position. Anything else gives the one with most hits."""
    for position, name in enumerate(comparison_names(result)):
        if str(comparison) in (name, str(position)):
            return position
    return with_most_hits(result)


def selected_ids(analysis: Analysis, stored: Mapping[str, Any] | None) -> list[str]:
    """The IDs in the table, in its order. `stored` is a page's query["selection"]."""
    return Selection.of(analysis, stored).ids(result_of(analysis))


def comparison_name(analysis: Analysis, position: int) -> str | None:
    """For an address. It is left out where there is nothing to choose."""
    names = comparison_names(result_of(analysis))
    return names[position] if len(names) > 1 else None


def rows_to_export(
    analysis: Analysis, scope: str, stored: Mapping[str, Any] | None
) -> tuple[list[str] | None, Pair | None]:
    """The IDs in their order, and the comparison. None stands for all of either."""
    result, selection = result_of(analysis), Selection.of(analysis, stored)
    match scope:
        case "all":
            return None, None
        case "hits":
            return list(result.id_hits["id"].unique()), None
        case "comparison-hits":
            selection = Selection(comparison=selection.comparison, show="hits", sort=selection.sort)
        case _ if scope != "selected":
            raise InputError("The IDs to export must be all, hits or selected.")
    return selection.ids(result), pair_at(result, selection.comparison)
