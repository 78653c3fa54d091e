"""Load the columns that a layout names: labels, values, counts and annotations."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from meltscope.model.core.columns import is_set_column
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import COUNT_COLUMNS
from meltscope.model.core.names import quoted
from meltscope.model.read.columns import ions
from meltscope.model.read.columns.layout import Composed, Layout, Mark, Quantity
from meltscope.model.read.files.labels import first_rows, group_numbers, to_labels
from meltscope.model.read.files.limits import InputLimits
from meltscope.model.read.files.numbers import to_numbers, to_scores

_TEXT_ROLES = ("gene", "description")
# Where a peptide begins in its protein. A bare "position" may be that of a modified site.
_START = "positionsin(master)?proteins|(peptide|protein)?start(position)?|(pep)?peptideposition"
Cells = dict[str, pa.ChunkedArray]


@dataclass(frozen=True)
class Rows:
    """A sheet's rows, without the empty ones.

    labels: a categorical per role and hint, indexed by the row's number in the file.
    values: (rows, value columns), NaN where not measured.
    counts: peptides and spectra, each (rows, 1) or (rows, value columns).
    is_header: the rows that repeat the header.
    marked: the rows that the source itself marks, by reason.
    precursors, fragments: for rows of peptides, a hash of what else tells their ions apart.
    imputed: how many values were dropped for being marked as made up.
    annotations: text, indexed by ID.
    """

    layout: Layout
    labels: pd.DataFrame
    values: np.ndarray
    counts: dict[str, np.ndarray]
    is_header: np.ndarray
    marked: list[tuple[str, np.ndarray]]
    precursors: np.ndarray
    fragments: np.ndarray
    imputed: int
    annotations: pd.DataFrame

    @property
    def file(self) -> str:
        return self.layout.sheet.name

    @property
    def quantity(self) -> Quantity:
        return self.layout.quantities[0]

    def where(self, position: int) -> str:
        return f"{self.file}, row {self.labels.index[position]}"

    def groups(self, *roles: str) -> np.ndarray:
        """A number from zero for each combination of labels, in those roles that the sheet has."""
        codes = [self.labels[role].array.codes for role in roles if role in self.labels]
        return group_numbers(*codes) if codes else np.zeros(len(self.labels), np.int64)


def load_rows(layout: Layout, limits: InputLimits) -> Rows:
    sheet, columns = layout.sheet, layout.quantities[0].columns
    measured = [each.column for each in columns if not each.is_one]
    named, counted, texts = _label_columns(layout), _count_columns(layout), _text_columns(layout)
    numeric = [*measured, *(name for names in counted.values() for name in names)]
    marking = [mark.column for mark in layout.marks] + [c.imputed for c in columns if c.imputed]
    parts = [*ions.needed(layout), *(c for each in layout.composed.values() for c in each.columns)]
    cells = sheet.load([*named.values(), *texts.values(), *numeric, *marking, *parts])
    limits.check("values", len(cells[measured[0]]) * len(columns), sheet.name)

    def where(position: int) -> str:
        return f"{sheet.name}, row {position + sheet.first_row}"

    labels = pd.DataFrame({role: to_labels(cells[column]) for role, column in named.items()})
    labels = labels.assign(**{role: _composed(c, cells) for role, c in layout.composed.items()})
    if "peptide" in labels:
        labels["peptide"] = ions.peptide_forms(labels["peptide"].array, layout.ions, cells)
    labels.index += sheet.first_row
    if "temperature" in labels:
        limits.check("temperatures", labels["temperature"].nunique(), sheet.name)
    is_header = (labels["id"] == named["id"]).to_numpy()
    if is_header.any():
        is_header = is_header & (to_labels(cells[measured[0]]) == measured[0])
        cells |= {name: pc.if_else(is_header, None, cells[name]) for name in numeric}
    values = to_numbers({name: cells[name] for name in measured}, where)
    if len(measured) < len(columns):
        values = _with_denominators(values, [each.is_one for each in columns])
    is_filled = (labels != "").any(axis=1).to_numpy() | ~np.isnan(values).all(axis=1)
    if not is_filled.any():
        raise InputError(f"{sheet.name} has a header but no rows.")
    for role in {"id", "run", *layout.levels, "temperature", "channel"} & set(labels):
        if (labels[role] == "").all():
            raise InputError(f"{sheet.name}: the column {quoted(named[role])} is empty.")
    imputed = _drop_imputed(values, layout.quantities[0], cells)
    kept = slice(None) if is_filled.all() else is_filled
    precursors, fragments = ions.hashes(layout, cells, len(labels))
    return Rows(
        replace(layout, sheet=sheet.without_cells()),
        labels[kept],
        values[kept],
        {role: _counts(cells, names, where)[kept] for role, names in counted.items()},
        is_header[kept],
        [(mark.reason, _is_marked(mark, cells[mark.column])[kept]) for mark in layout.marks],
        precursors[kept],
        fragments[kept],
        imputed,
        _annotations(labels["id"].array, {name: cells[each] for name, each in texts.items()}),
    )


def _label_columns(layout: Layout) -> dict[str, str]:
    named = {r: c for r, c in layout.roles.items() if r not in (*COUNT_COLUMNS, *_TEXT_ROLES)}
    named |= {f"hint {number}": column for number, column in enumerate(layout.hints)}
    if "peptide" in layout.levels and (start := layout.sheet.find(_START)):
        named["start"] = start
    return named | ({"fraction number": layout.fraction} if layout.fraction else {})


def _composed(composed: Composed, cells: Cells) -> pd.Categorical:
    parts = [to_labels(cells[column]) for column in composed.columns]
    groups = group_numbers(*(part.codes for part in parts))
    labels = map(composed.label, *(part[first_rows(groups)] for part in parts))
    codes, names = pd.factorize(pd.Series(list(labels), dtype="str"))
    return pd.Categorical.from_codes(codes[groups], names)


def _count_columns(layout: Layout) -> dict[str, list[str]]:
    """For each count that all value columns have, its column for each of them."""
    columns = layout.quantities[0].columns
    found = {
        role: [each.counts.get(role, layout.roles.get(role)) for each in columns]
        for role in COUNT_COLUMNS
    }
    return {role: list(filter(None, names)) for role, names in found.items() if all(names)}


def _text_columns(layout: Layout) -> dict[str, str]:
    texts = {role: layout.roles[role] for role in _TEXT_ROLES if role in layout.roles}
    used = {*layout.roles.values(), *(each.column for each in layout.quantities[0].columns)}
    kept = [*layout.annotations, *filter(is_set_column, layout.sheet.header)]
    return texts | {c: c for c in kept if c not in used and c not in (*texts, "id")}


def fits(labels: pd.Categorical, pattern: str) -> np.ndarray:
    return np.asarray(labels.categories.str.fullmatch(pattern), bool)[labels.codes]


def _is_marked(mark: Mark, cells: pa.ChunkedArray) -> np.ndarray:
    if isinstance(mark.unwanted, str):
        return fits(to_labels(cells), f"(?i:{mark.unwanted})")
    # In single precision, as DIA-NN stores it, 0.05 is a hair above 0.05.
    return to_scores(cells).astype(np.float32) > np.float32(mark.unwanted)


def _drop_imputed(values: np.ndarray, quantity: Quantity, cells: Cells) -> int:
    dropped = 0
    for own, column in zip(values.T, quantity.columns, strict=True):
        if column.imputed:
            is_imputed = fits(to_labels(cells[column.imputed]), f"(?i:{column.imputed_if})")
            dropped += int((~np.isnan(own[is_imputed])).sum())
            own[is_imputed] = np.nan
    return dropped


def _with_denominators(ratios: np.ndarray, is_one: list[bool]) -> np.ndarray:
    values = np.empty((len(ratios), len(is_one)), order="F")
    values[:, ~np.array(is_one)] = ratios
    values[:, is_one] = np.where(np.isnan(ratios).all(axis=1, keepdims=True), np.nan, 1)
    return values


def _counts(cells: Cells, names: list[str], where: Callable[[int], str]) -> np.ndarray:
    distinct = list(dict.fromkeys(names))
    numbers = to_numbers({name: cells[name] for name in distinct}, where)
    return numbers if len(distinct) == 1 else numbers[:, [distinct.index(name) for name in names]]


def _annotations(ids: pd.Categorical, columns: Cells) -> pd.DataFrame:
    """Each ID's first cell that is not empty."""
    table = pd.DataFrame(index=ids.categories)
    for name, cells in columns.items():
        text = to_labels(cells)
        filled = np.flatnonzero((text != "") & (text != "NA"))
        codes = ids.codes[filled]
        at = filled[first_rows(codes)[np.unique(codes)]]
        table[name] = pd.Series(np.asarray(text[at]), np.asarray(ids[at]), dtype="str")
    if "description" in table and "gene" not in table:
        genes = table["description"].str.extract(re.compile(r"\bGN=(\S+)"))[0]
        table = table.assign(gene=genes) if genes.notna().any() else table
    return table
