"""Which IDs the user is looking at. The browser keeps it as JSON, in assets/selection.js."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from meltscope.app.store.analysis import Analysis
from meltscope.app.ui.navigation import result_of
from meltscope.model.core.errors import InputError
from meltscope.model.core.result import HIT_Q_VALUE, is_fitted
from meltscope.model.explore.listing import listing

FILTERS: dict[str, tuple[str, Callable[[pd.DataFrame], Any]]] = {
    "all": ("All IDs", lambda rows: True),
    "hits": (f"Hits (q ≤ {HIT_Q_VALUE})", lambda rows: rows["hit"]),
    "robust": ("Hits, not on one replicate", lambda rows: rows["hit"] & ~rows["fragile"]),
    "fragile": ("Hits resting on one replicate", lambda rows: rows["fragile"]),
    "parts": ("With a peptide that is a hit", lambda rows: rows["part_hits"] > 0),
    "outliers": ("With an outlier", lambda rows: rows["outliers"] > 0),
    "clean": ("Without outliers", lambda rows: rows["outliers"] == 0),
    "unfitted": ("Not fitted", lambda rows: ~is_fitted(rows)),
}
_BETWEEN_NAMES = r"[\s,;\"']+"


@dataclass(frozen=True)
class Selection:
    """An ID is selected if it meets every criterion.

    names: pasted text that lists genes or IDs.
    ranges: for each brushed column of the listing, the (low, high) intervals that count.
    sort: the table's order, as AG Grid gives it: [{"colId": column, "sort": "asc" or "desc"}].
    """

    analysis: str = ""
    comparison: int = 0
    search: str = ""
    show: str = "all"
    peptides: int = 0
    spectra: int = 0
    names: str = ""
    ranges: Mapping[str, Sequence[Sequence[float]]] = field(default_factory=dict)
    sort: Sequence[Mapping[str, str]] = ()

    @classmethod
    def of(cls, analysis: Analysis, stored: Mapping[str, Any] | None) -> Self:
        """What the browser remembers counts only if it is about this analysis."""
        if not stored or stored.get("analysis") != analysis.id:
            return cls(analysis.id)
        return cls(
            **{each.name: stored[each.name] for each in fields(cls) if stored.get(each.name)}
        )

    def mask(self, rows: pd.DataFrame) -> np.ndarray:
        keep = pd.Series(True, index=rows.index) & FILTERS.get(self.show, FILTERS["all"])[1](rows)
        for word in self.search.lower().split():
            keep &= rows["words"].str.contains(word, regex=False)
        for count, fewest in (("peptides", self.peptides), ("spectra", self.spectra)):
            if fewest and count in rows:
                keep &= rows[count] >= fewest
        if self.pasted:
            keep &= np.isin(np.arange(len(rows)), self._named(rows).index)
        for column, intervals in self.ranges.items():
            if column in rows and intervals:
                keep &= np.any([rows[column].between(*sorted(ends)) for ends in intervals], axis=0)
        return keep.to_numpy(dtype=bool, na_value=False)

    def positions(self, rows: pd.DataFrame) -> np.ndarray:
        """Where the selected rows stand in the listing, in the table's order."""
        chosen = np.flatnonzero(self.mask(rows))
        if not self.sort or self.sort[0]["colId"] not in rows:
            return chosen
        values = rows[self.sort[0]["colId"]].iloc[chosen].set_axis(chosen)
        if pd.api.types.is_string_dtype(values):
            values = values.str.lower()
        ascending = self.sort[0]["sort"] == "asc"
        return values.sort_values(ascending=ascending, kind="stable").index.to_numpy()

    @property
    def pasted(self) -> list[str]:
        return list(dict.fromkeys(filter(None, re.split(_BETWEEN_NAMES, self.names))))

    def not_found(self, rows: pd.DataFrame) -> list[str]:
        found = set(self._named(rows)) if self.pasted else set()
        return [name for name in self.pasted if name.lower() not in found]

    def _named(self, rows: pd.DataFrame) -> pd.Series:
        """The pasted names that spell an ID, indexed by that ID's position in the listing."""
        words = pc.utf8_split_whitespace(pa.array(rows["spellings"]))
        flat = pc.list_flatten(words)
        found = pc.is_in(flat, pa.array([name.lower() for name in self.pasted], flat.type))
        positions = pc.list_parent_indices(words).filter(found)
        return pd.Series(flat.filter(found).to_pylist(), positions.to_numpy(), dtype="str")


def selected_ids(analysis: Analysis, stored: Mapping[str, Any] | None) -> list[str]:
    """The IDs in the table, in its order. `stored` is a page's query["selection"]."""
    selection = Selection.of(analysis, stored)
    rows = listing(result_of(analysis), selection.comparison)
    return list(rows.index[selection.positions(rows)])


def chosen_ids(analysis: Analysis, scope: str, selection: Any) -> list[str] | None:
    if scope == "hits":
        return list(result_of(analysis).id_hits["id"].unique())
    if scope not in ("all", "selected"):
        raise InputError("The IDs to export must be all, hits or selected.")
    return selected_ids(analysis, selection) if scope == "selected" else None
