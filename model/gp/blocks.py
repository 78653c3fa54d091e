"""Arithmetic on the solver's T x T blocks: full matrices, or diagonals where that is exact."""

from functools import cached_property, lru_cache

import torch
from torch import Tensor

from meltscope.model.gp.forest import Forest, Parameters

# The search keeps lengthscales on a ladder, shortest * cosh(rung * RUNG), so that each rung's
# eigenbasis is computed once. Rungs are at most 0.4% apart and reach 330 times the shortest.
RUNG = 1 / 256
TOP_RUNG = 1664


def rbf(left: Tensor, right: Tensor, lengthscale: Tensor) -> Tensor:
    """exp(-(t - u)^2 / 2 l^2) for t in left (B, M), u in right (B, T) and l in lengthscale (B,)."""
    return _scaled_distance(left, right, lengthscale).mul_(-0.5).exp_()


def _scaled_distance(left: Tensor, right: Tensor, lengthscale: Tensor) -> Tensor:
    left, right = left / lengthscale[:, None], right / lengthscale[:, None]
    # The cap changes a kernel by under 1e-100 and keeps slow subnormal numbers out.
    return (left[:, :, None] - right[:, None, :]).square_().clamp_(max=500)


def _kernel_and_slope(temperatures: Tensor, lengthscale: Tensor) -> tuple[Tensor, Tensor]:
    """The kernel matrix and its derivative with respect to the log lengthscale."""
    distance = _scaled_distance(temperatures, temperatures, lengthscale)
    kernel = (-0.5 * distance).exp_()
    return kernel, distance.mul_(kernel)


class FullBlocks:
    """Blocks are (nodes, T, T). Right for any forest."""

    def __init__(self, forest: Forest, parameters: Parameters) -> None:
        self.forest, self.values = forest, forest.values
        inner, leaf = parameters.lengthscales.unbind(1)
        top = _kernel_and_slope(forest.temperatures, inner)
        bottom = top if torch.equal(inner, leaf) else _kernel_and_slope(forest.temperatures, leaf)
        self._pairs = [top] * (forest.depth - 1) + [bottom]
        self._kernels = [
            kernel.index_select(0, trees)
            for (kernel, _), trees in zip(self._pairs, forest.trees, strict=True)
        ]

    @cached_property
    def _masks(self) -> list[Tensor]:
        return [(seen[:, :, None] & seen[:, None, :]).double() for seen in self.forest.seen]

    def identity(self, factor: Tensor) -> Tensor:
        return torch.diag_embed(factor[:, None].expand_as(self.values))

    def add_kernel(self, block: Tensor, scale: Tensor, level: int) -> Tensor:
        return torch.addcmul(block, scale[:, None, None], self._kernels[level])

    def invert(self, block: Tensor, level: int) -> tuple[Tensor, Tensor]:
        """The inverse on each node's observed temperatures, zero elsewhere, and its log det."""
        if not self.forest.complete:
            block = block * self._masks[level]
            block.diagonal(dim1=1, dim2=2).add_(~self.forest.seen[level])
        factor, failed = torch.linalg.cholesky_ex(block)
        log_det = 2 * factor.diagonal(dim1=1, dim2=2).log().sum(1)
        identity = torch.eye(block.shape[1], dtype=block.dtype, device=block.device)
        half = torch.linalg.solve_triangular(factor, identity, upper=False)
        inverse = half.mT @ half
        if not self.forest.complete:
            inverse.diagonal(dim1=1, dim2=2).mul_(self.forest.seen[level])
        return inverse, log_det.masked_fill_(failed != 0, torch.nan)

    def apply(self, block: Tensor, vector: Tensor) -> Tensor:
        return (block @ vector[:, :, None])[:, :, 0]

    def shrink(self, outer: Tensor, inner: Tensor) -> Tensor:
        return torch.baddbmm(outer, outer @ inner, outer, alpha=-1)

    def trace(self, block: Tensor) -> Tensor:
        return block.diagonal(dim1=1, dim2=2).sum(1)

    def contract(self, weights: Tensor, block: Tensor, level: int) -> tuple[Tensor, Tensor]:
        """The inner products of (weights weights^T - block) with the kernel and with its slope."""
        excess = torch.addcmul(block, weights[:, :, None], weights[:, None, :], value=-1)
        slope = self._pairs[level][1].index_select(0, self.forest.trees[level])
        return -(excess * self._kernels[level]).sum((1, 2)), -slope.mul_(excess).sum((1, 2))


class DiagonalBlocks:
    """Blocks are (nodes, T) diagonals in the kernel's eigenbasis.

    Exact where every curve has the same temperatures and each tree has one lengthscale, which
    lies on the ladder that starts at `shortest`.
    """

    def __init__(self, forest: Forest, parameters: Parameters, shortest: float) -> None:
        rungs = torch.acosh(parameters.lengthscales[:, 0] / shortest).div_(RUNG).round_().long()
        eigenvalues, bases, self._slopes = _ladder(
            tuple(forest.temperatures[0].tolist()), shortest, forest.values.device
        )
        self._rungs = [rungs[trees] for trees in forest.trees]
        self._kernels = [eigenvalues.index_select(0, rungs) for rungs in self._rungs]
        self.values = (bases.index_select(0, self._rungs[-1]) @ forest.values[:, :, None])[:, :, 0]

    def identity(self, factor: Tensor) -> Tensor:
        return factor[:, None].expand_as(self.values)

    def add_kernel(self, block: Tensor, scale: Tensor, level: int) -> Tensor:
        return torch.addcmul(block, scale[:, None], self._kernels[level])

    def invert(self, block: Tensor, level: int) -> tuple[Tensor, Tensor]:
        return block.reciprocal(), block.log().sum(1)

    def apply(self, block: Tensor, vector: Tensor) -> Tensor:
        return block * vector

    def shrink(self, outer: Tensor, inner: Tensor) -> Tensor:
        return torch.addcmul(outer, outer * inner, outer, value=-1)

    def trace(self, block: Tensor) -> Tensor:
        return block.sum(1)

    def contract(self, weights: Tensor, block: Tensor, level: int) -> tuple[Tensor, Tensor]:
        slope = self._slopes.index_select(0, self._rungs[level])
        along_slope = (slope @ weights[:, :, None])[:, :, 0].mul_(weights)
        along_slope.addcmul_(block, slope.diagonal(dim1=1, dim2=2), value=-1)
        return weights.square().sub_(block).mul_(self._kernels[level]).sum(1), along_slope.sum(1)


Blocks = FullBlocks | DiagonalBlocks


@lru_cache(maxsize=4)
def _ladder(
    temperatures: tuple[float, ...], shortest: float, device: torch.device
) -> tuple[Tensor, Tensor, Tensor]:
    """Per rung: the kernel's eigenvalues, its eigenvectors as rows, and its slope in that basis."""
    lengthscales = shortest * torch.cosh(torch.arange(TOP_RUNG + 1, dtype=torch.float64) * RUNG)
    grid = torch.tensor([temperatures], dtype=torch.float64)
    kernels, slopes = _kernel_and_slope(grid, lengthscales)
    eigenvalues, vectors = torch.linalg.eigh(kernels)
    bases = vectors.mT.contiguous()
    return (
        eigenvalues.clamp(min=0).to(device),
        bases.to(device),
        (bases @ slopes @ vectors).to(device),
    )
