"""From one sheet's rows and their design to measured points. Every unused row gets a reason."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from meltscope.model.errors import InputError
from meltscope.model.tables.curves import extra_levels
from meltscope.model.tables.design.samples import SAMPLE_ROLES
from meltscope.model.tables.files.labels import first_rows, group_numbers
from meltscope.model.tables.logarithms import linearise
from meltscope.model.tables.names import quoted
from meltscope.model.tables.repeats import outranked, repeats_one_value
from meltscope.model.tables.rows import Rows, fits

_DECOY = r"(REV__|rev_|Reverse_|DECOY_|decoy_|##).*"
_CONTAMINANT = r"(.*[;|] ?)?(CON__|(?i:contam_|contaminant_)|Cont_).*"
_NO_ID = r"NA|#N/A|NaN|nan|NULL|N/A"


@dataclass(frozen=True)
class Points:
    """table: `id`, the extra levels, `target`, `value`, `parts`, `row` and any counts.
    A target numbers a condition, replicate and temperature; `parts` is what to divide a sum by."""

    table: pd.DataFrame
    annotations: pd.DataFrame
    left_out: pd.DataFrame
    notes: list[str]


class _Ledger:
    """The first reason that applies to each row."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.reasons = rows, [""]
        self.codes = np.zeros(len(rows.labels), np.int16)

    def add(self, reason: str, mask: np.ndarray) -> None:
        self.reasons += [reason] * (reason not in self.reasons)
        self.codes[mask] = np.where(self.codes[mask], self.codes[mask], self.reasons.index(reason))

    def remaining(self) -> np.ndarray:
        return np.flatnonzero(self.codes == 0)

    def table(self) -> pd.DataFrame:
        ids = self.rows.labels["id"][self.codes > 0]
        reasons = pd.Index(self.reasons).take(self.codes[self.codes > 0])
        columns = {"row": ids.index, "id": ids.astype("str").array, "reason": reasons}
        return pd.DataFrame({"file": self.rows.file, **columns})


def to_points(rows: Rows, targets: np.ndarray, log: str) -> Points:
    """`targets` is (runs, quantities), and negative for a sample that is left out."""
    labels, ledger = rows.labels, _Ledger(rows)
    runs = rows.groups(*SAMPLE_ROLES)
    extras = extra_levels(rows.layout.levels)
    _screen_ids(rows, runs, ledger)
    ids = labels["id"].array
    annotations = rows.annotations.iloc[np.unique(ids.codes[ledger.remaining()])]
    for role in (*rows.layout.levels, "temperature"):
        if role in labels:
            ledger.add(f"No {role}", (labels[role] == "").to_numpy())
    ledger.add("Its sample is left out", np.all(targets < 0, axis=1)[runs])

    values = np.where((targets >= 0)[runs] & (ledger.codes == 0)[:, None], rows.values, np.nan)
    are_ratios, notes = linearise(values, rows.family, log, rows.file)
    ledger.add("No measured value", np.all(np.isnan(values), axis=1))

    at = ledger.remaining()
    # Runs that stand for the same samples are fractions; under two spellings they are one run.
    slots = group_numbers(*targets.T)[runs]
    within = group_numbers(slots, labels["run"].array.codes) if "run" in labels else slots
    curves = rows.groups("id", *extras)
    keys = group_numbers(curves[at], within[at])
    peptides = _peptide_numbers(rows)
    counts = {
        role: each for role, each in rows.counts.items() if peptides is None or role != "spectra"
    }
    is_repeated = len(at) > keys.max(initial=0) + 1 and rows.family.per_protein is not False
    if rows.family.per_protein and "peptide" in extras:
        raise InputError(
            f"{quoted(rows.family.name)} in {rows.file} is the protein’s quantity, so there are no "
            "peptides to keep. Export a quantity of peptides or precursors."
        )
    if is_repeated and (rows.family.per_protein or repeats_one_value(values[at], keys)):
        if peptides is not None and "peptides" not in counts:
            counts["peptides"] = np.full((len(values), 1), np.nan)
            counts["peptides"][at, 0] = _distinct(keys, peptides[at])[keys]
        ledger.add("Repeats its protein’s quantity", np.delete(at, first_rows(keys)))
        notes.append("A protein’s quantity is repeated on its rows and was counted once.")
    elif peptides is None:
        ledger.add("Its ID has a row with more spectra or peptides", outranked(rows, at, keys))
    else:
        if "temperature" in labels and not ("run" in labels or rows.layout.sheet.find(".*charge")):
            losers = outranked(rows, at, group_numbers(keys, labels["peptide"].array.codes[at]))
            ledger.add("Its peptide has a row with more spectra", losers)
        if "peptide" not in extras:
            how = "averaged" if are_ratios else "summed"
            notes.append(f"Peptides were {how} to proteins.")

    at = ledger.remaining()
    keys = group_numbers(curves[at], slots[at])
    sums, firsts = _sums(rows, values, at, keys, counts, peptides), at[first_rows(keys)]
    del values
    table = _melted(sums, labels[["id", *extras]].take(firsts), targets[runs[firsts]])
    table["parts"] *= are_ratios
    return Points(table, annotations, ledger.table(), notes)


