"""Where the search begins. Each start blames the scatter between curves on something else."""

from dataclasses import dataclass

import torch
from torch import Tensor

from meltscope.model.gp.forest import Forest, Parameters

# A start exactly on a bound could never leave it.
SMALLEST = 2e-5

# Per number of lengthscales: the lengthscales, in multiples of the shortest, and who is blamed.
STARTS = {
    1: ((1.3, 1.3, "both"), (1.3, 1.3, "replicates"), (2.5, 2.5, "nodes"), (5.0, 5.0, "nodes")),
    2: (
        (1.5, 1.2, "both"),
        (3.0, 3.0, "both"),
        (6.0, 1.2, "replicates"),
        (1.5, 1.2, "replicates"),
    ),
}


@dataclass(frozen=True)
class _Scatter:
    """Mean squares: of each curve about its ID's median, and of each node about its parent."""

    overall: Tensor
    by_level: list[Tensor]


def starts(forest: Forest, lengthscales: int, shortest: float) -> list[Parameters]:
    scatter, leaf_trees = _scatter(forest), forest.trees[-1]
    root, *inner, within = scatter.by_level
    inner = [_tree_means(forest, x, k + 1)[forest.trees[k + 1]] for k, x in enumerate(inner)]
    quietest = root.scatter_reduce(0, leaf_trees, scatter.overall, "amin", include_self=False)
    blames = {
        "both": (quietest / 2, scatter.overall),
        "replicates": (quietest / 4, within),
        "nodes": (_tree_means(forest, within, -1) / 2, within / 4),
    }
    found = []
    for slow, fast, blamed in STARTS[lengthscales]:
        noise, leaves = blames[blamed]
        lengths = root.new_tensor([slow, fast]).expand(len(forest), 2) * shortest
        scales = [scale.clamp(min=SMALLEST) for scale in (root, *inner, leaves)]
        found.append(Parameters(lengths, noise.clamp(min=SMALLEST), scales))
    return found


def _scatter(forest: Forest) -> _Scatter:
    present = forest.observed.double()
    means = [
        forest.sum_leaves(forest.values, level) / forest.sum_leaves(present, level)
        for level in range(forest.depth)
    ]
    by_level = [means[0].square().nanmean(1)]
    for level in range(1, forest.depth):
        away = means[level] - means[level - 1][forest.parents[level]]
        by_level.append(2 * away.square().nanmean(1))

    # One bad curve moves the mean of its ID, but not the median.
    trees = forest.trees[-1]
    rank = torch.arange(len(trees), device=trees.device) - forest.first_leaves[0][trees]
    padded = present.new_full((len(forest), int(rank.max()) + 1, present.shape[1]), torch.nan)
    padded[trees, rank] = means[-1]
    medians = (padded.nanmedian(1).values - (-padded).nanmedian(1).values) / 2
    return _Scatter((means[-1] - medians[trees]).square().nanmean(1), by_level)


def _tree_means(forest: Forest, numbers: Tensor, level: int) -> Tensor:
    return forest.sum_trees(numbers, level) / forest.sum_trees(torch.ones_like(numbers), level)
