"""Relabellings of one comparison's samples that leave no true response, so any hit is false.

A stored result is relabelled again when it is drawn, so these must keep giving the same labels.
"""

import numpy as np
import pandas as pd

from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import PLAIN_LEVELS
from meltscope.model.core.errors import InputError
from meltscope.model.stats.swap import balanced_pairs

_ORDERS_TRIED = 200


def swapped(samples: pd.DataFrame, pair: Pair) -> pd.DataFrame:
    """An even number of replicates of each, with the labels exchanged in every second one."""
    replicates = samples[list(PLAIN_LEVELS)].drop_duplicates()
    ranks = replicates.groupby("condition").cumcount().to_numpy()
    of_sample = samples.groupby(list(PLAIN_LEVELS), sort=False).ngroup().to_numpy()
    is_used, exchanged = (x[of_sample] for x in balanced_pairs(ranks, np.zeros_like(ranks)))
    if not is_used.any():
        raise InputError("The balanced swap needs two replicates of both {} and {}.".format(*pair))
    other = samples["condition"].map(dict([pair, pair[::-1]]))
    return samples.assign(condition=samples["condition"].mask(exchanged, other))[is_used]


def shuffled_doses(samples: pd.DataFrame, curves: np.ndarray) -> pd.DataFrame:
    """The doses in the order, of many tried, in which none of the curves resembles any other.
    curves: (doses, any), from the vehicle up."""
    doses, random = np.unique(samples["dose"]), np.random.default_rng(0)
    curves = curves - curves.mean(axis=0)
    curves /= np.linalg.norm(curves, axis=0)
    orders = [random.permutation(len(doses)) for _ in range(_ORDERS_TRIED)]
    order = min(orders, key=lambda order: np.abs(curves.T @ curves[order]).max())
    return samples.assign(dose=doses[order][doses.searchsorted(samples["dose"])])
