"""Type II maximum likelihood for every ID, from several starts."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from scipy.stats import trim_mean
from torch import Tensor

from meltscope.model.compute.batches import Arrays
from meltscope.model.core.curves import Curves
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options
from meltscope.model.gp.forest import Forest, Parameters
from meltscope.model.gp.optimiser import minimise
from meltscope.model.gp.search import Freedom, Search
from meltscope.model.gp.starts import starts
from meltscope.model.gp.trees import Runner, Trees, arrays, parameter_columns

AGREEMENT = 0.5  # Starts that end this close in log likelihood found the same fit.
PILOT_CURVES = 500


def borrowed_scale(curves: Curves, freedom: Freedom, runner: Runner) -> float:
    """The typical output-scale of a replicate, which a curve without siblings cannot learn."""
    replicated = curves.has_siblings
    if replicated.all() or not replicated.any():
        return 0.0
    pilot = curves.take(replicated)
    pilot = pilot.sample(max(5, len(pilot.firsts) * PILOT_CURVES // len(pilot)))
    keys = fit_curves(pilot, freedom, runner, "Learning from replicates").keys
    return float(trim_mean((keys["output_scale_replicate"] / keys["unit"] ** 2).fillna(0), 0.1))


def check_levels(levels: tuple[str, ...], options: Options) -> None:
    for level in options.per_node_levels:
        if level not in levels:
            raise InputError(f"There is no level {level!r}. The data have {', '.join(levels)}.")


def median_step(curves: Curves) -> float:
    rows, columns = curves.observed.nonzero()
    return float(np.median(np.diff(curves.temperatures[columns])[np.diff(rows) == 0]))


def fit_curves(curves: Curves, freedom: Freedom, runner: Runner, stage: str = "Fitting") -> Curves:
    """The curves, each with the fitted values on its path. They need a `unit` among their keys."""
    fitted = runner(stage, partial(_fit_batch, freedom), curves)
    columns = dict(zip(parameter_columns(curves.levels), fitted.pop("curve_values").T, strict=True))
    columns |= {name: values[curves.owners] for name, values in fitted.items()}
    return curves.with_facts(**columns)


def _fit_batch(freedom: Freedom, trees: Trees) -> Arrays:
    forest, units = trees.forest, trees.fact("unit", 0)
    parameters, likelihood, agreement = fit_forest(forest, freedom, units)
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
    forest: Forest, freedom: Freedom, units: Tensor
) -> tuple[Parameters, Tensor, Tensor]:
    """Each tree's best values, their log likelihood, and the share of starts that reached it."""
    forest = replace(forest, values=forest.values / units[forest.trees[-1], None])
    search, trees = Search.of(forest, freedom), torch.arange(len(forest), device=units.device)
    begun = [search.locate(x) for x in starts(forest, freedom.lengthscales, freedom.shortest)]
    points, losses = minimise(search.take(trees.repeat(len(begun))), torch.cat(begun, dim=1))
    losses = losses.nan_to_num(torch.inf, torch.inf).view(len(begun), -1)
    loss, winner = losses.min(dim=0)
    best = search.parameters(points[:, winner * len(forest) + trees])
    scales = [x * units[own] ** 2 for x, own in zip(best.scales, forest.trees, strict=True)]
    return (
        Parameters(best.lengthscales, best.noise * units**2, scales),
        -loss - forest.points * units.log(),
        (losses <= loss + AGREEMENT).double().mean(dim=0),
    )
