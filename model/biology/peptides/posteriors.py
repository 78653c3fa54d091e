"""Each peptide's melting points and shifts, from the posterior of its own hierarchy of curves.

That is peptide > condition > replicate, in which its conditions are compared and drawn. Under its
protein, a peptide's curve would be pulled towards the others, and a difference would shrink.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from meltscope.model.assays.melting.effects.measurement import measure
from meltscope.model.assays.melting.fitting import fit_hierarchy
from meltscope.model.assays.melting.hierarchies import parts_as_ids
from meltscope.model.assays.melting.methods import METHODS
from meltscope.model.assays.melting.state import MeltingResult
from meltscope.model.biology.curves.runs import measured_curves
from meltscope.model.biology.peptides.shared_errors import without_shared_errors
from meltscope.model.compute.batches import Work
from meltscope.model.core.conditions import Pair
from meltscope.model.core.intervals import Z_95
from meltscope.model.core.options import Options
from meltscope.model.explore.listing import pairs
from meltscope.model.prepare.scaling import units

_BROAD_WIDTH = 3.0  # °C


@dataclass(frozen=True)
class PeptidePosteriors:
    """Every table's index is the peptides' numbers. The columns are value, low, high (a 95%
    interval, or one end alone for a bound) and replicates.

    labels: id and the levels that make up a peptide.
    melting_points: by condition, the control first.
    """

    labels: pd.DataFrame
    melting_points: dict[str, pd.DataFrame]
    shifts: dict[Pair, pd.DataFrame]

    @classmethod
    def of(cls, result: MeltingResult, work: Work) -> "PeptidePosteriors":
        """Always under the default model: the published one draws most conditions as one curve."""
        designed = without_shared_errors(measured_curves(result))
        designed = designed.with_attributes(unit=units(designed, "mean"))
        curves = parts_as_ids(designed.with_attributes(source=np.arange(len(designed))))
        labels = designed.labels[["id", *result.extra_levels]].take(curves.per_id("source"))
        options = Options(seed=result.options.seed)
        fitting, measuring = work.split(3, 1)
        fitted = fit_hierarchy(curves, METHODS[options.method], options, fitting)

        conditions = curves.labels["condition"].cat.remove_unused_categories()
        counts = pd.crosstab(curves.id_numbers, conditions)
        compared = [pair for pair in pairs(result) if set(pair) <= set(counts)]
        effects = measure(fitted, compared, measuring, result.state.distortion)
        points = effects.melting_points.set_axis(effects.melting_points["id"].astype(int))
        by_condition = points.groupby("condition", observed=True)
        melting_points = {
            str(name): _estimates(rows, "tm", counts[name].loc[rows.index])
            for name, rows in sorted(by_condition, key=lambda x: x[0] != result.options.control)
        }
        shifts, done = {}, 0
        for pair in compared:
            fewer = counts[list(pair)].min(axis=1).loc[lambda count: count > 0]
            rows = _widened(effects.comparisons[done:][: len(fewer)], curves.temperatures.min())
            shifts[pair] = _estimates(rows, "delta_tm", fewer)
            done += len(fewer)
        return cls(labels.reset_index(drop=True), melting_points, shifts)


def _widened(shifts: pd.DataFrame, coldest: float) -> pd.DataFrame:
    """A curve that is already falling at its lowest temperature seems to melt late, by about
    2 w exp(-(Tm - coldest) / w) for a sigmoid of width w. The same shift is then a smaller ΔTm for
    an early peptide than for a late one, so its interval must allow for that."""
    one, other = (
        2 * _BROAD_WIDTH * np.exp((coldest - shifts[name]) / _BROAD_WIDTH)
        for name in ("tm_condition", "tm_control")
    )
    allowance, value = (Z_95 * (one - other)).fillna(0), shifts["delta_tm"]
    low, high = shifts["delta_tm_low"], shifts["delta_tm_high"]
    return shifts.assign(
        delta_tm_low=(value - np.hypot(value - low, allowance)).fillna(low),
        delta_tm_high=(value + np.hypot(high - value, allowance)).fillna(high),
    )


def _estimates(rows: pd.DataFrame, name: str, replicates: pd.Series) -> pd.DataFrame:
    columns = {"value": name, "low": f"{name}_low", "high": f"{name}_high"}
    numbers = {own: rows[column].to_numpy(float) for own, column in columns.items()}
    return pd.DataFrame(
        numbers | {"replicates": replicates.to_numpy()}, replicates.index.to_numpy()
    )
