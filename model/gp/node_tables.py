"""One fitted tree's curves on a fine grid, as labelled tables."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from meltscope.model.core.curves import Curves
from meltscope.model.core.intervals import GRID_POINTS
from meltscope.model.gp.joint import joint_model
from meltscope.model.gp.posterior import Posterior
from meltscope.model.gp.trees import Trees


class NodeTables:
    def __init__(self, curves: Curves) -> None:
        self.curves, self.trees = curves, Trees.of(curves)
        self._posterior = Posterior(self.trees.forest, self.trees.parameters)
        low, high = self.trees.forest.temperatures.aminmax()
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
        forest, parameters = self.trees.forest, self.trees.parameters
        leaves, origins = forest.ancestors[-1], forest.ancestors
        chains = replace(
            forest, temperatures=forest.temperatures[origins[0]], parents=(leaves,) * forest.depth
        )
        alone, grid = Posterior(chains, parameters.take(origins)), self._grid[origins[0]]
        return self._labelled(forest.depth - 1, alone.means(grid)[-2], alone.variances(grid)[-2])

    def difference(self) -> pd.DataFrame:
        """The curve of the node on `side` 1 less that of the node on `side` -1."""
        forest, sides = self.trees.forest, self.trees.fact("side", 1).double()
        mean = sides @ self._posterior.means(self._grid, levels=2)[1]
        copies, origins = forest.take(torch.zeros(GRID_POINTS, dtype=torch.long))
        at_each = Posterior(copies, self.trees.parameters.take(origins))
        return self._table(
            mean, at_each.contrast_variance(self._grid.T, sides[origins[1], None], 1)
        )

    def joint(self) -> pd.DataFrame:
        sides = self.trees.fact("side", 1)
        merged = Posterior(*joint_model(self.trees.forest, self.trees.parameters, sides))
        node = sides[sides <= 0] < 0
        return self._table(merged.means(self._grid)[1][node], merged.variances(self._grid)[1][node])

    def weights(self) -> np.ndarray:
        """Each leaf's share in the estimate of its level-2 ancestor: the part of a rise of the
        leaf's whole curve that reaches that estimate, averaged over temperatures."""
        forest, messages = self.trees.forest, self._posterior.messages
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
        rows = self.trees.forest.first_leaves[level].repeat_interleave(GRID_POINTS).numpy()
        labels = {
            name: self.curves.keys[name].array.take(np.where(k < level, rows, -1), allow_fill=True)
            for k, name in enumerate(levels)
        }
        named = pd.DataFrame({"level": ("id", *levels)[level], **labels})
        return named.join(self._table(mean, variance))
