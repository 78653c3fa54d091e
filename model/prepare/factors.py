"""Hidden factors: patterns over the samples that many IDs share, such as a day or a heating block.

Dual probabilistic PCA: Y = design V + X W + mean + noise, with Y samples by IDs. The design stays
in the model, so an ID's weights W are read only from differences within its conditions.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from meltscope.model.core.arrays import group_mean, group_sum, ratio, row_mean
from meltscope.model.core.curves import Curves
from meltscope.model.prepare.normalisation import FEWEST_IDS, can_be_normalised
from meltscope.model.prepare.run_effects import Factor, Samples, shape_effects
from meltscope.model.prepare.scaling import scale

NO_FACTORS = pd.DataFrame(
    columns=[
        "factor",
        "condition",
        "replicate",
        "temperature",
        "score",
        "variance_share",
        "removed",
    ]
)
MOST_SAMPLES = 2000
MOST_FACTORS = 5
CONFOUNDED = 0.7  # the share of a factor that lies between the conditions
GLOBAL_EFFECT = 0.06  # on mean-scaled values: what shifting every ID by some 1.5 °C adds
STRONG = 3.0  # a factor's variance over that of the other differences between runs
STRAY = 9.0  # one curve's mean square over that of its siblings


def remove_hidden_factors(curves: Curves) -> tuple[Curves, pd.DataFrame, list[str]]:
    """The corrected curves, the table of factors, and sentences on what was done."""
    samples = Samples.of(curves.with_values(scale(curves, "mean")))
    residuals = samples.centred(samples.values)
    size = len(samples.conditions) * len(curves.temperatures)
    compared = len(np.unique(curves.id_numbers[np.isfinite(residuals).any(axis=1)]))
    if not can_be_normalised(curves) or compared < FEWEST_IDS or size > MOST_SAMPLES:
        return curves, NO_FACTORS, []

    factors = _shape_factors(samples)
    factors += _free_factors(
        replace(samples, values=samples.values - sum(x.effect for x in factors))
    )
    removed = sum(factor.effect for factor in factors if not factor.confounded)
    if not factors:
        return curves, NO_FACTORS, []
    divisors = ratio(row_mean(curves.values), row_mean(samples.values))
    values = curves.values - np.nan_to_num(removed * divisors[:, None])
    # A value near zero must stay above it, or log scaling would lose the point.
    values = np.where(curves.values > 0, np.maximum(values, curves.values / 4), values)
    weights = 1 / samples.sizes(residuals)[:, None]
    total = np.nansum(weights * residuals**2)
    shares = [
        np.nansum(weights * samples.centred(0 * residuals + x.effect) ** 2) / total for x in factors
    ]
    table = _table(curves, samples.runs, factors, shares)
    return curves.with_values(values), table, _notes(table)


def _shape_factors(samples: Samples) -> list[Factor]:
    """Like the normalisation, this takes a small difference in all IDs for a technical one."""
    coefficients, features, edge = shape_effects(samples)
    between = group_mean(coefficients, samples.conditions)[samples.conditions]
    large = np.sqrt((between**2).sum(axis=2).mean()) > GLOBAL_EFFECT
    treated = large and samples.treatment_share(coefficients) > CONFOUNDED
    factors = []
    for confounded, own in ((True, between * treated), (False, coefficients - between * treated)):
        patterns, sizes, mixes = np.linalg.svd(own.reshape(-1, features.shape[1]), False)
        for k in np.flatnonzero(sizes > edge):
            scores = sizes[k] * patterns[:, k].reshape(coefficients.shape[:2])
            effect = (features @ mixes[k])[:, None] * scores[samples.runs]
            factors.append(Factor(scores, effect, confounded))
    return factors


def _free_factors(samples: Samples) -> Iterator[Factor]:
    """The noise is any covariance over temperatures that all runs share, so a replicate's own
    smooth scatter makes no factor."""
    residuals, runs, parts = samples.centred(samples.values), samples.runs, samples.parts
    count = len(samples.conditions)
    everywhere = (group_sum(~np.isnan(residuals), runs) > 0).all(axis=0)
    residuals = np.where(everywhere, residuals, np.nan)
    orderly = ~_has_a_stray_curve(samples)
    learning = orderly & (np.bincount(parts)[parts] >= 0.75 * count)
    rows = np.unique(parts[learning], return_inverse=True)[1]
    if count < 3 or everywhere.sum() < 3 or rows.max(initial=0) < FEWEST_IDS:
        return
    relative = np.nan_to_num(residuals / np.sqrt(samples.sizes(residuals))[:, None])[learning]
    variances, axes = np.linalg.eigh(relative.T @ relative / ((rows.max() + 1) * (count - 1)))
    kept = variances > 1e-4 * variances.max()  # Scaling leaves one direction empty.
    whitening, colouring = (axes[:, kept] * variances[kept] ** power for power in (-0.5, 0.5))
    matrix = np.zeros((rows.max() + 1, count, kept.sum()))
    matrix[rows, runs[learning]] = relative @ whitening
    matrix = matrix.reshape(len(matrix), -1)
    strengths, patterns = np.linalg.eigh(matrix.T @ matrix / len(matrix))
    edge = (1 + np.sqrt(matrix.shape[1] / len(matrix))) ** 2

    whitened = np.nan_to_num(residuals) @ whitening
    for strength, pattern in zip(strengths[::-1][:MOST_FACTORS], patterns.T[::-1], strict=False):
        noise = max(count - 1 - strength, 0.01) / (count - 2)
        if strength < max(edge, STRONG * noise):
            return
        pattern = pattern.reshape(count, -1)
        share = samples.treatment_share(pattern)
        confounded = share > CONFOUNDED
        part, side = (group_mean(pattern[runs], x)[x] for x in (parts, samples.nodes))
        between, within = side - part, pattern[runs] - side
        seen = between + within if confounded else within
        length = group_sum((seen**2).sum(1), parts)
        weights = np.nan_to_num(ratio(group_sum((seen * whitened).sum(1), parts), length))
        excess = length * (strength / noise - 1)
        # Replicates keep the scatter that the difference between conditions keeps: were they
        # cleaned further, a test would take that difference for real.
        left = np.sqrt((1 + 2 * share / max(1 - share, 0.01)) / (1 + excess)).clip(max=1)
        effect = between * (excess / (1 + excess))[parts, None] + within * (1 - left)[parts, None]
        effect *= (weights[parts] * orderly)[:, None]
        yield Factor(pattern @ colouring.T, effect @ colouring.T, confounded)


def _has_a_stray_curve(samples: Samples) -> np.ndarray:
    """Such a part is left alone: a correction would spread its outlier over the other curves."""
    middle = pd.DataFrame(samples.values).groupby(samples.parts).transform("median").to_numpy()
    squares = pd.Series(row_mean((samples.values - middle) ** 2)).groupby(samples.parts)
    return (squares.transform("max") > STRAY * squares.transform("median")).to_numpy()


def _table(
    curves: Curves, runs: np.ndarray, factors: list[Factor], shares: list[float]
) -> pd.DataFrame:
    measured = group_sum(curves.observed, runs) > 0
    run, column = measured.nonzero()
    names = curves.labels[["condition", "replicate"]].groupby(runs).first().iloc[run]
    names = names.astype(str).assign(temperature=curves.temperatures[column])
    tables = []
    for number, position in enumerate(np.argsort(shares)[::-1], start=1):
        scores = factors[position].scores[measured]
        scores = scores / scores[np.abs(scores).argmax()]
        summary = {"variance_share": shares[position], "removed": not factors[position].confounded}
        tables.append(names.assign(factor=number, score=scores, **summary))
    return pd.concat(tables, ignore_index=True)[NO_FACTORS.columns]


def _notes(table: pd.DataFrame) -> list[str]:
    shares = table.drop_duplicates("factor").groupby("removed")["variance_share"].sum()
    sentences = {
        True: "Hidden factors that explain {:.1%} of the differences between runs were removed.",
        False: "Hidden factors that explain {:.1%} of the differences between runs cannot be "
        "told apart from the treatment, and were left in.",
    }
    return [sentences[bool(removed)].format(share) for removed, share in shares[::-1].items()]
