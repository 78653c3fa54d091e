"""How far each replicate strays from the others of its ID."""

from dataclasses import replace

import numpy as np

from meltscope.model.core.arrays import ratio
from meltscope.model.core.curves import PLAIN_LEVELS
from meltscope.model.response.likelihood import Likelihood

_ROUNDS = 3
_LEAST_DEGREES = 0.05  # Residuals with less of their noise say nothing about it.


def replicate_scales(plain: Likelihood, degrees: float) -> np.ndarray:
    """(IDs, samples): the noise variance of each sample's replicate, over what the prior and the
    ID's other replicates expect. It is NaN without others.

    A stray replicate drags the fit from the others, so it weighs less in each further round.
    """
    numbers = plain.design.samples.groupby(list(PLAIN_LEVELS)).ngroup().to_numpy()
    members = np.eye(numbers.max() + 1)[numbers]
    if members.shape[1] == 1:
        return np.full(plain.values.shape, np.nan)
    fit = plain
    for _ in range(_ROUNDS):
        squares = (plain.weights * fit.residuals(plain.values) ** 2) @ members
        kept = fit.kept @ members
        other_squares, other_kept = (x.sum(axis=1, keepdims=True) - x for x in (squares, kept))
        expected = (degrees + other_squares) / (degrees + other_kept)
        scales = np.where(
            np.minimum(kept, other_kept) > _LEAST_DEGREES, ratio(squares, kept) / expected, np.nan
        )[:, numbers]
        fit = replace(plain, weights=plain.weights / np.fmax(scales, 1))
    return scales
