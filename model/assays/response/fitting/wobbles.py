"""How far IDs change without a response, alike in all replicates. No residual shows that."""

import numpy as np
from scipy.special import stdtrit

from meltscope.model.assays.response.fitting.contrasts import Contrasts, wobble_factors
from meltscope.model.assays.response.fitting.errors import ErrorFit
from meltscope.model.core.arrays import row_median

_TRIED = np.array([0, 0.3, 0.45, 0.6, 0.8, 1.1, 1.5, 2.0, 3.0])  # Times a change's usual error.
_CENTRE, _BULK = 0.5, 0.95


def learn_wobbles(fits: list[ErrorFit]) -> np.ndarray:
    """(pairs, 2), as in `Model.wobble_covariances`. The first is judged along the directions that
    a response takes least, and then the second along the one that it takes most."""
    model, parts = fits[0].model, [fit.contrasts(fit.data.prior) for fit in fits]
    covariances = model.wobble_covariances
    directions = np.linalg.eigh(covariances[1])[1].T
    wobbles = np.zeros((len(model.design.pairs), 2))
    # The cells of a dose series are not free, so its residuals have shown the first.
    if model.design.has_range and not model.design.has_doses:
        wobbles[:, 0] = _smallest(
            parts, directions[: len(directions) // 2], covariances, wobbles, 0
        )
    wobbles[:, 1] = _smallest(parts, directions[-1:], covariances, wobbles, 1)
    return wobbles


def _smallest(
    parts: list[Contrasts],
    directions: np.ndarray,
    covariances: np.ndarray,
    known: np.ndarray,
    sought: int,
) -> np.ndarray:
    """For each pair, the smallest with which the bulk of the changes is not too wide. That
    is judged by the share of the bulk that lies in its centre, which responses hardly touch."""
    found = [_scores(part, direction, covariances) for part in parts for direction in directions]
    scores, of_errors, df, *of_wobbles = np.hstack(found).reshape(5, -1, len(known))
    variances = of_errors + sum(each * x**2 for each, x in zip(of_wobbles, known.T, strict=True))
    centre, bulk = stdtrit(np.median(df), [(1 + _CENTRE) / 2, (1 + _BULK) / 2])
    usual = np.sqrt(np.nan_to_num(row_median((variances / of_wobbles[sought]).T)))
    is_enough = []
    for multiple in _TRIED[:-1]:
        t = np.abs(scores) / np.sqrt(variances + of_wobbles[sought] * (multiple * usual) ** 2)
        count = (t < bulk).sum(axis=0)
        standard_error = np.sqrt(count) / 2
        is_enough.append((t < centre).sum(axis=0) >= _CENTRE / _BULK * count - standard_error)
    return _TRIED[np.argmax([*is_enough, np.ones(len(known), bool)], axis=0)] * usual


def _scores(contrasts: Contrasts, direction: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Each row's score along a direction, its variance from the errors with their degrees of
    freedom, and its variances from wobbles of size one."""
    weights, v = contrasts.precision @ direction, contrasts.error_variance
    of_errors = np.where(contrasts.is_compared, v * (weights @ direction), np.nan)
    of_wobbles = wobble_factors(v) * (weights @ covariances * weights).sum(axis=2)
    return np.array([contrasts.scores @ direction, of_errors, contrasts.error_df, *of_wobbles])
