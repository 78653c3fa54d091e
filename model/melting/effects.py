"""Effect sizes, read off the conditions' posterior means as fractions of their starting value."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from scipy.stats import chi2, t
from torch import Tensor

from meltscope.model.compute.batches import Arrays, Work
from meltscope.model.core.arrays import row_median
from meltscope.model.core.curves import Curves
from meltscope.model.core.intervals import GRID_POINTS, Z_95
from meltscope.model.core.options import Options
from meltscope.model.gp.batching import CurveBatch, arrays, map_ids
from meltscope.model.gp.posterior import Posterior

LOWEST_START = 0.1  # Of a curve's peak. Fractions of a value that may be zero mean nothing.
# Most IDs' own estimate of the conditions' output-scale is zero, which would report a shift of
# exactly zero with an empty interval. This one leaves a shift of a few degrees nearly unshrunk.
OPEN_SCALE = 0.1
TYPICAL_SHIFT = 0.02  # The conditions' output-scale in an ID that a treatment really shifts.
PRIOR_FREEDOM = 6  # What the other IDs' scatter of melting points counts for, in replicates.


def with_least_condition_scale(curves: Curves, options: Options) -> Curves:
    """The fitted values under which effects are measured."""
    if options.method == "gpmelt":
        return curves
    scales = np.maximum(curves["output_scale_condition"], OPEN_SCALE * curves["unit"] ** 2)
    return curves.with_attributes(output_scale_condition=scales)


def melting_points(curves: Curves, options: Options, work: Work) -> pd.DataFrame:
    batch = partial(_melting_batch, options.scaling == "log")
    found = map_ids(
        work, "Finding melting points", batch, with_least_condition_scale(curves, options)
    )
    table = curves.labels[["id", "condition"]].assign(tm=found["curve_tm"])
    return table.drop_duplicates(["id", "condition"], ignore_index=True)


def effect_sizes(tests: Curves, options: Options, work: Work) -> Arrays:
    batch = partial(_effects_batch, options.scaling == "log")
    found = map_ids(work, "Measuring effects", batch, with_least_condition_scale(tests, options))
    error = _replicate_error(found.pop("squares"), found.pop("counts"))
    reach = np.fmax(Z_95 * found.pop("error"), error)
    shift = found["delta_tm"]
    return found | {"delta_tm_low": shift - reach, "delta_tm_high": shift + reach}


def _replicate_error(squares: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Half a moderated t interval from the scatter of melting points between replicates, which
    the GP understates: its kernel spreads over all temperatures what lies at the steep ones."""
    freedom = counts.sum(axis=1) - 2
    typical = row_median(squares / chi2.median(np.where(freedom > 0, freedom, np.nan)))
    variance = (squares + PRIOR_FREEDOM * typical) / (freedom + PRIOR_FREEDOM)
    return t.ppf(0.975, freedom + PRIOR_FREEDOM) * np.sqrt(variance * (1 / counts).sum(axis=1))


@dataclass(frozen=True)
class _Melting:
    """Each condition's curve as a fraction of its value where `grid` (nodes, M) begins."""

    grid: Tensor
    fractions: Tensor
    start: Tensor

    @classmethod
    def of(cls, posterior: Posterior, span: Tensor, logged: bool) -> "_Melting":
        """`span` is (trees, T): the temperatures between which to look."""
        forest = posterior.forest
        low = forest.temperatures.where(span, torch.inf).amin(1, keepdim=True)
        high = forest.temperatures.where(span, -torch.inf).amax(1, keepdim=True)
        steps = torch.linspace(0, 1, GRID_POINTS, dtype=low.dtype, device=low.device)
        grid = low + (high - low) * steps
        means = posterior.means(grid, levels=2)[1]
        means = means.exp() if logged else means
        start = means[:, :1].where(
            means[:, :1] > LOWEST_START * means.abs().amax(1, True), torch.nan
        )
        return cls(grid[forest.trees[1]], means / start, start[:, 0])

    def crossing(self) -> tuple[Tensor, Tensor]:
        """Where each curve first falls to one half (NaN if never), and its slope there."""
        fallen = self.fractions <= 0.5
        after = fallen.int().argmax(1, keepdim=True).clamp(min=1)
        cell = torch.cat([after - 1, after], dim=1)
        temperatures, fractions = self.grid.gather(1, cell), self.fractions.gather(1, cell)
        slope = (fractions.diff() / temperatures.diff())[:, 0].where(fallen.any(1), torch.nan)
        return temperatures[:, 0] + (0.5 - fractions[:, 0]) / slope, slope


