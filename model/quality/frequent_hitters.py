"""What only a whole screen shows: frequent hitters, and one list of all its hits."""

from dataclasses import dataclass
from math import isqrt
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from meltscope.model.core.result import HIT_Q_VALUE, WHOLE_ID, Result, is_hit, whole_ids
from meltscope.model.quality.cautions import FREQUENT_HITTER, SEPARATOR
from meltscope.model.stats.multiple_testing import q_values

LEAST_COMPARISONS = 5
_FEWEST = 3  # Two compounds are never many.
_BY_CHANCE = 0.01  # The share of ordinary hits whose protein may have many compounds by chance.
_FALSE_COMPANIONS = 0.1
_FALSE_RESPONSES = 0.01  # Strict, since one stray control moves all of a protein's comparisons.


def is_screen(result: Result) -> bool:
    pairs = whole_ids(result.comparisons[["condition", "control", "tested"]]).drop_duplicates()
    return len(pairs) >= LEAST_COMPARISONS


@dataclass(frozen=True)
class Grid:
    """Where each test of a whole ID lies in a matrix of comparisons by IDs."""

    pairs: pd.MultiIndex
    ids: pd.Index
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, tests: pd.DataFrame) -> Self:
        rows = tests.groupby(["condition", "control"], sort=False).ngroup().to_numpy()
        firsts = tests[["condition", "control"]].take(np.unique(rows, return_index=True)[1])
        columns, ids = pd.factorize(tests["id"])
        return cls(pd.MultiIndex.from_frame(firsts.astype("str")), ids.astype("str"), rows, columns)

    def matrix(self, values: pd.Series) -> np.ndarray:
        matrix = np.full((len(self.pairs), len(self.ids)), np.nan)
        matrix[self.rows, self.columns] = values.to_numpy(float)
        return matrix


def with_screen_columns(comparisons: pd.DataFrame) -> pd.DataFrame:
    """With `screen_q_value`, `responds_to` and the caution on the hits of frequent hitters."""
    is_whole = (comparisons["tested"] == WHOLE_ID).to_numpy()
    tests = comparisons[is_whole]
    grid = Grid.of(tests)
    responds = responses(grid.matrix(tests["p_value"]), grid.matrix(tests["q_value"]))
    marked = is_hit(comparisons) & is_whole
    marked[is_whole] &= are_frequent_hitters(responds)[grid.columns]
    cautions = comparisons["cautions"]
    added = (cautions[marked] + SEPARATOR + FREQUENT_HITTER).str.removeprefix(SEPARATOR)
    return comparisons.assign(
        cautions=cautions.mask(marked, added),
        screen_q_value=q_values(tests["p_value"]),
        responds_to=pd.Series(responds.sum(axis=0)[grid.columns], tests.index, dtype="Int64"),
    )


def responses(p_values: np.ndarray, own_q_values: np.ndarray) -> np.ndarray:
    """The compounds that each protein responds to. All three arrays are (compounds, proteins).

    A hit stands out among a whole proteome. Once a protein is a hit of two compounds, a response
    to another need only stand out among that protein's own tests.
    """
    responds = own_q_values <= HIT_Q_VALUE
    repeated = responds.sum(axis=0) > 1
    responds[:, repeated] |= _discoveries(p_values[:, repeated].T, _FALSE_RESPONSES).T
    return responds


def are_frequent_hitters(responds: np.ndarray) -> np.ndarray:
    """The proteins that respond to many compounds, most of which share no other target."""
    counts = responds.sum(axis=0)
    marked = counts >= _many(counts, len(responds))
    if marked.any():
        in_family = _in_a_family(responds, marked)
        marked[marked] = in_family.sum(axis=0) <= counts[marked] / 2
    # With no more other hits than false ones could explain, the whole screen is one family.
    have_other_targets = counts[~marked].sum() > 2 * HIT_Q_VALUE * counts.sum()
    return marked & have_other_targets


def _many(counts: np.ndarray, compounds: int) -> int:
    """The square root of the number of compounds, or more where targets would often coincide."""
    many = max(_FEWEST, isqrt(compounds))
    while pdtrc(many - 2, np.minimum(counts, many).mean()) > _BY_CHANCE:
        many += 1
    return many


def _in_a_family(responds: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(compounds, chosen proteins): the responses that come with that of a companion.

    A protein's companion is another one that keeps to the same compounds: the share of its
    compounds that are the first one's is at least halfway from chance to all, and passes Fisher's
    exact test. Two frequent hitters meet in many compounds, but no more often than by chance.
    """
    compounds, counts = len(responds), responds.sum(axis=0)
    candidates = counts >= _FEWEST
    own, others = (responds[:, each].astype(np.float32) for each in (chosen, candidates))
    shared = (own.T @ others).astype(int)
    first, second = np.broadcast_arrays(counts[chosen, None], counts[candidates])
    keeps_to_them = shared >= (1 + first / compounds) / 2 * second
    p_values = np.where(keeps_to_them, _overlap_p_values(shared, first, second, compounds), 1)

    # A pair that no overlap could make significant is not counted as a test (Tarone 1990).
    least = _overlap_p_values(np.minimum(first, second), first, second, compounds)
    is_itself = np.flatnonzero(chosen)[:, None] == np.flatnonzero(candidates)
    p_values[is_itself | (least > _FALSE_COMPANIONS)] = np.nan
    companions = _discoveries(p_values, _FALSE_COMPANIONS).astype(np.float32)
    return (others @ companions.T > 0) & responds[:, chosen]


def _overlap_p_values(
    shared: np.ndarray, first: np.ndarray, second: np.ndarray, compounds: int
) -> np.ndarray:
    """The chance that two random sets of these sizes share as many compounds, or more."""
    from scipy.stats import hypergeom  # Slow to import, and only a screen needs it.

    # Few of the tables are distinct, and SciPy takes long for each.
    sizes = (compounds + 1,) * 3
    places, distinct = pd.factorize(np.ravel_multi_index((shared, first, second), sizes).ravel())
    both, one, other = np.unravel_index(distinct, sizes)
    return hypergeom.sf(both - 1, compounds, one, other)[places].reshape(shared.shape)


def _discoveries(p_values: np.ndarray, rate: float) -> np.ndarray:
    """Benjamini and Hochberg's list within each row. NaN is no test."""
    rising = np.sort(p_values, axis=1)
    tests = np.isfinite(p_values).sum(axis=1, keepdims=True)
    passes = rising * tests <= rate * np.arange(1, p_values.shape[1] + 1)
    return p_values <= np.where(passes, rising, -1).max(axis=1, keepdims=True, initial=-1)
