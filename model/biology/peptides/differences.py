"""A peptide less the weighted mean of some others: its unmodified form, or the rest of its protein.

The test is against the spread of ordinary peptides, and not only against the replicates.
"""

import numpy as np
import pandas as pd
from scipy import stats

from meltscope.model.biology.peptides.spread import Spread

_LEAST_SUPPORT = 0.5  # The others must amount to half an ordinary peptide.


def against_others(
    estimates: pd.DataFrame, spread: Spread, groups: np.ndarray, shares: np.ndarray
) -> pd.DataFrame:
    """Each peptide against the others of its group, in which each counts for its share (0 to 1).

    For those that have others: `others` (how many), `difference` with its 95% interval from `low`
    to `high`, and `p_value`. Where a side is a bound, so is the difference; and if that leaves its
    direction open, there is no test.
    """
    value, posterior, df, bound = (
        estimates[name].to_numpy(float) for name in ("value", "variance", "df", "bound")
    )
    variance, doubt = spread.variances(posterior), spread.doubts(posterior, df)
    numbers, weights = pd.factorize(groups)[0], shares / variance

    def of_others(terms: np.ndarray) -> np.ndarray:
        return np.bincount(numbers, terms)[numbers] - terms

    support = of_others(shares)
    total = np.where(support >= _LEAST_SUPPORT, of_others(weights), np.nan)
    difference = value - of_others(weights * value) / total
    variance = variance + of_others(weights**2 * variance) / total**2
    doubt = doubt + of_others(weights**4 * doubt).clip(0) / total**4
    degrees = 1 / (doubt / variance**2 + 1 / spread.df)
    half_width = stats.t.isf(0.025, degrees) * np.sqrt(variance)

    their_bound = (of_others(weights * bound) / total).round()
    side = np.sign(bound - their_bound)
    is_exact = (bound == 0) & (their_bound == 0)
    table = pd.DataFrame(
        {
            "others": np.ceil(support - _LEAST_SUPPORT).clip(1).astype(int),
            "difference": np.where(is_exact, difference, np.nan),
            "low": np.where(side >= 0, difference - half_width, np.nan),
            "high": np.where(side <= 0, difference + half_width, np.nan),
            "p_value": 2 * stats.t.sf(np.abs(difference) / np.sqrt(variance), degrees),
        },
        estimates.index,
    )
    return table[np.isfinite(difference) & (is_exact | (side * difference > 0))]
