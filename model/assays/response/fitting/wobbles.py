"""How far IDs change without a response, alike in all replicates. No residual shows that."""

import numpy as np
from scipy.special import stdtrit

from meltscope.model.assays.response.fitting.contrasts import wobble_variances
from meltscope.model.assays.response.fitting.errors import ErrorFit
from meltscope.model.core.arrays import row_median

_TRIED = np.array([0, 0.3, 0.45, 0.6, 0.8, 1.1, 1.5, 2.0, 3.0])  # Times a change's usual error.
_CENTRE, _BULK = 0.5, 0.95


def learn_wobbles(fits: list[ErrorFit]) -> np.ndarray:
    """For each pair, the smallest with which the bulk of the changes is not clearly too wide. That
    is judged by the share of the bulk that lies in its centre, which responses hardly touch."""
    pairs = len(fits[0].model.design.pairs)
    heights, of_errors, of_wobble, v, df = np.hstack([_heights(x) for x in fits]).reshape(
        5, -1, pairs
    )
    centre, bulk = stdtrit(np.median(df), [(1 + _CENTRE) / 2, (1 + _BULK) / 2])
    usual = np.sqrt(np.nan_to_num(row_median((v * of_errors / of_wobble).T)))
    is_enough = []
    for multiple in _TRIED:
        wobbles = of_wobble * wobble_variances(multiple * usual, v[:, 0])
        t = np.abs(heights) / np.sqrt(v * of_errors + wobbles)
        count = (t < bulk).sum(axis=0)
        # The root of the count is two standard errors.
        is_enough.append((t < centre).sum(axis=0) >= _CENTRE / _BULK * count - np.sqrt(count))
    is_enough[-1] = np.ones(pairs, bool)
    return _TRIED[np.argmax(is_enough, axis=0)] * usual


def _heights(fit: ErrorFit) -> np.ndarray:
    """Each row's score along the main direction of a wobble; its variance from the errors, over v,
    and from a wobble of size one; and v with its degrees of freedom."""
    contrasts, covariance = fit.contrasts(fit.data.prior), fit.model.wobble_covariance
    weights = contrasts.precision @ _main_direction(fit)
    heights = np.einsum("ri,ri->r", weights, contrasts.changes.reshape(weights.shape))
    of_errors = np.where(contrasts.is_compared, weights @ _main_direction(fit), np.nan)
    of_wobble = (weights @ covariance * weights).sum(axis=1)
    return np.array([heights, of_errors, of_wobble, contrasts.error_variance, contrasts.error_df])


def _main_direction(fit: ErrorFit) -> np.ndarray:
    return np.linalg.eigh(fit.model.wobble_covariance)[1][:, -1]
