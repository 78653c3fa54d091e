"""Type II maximum likelihood for every ID, from several starts."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from scipy.stats import trim_mean
from torch import Tensor

from meltscope.model.compute.batches import Arrays, Work
from meltscope.model.core.curves import Curves
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options
from meltscope.model.core.state import FitState
from meltscope.model.gp.batching import CurveBatch, arrays, map_ids, parameter_columns
from meltscope.model.gp.forest import Forest, Parameters
from meltscope.model.gp.objective import FitSettings, Objective
from meltscope.model.gp.optimiser import minimise
from meltscope.model.gp.starts import starts

AGREEMENT = 0.5  # Starts that end this close in log likelihood found the same fit.
PILOT_CURVES, FEWEST_PILOT_IDS = 500, 5
TRIMMED = 0.1  # From either end of the output-scales, so that outliers do not count.


def learn_fit(curves: Curves, options: Options, work: Work) -> FitState:
    """What the fit of each ID needs to know of all of them."""
    learned, replicated = FitState(median_step(curves)), curves.has_siblings
    if replicated.all() or not replicated.any():
        return learned
    pilot = curves.take(replicated)
    pilot = pilot.sample(max(FEWEST_PILOT_IDS, pilot.id_count * PILOT_CURVES // len(pilot)))
    settings = FitSettings.of(options, curves.levels, learned)
    pilot = fit_curves(pilot, settings, work, "Learning from replicates")
    scales = np.nan_to_num(pilot["output_scale_replicate"] / pilot["unit"] ** 2)
    return replace(learned, lone_scale=float(trim_mean(scales, TRIMMED)))


def check_levels(levels: tuple[str, ...], options: Options) -> None:
    for level in options.per_node_levels:
        if level not in levels:
            raise InputError(f"There is no level {level!r}. The data have {', '.join(levels)}.")


def median_step(curves: Curves) -> float:
    rows, columns = curves.observed.nonzero()
    return float(np.median(np.diff(curves.temperatures[columns])[np.diff(rows) == 0]))


def fit_curves(curves: Curves, settings: FitSettings, work: Work, label: str = "Fitting") -> Curves:
    """The curves, each with the fitted values on its path. They need a `unit` attribute."""
    fitted = map_ids(work, label, partial(_fit_batch, settings), curves)
    columns = dict(zip(parameter_columns(curves.levels), fitted.pop("curve_values").T, strict=True))
    columns |= {name: values[curves.id_numbers] for name, values in fitted.items()}
    return curves.with_attributes(**columns)


def _fit_batch(settings: FitSettings, batch: CurveBatch) -> Arrays:
    forest, units = batch.forest, batch.per_id("unit")
    parameters, likelihood, agreement = fit_forest(forest, settings, units)
    leaf_trees = forest.trees[-1]
    columns = [*parameters.lengthscales[leaf_trees].T, parameters.noise[leaf_trees]]
    columns += [
        scale[nodes] for scale, nodes in zip(parameters.scales, forest.ancestors, strict=True)
    ]
    return arrays(
        curve_values=torch.stack(columns, dim=1),
        log_marginal_likelihood=likelihood,
        start_agreement=agreement,
    )


def fit_forest(
    forest: Forest, settings: FitSettings, units: Tensor
) -> tuple[Parameters, Tensor, Tensor]:
    """Each tree's best values, their log likelihood, and the share of starts that reached it."""
    forest = replace(forest, values=forest.values / units[forest.trees[-1], None])
    objective, trees = (
        Objective.of(forest, settings),
        torch.arange(len(forest), device=units.device),
    )
    begun = [objective.locate(x) for x in starts(forest, settings.lengthscales, settings.shortest)]
    points, losses = minimise(objective.take(trees.repeat(len(begun))), torch.cat(begun, dim=1))
    losses = losses.nan_to_num(torch.inf, torch.inf).view(len(begun), -1)
    loss, winner = losses.min(dim=0)
    best = objective.parameters(points[:, winner * len(forest) + trees])
    scales = [x * units[own] ** 2 for x, own in zip(best.scales, forest.trees, strict=True)]
    return (
        Parameters(best.lengthscales, best.noise * units**2, scales),
        -loss - forest.points * units.log(),
        (losses <= loss + AGREEMENT).double().mean(dim=0),
    )
