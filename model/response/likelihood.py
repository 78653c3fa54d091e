"""The model of one comparison, for many IDs at once. Arrays of samples are (IDs, samples).

    log2 y = level[block] + height(temperature) * shape(sample) + noise
    height ~ GP(0, size^2 kernel),   Var(noise) = v / weight,   v ~ scaled inverse chi-squared

Levels are free. Given the shape and the size the model is linear, so heights and v are integrated
out exactly, and shapes and sizes are summed over grids. A weight of zero is a missing value.
"""

from dataclasses import dataclass
from functools import cached_property

import gpytorch
import numpy as np
import torch
from scipy.special import logsumexp

from meltscope.model.response.samples import Design

SIZES = np.array([0.2, 0.5, 1.2, 2.5])  # Prior SDs of a response's log2 change, equally likely.
WOBBLES = 0.015 * 2.0 ** np.arange(6)  # The same for changes that are no response.
WOBBLE_SHARES = np.array([0.72, 0.21, 0.07])  # Of three of those in a row.
LENGTHSCALE = 4.0  # °C
# The share of a change that is the same at every temperature, as one of abundance is. A culture's
# own differences mostly are. Of the rest, a little is each temperature's own.
CONSTANT_IN_RESPONSE, CONSTANT_IN_WOBBLE, OWN_SHARE = 0.15, 0.7, 0.03
_TINY = 1e-12


def height_kernel(
    temperatures: np.ndarray, constant_share: float = CONSTANT_IN_RESPONSE
) -> np.ndarray:
    smooth = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel()).double()
    smooth.outputscale, smooth.base_kernel.lengthscale = 1 - constant_share - OWN_SHARE, LENGTHSCALE
    constant = gpytorch.kernels.ConstantKernel().double()
    constant.constant = torch.tensor(constant_share, dtype=torch.float64)
    inputs = torch.tensor(np.nan_to_num(temperatures))[:, None]
    return (constant + smooth)(inputs).to_dense().detach().numpy() + OWN_SHARE * np.eye(len(inputs))


def mixed(logs: np.ndarray, shares: np.ndarray | None = None) -> np.ndarray:
    """The log likelihood of a mixture, from those (IDs, parts) of its parts."""
    return logsumexp(logs, axis=1, b=1 / logs.shape[1] if shares is None else shares)


@dataclass(frozen=True)
class NoisePrior:
    """v is one, with these `degrees` of freedom. Errors follow the channel and the culture, as the
    doses do. So without a response, a change still has `excess` times the variance that the noise
    explains; and unless `wobble` is -1, a small size: WOBBLES[wobble] or one of the next two.
    """

    degrees: float
    excess: float = 1.0
    wobble: int = -1

    @property
    def wobbles(self) -> slice:
        return slice(self.wobble, self.wobble + len(WOBBLE_SHARES))


@dataclass(frozen=True)
class Likelihood:
    design: Design
    values: np.ndarray
    weights: np.ndarray

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Less the weighted mean of each block."""
        blocks = self.design.blocks
        return values - ((self.weights * values) @ blocks / self._block_weights) @ blocks.T

    @cached_property
    def _block_weights(self) -> np.ndarray:
        return (self.weights @ self.design.blocks).clip(_TINY)

    @cached_property
    def _in_step(self) -> np.ndarray:
        """(samples, temperatures)."""
        return np.eye(len(self.design.temperatures))[self.design.steps]

    @cached_property
    def changes(self) -> np.ndarray:
        return self.centred(self.values)

    @cached_property
    def degrees(self) -> np.ndarray:
        """(IDs,): the values that the levels leave."""
        counts = (self.weights > 0) @ self.design.blocks
        return (counts - 1).clip(0).sum(axis=1)

    @cached_property
    def squares(self) -> np.ndarray:
        return (self.weights * self.changes**2).sum(axis=1)

    @cached_property
    def scores(self) -> np.ndarray:
        """(IDs, shapes, temperatures): the sum of weight * shape * change."""
        return self._by_shape(self.weights * self.changes, self.design.shapes, self._in_step)

    @cached_property
    def information(self) -> np.ndarray:
        """Likewise: the weighted sum of squares of a shape about its blocks' means."""
        shapes, blocks = self.design.shapes, self.design.blocks
        of_means = self._by_shape(self.weights, shapes, blocks) ** 2 / self._block_weights[:, None]
        step_of_block = self._in_step[blocks.argmax(axis=0)]
        total = self._by_shape(self.weights, shapes**2, self._in_step)
        information = total - of_means @ step_of_block
        return np.where(information > 1e-9 * total, information, 0)

    @staticmethod
    def _by_shape(values: np.ndarray, shapes: np.ndarray, groups: np.ndarray) -> np.ndarray:
        columns = (shapes[:, :, None] * groups[:, None, :]).reshape(len(shapes), -1)
        return (values @ columns).reshape(len(values), shapes.shape[1], groups.shape[1])

    @cached_property
    def best_shape(self) -> np.ndarray:
        """(IDs,): by least squares, with a free height at each temperature."""
        return (
            (self.scores**2 / self.information.clip(_TINY) * (self.information > 0))
            .sum(2)
            .argmax(1)
        )

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """What the levels and the best shape, with free heights, leave of any values."""
        shape, information = self._best
        changes = self.centred(values)
        return changes - shape * (
            (self.weights * shape * changes) @ self._in_step @ self._in_step.T / information
        )

    @cached_property
    def kept(self) -> np.ndarray:
        """The share of each value's noise variance that stays in its residual."""
        shape, information = self._best
        of_level = 1 / (self._block_weights @ self.design.blocks.T)
        return (1 - self.weights * (of_level + shape**2 / information)).clip(0) * (self.weights > 0)

    @cached_property
    def _best(self) -> tuple[np.ndarray, np.ndarray]:
        shape = self.centred(self.design.shapes.T[self.best_shape])
        information = (self.weights * shape**2) @ self._in_step @ self._in_step.T
        return shape, np.where(information > 1e-9, information, np.inf)

    def by_size(self, sizes: np.ndarray, constant_share: float, noise: NoisePrior) -> np.ndarray:
        """(IDs, sizes): the log likelihood of heights of each size, against none at all."""
        kernel = height_kernel(self.design.temperatures, constant_share)
        each = [self.given_size(kernel * size**2, noise).log_bayes_factors for size in sizes]
        return np.column_stack([mixed(by_shape) for by_shape in each])

    def log_bayes_factors(self, noise: NoisePrior) -> np.ndarray:
        """(IDs,): for a response against none."""
        responding = mixed(self.by_size(SIZES, CONSTANT_IN_RESPONSE, noise))
        if noise.wobble < 0:
            return responding
        wobbling = self.by_size(WOBBLES[noise.wobbles], CONSTANT_IN_WOBBLE, noise)
        return responding - mixed(wobbling, WOBBLE_SHARES)

    def log_excess_likelihood(self, noise: NoisePrior) -> np.ndarray:
        """(IDs,): without a response, up to a constant, and averaged over the shapes."""
        information = self.information
        explained = (self.scores**2 / np.where(information > 0, information, np.inf)).sum(axis=2)
        squares = noise.degrees + self.squares[:, None] - explained * (1 - 1 / noise.excess)
        logs = (noise.degrees + self.degrees)[:, None] * np.log(squares)
        return logsumexp(-(logs + (information > 0).sum(axis=2) * np.log(noise.excess)) / 2, axis=1)

    def given_size(self, covariance: np.ndarray, noise: NoisePrior) -> "Heights":
        """The prior is relative to v, so a size in log2 is divided by an estimate of that."""
        variance = (noise.degrees + self._unexplained) / (noise.degrees + self.kept.sum(axis=1))
        return Heights(self, covariance / variance[:, None, None, None], noise)

    @cached_property
    def _unexplained(self) -> np.ndarray:
        return (self.weights * self.residuals(self.values) ** 2).sum(axis=1)


