"""One p-value for each gene from its signed z-scores in several experiments.

A target moves one way. In experiment j it has z ~ N(±μ, 1), where μ has one of a few sizes, zero
among them. The shares of those sizes are learned for each experiment by expectation maximisation,
so one that shows little counts for little. For the direction up, an experiment scores

    s(z) = log LR(z) - max(0, log LR(-z)),    LR(z) = Σ share(μ) exp(μ z - μ² / 2)

The second term lets a response the other way cancel. A gene's statistic is the sum of its scores.
Its null is the convolution of theirs under z ~ N(0, 1), over the experiments that measured it.
"""

from functools import cache

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri, softmax

_SIZES = np.array([0, 1.5, 3, 4.5, 6, 8])
_SIZE_COUNTS = np.array([2, 2, 2, 1.5, 1, 0.5])  # Imagined targets of each size.
_KIND_COUNTS = np.array([100, 0.5, 0.5])  # Imagined genes: no target, up, down.
_ROUNDS = 25
_LARGEST_Z, _SCORE_STEP = 10, 0.1
_EDGES = np.linspace(-_LARGEST_Z, _LARGEST_Z, 4001)
_FEWEST_FOR_SCALE = 100


def z_scores(p_values: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """From two-sided p-values. Where the bulk is wider than chance makes it, all are narrowed to
    match: this is genomic control (Devlin and Roeder 1999, Biometrics 55: 997)."""
    sizes = -ndtri(p_values / 2)
    known = sizes[~np.isnan(sizes)]
    scale = np.median(known) / ndtri(0.75) if len(known) >= _FEWEST_FOR_SCALE else 1
    return signs * (sizes / max(scale, 1)).clip(max=_LARGEST_Z)


def combined(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's two-sided p-value and its sign. z: (genes, experiments), NaN if not measured."""
    shares, is_measured = _size_shares(z), ~np.isnan(z)
    middles = (_EDGES[1:] + _EDGES[:-1]) / 2
    scores = [_scores(middles, own) for own in shares]
    up, down = (
        np.nansum(
            [np.interp(own, middles, x) for own, x in zip(sign * z.T, scores, strict=True)], 0
        )
        for sign in (1, -1)
    )
    chances = np.diff(ndtr(_EDGES[: len(_EDGES) // 2 + 1]))  # One tail is exact, and mirrored.
    chances = np.r_[chances, chances[::-1]]

    @cache
    def null(experiments: tuple[int, ...]) -> tuple[np.ndarray, int]:
        """The probability of each step of the sum, and the first step."""
        if not experiments:
            return np.ones(1), 0
        (others, first), last = null(experiments[:-1]), experiments[-1]
        steps = np.rint(scores[last] / _SCORE_STEP).astype(int)
        return np.convolve(others, np.bincount(steps - steps.min(), chances)), first + steps.min()

    p_values, statistics = np.ones(len(z)), np.maximum(up, down)
    patterns, codes = np.unique(is_measured, axis=0, return_inverse=True)
    for code, pattern in enumerate(patterns):
        masses, first = null(tuple(np.flatnonzero(pattern)))
        lower_ends = (first + np.arange(len(masses)) - 0.5) * _SCORE_STEP
        log_tails = np.log(masses[::-1].cumsum()[::-1].clip(np.finfo(float).tiny))
        own = codes.ravel() == code
        p_values[own] = 2 * np.exp(np.interp(statistics[own], lower_ends, log_tails))
    return p_values.clip(max=1), np.where(up >= down, 1, -1)


def _log_ratios(z: np.ndarray) -> np.ndarray:
    """(..., sizes): the log likelihood of each size over that of zero."""
    return _SIZES * z[..., None] - _SIZES**2 / 2


def _scores(z: np.ndarray, shares: np.ndarray) -> np.ndarray:
    support, against = (logsumexp(_log_ratios(each), axis=-1, b=shares) for each in (z, -z))
    return support - against.clip(0)


def _size_shares(z: np.ndarray) -> np.ndarray:
    """(experiments, sizes)."""
    is_measured = ~np.isnan(z)
    ratios = np.exp(_log_ratios(np.nan_to_num([z, -z])))  # (directions, genes, experiments, sizes)
    counts, kinds = np.tile(_SIZE_COUNTS, (z.shape[1], 1)), _KIND_COUNTS
    for _ in range(_ROUNDS):
        shares = counts / counts.sum(axis=1, keepdims=True)
        mixed = np.einsum("dges,es->dge", ratios, shares)
        logs = np.vstack([np.zeros(len(z)), (np.log(mixed) * is_measured).sum(axis=2)])
        chances = softmax(logs + np.log(kinds)[:, None], axis=0)
        kinds = _KIND_COUNTS + chances.sum(axis=1)
        weights = chances[1:, :, None] * is_measured / mixed
        counts = _SIZE_COUNTS + shares * np.einsum("dge,dges->es", weights, ratios)
    return counts / counts.sum(axis=1, keepdims=True)
