"""Sequences that are listed under several proteins. Their signal is that of all of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.columns.sequences import sequence_of
from meltscope.model.read.design.samples import SAMPLE_ROLES
from meltscope.model.read.files.labels import first_rows, group_numbers
from meltscope.model.read.points.left_out import Ledger, screen_ids

SHARED = "Its sequence is listed under several proteins"


def shared_rows(sheets: Sequence[Rows]) -> list[np.ndarray]:
    """For each sheet, which rows have a sequence that some sample lists under several IDs.

    It is then shared in every sample, or a protein would have other peptides in each.
    """
    sequences = [_sequences(rows) for rows in sheets]
    shared: set[str] = set()
    for rows, own in zip(sheets, sequences, strict=True):
        shared |= _listed_twice(rows, own)
    return [own.isin(shared) for own in sequences]


def _sequences(rows: Rows) -> pd.Categorical:
    if "peptide" not in rows.labels or rows.quantity.measures == "protein":
        return pd.Categorical.from_codes(np.zeros(len(rows.labels), np.int8), pd.Index([""]))
    peptides = rows.labels["peptide"].array
    codes, names = pd.factorize(peptides.categories.map(sequence_of))
    return pd.Categorical.from_codes(codes[peptides.codes], names)


def _listed_twice(rows: Rows, sequences: pd.Categorical) -> set[str]:
    """Files that were searched apart may name a protein group differently, so each sample is
    taken on its own. A decoy or a contaminant shares nothing, as its rows are left out."""
    if not (is_sequence := sequences != "").any():
        return set()
    ids, kinds, ledger = rows.labels["id"].array, rows.groups(*SAMPLE_ROLES), Ledger(rows)
    screen_ids(rows, kinds, ledger)
    at = np.flatnonzero(is_sequence & (ledger.codes == 0))
    listings = group_numbers(sequences.codes[at], kinds[at])
    seconds = at[ids.codes[at] != ids.codes[at][first_rows(listings)][listings]]
    pairs = pd.DataFrame({"id": ids[seconds], "sequence": sequences[seconds]}).drop_duplicates()
    # Where the IDs are themselves modified forms of a sequence, no proteins share it.
    return {sequence for id, sequence in pairs.to_numpy() if sequence_of(id) != sequence}
