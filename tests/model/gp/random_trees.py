"""Random ragged trees, and the same model in plain dense linear algebra."""

import numpy as np
import torch

from meltscope.model.gp.forest import Forest, Parameters


def random_forest(seed, trees=1, depth=3, gaps=0.25, temperatures=7):
    random = np.random.default_rng(seed)
    paths = [(tree,) for tree in range(trees)]
    for _ in range(depth - 1):
        paths = [(*path, child) for path in paths for child in range(random.integers(1, 4))]
    values = random.normal(1, 0.5, (len(paths), temperatures))
    lost = random.random(values.shape) < gaps
    lost[np.arange(len(paths)), random.integers(temperatures, size=len(paths))] = False
    grid = 37 + random.uniform(1, 6, temperatures).cumsum()
    forest = Forest.from_curves(np.array(paths), grid, np.where(lost, np.nan, values))

    def between(low, high, *shape):
        return torch.tensor(np.exp(random.uniform(np.log(low), np.log(high), shape)))

    scales = [between(1e-4, 2, len(parent)) for parent in forest.parents]
    return forest, Parameters(between(2, 60, trees, 2), between(1e-4, 0.1, trees), scales)


def node_inputs(forest, level, node, grid):
    """The rows at which the GPyTorch model gives one node's curve."""
    leaf = forest.first_leaves[level][node]
    path = [float(x[leaf]) if k <= level else -1.0 for k, x in enumerate(forest.ancestors)]
    return torch.cat([grid[:, None], grid.new_tensor(path).expand(len(grid), -1)], dim=1)
