"""Fold redundant sets under a representative."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

PValues = Callable[[sparse.csr_array, np.ndarray], np.ndarray]


def representatives(
    sets: sparse.csr_array, p_values: PValues, evidence: np.ndarray, threshold: float
) -> np.ndarray:
    """For each of these significant sets, the row of the set that stands for it.

    The best set is taken and its proteins are put aside. Whatever is still significant without
    them is another finding, and so on. The others go to the representative with which they share
    the most `evidence`, a weight for each protein.
    """
    counted, open_rows = np.ones(sets.shape[1], dtype=bool), np.arange(sets.shape[0])
    chosen: list[int] = []
    while len(open_rows):
        now = p_values(sets[open_rows], counted)
        if chosen and now.min() > threshold:
            break
        best = int(open_rows[now.argmin()])
        chosen.append(best)
        counted[sets[[best]].indices] = False
        open_rows = open_rows[(now <= threshold) & (open_rows != best)]
    shared = (sets * evidence) @ sets[chosen].T
    under = np.array(chosen)[shared.toarray().argmax(axis=1)]
    under[chosen] = chosen
    return under
