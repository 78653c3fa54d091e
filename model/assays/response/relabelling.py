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


def shuffled_doses(samples: pd.DataFrame) -> pd.DataFrame:
    """The doses in the order, of many tried, in which no Hill curve resembles any other."""
    doses, random = np.unique(samples["dose"]), np.random.default_rng(0)
    curves = _hill_curves(doses, np.unique(samples["temperature"].to_numpy(float)))
    curves -= curves.mean(axis=0)
    curves /= np.linalg.norm(curves, axis=0)
    orders = [random.permutation(len(doses)) for _ in range(_ORDERS_TRIED)]
    order = min(orders, key=lambda order: np.abs(curves.T @ curves[order]).max())
    return samples.assign(dose=doses[order][doses.searchsorted(samples["dose"])])


def _hill_curves(doses: np.ndarray, temperatures: np.ndarray) -> np.ndarray:
    """(doses, curves), with EC50s up to 0.7 decades beyond the doses, which are in µM. Over a range
    of temperatures the EC50 drifts, and the curves are those of the lowest."""
    count, slopes, drifts = 31, np.array([0.7, 1.0, 1.5, 2.2]), np.zeros(4)
    if len(temperatures) > 1:
        count, slopes = 9, np.ones(3)
        drifts = (temperatures.mean() - temperatures[0]) * np.array([0.0, 0.1, 0.2])
    weakest, strongest = 6 - np.log10(doses[doses > 0][[-1, 0]])
    pec50s = np.linspace(weakest - 0.7, strongest + 0.7, count)
    odds = (doses[:, None, None] / 10 ** (6 - pec50s[:, None] - drifts)) ** slopes
    bound = (odds / (1 + odds)).reshape(len(doses), -1)
    return bound / bound[-1]