def _melting_batch(logged: bool, batch: CurveBatch) -> Arrays:
    forest = batch.forest
    melting = _Melting.of(Posterior(forest, batch.parameters), forest.seen[0], logged)
    points, _ = melting.crossing()
    measured = forest.temperatures[forest.trees[1]].where(forest.seen[1], -torch.inf).amax(1)
    return arrays(curve_tm=points.where(points <= measured, torch.nan)[forest.ancestors[1]])


def _effects_batch(logged: bool, batch: CurveBatch) -> Arrays:
    forest, contrast = batch.forest, batch.per_node("contrast", 1)
    condition, control = (contrast > 0).nonzero()[:, 0], (contrast < 0).nonzero()[:, 0]
    posterior = Posterior(forest, batch.parameters)
    melting = _Melting.of(posterior, _overlap(batch, condition, control), logged)
    grid, gap = melting.grid[control], melting.fractions[condition] - melting.fractions[control]
    points, slopes = melting.crossing()

    # The delta method: a melting point moves by -(change in the fraction there) / slope.
    by_start, by_point = (0.5, -0.5) if logged else (0.5 / melting.start, -1 / melting.start)
    moves = torch.stack([by_start / slopes, by_point / slopes], dim=1).nan_to_num()
    weights = moves.new_zeros(len(contrast), 3)
    weights[condition, :2], weights[control, ::2] = moves[condition], -moves[control]
    at = torch.stack([grid[:, 0], points[condition], points[control]], dim=1).nan_to_num()
    squares, counts = _shift_scatter(posterior, logged)
    return arrays(
        abc=torch.trapezoid(gap, grid),
        abc_absolute=torch.trapezoid(gap.abs(), grid),
        tm_condition=points[condition],
        tm_control=points[control],
        delta_tm=points[condition] - points[control],
        error=posterior.contrast_variance(at, weights, 1).clamp(min=0).sqrt(),
        squares=squares[condition] + squares[control],
        counts=torch.stack([counts[condition], counts[control]], dim=1),
    )


def _shift_scatter(posterior: Posterior, logged: bool) -> tuple[Tensor, Tensor]:
    """Per condition, the sum of squares of its curves' shifts in °C from their mean, and their
    number. A shift is fitted to each curve together with a free factor."""
    forest, nodes = posterior.forest, posterior.forest.ancestors[1]
    here, warmer = (posterior.means(forest.temperatures + x, levels=2)[1][nodes] for x in (0, 0.01))
    level = (torch.ones_like(here) if logged else here) * forest.observed
    slope = (warmer - here) / 0.01 * forest.observed
    slope -= level * ((slope * level).sum(1) / level.square().sum(1))[:, None]
    shifts = ((forest.values - here) * slope).sum(1) / slope.square().sum(1)
    counts = forest.sum_leaves(torch.ones_like(shifts), 1)
    means = forest.sum_leaves(shifts, 1) / counts
    return forest.sum_leaves((shifts - means[nodes]).square(), 1), counts


def _overlap(batch: CurveBatch, condition: Tensor, control: Tensor) -> Tensor:
    """The temperatures within the range that was measured in both conditions."""
    seen = batch.forest.seen[1]
    temperatures = batch.forest.temperatures[batch.forest.trees[1]]
    inside = (temperatures >= temperatures.where(seen, torch.inf).amin(1, keepdim=True)) & (
        temperatures <= temperatures.where(seen, -torch.inf).amax(1, keepdim=True)
    )
    return inside[condition] & inside[control]
