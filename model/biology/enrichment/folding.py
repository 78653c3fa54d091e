"""Fold redundant sets under a representative."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

PValues = Callable[[sparse.csr_array, np.ndarray], np.ndarray]
_SHARED = 0.5  # Of a set's evidence, for another set to stand for it.


def representatives(
    sets: sparse.csr_array, p_values: PValues, evidence: sparse.csr_array, threshold: float
) -> np.ndarray:
    """For each of these significant sets, the row of the set that stands for it.

    The best set is taken and its proteins are put aside. Another set is folded once it is no longer
    significant without them, and a representative holds half of its `evidence`, a weight for each
    of its proteins. The best of the rest is taken next, and so on.
    """
    counted, open_rows = np.ones(sets.shape[1], dtype=bool), np.arange(sets.shape[0])
    under, most_shared = open_rows.copy(), np.zeros(len(open_rows))
    now, chosen = p_values(sets, counted), []
    while len(open_rows):
        chosen.append(best := int(open_rows[now.argmin()]))
        members = sets[[best]].toarray()[0]
        shared = evidence @ members
        under[shared > most_shared], most_shared = best, np.maximum(shared, most_shared)
        counted[members > 0] = False
        now = p_values(sets[open_rows], counted)
        is_covered = (most_shared >= _SHARED * evidence.sum(axis=1))[open_rows]
        stays = (open_rows != best) & ((now <= threshold) | ~is_covered)
        open_rows, now = open_rows[stays], now[stays]
    under[chosen] = chosen
    return under
