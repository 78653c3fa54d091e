"""One fitted tree's curves on a fine grid, as labelled tables."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from meltscope.model.core.curves import Curves
from meltscope.model.core.intervals import GRID_POINTS
from meltscope.model.gp.batching import CurveBatch
from meltscope.model.gp.joint import joint_model
from meltscope.model.gp.posterior import Posterior


class NodeTables:
    def __init__(self, curves: Curves) -> None:
        self.curves, self.batch = curves, CurveBatch.of(curves)
        self._posterior = Posterior(self.batch.forest, self.batch.parameters)
        low, high = self.batch.forest.temperatures.aminmax()
        self._grid = torch.linspace(low, high, GRID_POINTS, dtype=torch.float64)[None]

    @cached_property
    def posteriors(self) -> pd.DataFrame:
        moments = zip(
            self._posterior.means(self._grid), self._posterior.variances(self._grid), strict=True
        )
        tables = [self._labelled(level, *pair) for level, pair in enumerate(moments)]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def messages(self) -> pd.DataFrame:
        """Each leaf's upward message, joined with nothing but the prior of its parent's curve."""
        forest, parameters = self.batch.forest, self.batch.parameters
        leaves, origins = forest.ancestors[-1], forest.ancestors
        chains = replace(
            forest, temperatures=forest.temperatures[origins[0]], parents=(leaves,) * forest.depth
        )
        alone, grid = Posterior(chains, parameters.take(origins)), self._grid[origins[0]]
        return self._labelled(forest.depth - 1, alone.means(grid)[-2], alone.variances(grid)[-2])

    def difference(self) -> pd.DataFrame:
        """The curve of the node with `contrast` 1 less that of the node with `contrast` -1."""
        forest, contrast = self.batch.forest, self.batch.per_node("contrast", 1).double()
        mean = contrast @ self._posterior.means(self._grid, levels=2)[1]
        copies, origins = forest.take(torch.zeros(GRID_POINTS, dtype=torch.long))
        at_each = Posterior(copies, self.batch.parameters.take(origins))
        return self._table(
            mean, at_each.contrast_variance(self._grid.T, contrast[origins[1], None], 1)
        )

    def joint(self) -> pd.DataFrame:
        contrast = self.batch.per_node("contrast", 1)
        merged = Posterior(*joint_model(self.batch.forest, self.batch.parameters, contrast))
        node = contrast[contrast <= 0] < 0
        return self._table(merged.means(self._grid)[1][node], merged.variances(self._grid)[1][node])

    def weights(self) -> np.ndarray:
        """Each leaf's share in the estimate of its level-2 ancestor: the part of a rise of the
        leaf's whole curve that reaches that estimate, averaged over temperatures."""
        forest, messages = self.batch.forest, self._posterior.messages
        reach = forest.seen[1].double()[:, None, :] / forest.seen[1].sum(1)[:, None, None]
        for level in range(2, forest.depth):
            parent = forest.parents[level]
            reach = reach[parent] @ messages[level - 1].error[parent] @ messages[level].precision
        return reach.sum((1, 2)).numpy()

    def _table(self, mean: Tensor, variance: Tensor) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "temperature": self._grid[0].repeat(mean.numel() // GRID_POINTS).numpy(),
                "mean": mean.flatten().numpy(),
                "variance": variance.clamp(min=0).flatten().numpy(),
            }
        )

    def _labelled(self, level: int, mean: Tensor, variance: Tensor) -> pd.DataFrame:
        levels = self.curves.levels
        rows = self.batch.forest.first_leaves[level].repeat_interleave(GRID_POINTS).numpy()
        labels = {
            name: self.curves.labels[name].array.take(
                np.where(k < level, rows, -1), allow_fill=True
            )
            for k, name in enumerate(levels)
        }
        named = pd.DataFrame({"level": ("id", *levels)[level], **labels})
        return named.join(self._table(mean, variance))
