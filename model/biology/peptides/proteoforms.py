"""Which of a protein's peptides melt as one form?

A peptide is described by its melting point and by its shift in each comparison. A group has its own
mean of each, with a normal prior about the protein's. The search is that for groups of conditions.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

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
from meltscope.model.stats.mixtures import mixture_counts

FEWEST_IN_FORM = 3  # Different sequences. Two peptides often stray alike, through interference.
LEAST_PROBABILITY = 0.75
_OWN_SHIFT = 0.2  # The prior chance that a form has a shift of its own in a comparison.
# Some proteins' melting points spread more than others', and a broad spread is no two forms. These
# are factors on its variance, with imagined proteins for each. Their shares are learned.
_WIDTHS, _WIDTH_COUNTS = np.array([1, 2, 4, 8]), np.array([6, 1, 0.3, 0.1])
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
        bound=0,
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
    names = sequences[melting.index].to_numpy()
    searched = [
        (rows, _Evidence.of(values[rows], weights[rows]))
        for rows in melting.groupby("protein").indices.values()
        if len(set(names[rows])) >= 2 * FEWEST_IN_FORM
    ]
    found = [pd.DataFrame(columns=COLUMNS, dtype=float)]
    if searched:
        likelihoods = np.array([evidence.by_width() for _, evidence in searched])
        log_shares = np.log(mixture_counts(likelihoods, _WIDTH_COUNTS))
        for rows, evidence in searched:
            if forms := _forms(evidence, log_shares, names[rows]):
                found.append(
                    pd.DataFrame(dict(zip(COLUMNS, forms, strict=True)), melting.index[rows])
                )
    return pd.concat(found[1:] or found)


@dataclass(frozen=True)
class _Evidence:
    """Of one protein. values: (peptides, features). weights, pulls: (peptides, widths, features).
    base: (widths,), the log likelihood if no group had a mean of its own."""

    values: np.ndarray
    weights: np.ndarray
    pulls: np.ndarray
    base: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray) -> "_Evidence":
        away = values - (weights * values).sum(0) / weights.sum(0).clip(1e-12)
        weights = np.repeat(weights[:, None], len(_WIDTHS), axis=1)
        weights[..., 0] /= _WIDTHS
        base = (np.log(weights[..., 0]) - weights[..., 0] * away[:, :1] ** 2).sum(0) / 2
        return cls(values, weights, weights * away[:, None], base)

    @property
    def whole(self) -> Partition:
        return frozenset({2 ** len(self.values) - 1})

    def of_group(self, group: int) -> np.ndarray:
        rows = members(group)
        return _log_likelihood(self.weights[rows].sum(0), self.pulls[rows].sum(0))

    @cached_property
    def best_cuts(self) -> list[Partition]:
        """For each feature, the likeliest split into its lower and its higher peptides."""
        cuts, (everyone,) = [], self.whole
        for order in self.values.argsort(axis=0).T:
            sums = [each[order, 0].cumsum(0) for each in (self.weights, self.pulls)]
            below = [each[FEWEST_IN_FORM - 1 : -FEWEST_IN_FORM] for each in sums]
            above = [total[-1] - part for total, part in zip(sums, below, strict=True)]
            size = FEWEST_IN_FORM + (_log_likelihood(*below) + _log_likelihood(*above)).argmax()
            lower = sum(1 << int(at) for at in order[:size])
            cuts.append(frozenset({lower, everyone ^ lower}))
        return cuts

    def by_width(self) -> np.ndarray:
        """The log likelihood under each width, as one form or as the likeliest two."""
        each = [sum(map(self.of_group, x)) + log_prior(x) for x in (self.whole, *self.best_cuts)]
        return self.base + np.max(each, axis=0)


def _forms(
    evidence: _Evidence, log_shares: np.ndarray, sequences: np.ndarray
) -> tuple[np.ndarray, float] | None:
    count, of_group = len(sequences), cache(evidence.of_group)

    @cache
    def score(partition: Partition) -> float:
        by_width = log_shares + evidence.base + sum(map(of_group, partition))
        return float(np.logaddexp.reduce(by_width)) + log_prior(partition)

    start = max(evidence.best_cuts, key=score)
    if score(start) <= score(evidence.whole):  # As for most proteins, which saves the search.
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
    for number, own in enumerate(sorted(groups, key=lambda x: evidence.values[x, 0].mean()), 1):
        forms[own] = number
    probability = 1 - float(together(chances, count)[forms[:, None] < forms].mean())
    return (forms, probability) if probability >= LEAST_PROBABILITY else None


def _large_groups(partition: Partition, sequences: np.ndarray) -> list[list[int]]:
    groups = map(members, partition)
    return [own for own in groups if len(set(sequences[own])) >= FEWEST_IN_FORM]


def _log_likelihood(weights: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """Of a group with these sums (..., features), its means integrated out; less the `base`."""
    precision = weights + DIFFERENCE_SD**-2
    logs = (pulls**2 / precision - np.log(precision * DIFFERENCE_SD**2)) / 2
    of_shifts = np.logaddexp(np.log1p(-_OWN_SHIFT), np.log(_OWN_SHIFT) + logs[..., 1:])
    return logs[..., 0] + of_shifts.sum(-1)
