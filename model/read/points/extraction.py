"""From one sheet's rows and their design to measured points."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from meltscope.model.core.curves import extra_levels
from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.design.samples import SAMPLE_ROLES
from meltscope.model.read.files.labels import first_rows, group_numbers
from meltscope.model.read.points.left_out import Ledger, screen_ids
from meltscope.model.read.points.logarithms import linearise
from meltscope.model.read.points.repeats import settle_repeats


@dataclass(frozen=True)
class Points:
    """table: `id`, the extra levels, `target`, `value`, `parts`, `row` and any counts.
    A target numbers a condition, replicate and temperature; `parts` is what to divide a sum by."""

    table: pd.DataFrame
    annotations: pd.DataFrame
    left_out: pd.DataFrame
    notes: list[str]


def to_points(rows: Rows, targets: np.ndarray, log: str) -> Points:
    """`targets` is (runs, quantities), and negative for a sample that is left out."""
    labels, ledger = rows.labels, Ledger(rows)
    runs, path = rows.groups(*SAMPLE_ROLES), ["id", *extra_levels(rows.layout.levels)]
    screen_ids(rows, runs, ledger)
    annotations = rows.annotations.iloc[np.unique(labels["id"].array.codes[ledger.remaining()])]
    for role in (*rows.layout.levels, "temperature"):
        if role in labels:
            ledger.add(f"No {role}", (labels[role] == "").to_numpy())
    ledger.add("Its sample is left out", np.all(targets < 0, axis=1)[runs])

    values = np.where((targets >= 0)[runs] & (ledger.codes == 0)[:, None], rows.values, np.nan)
    are_ratios, notes = linearise(values, rows.family, log, rows.file)
    ledger.add("No measured value", np.all(np.isnan(values), axis=1))

    # Runs that stand for the same samples are added up, so their rows share a cell.
    cells = group_numbers(rows.groups(*path), group_numbers(*targets.T)[runs])
    counts = _counts(rows, ledger.remaining(), cells)
    if settle_repeats(rows, values, cells, ledger):
        notes.append("A protein’s quantity is repeated on its rows and was counted once.")
    elif "peptide" in labels and "peptide" not in path:
        notes.append(f"Peptides were {'averaged' if are_ratios else 'summed'} to proteins.")

    at = ledger.remaining()
    keys = group_numbers(cells[at])
    sums, firsts = _sums(rows, values, at, keys, counts), at[first_rows(keys)]
    del values
    table = _melted(sums, labels[path].take(firsts), targets[runs[firsts]])
    table["parts"] *= are_ratios
    return Points(table, annotations, ledger.table(), notes)


def _melted(sums: dict[str, np.ndarray], labels: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame:
    measured = sums["parts"] > 0
    sizes = measured.sum(axis=1)
    columns = {name: column.array.repeat(sizes) for name, column in labels.items()}
    columns["row"] = labels.index.to_numpy(np.int32).repeat(sizes)
    columns |= {name: cells[measured] for name, cells in (sums | {"target": targets}).items()}
    return pd.DataFrame(columns, copy=False)


def _counts(rows: Rows, at: np.ndarray, cells: np.ndarray) -> dict[str, np.ndarray]:
    """The sheet's own counts, and what its rows of peptides show. Each has a row per row."""
    counts = dict(rows.counts)
    if "peptide" not in rows.labels:
        return counts
    if rows.layout.rows_are_spectra:
        counts.setdefault("spectra", np.ones((len(cells), 1)))
    # The charges of one peptide, such as _PEPTIDE_.2 and _PEPTIDE_.3, count once.
    labels = rows.labels["peptide"].array
    peptides = pd.factorize(labels.categories.str.replace(r"_\.\d$", "_", regex=True))[0]
    distinct = at[first_rows(group_numbers(cells[at], peptides[labels.codes[at]]))]
    counts.setdefault("peptides", np.bincount(cells[distinct], minlength=len(cells))[cells, None])
    return counts


def _sums(
    rows: Rows, values: np.ndarray, at: np.ndarray, keys: np.ndarray, counts: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Matrices of (keys, quantities): the value, the rows in it, and the counts."""

    def total(matrix: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(keys, np.nan_to_num(each[at])) for each in matrix.T])

    sums = {"value": total(values), "parts": total(~np.isnan(values)).astype(np.int32)}
    for role, matrix in counts.items():
        adds_up = role == "spectra" and "peptide" in rows.labels
        sums[role] = (
            total(matrix) if adds_up else pd.DataFrame(matrix[at]).groupby(keys).max().to_numpy()
        )
    return {name: np.broadcast_to(each, sums["value"].shape) for name, each in sums.items()}
