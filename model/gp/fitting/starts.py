"""Where the search begins. Each start blames the scatter between curves on something else."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from meltscope.model.gp.fitting.objective import NOISE
from meltscope.model.gp.fitting.posterior_mode import PosteriorMode
from meltscope.model.gp.forest import Forest, Parameters

# A start exactly on a bound could never leave it.
SMALLEST = 2e-5
FAR = 8.0  # A curve's mean square about its ID's median, over that of the others.
TRUST_IN_SCATTER = 2 / 3  # Against the prior's centre, for the log noise.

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
    """Mean squares: of each curve about its ID's median, and of each node about its parent.
    Between the root and the leaves, a tree's nodes get their average."""

    overall: Tensor
    by_level: list[Tensor]


def starts(forest: Forest, lengthscales: int, shortest: float) -> list[Parameters]:
    scatter = _scatter(forest)
    root, *inner, within = scatter.by_level
    quietest = _tree_minima(forest, scatter.overall)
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
    """For the default model: the priors' centres, near the noise of each tree's quieter curves. A
    replicate far from all others gets a large output-scale and the shortest lengthscale."""
    forest, squares = mode.rows.forest, _relative_scatter(mode).overall
    trees, points = forest.trees[-1], mode.prior.loc.clone()
    quiet = _tree_means(forest, squares.minimum(FAR * _tree_minima(forest, squares)[trees]), -1)
    log_noise = torch.lerp(points[NOISE], quiet.clamp(min=SMALLEST).log(), TRUST_IN_SCATTER)
    points[NOISE] = log_noise.where(trees.bincount() > 1, points[NOISE])

    excess = squares / points[NOISE].exp()[trees]
    is_far = excess > FAR
    points.view(-1)[mode.rows.cells[-1][is_far]] = excess[is_far].log()
    points[mode.rows.settings.lengthscales - 1, trees[is_far]] = math.log(
        mode.rows.settings.shortest
    )
    return points


def nodes_blamed(mode: PosteriorMode) -> Tensor:
    """For the default model: each node as far from its parent as its curves' mean is."""
    forest, scatter = mode.rows.forest, _relative_scatter(mode)
    root, *inner, within = scatter.by_level
    noise = (_tree_means(forest, within, -1) / 2).clamp(min=SMALLEST)
    lengths = mode.prior.loc[[0, 0]].T.exp()
    scales = [scale.clamp(min=SMALLEST) for scale in (root, *inner, within / 4)]
    return mode.locate(Parameters(lengths, noise, scales))


def _relative_scatter(mode: PosteriorMode) -> _Scatter:
    """Of the values less their mean, in units of the signal."""
    forest = mode.rows.forest
    values = (forest.values - mode.terms.mean) / mode.terms.noise_shape.sqrt()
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
    for level in range(1, forest.depth - 1):
        by_level[level] = _tree_means(forest, by_level[level], level)[forest.trees[level]]
    return _Scatter((means[-1] - middle).square().nanmean(1), by_level)


def _tree_means(forest: Forest, numbers: Tensor, level: int) -> Tensor:
    return forest.sum_trees(numbers, level) / forest.sum_trees(torch.ones_like(numbers), level)


def _tree_minima(forest: Forest, of_leaves: Tensor) -> Tensor:
    empty = of_leaves.new_empty(len(forest))
    return empty.scatter_reduce(0, forest.trees[-1], of_leaves, "amin", include_self=False)
