"""Which of a protein's peptides melt as one form?

A peptide is described by its melting point and by its shift in each comparison. A group has its own
mean of each, with a normal prior about the protein's. The search is that for groups of conditions.
"""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from meltscope.model.biology.peptides.spread import DIFFERENCE_SD, Spread
from meltscope.model.explore.partitions import (
    MOST_ENUMERATED,
    Partition,
    enumerated,
    log_prior,
    members,
    together,
    walk,
)

FEWEST_IN_FORM = 3  # Different sequences. Two peptides often stray alike, through interference.
LEAST_PROBABILITY = 0.75
_OWN_SHIFT = 0.2  # The prior chance that a form has a shift of its own in a comparison.
_MOVES_PER_PEPTIDE, _MOST_MOVES = 100, 5000
COLUMNS = ["form", "probability"]


def over_conditions(melting_points: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Estimates of how far each peptide melts from its protein's mean, over all conditions."""
    rows = pd.concat(
        melting_points, keys=range(len(melting_points)), names=["condition", "peptide"]
    )
    rows = rows.assign(weight=1 / rows["variance"])
    means = rows["value"].groupby([rows.index.get_level_values(0), rows["protein"]])
    rows["weighted"] = rows["weight"] * (rows["value"] - means.transform("mean"))
    sums = rows.groupby("peptide")[["weighted", "weight", "df"]].sum()
    return sums[["df"]].assign(
        protein=rows.groupby("peptide")["protein"].first(),
        value=sums["weighted"] / sums["weight"],
        variance=1 / sums["weight"],
        bound=rows.groupby("peptide")["bound"].mean().round(),
    )


def proteoforms(
    melting: pd.DataFrame, shifts: Sequence[tuple[pd.DataFrame, Spread]], sequences: pd.Series
) -> pd.DataFrame:
    """For the peptides of each protein that has several forms: `form`, from 1 for the one that
    melts first and NaN for a peptide in none; and the `probability` that the forms are apart."""
    features = [(melting, Spread.learned(melting)), *shifts]
    values = np.column_stack([x["value"].reindex(melting.index).fillna(0) for x, _ in features])
    weights = np.column_stack(
        [
            (1 / spread.variances(x["variance"])).reindex(melting.index).fillna(0)
            for x, spread in features
        ]
    )
    names, found = sequences[melting.index].to_numpy(), []
    for rows in melting.groupby("protein").indices.values():
        if len(set(names[rows])) >= 2 * FEWEST_IN_FORM and (
            forms := _forms(values[rows], weights[rows], names[rows])
        ):
            found.append(pd.DataFrame(dict(zip(COLUMNS, forms, strict=True)), melting.index[rows]))
    return pd.concat(found) if found else pd.DataFrame(columns=COLUMNS, dtype=float)


def _forms(
    values: np.ndarray, weights: np.ndarray, sequences: np.ndarray
) -> tuple[np.ndarray, float] | None:
    """values, weights: (peptides, features)."""
    pulls = weights * (values - (weights * values).sum(0) / weights.sum(0).clip(1e-12))
    count, whole = len(values), frozenset({2 ** len(values) - 1})

    @cache
    def of_group(group: int) -> float:
        return float(_log_likelihood(weights[members(group)].sum(0), pulls[members(group)].sum(0)))

    def score(partition: Partition) -> float:
        return sum(map(of_group, partition)) + log_prior(partition)

    start = max(_best_cuts(values, weights, pulls), key=score)
    if score(start) <= score(whole):  # As for most proteins, which saves the search.
        return None
    if count <= MOST_ENUMERATED:
        chances = enumerated(score, count)
    else:
        moves = min(_MOVES_PER_PEPTIDE * count, _MOST_MOVES)
        chances = dict(Counter([start, *walk(score, start, moves, random.Random(0))]))
    ranked = (_large_groups(each, sequences) for each in sorted(chances, key=score, reverse=True))
    if not (groups := next((groups for groups in ranked if len(groups) > 1), None)):
        return None
    forms = np.full(count, np.nan)
    for number, own in enumerate(sorted(groups, key=lambda own: values[own, 0].mean()), start=1):
        forms[own] = number
    probability = 1 - float(together(chances, count)[forms[:, None] < forms].mean())
    return (forms, probability) if probability >= LEAST_PROBABILITY else None


def _large_groups(partition: Partition, sequences: np.ndarray) -> list[list[int]]:
    groups = map(members, partition)
    return [own for own in groups if len(set(sequences[own])) >= FEWEST_IN_FORM]


def _log_likelihood(weights: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """Of a group with these sums (..., features), its means integrated out; up to a constant."""
    precision = weights + DIFFERENCE_SD**-2
    logs = (pulls**2 / precision - np.log(precision * DIFFERENCE_SD**2)) / 2
    of_shifts = np.logaddexp(np.log1p(-_OWN_SHIFT), np.log(_OWN_SHIFT) + logs[..., 1:])
    return logs[..., 0] + of_shifts.sum(-1)


def _best_cuts(values: np.ndarray, weights: np.ndarray, pulls: np.ndarray) -> list[Partition]:
    """For each feature, the likeliest split of the peptides into its lower and its higher ones."""
    cuts, everyone = [], 2 ** len(values) - 1
    for order in values.argsort(axis=0).T:
        below = [
            each[order].cumsum(0)[FEWEST_IN_FORM - 1 : -FEWEST_IN_FORM] for each in (weights, pulls)
        ]
        above = weights.sum(0) - below[0], pulls.sum(0) - below[1]
        size = FEWEST_IN_FORM + (_log_likelihood(*below) + _log_likelihood(*above)).argmax()
        lower = sum(1 << int(at) for at in order[:size])
        cuts.append(frozenset({lower, everyone ^ lower}))
    return cuts