def _melted(sums: dict[str, np.ndarray], labels: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame:
    measured = sums["parts"] > 0
    sizes = measured.sum(axis=1)
    columns = {name: column.array.repeat(sizes) for name, column in labels.items()}
    columns["row"] = labels.index.to_numpy(np.int32).repeat(sizes)
    columns |= {name: cells[measured] for name, cells in (sums | {"target": targets}).items()}
    return pd.DataFrame(columns, copy=False)


def _screen_ids(rows: Rows, runs: np.ndarray, ledger: _Ledger) -> None:
    ids = rows.labels["id"].array
    for reason, mask in rows.flagged:
        ledger.add(reason, mask)
    ledger.add("Decoy", fits(ids, _DECOY))
    ledger.add("Contaminant", fits(ids, _CONTAMINANT))
    ledger.add("A row of totals", fits(ids, "(?i:(grand )?total:?)|Sum"))
    ledger.add("No ID", ids == "")
    # NA is also a gene, but a gene has one row in a run.
    unnamed = fits(ids, _NO_ID)
    if unnamed.any():
        places = group_numbers(runs, rows.groups(*extra_levels(rows.layout.levels)))[unnamed]
        ledger.add("No ID", unnamed if np.bincount(places).max() > 1 else unnamed & (ids != "NA"))


def _peptide_numbers(rows: Rows) -> np.ndarray | None:
    """The charges of one peptide, such as `_PEPTIDE_.2` and `_PEPTIDE_.3`, share a number."""
    if "peptide" not in rows.labels:
        return None
    peptides = rows.labels["peptide"].array
    return pd.factorize(peptides.categories.str.replace(r"_\.\d$", "_", regex=True))[0][
        peptides.codes
    ]


def _distinct(keys: np.ndarray, peptides: np.ndarray) -> np.ndarray:
    return np.bincount(keys[first_rows(group_numbers(keys, peptides))])


def _sums(
    rows: Rows,
    values: np.ndarray,
    at: np.ndarray,
    keys: np.ndarray,
    counts: dict[str, np.ndarray],
    peptides: np.ndarray | None,
) -> dict[str, np.ndarray]:
    """Matrices of (keys, quantities): the value, the rows in it, and the counts."""

    def total(matrix: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(keys, np.nan_to_num(each[at])) for each in matrix.T])

    sums = {"value": total(values), "parts": total(~np.isnan(values)).astype(np.int32)}
    for role, matrix in counts.items():
        sums[role] = pd.DataFrame(matrix[at]).groupby(keys).max().to_numpy()
    if peptides is not None:
        sums.setdefault("peptides", _distinct(keys, peptides[at])[:, None])
        if "spectra" in rows.counts:
            sums["spectra"] = total(rows.counts["spectra"])
        elif rows.layout.rows_are_spectra:
            sums["spectra"] = np.bincount(keys)[:, None]
    return {name: np.broadcast_to(each, sums["value"].shape) for name, each in sums.items()}
