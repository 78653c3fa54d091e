"""Are the curves right? Bands, melting points and shifts against simulated and hidden truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator
from scipy.special import expit

from benchmarks.baselines import real_data
from benchmarks.operations import print_table
from meltscope.model import api
from meltscope.model.simulate import TEMPERATURES

FITS = {"null_samples": 0}
SHIFT = 3.0


@dataclass(frozen=True)
class Truth:
    """curves: id, condition, temperature and the mean-scaled `truth`. melting_points: id,
    condition, true_tm, and the planted shift."""

    curves: pd.DataFrame
    melting_points: pd.DataFrame


def sigmoid_table(
    ids,
    conditions=2,
    replicates=2,
    temperatures=TEMPERATURES,
    shifted=0.3,
    noise_growth=1,
    melting=51,
    seed=0,
):
    """Simulated sigmoids with 6% noise and 0.3 °C of jitter; some shift in the second condition."""
    random, grid = np.random.default_rng(seed), np.array(temperatures, float)
    per_id, shape = (ids, 1, 1, 1), (ids, conditions, replicates, len(grid))
    middle, width = random.normal(melting, 3.5, per_id), random.uniform(1.5, 3.2, per_id)
    plateau, shifts = random.uniform(0.02, 0.2, per_id), np.zeros((ids, conditions, 1, 1))
    shifts[: round(shifted * ids), 1] = SHIFT

    def curve(jitter, at=grid):
        return plateau + (1 - plateau) * expit((middle + shifts + jitter - at) / width)

    def table(names, **columns):
        labels = {
            "id": [f"SIM{number}" for number in range(ids)],
            "condition": ["vehicle", *(f"drug {number}" for number in range(1, conditions))],
            "replicate": range(1, replicates + 1),
            "temperature": grid,
        }
        index = pd.MultiIndex.from_product([labels[name] for name in names], names=names)
        return pd.DataFrame({name: x.ravel() for name, x in columns.items()}, index).reset_index()

    values = curve(random.normal(0, 0.3, (*shape[:3], 1)))
    mean = values.mean(axis=-1, keepdims=True)
    values = np.abs(
        values + 0.06 * mean * (values / mean) ** noise_growth * random.normal(size=shape)
    )
    values *= random.lognormal(13, 1.5, per_id)
    fine = np.arange(grid[0], 90, 0.01)
    true_tm = fine[np.argmax(curve(0, fine) <= curve(0)[..., :1] / 2, axis=-1)]
    scaled = curve(0) / curve(0).mean(axis=-1, keepdims=True)
    return table(["id", "condition", "replicate", "temperature"], value=values), Truth(
        table(["id", "condition", "temperature"], truth=scaled),
        table(["id", "condition"], true_tm=true_tm, shift=shifts),
    )


def band_coverage(result, truth):
    """Per measured temperature, the share of conditions whose band holds their true curve."""
    curves = api.posterior_curves(result).query("level == 'condition'")
    found = curves.assign(temperature=curves["temperature"].round(6)).merge(truth.curves)
    return found["truth"].between(found["low"], found["high"]).groupby(found["temperature"]).mean()


def shift_figures(result, truth):
    """The median shift over the true one; coverage among all, and among the shifted."""
    found = result.comparisons.merge(truth.melting_points)
    covered, moved = (
        found["shift"].between(found["delta_tm_low"], found["delta_tm_high"]),
        found["shift"] > 0,
    )
    return found["delta_tm"][moved].median() / SHIFT, covered.mean(), covered[moved].mean()


def simulated_rows():
    designs = [{"conditions": c, "replicates": r} for c in (2, 8) for r in (2, 3, 6)]
    for design in [*designs, {"noise_growth": 0}, {"temperatures": (37, 47, 57, 67)}]:
        table, truth = sigmoid_table(
            1500 if design.get("conditions") != 8 else 600, shifted=0.5, **design
        )
        result = api.fit(table, normalise="none", **FITS)
        size, coverage, among_shifted = shift_figures(result, truth)
        bands = band_coverage(result, truth)
        found = f"{size:.2f}; {coverage:.1%}, {among_shifted:.1%}"
        found += f"; {bands.min():.1%} to {bands.max():.1%}"
        yield f"Shift; intervals, shifted; bands: {design}", found, "0.95 to 1.05; 92% to 98%"


def real_rows(table, hidden=(43, 46)):
    result = api.fit(table)
    curves = api.posterior_curves(result, result.hits["id"])
    protein, conditions = (
        curves[curves["level"] == level].groupby(["id", "temperature"], observed=True)["mean"]
        for level in ("id", "condition")
    )
    outside = np.maximum(protein.mean() - conditions.max(), conditions.min() - protein.mean())
    share = (outside.groupby("id", observed=True).max() > 0.1).mean()
    yield (
        "Hits whose protein's curve is over 0.1 outside its conditions",
        f"{share:.1%}",
        "at most 3%",
    )

    complete = table[table.groupby("protein")["value"].transform("size") == 40]
    values = complete.pivot(
        index=["protein", "condition", "replicate"], columns="temperature", values="value"
    )
    kept = values.drop(columns=list(hidden))
    values, kept = (each.div(kept.mean(axis=1), axis=0) for each in (values, kept))
    guesses = {"monotone interpolation": PchipInterpolator(kept.columns, kept, axis=1)(hidden)}
    for method in ("moderated", "gpmelt"):
        result = api.fit(
            complete[~complete["temperature"].isin(hidden)], method=method, normalise="none", **FITS
        )
        leaves = (
            api.posterior_curves(result).query("level == 'replicate'").astype({"replicate": int})
        )
        means = leaves.pivot(
            index=["id", "condition", "replicate"], columns="temperature", values="mean"
        )
        means = means.loc[values.index]
        guesses[method] = PchipInterpolator(means.columns, means, axis=1)(hidden)
    for name, guess in guesses.items():
        error = np.abs(guess - values[list(hidden)].to_numpy()).mean()
        yield f"Mean absolute error at hidden temperatures: {name}", f"{error:.3f}", ""


def main():
    table = pd.read_csv(real_data() / "staurosporine/staurosporine.csv")
    print_table(*real_rows(table), *simulated_rows())


if __name__ == "__main__":
    main()
