"""Posteriors away from the measured temperatures, without enlarging the solver's blocks."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from meltscope.model.gp.blocks import FullBlocks, rbf
from meltscope.model.gp.forest import Forest, Parameters
from meltscope.model.gp.solver import Belief, Message, downward, upward


@dataclass(frozen=True)
class Posterior:
    """A grid is (trees, M). Means and variances come per level as (nodes, M)."""

    forest: Forest
    parameters: Parameters

    @cached_property
    def _blocks(self) -> FullBlocks:
        return FullBlocks(self.forest, self.parameters)

    @cached_property
    def messages(self) -> list[Message]:
        return upward(self.forest, self.parameters, self._blocks)

    @cached_property
    def _beliefs(self) -> list[Belief]:
        return downward(self.forest, self.messages, self._blocks)

    def _own_covariance(self, left: Tensor, right: Tensor, level: int) -> Tensor:
        """The prior covariance of what each node of a level adds to its parent's curve."""
        kernels = rbf(left, right, self.parameters.lengthscale(level))
        return kernels[self.forest.trees[level]] * self.parameters.scales[level][:, None, None]

    def means(self, grid: Tensor, levels: int | None = None) -> list[Tensor]:
        """m* = the parent's m* + A* a, for the top `levels` levels."""
        means = [torch.zeros_like(grid)]
        for level, belief in enumerate(self._beliefs[:levels]):
            reach = self._own_covariance(grid, self.forest.temperatures, level)
            own = (reach @ belief.weights[:, :, None])[:, :, 0]
            means.append(means[-1][self.forest.parents[level]] + own)
        return means[1:]

    def variances(self, grid: Tensor) -> list[Tensor]:
        """Carries down the tree the grid's variance v* and its covariance C* with the data's
        temperatures. With J the node's message, C its parent's covariance and B = A* J:

            v* += s - diag(B (2 C* - B C + A*)^T);   C* = (C* - B C + A*) (I - J A)
        """
        temperatures, variances = self.forest.temperatures, [torch.zeros_like(grid)]
        cross = grid.new_zeros(*grid.shape, temperatures.shape[1])
        for level, parent in enumerate(self.forest.parents):
            reach = self._own_covariance(grid, temperatures, level)
            precision, cross = self.messages[level].precision, cross[parent]
            gain = reach @ precision
            rest = cross - gain @ self._beliefs[level].parent_covariance + reach
            explained = (gain * (rest + cross)).sum(2)
            variances.append(
                variances[-1][parent] + self.parameters.scales[level][:, None] - explained
            )
            cross = rest - rest @ precision @ self._own_covariance(
                temperatures, temperatures, level
            )
        return variances[1:]

    def contrast_variance(self, at: Tensor, weights: Tensor, level: int) -> Tensor:
        """Per tree, the variance of a weighted sum of one level's curves at some temperatures.

        at: (trees, P). weights: (nodes, P). The variance is the prior's less k^T Cov(y)^-1 k,
        where k = cov(y, sum), and the upward pass gives that product when k stands in for y.
        """
        forest = self.forest
        prior, shared = torch.zeros_like(at[:, 0]), torch.zeros_like(forest.values)
        for above in reversed(range(level + 1)):
            column = weights[:, :, None]
            own = column.mT @ self._own_covariance(at, at, above) @ column
            prior += forest.sum_trees(own[:, 0, 0], above)
            with_data = self._own_covariance(forest.temperatures, at, above) @ column
            shared += with_data[forest.ancestors[above], :, 0]
            weights = forest.sum_children(weights, above) if above else weights
        stand_in = replace(self, forest=replace(forest, values=shared * forest.observed))
        return prior - sum(message.quadratic for message in stand_in.messages)
