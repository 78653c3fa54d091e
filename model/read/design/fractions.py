"""Whether runs are fractions, which hold different peptides, or repeats, which hold the same."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median

import numpy as np
import pandas as pd

from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.design.guess import Names, end_in_a_count
from meltscope.model.read.files.labels import hashes_of

_SHARED_BY_REPEATS = 0.5  # Of the smaller run's peptides. Neighbouring fractions share a third.
_MOST_PAIRS = 6
_USUAL_REPLICATES = 4  # More runs of one condition may as well be fractions,
_USUAL_FRACTIONS = 7  # and this many most likely are.


@dataclass(frozen=True)
class LastNumber:
    is_fraction: bool
    is_sure: bool
    evidence: str


def looks_like_fractions(names: Names) -> bool:
    """Of two numbers the last is the fraction, as is a number that runs past any replicate's."""
    count = len(set(names.last_numbers))
    return count > 0 and (names.has_two_numbers or count >= _USUAL_FRACTIONS)


def judge_last_number(names: Names, samples: pd.DataFrame, sheets: Sequence[Rows]) -> LastNumber:
    """Whether the bare number that ends the runs' names counts fractions or replicates."""
    rest = names.with_last_number_as_fraction()
    stems = map(repr, zip(rest.tokens, rest.replicates, strict=True))
    stem = samples["label"].map(dict(zip(names.names, stems, strict=True)))
    groups = samples.groupby([stem, samples["temperature"].fillna("")])
    differ = hold_other_peptides(sheets, (own for _, own in groups))
    evidence = {True: "They hold different peptides.", False: "They hold the same peptides."}
    count, are_spectra = len(set(names.last_numbers)), bool(samples["are_spectra"].any())
    by_name = are_spectra and looks_like_fractions(names)
    # With the replicate before it, the number may as well count injections: the sum suits both.
    follows_replicate = all(names.replicates) or end_in_a_count(rest.tokens)
    # Numbers that run on from one name to the next may be the instrument's own.
    restarts = end_in_a_count(names.tokens)
    is_plausible = names.has_two_numbers or (restarts and differ)
    if by_name and (follows_replicate or (is_plausible and differ is not False)):
        return LastNumber(True, True, "")
    is_fraction = bool(differ) or (by_name and count >= _USUAL_FRACTIONS)
    if is_fraction:
        is_sure = follows_replicate or bool((samples["fraction"] != "").all())
    else:
        is_sure = not by_name and not (are_spectra and count > _USUAL_REPLICATES)
    return LastNumber(is_fraction, is_sure, "" if differ is None else evidence[differ])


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
