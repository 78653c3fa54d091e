"""Load the columns that a layout names: labels, values, counts and annotations."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import COUNT_COLUMNS
from meltscope.model.read.columns.layout import Family, Layout
from meltscope.model.read.files.labels import first_rows, group_numbers, to_labels
from meltscope.model.read.files.limits import InputLimits
from meltscope.model.read.files.numbers import to_numbers

REPEATED_HEADER = "A repeat of the header"
_TEXT_ROLES = ("gene", "description")
Cells = dict[str, pa.ChunkedArray]


@dataclass(frozen=True)
class Rows:
    """A sheet's rows, without the empty ones.

    labels: a categorical per role and hint, indexed by the row's number in the file.
    values: (rows, quantities), NaN where not measured.
    counts: peptides and spectra, each (rows, 1) or (rows, quantities).
    flagged: the rows that the source itself marks, by reason.
    annotations: text, indexed by ID.
    """

    layout: Layout
    labels: pd.DataFrame
    values: np.ndarray
    counts: dict[str, np.ndarray]
    flagged: list[tuple[str, np.ndarray]]
    annotations: pd.DataFrame

    @property
    def file(self) -> str:
        return self.layout.sheet.name

    @property
    def family(self) -> Family:
        return self.layout.families[0]

    def place(self, position: int) -> str:
        return f"{self.file}, row {self.labels.index[position]}"

    def groups(self, *roles: str) -> np.ndarray:
        """A number from zero for each combination of labels, in those roles that the sheet has."""
        codes = [self.labels[role].array.codes for role in roles if role in self.labels]
        return group_numbers(*codes) if codes else np.zeros(len(self.labels), np.int64)


def load_rows(layout: Layout, limits: InputLimits) -> Rows:
    sheet, quantities = layout.sheet, layout.families[0].quantities
    measured = [each.column for each in quantities if not each.is_one]
    tallies = {
        role: [each.counts.get(role, layout.roles.get(role)) for each in quantities]
        for role in COUNT_COLUMNS
    }
    counted = {role: list(filter(None, names)) for role, names in tallies.items() if all(names)}
    named = {r: c for r, c in layout.roles.items() if r not in (*COUNT_COLUMNS, *_TEXT_ROLES)}
    named |= {f"hint {number}": column for number, column in enumerate(layout.hints)}
    texts = {role: layout.roles[role] for role in _TEXT_ROLES if role in layout.roles}
    used = {*layout.roles.values(), *measured}
    texts = texts | {c: c for c in layout.annotations if c not in used and c not in (*texts, "id")}
    numeric = [*measured, *(name for names in counted.values() for name in names)]
    flags = [flag.column for flag in layout.flags]
    cells = sheet.load([*named.values(), *texts.values(), *numeric, *flags])
    limits.check("values", len(cells[measured[0]]) * len(quantities), sheet.name)

    def place(position: int) -> str:
        return f"{sheet.name}, row {position + sheet.first_row}"

    labels = pd.DataFrame({role: to_labels(cells[column]) for role, column in named.items()})
    labels.index += sheet.first_row
    if "temperature" in labels:
        limits.check("temperatures", labels["temperature"].nunique(), sheet.name)
    headers = (labels["id"] == named["id"]).to_numpy()
    if headers.any():
        headers = headers & (to_labels(cells[measured[0]]) == measured[0])
        cells |= {name: pc.if_else(headers, None, cells[name]) for name in numeric}
    values = to_numbers({name: cells[name] for name in measured}, place)
    if len(measured) < len(quantities):
        values = _with_denominators(values, [each.is_one for each in quantities])
    is_filled = (labels != "").any(axis=1).to_numpy() | ~np.isnan(values).all(axis=1)
    if not is_filled.any():
        raise InputError(f"{sheet.name} has a header but no rows.")
    kept = slice(None) if is_filled.all() else is_filled
    marks = [
        (f.reason, fits(to_labels(cells[f.column]), f"(?i:{f.pattern})")) for f in layout.flags
    ]
    return Rows(
        replace(layout, sheet=sheet.without_cells()),
        labels[kept],
        values[kept],
        {role: _counts(cells, names, place)[kept] for role, names in counted.items()},
        [(why, mask[kept]) for why, mask in [(REPEATED_HEADER, headers), *marks]],
        _annotations(labels["id"].array, {name: cells[each] for name, each in texts.items()}),
    )


def fits(labels: pd.Categorical, pattern: str) -> np.ndarray:
    return np.asarray(labels.categories.str.fullmatch(pattern), bool)[labels.codes]


def _with_denominators(ratios: np.ndarray, is_one: list[bool]) -> np.ndarray:
    values = np.empty((len(ratios), len(is_one)), order="F")
    values[:, ~np.array(is_one)] = ratios
    values[:, is_one] = np.where(np.isnan(ratios).all(axis=1, keepdims=True), np.nan, 1)
    return values


def _counts(cells: Cells, names: list[str], place: Callable[[int], str]) -> np.ndarray:
    distinct = list(dict.fromkeys(names))
    numbers = to_numbers({name: cells[name] for name in distinct}, place)
    return numbers if len(distinct) == 1 else numbers[:, [distinct.index(name) for name in names]]


def _annotations(ids: pd.Categorical, columns: Cells) -> pd.DataFrame:
    """Each ID's first cell that is not empty."""
    table = pd.DataFrame(index=ids.categories)
    for name, cells in columns.items():
        text = to_labels(cells)
        filled = np.flatnonzero((text != "") & (text != "NA"))
        owners = ids.codes[filled]
        firsts = filled[first_rows(owners)[np.unique(owners)]]
        table[name] = pd.Series(np.asarray(text[firsts]), np.asarray(ids[firsts]), dtype="str")
    if "description" in table and "gene" not in table:
        genes = table["description"].str.extract(re.compile(r"\bGN=(\S+)"))[0]
        table = table.assign(gene=genes) if genes.notna().any() else table
    return table
