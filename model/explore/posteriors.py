"""The posterior curves of many IDs at once, as one long table."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from meltscope.model.compute.batches import Arrays, Work
from meltscope.model.core.curves import Curves
from meltscope.model.core.intervals import GRID_POINTS, Z_95
from meltscope.model.core.result import Result, is_fitted
from meltscope.model.gp.batching import CurveBatch, arrays, map_ids
from meltscope.model.gp.posterior import Posterior
from meltscope.model.melting.assay import fitted_as
from meltscope.model.melting.effects import with_least_condition_scale
from meltscope.model.melting.hierarchies import hierarchy_of_ids
from meltscope.model.melting.summary import fitted_curves

_MOMENTS = ["temperature", "mean", "variance", "low", "high"]


def posterior_curves(result: Result, ids: Collection[str] | None = None) -> pd.DataFrame:
    """Every node's curve on a fine grid, in the fitted units, for these IDs or for all.

    Columns: id, level, the levels (empty below the node), temperature, mean, variance, and the
    95% band from low to high. An ID that was not fitted has no rows.
    """
    curves = _fitted(result, ids)
    if curves is None:
        return pd.DataFrame(columns=["id", "level", *result.levels, *_MOMENTS])
    return _table(curves, range(1 + len(curves.levels)))


def compared_curves(result: Result, ids: Collection[str]) -> pd.DataFrame:
    """The same for one curve per ID and condition: those that effect sizes are read from."""
    curves = _fitted(result, ids)
    if curves is None:
        return pd.DataFrame(columns=["id", "level", "condition", *_MOMENTS])
    whole = fitted_as(
        hierarchy_of_ids(curves.levels, result.options), curves, result, Work()
    ).curves
    return _table(with_least_condition_scale(whole, result.options), range(1, 2))


def _fitted(result: Result, ids: Collection[str] | None) -> Curves | None:
    if ids is not None:
        tables = {name: getattr(result, name) for name in ("replicates", "measurements")}
        own = {name: x[x["id"].isin(ids)].reset_index(drop=True) for name, x in tables.items()}
        result = replace(result, **own)
    return fitted_curves(result) if is_fitted(result.replicates).any() else None


def _table(curves: Curves, depths: range) -> pd.DataFrame:
    found = map_ids(Work(), "Drawing curves", _batch, curves)
    opens = np.array([np.diff(curves.nodes(depth + 1), prepend=-1) > 0 for depth in depths])
    rows, depth = opens.T.nonzero()  # Each node at its first curve, after its parent.
    depth += depths.start
    keys = curves.labels.iloc[rows].reset_index(drop=True)
    labels = {name: keys[name].where(depth > k) for k, name in enumerate(curves.levels)}
    level = pd.Categorical.from_codes(depth, pd.Index(["id", *curves.levels]))
    nodes = pd.DataFrame({"id": keys["id"], "level": level, **labels})
    mean, variance = (found[name][rows, depth].ravel() for name in ("curve_mean", "curve_variance"))
    reach = Z_95 * np.sqrt(variance)
    moments = (
        found["grid"][curves.id_numbers[rows]].ravel(),
        mean,
        variance,
        mean - reach,
        mean + reach,
    )
    table = nodes.take(nodes.index.repeat(GRID_POINTS)).reset_index(drop=True)
    return table.assign(**dict(zip(_MOMENTS, moments, strict=True)))


def _batch(batch: CurveBatch) -> Arrays:
    forest = batch.forest
    low = forest.temperatures.where(forest.seen[0], torch.inf).amin(1, keepdim=True)
    high = forest.temperatures.where(forest.seen[0], -torch.inf).amax(1, keepdim=True)
    grid = low + (high - low) * torch.linspace(0, 1, GRID_POINTS, dtype=low.dtype)
    posterior = Posterior(forest, batch.parameters)
    means, variances = (
        torch.stack([x[nodes] for x, nodes in zip(moment, forest.ancestors, strict=True)], dim=1)
        for moment in (posterior.means(grid), posterior.variances(grid))
    )
    return arrays(grid=grid, curve_mean=means, curve_variance=variances.clamp(min=0))
