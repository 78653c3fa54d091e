"""Even out the loading of samples: one offset each, learned on the IDs that change least."""

import numpy as np

from meltscope.model.core.arrays import group_mean, row_mean, row_median
from meltscope.model.prepare.normalisation import FEWEST_IDS

_ROUNDS = 6
_STEADY_SHARE = 0.6


def sample_offsets(logs: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """logs: (IDs, samples). Zero for a sample with too few IDs.

    The steady IDs are chosen anew in each round: a treatment that moves many IDs one way would drag
    a plain median along.
    """
    centred = logs - group_mean(logs.T, blocks)[blocks].T
    offsets = np.nan_to_num(row_median(centred.T))
    for _ in range(_ROUNDS):
        rest = centred - offsets
        rest -= group_mean(rest.T, blocks)[blocks].T
        scatter = np.nan_to_num(row_mean(rest**2), nan=np.inf)
        steady = scatter <= np.quantile(scatter, _STEADY_SHARE, method="lower")
        offsets += np.nan_to_num(row_median(rest[steady].T))
    return np.where(np.isfinite(logs).sum(axis=0) >= FEWEST_IDS, offsets, 0)