@dataclass(frozen=True)
class Heights:
    """The heights' posterior for each ID and shape. With information I, scores s, the prior
    covariance K, and u = s / sqrt(excess I), M = 1 + sqrt(I / excess) K sqrt(I / excess):

        log Bayes factor = -log det M / 2 - degrees / 2 * log((rest + u M^-1 u) / (rest + u u))

    where `rest` is the prior's degrees plus the squares that the shape does not explain.
    """

    likelihood: Likelihood
    covariance: np.ndarray
    noise: NoisePrior

    @cached_property
    def _roots(self) -> np.ndarray:
        return np.sqrt(self.likelihood.information / self.noise.excess)

    @cached_property
    def _standardised(self) -> np.ndarray:
        roots = self._roots
        return self.likelihood.scores / np.where(roots > 0, roots * self.noise.excess, np.inf)

    @cached_property
    def _factor(self) -> torch.Tensor:
        scaled = self._roots[..., None] * self.covariance * self._roots[..., None, :]
        return torch.linalg.cholesky(torch.from_numpy(scaled + np.eye(scaled.shape[-1])))

    def _whitened(self, columns: np.ndarray) -> np.ndarray:
        return torch.linalg.solve_triangular(
            self._factor, torch.from_numpy(columns), upper=False
        ).numpy()

    @cached_property
    def _squares(self) -> tuple[np.ndarray, np.ndarray]:
        """Without a response, and with one."""
        total = (self._standardised**2).sum(axis=2)
        rest = (self.likelihood.squares[:, None] - self.noise.excess * total).clip(0)
        left = (self._whitened(self._standardised[..., None]) ** 2).sum(axis=(2, 3))
        return self.noise.degrees + rest + total, self.noise.degrees + rest + left

    @property
    def degrees(self) -> np.ndarray:
        """(IDs, 1)."""
        return (self.noise.degrees + self.likelihood.degrees)[:, None]

    @cached_property
    def log_bayes_factors(self) -> np.ndarray:
        """(IDs, shapes)."""
        without, responding = self._squares
        log_det = 2 * self._factor.diagonal(dim1=-2, dim2=-1).log().sum(-1).numpy()
        return -log_det / 2 - self.degrees / 2 * np.log(responding / without)

    @property
    def log_fits(self) -> np.ndarray:
        """(IDs, shapes): the log likelihood with a response, up to a constant for each ID."""
        return self.log_bayes_factors - self.degrees / 2 * np.log(self._squares[0])

    @property
    def noise_variance(self) -> np.ndarray:
        """(IDs, shapes)."""
        return self._squares[1] / self.degrees

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean (IDs, shapes, T) and the covariance (IDs, shapes, T, T)."""
        reach = self._whitened(self._roots[..., None] * self.covariance)
        mean = (reach.mT @ self._whitened(self._standardised[..., None]))[..., 0]
        return mean, (self.covariance - reach.mT @ reach) * self.noise_variance[..., None, None]
