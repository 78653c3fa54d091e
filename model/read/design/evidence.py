"""What the values say of a reading: whether samples agree, and whether runs are fractions."""

from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import median

import numpy as np
import pandas as pd

from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.design.samples import SAMPLE_ROLES
from meltscope.model.read.files.labels import hashes_of

REPLICATES_DIFFER = 0.4  # In log2, for the median ID: noisy replicates may, temperatures do.
_LOADING = 0.4  # What all IDs share counts for less, since samples are loaded unevenly.
_ENOUGH_VALUES = 50_000
_LOGS = (4, 50)  # Where the median of logarithms of intensities lies.
_SHARED_BY_REPEATS = 0.5  # Of the smaller run's peptides. Neighbouring fractions share a third.
_MOST_PAIRS = 6


def widest_gap(points: pd.DataFrame, sheets: Sequence[Rows]) -> float:
    """The most by which the median ID differs, in log2, from the first sample of a condition.

    It is infinite if the rows of a sample repeat, as they would at several temperatures.
    """
    # The runs of a plex's fractions count as one. Other runs may be temperatures.
    runs = (points["file"] + points["run"]).where(points["channel"] == "", "")
    points = points.assign(sample_number=points.groupby(["replicate", "column", runs]).ngroup())
    step = np.uint64(max(1, sum(rows.values.size for rows in sheets) // _ENOUGH_VALUES))
    parts = []
    for number, own in points.groupby("sheet"):
        rows = sheets[number]
        ids, kinds = hashes_of(rows.labels["id"].array), rows.groups(*SAMPLE_ROLES)
        few = np.flatnonzero(ids % step == 0)
        table = pd.DataFrame(rows.values[few]).assign(id=ids[few], kind=kinds[few])
        if "peptide" not in rows.labels and table.duplicated(["id", "kind"]).mean() > 0.5:
            return np.inf
        table = table.melt(["id", "kind"], var_name="position").astype({"position": int})
        parts.append(table.merge(own[["kind", "position", "condition", "sample_number"]]))
    values = (
        pd.concat(parts).query("value != 0").groupby(["condition", "sample_number", "id"])["value"]
    )
    logs = values.median()
    if (logs < 0).mean() < 0.1 and not _LOGS[0] < logs.quantile(0.02) < logs.max() < _LOGS[1]:
        logs = np.log2(logs[logs > 0])
    gaps = logs - logs.groupby(["condition", "id"]).transform("first")
    shared = gaps.groupby(["condition", "sample_number"]).transform("median")
    own = (gaps - shared).abs().groupby(["condition", "sample_number"]).median()
    return float(max(own.max(), _LOADING * shared.abs().max()))


def hold_other_peptides(sheets: Sequence[Rows], groups: Iterable[pd.DataFrame]) -> bool | None:
    """Of the runs within each group of samples. None if the files cannot tell."""
    shares = []
    runs = (group[["sheet", "name"]].drop_duplicates().to_numpy() for group in groups)
    for (sheet, name), *_, (other_sheet, other) in islice(
        (r for r in runs if len(r) > 1), _MOST_PAIRS
    ):
        one, two = _peptides(sheets[sheet], name), _peptides(sheets[other_sheet], other)
        if len(one) and len(two):
            shares.append(np.isin(one, two).sum() / min(len(one), len(two)))
    return bool(median(shares) < _SHARED_BY_REPEATS) if shares else None


def _peptides(rows: Rows, run: str) -> np.ndarray:
    if not {"run", "peptide"} <= set(rows.labels):
        return np.empty(0)
    own = rows.labels[rows.labels["run"] == run]
    labels = (own[role].array.remove_unused_categories() for role in ("id", "peptide"))
    return np.unique(hashes_of(*labels))
