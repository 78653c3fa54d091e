"""What all of a protein's peptides share in a run. It cancels when they are set against each other.

y[peptide, run] = the peptide's curve in that condition + shared[run] + its own error
"""

import numpy as np

from meltscope.model.core.arrays import group_mean, group_sum, ratio, row_mean, row_median
from meltscope.model.core.curves import PLAIN_LEVELS, Curves, extra_levels

_ROUNDS = 6


def without_shared_errors(curves: Curves) -> Curves:
    """By weighted least squares at each temperature, in which a curve that strays counts less.

    A curve's own error is part of what is taken out, so its residual is scaled up by its leverage.
    Where all peptides are in all runs, their mean curves stay as they are.
    """
    peptides = curves.groups("id", "condition", *extra_levels(curves.levels))
    runs = curves.groups("id", *PLAIN_LEVELS)
    weights, shared = curves.observed * 1.0, np.zeros_like(curves.values)
    for _ in range(_ROUNDS):
        own = group_mean(curves.values - shared, peptides)[peptides]
        totals = group_sum(weights, runs)[runs]
        shared = ratio(group_sum(weights * (curves.values - own), runs)[runs], totals)
        leverage, residuals = ratio(weights, totals), curves.values - own - shared
        scatter = row_mean(residuals**2)
        typical = np.nan_to_num(row_median(np.where(scatter > 0, scatter, np.nan)), nan=1)
        weights = curves.observed / (scatter + typical)[:, None]
    is_alone = (group_sum(curves.observed, runs)[runs] == 1) | (leverage > 1 - 1e-9)
    residuals = residuals / np.sqrt(np.where(is_alone, 1, 1 - leverage))
    return curves.with_values(np.where(is_alone, curves.values, own + residuals))
