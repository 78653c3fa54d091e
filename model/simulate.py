"""Simulated experiments with planted truth. They are sigmoids, not draws from the fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

TEMPERATURES = (37.0, 41.0, 44.0, 47.0, 50.0, 53.0, 56.0, 59.0, 63.0, 67.0)


@dataclass(frozen=True)
class Simulation:
    """table: the plain long table. truth: id, condition and shift (°C) of each shifted curve.
    outliers: id, condition and replicate of each spoiled curve."""

    table: pd.DataFrame
    truth: pd.DataFrame
    outliers: pd.DataFrame


def simulate(
    ids: int = 200,
    *,
    conditions: Sequence[str] = ("vehicle", "drug"),
    replicates: int = 2,
    peptides: int = 0,
    temperatures: Sequence[float] = TEMPERATURES,
    shifted: float = 0.05,
    shift: float = 4.0,
    stabilised: float = 0.75,
    further_shifts: np.ndarray | None = None,
    non_sigmoid: float = 0.0,
    noise: float = 0.05,
    noise_spread: float = 0.5,
    noise_growth: float = 0.0,
    tail_freedom: float | None = None,
    jitter: float = 0.5,
    day_effect: float = 0.0,
    outliers: float = 0.0,
    outlier_size: float = 30.0,
    missing: float = 0.0,
    seed: int = 0,
) -> Simulation:
    """Raw intensities of melting curves. The first condition is the control.

    shifted: the share of IDs whose melting point moves by `shift` °C in one other condition,
        upwards for the share `stabilised` of them.
    further_shifts: (ids, conditions, peptides or 1), in °C, to plant a pattern of your own.
    non_sigmoid: the share of IDs with a hump in every curve.
    noise: the median noise SD relative to a curve's mean; its log has SD `noise_spread` over IDs.
        It grows as the signal to the power `noise_growth`, and is Student's t if `tail_freedom`.
    jitter: the SD in °C of each curve's melting point.
    day_effect: the SD in °C of what same-numbered replicates share, for all IDs and for each.
    outliers: the share of curves given a tilt, a bump or one point, peaking at `outlier_size` SDs.
    missing: the share of points lost. Half as many curves are lost whole.
    """
    random = np.random.default_rng(seed)
    grid = np.asarray(temperatures, dtype=float)
    shape = (ids, len(conditions), max(peptides, 1), replicates)
    per_id = (ids, 1, 1, 1, 1)

    shifts = np.zeros(shape[:2])
    if len(conditions) > 1:
        moved = random.permutation(ids)[: round(shifted * ids)]
        signs = np.where(random.random(len(moved)) < stabilised, 1, -1)
        shifts[moved, random.integers(1, len(conditions), len(moved))] = shift * signs
    days = random.normal(size=replicates) + random.normal(size=(ids, 1, 1, replicates))
    melting = (
        random.normal(51, 3.5, per_id[:4])
        + shifts[:, :, None, None]
        + random.normal(0, 0.7 * bool(peptides), (ids, 1, shape[2], 1))
        + day_effect * days
        + random.normal(0, jitter, (*shape[:2], 1, replicates))
    )
    if further_shifts is not None:
        melting += further_shifts[..., None]
    past = grid - melting[..., None]
    plateau = random.uniform(0.02, 0.2, per_id)
    curves = plateau + (1 - plateau) * expit(-past / random.uniform(1.5, 3.2, per_id))
    humps = (random.random(per_id) < non_sigmoid) * random.uniform(0.3, 0.7, per_id)
    curves += humps * np.exp(-0.5 * ((past - random.uniform(-6, 9, per_id)) / 3.5) ** 2)

    mean = curves.mean(-1, keepdims=True)
    deviation = noise * random.lognormal(0, noise_spread, per_id) * mean
    errors = random.normal(size=curves.shape)
    if tail_freedom:
        errors /= np.sqrt(random.chisquare(tail_freedom, curves.shape) / (tail_freedom - 2))
    spoiled = random.random(shape) < outliers
    values = curves + deviation * (
        errors * (curves / mean) ** noise_growth
        + outlier_size * spoiled[..., None] * _flaws(random, shape, grid)
    )
    values = np.abs(values) * random.lognormal(13, 1.5, (ids, 1, shape[2], 1, 1))
    kept = (random.random(values.shape) >= missing) & (random.random((*shape, 1)) >= missing / 2)

    names = [f"SIM{number:0{len(str(ids))}}" for number in range(1, ids + 1)]
    labels = {
        "id": names,
        "condition": conditions,
        "peptide": [f"peptide {number + 1}" for number in range(shape[2])],
        "replicate": [str(number + 1) for number in range(replicates)],
    }
    unused = [] if peptides else ["peptide"]
    table = _rows(labels | {"temperature": grid}, kept).assign(value=values[kept])
    return Simulation(
        table.drop(columns=unused).rename(columns={"id": "protein"}),
        _rows({"id": names, "condition": conditions}, shifts != 0).assign(
            shift=shifts[shifts != 0]
        ),
        _rows(labels, spoiled).drop(columns=unused),
    )


def _flaws(random: np.random.Generator, shape: tuple[int, ...], grid: np.ndarray) -> np.ndarray:
    """For each curve a tilt, a bump or a single point, of height one."""
    away = grid - random.choice(grid, (*shape, 1))
    # About the middle: a ramp down to zero is much like a factor, which is no outlier.
    tilt = np.sign(random.random((*shape, 1)) - 0.5) * (2 * (grid - grid[0]) / np.ptp(grid) - 1)
    kinds = random.integers(3, size=(*shape, 1))
    return np.choose(kinds, [tilt, np.exp(-0.5 * (away / 4) ** 2), away == 0])


def _rows(labels: dict, chosen: np.ndarray) -> pd.DataFrame:
    """A row of labels for each true cell of an array that has an axis for each label."""
    axes = zip(labels.items(), chosen.nonzero(), strict=True)
    return pd.DataFrame({name: pd.Index(values).take(at) for (name, values), at in axes})


def demo_table() -> pd.DataFrame:
    """600 simulated proteins, each described by what was planted in it."""
    made = simulate(
        600,
        shifted=0.06,
        non_sigmoid=0.1,
        noise=0.04,
        noise_growth=0.5,
        jitter=0.3,
        day_effect=0.3,
        outliers=0.012,
        missing=0.01,
        seed=1,
    )
    proteins = made.table["protein"]
    shifts = made.truth.set_index("id")["shift"].map(", shifted by {:+g} °C".format)
    curves = ", " + made.outliers["condition"] + " · " + made.outliers["replicate"] + " spoiled"
    spoiled = curves.groupby(made.outliers["id"]).sum()
    return made.table.assign(
        value=made.table["value"].round(1),
        description="Simulated"
        + proteins.map(shifts).fillna("")
        + proteins.map(spoiled).fillna(""),
    )
