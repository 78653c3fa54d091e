"""Hidden factors: the principal components that stand out of the noise.

The sample covariance of n rows of p independent errors with variance 1 has eigenvalues up to about
(1 + √(p / n))² (Marchenko and Pastur 1967, Math USSR Sb 1: 457). A component beyond that edge is a
factor. The two rules here differ in where they take the noise's variance from, and in their
margins, so they can disagree.
"""

from collections.abc import Iterator

import numpy as np

from meltscope.model.core.arrays import group_centred, group_sum, ratio

_LEAST_SHARE = 0.01  # Of a group's scatter, that is its noise.
_MARGIN, _MOST_FACTORS, _ROUNDS = 1.1, 8, 30


def marchenko_pastur_edge(rows: float, columns: int) -> float:
    return (1 + np.sqrt(columns / rows)) ** 2


def principal_components(matrix: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues (k,) of X'X / rows, falling, and their vectors (columns, k)."""
    variances, components = np.linalg.eigh(matrix.T @ matrix / len(matrix))
    return variances[::-1][:most], components[:, ::-1][:, :most]


def factors_above_known_noise(
    matrix: np.ndarray, noise_variance: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The scores (rows,) and unit loadings (columns,) of each singular value above the edge, which
    for them is SD (√rows + √columns)."""
    patterns, sizes, loadings = np.linalg.svd(matrix, full_matrices=False)
    edge = noise_variance * marchenko_pastur_edge(*matrix.shape)
    for k in np.flatnonzero(sizes**2 / len(matrix) > edge):
        yield sizes[k] * patterns[:, k], loadings[k]


def factor_analysis(
    covariance: np.ndarray, groups: np.ndarray, known: np.ndarray, rows: float
) -> tuple[np.ndarray, np.ndarray]:
    """Loadings L (columns, k) and noise D (columns,), for so many rows that are centred in groups:

        covariance = centred(known known' + D) + L L'

    Each group has its own noise, so one that is merely noisier makes no factor. A factor is added
    while the next eigenvalue, in units of the noise, is a tenth beyond the edge.
    """
    df = np.bincount(groups) - 1
    scatter = ratio(group_sum(covariance.diagonal(), groups), df)
    # Noise has at least the share of the quietest direction. Else a factor could claim all of it.
    sds = np.sqrt(np.where(scatter > 0, scatter, np.inf))[groups]
    share = np.linalg.eigvalsh(covariance / np.outer(sds, sds))[-df[scatter > 0].sum()]
    least_noise = max(share, _LEAST_SHARE) * scatter
    known = group_centred(known, groups)
    covariance, loadings = covariance - known @ known.T, known[:, :0]

    def noise_beside(loadings: np.ndarray) -> np.ndarray:
        left = group_sum(covariance.diagonal() - (loadings**2).sum(axis=1), groups)
        noise = np.maximum(ratio(left, df), least_noise)
        return np.where(noise > 0, noise, np.median(noise[noise > 0]))[groups]

    def components(loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sds = np.sqrt(noise_beside(loadings))
        variances, axes = np.linalg.eigh(covariance / np.outer(sds, sds))
        return variances[::-1], sds[:, None] * axes[:, ::-1]

    edge = _MARGIN * marchenko_pastur_edge(rows, df.sum())
    for count in range(min(_MOST_FACTORS, df.sum() - 1)):
        if components(loadings)[0][count] <= edge:
            break
        for _ in range(_ROUNDS):
            variances, axes = components(loadings)
            loadings = (axes * np.sqrt((variances - 1).clip(0)))[:, : count + 1]
    return loadings, noise_beside(loadings)
