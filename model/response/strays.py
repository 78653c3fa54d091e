"""How far points, blocks and replicates stray from their ID, and the weight that they lose."""

from dataclasses import replace

import numpy as np

from meltscope.model.core.arrays import ratio
from meltscope.model.response.likelihood import Likelihood

LEAST_KEPT = 0.05  # A residual with a smaller share of its noise says nothing about it.
_POINT_DEGREES = 5.0  # Of the Student's t by which a wild point loses its weight.
_BLOCK_DEGREES = 6.0  # The same for a stray plex.
_USUAL_MISFIT, _USUAL_BLOCK_MISFIT = 3.0, 2.0  # Up to these, nothing loses weight.
_USUAL_SCALE = 7.0  # Beyond it, a replicate's weight falls as one over its scale.
_ROUNDS = 3


def robust(plain: Likelihood, scales: np.ndarray | None = None) -> Likelihood:
    """With Student's t weights, which only ever fall: for each point, block and replicate.
    `scales` are its `replicate_scales`, if they are known already."""
    scales = replicate_scales(plain) if scales is None else scales
    misfit, kept, blocks = misfits(plain), plain.kept, plain.design.blocks
    of_points = ((_POINT_DEGREES + _USUAL_MISFIT) / (_POINT_DEGREES + misfit)).clip(max=1)
    usual, found = _USUAL_BLOCK_MISFIT * kept @ blocks, (kept * misfit * of_points) @ blocks
    of_blocks = ((_BLOCK_DEGREES + usual) / (_BLOCK_DEGREES + found)).clip(max=1)
    of_replicates = _USUAL_SCALE / scales.clip(_USUAL_SCALE)
    shares = np.fmin(of_points * (of_blocks @ blocks.T), of_replicates)
    return replace(plain, weights=plain.weights * shares)


def misfits(likelihood: Likelihood) -> np.ndarray:
    """Each squared residual over what its ID's other residuals and the prior expect."""
    squares, kept, degrees = likelihood.residuals**2, likelihood.kept, likelihood.prior.degrees
    own = squares / kept.clip(LEAST_KEPT)
    others = (squares.sum(axis=1, keepdims=True) - own).clip(0)
    return own / ((degrees + others) / (degrees + (kept.sum(axis=1, keepdims=True) - 1).clip(0)))


def replicate_scales(plain: Likelihood) -> np.ndarray:
    """(IDs, samples): the noise variance of each sample's replicate, over what the prior and the
    ID's other replicates expect. It is NaN without others.

    A stray replicate drags the fit from the others, so it weighs less in each further round.
    """
    members, degrees = plain.design.in_replicate, plain.prior.degrees
    if members.shape[1] == 1:
        return np.full(plain.values.shape, np.nan)
    fit, lowered = plain, np.ones_like(plain.weights)
    for _ in range(_ROUNDS):
        squares, kept = (lowered * fit.residuals**2) @ members, fit.kept @ members
        other_squares, other_kept = (x.sum(axis=1, keepdims=True) - x for x in (squares, kept))
        expected = (degrees + other_squares) / (degrees + other_kept)
        scales = np.where(
            np.minimum(kept, other_kept) > LEAST_KEPT, ratio(squares, kept) / expected, np.nan
        )[:, members.argmax(axis=1)]
        lowered = np.fmax(scales, 1)
        fit = replace(plain, weights=plain.weights / lowered)
    return scales
