"""Where the search begins. Each start blames the scatter between curves on something else."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from meltscope.model.gp.forest import Forest, Parameters
from meltscope.model.gp.objective import NOISE
from meltscope.model.gp.posterior_mode import PosteriorMode

# A start exactly on a bound could never leave it.
SMALLEST = 2e-5
FAR = 8.0  # A curve's mean square about its ID's median, over that of the others.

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


def replicates_blamed(mode: PosteriorMode) -> Tensor:
    """For the default model: the priors' centres, at the noise of each tree's quietest curves, but
    with a large output-scale for a replicate that lies far from all others."""
    forest, scatter = mode.rows.forest, _relative_scatter(mode)
    quietest = scatter.by_level[0].scatter_reduce(
        0, forest.trees[-1], scatter.overall, "amin", include_self=False
    )
    points = mode.prior.loc.clone()
    typical = _tree_means(forest, scatter.overall.minimum(FAR * quietest[forest.trees[-1]]), -1)
    is_replicated = forest.trees[-1].bincount() > 1
    points[NOISE] = typical.clamp(min=SMALLEST).log().where(is_replicated, points[NOISE])
    points[NOISE] = (2 * points[NOISE] + mode.prior.loc[NOISE]) / 3
    excess = scatter.overall / points[NOISE].exp()[forest.trees[-1]]
    cells = mode.rows.cells[-1][excess > FAR]
    points.view(-1)[cells] = excess[excess > FAR].log()
    return points


def nodes_blamed(mode: PosteriorMode) -> Tensor:
    """For the default model: each node as far from its parent as its curves' mean is."""
    forest, scatter = mode.rows.forest, _relative_scatter(mode)
    root, *inner, within = scatter.by_level
    inner = [_tree_means(forest, x, k + 1)[forest.trees[k + 1]] for k, x in enumerate(inner)]
    noise = (_tree_means(forest, within, -1) / 2).clamp(min=SMALLEST)
    lengths = mode.prior.loc[[0, 0]].T.exp()
    scales = [scale.clamp(min=SMALLEST) for scale in (root, *inner, within / 4)]
    return mode.locate(Parameters(lengths, noise, scales))


def _relative_scatter(mode: PosteriorMode) -> _Scatter:
    """Of the values less their mean, in units of the signal."""
    forest = mode.rows.forest
    values = (forest.values - mode.terms.mean) / mode.terms.signal
    return _scatter(replace(forest, values=values * forest.observed))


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

    middle = forest.median_curves(0)[forest.trees[-1]]
    return _Scatter((means[-1] - middle).square().nanmean(1), by_level)


def _tree_means(forest: Forest, numbers: Tensor, level: int) -> Tensor:
    return forest.sum_trees(numbers, level) / forest.sum_trees(torch.ones_like(numbers), level)
