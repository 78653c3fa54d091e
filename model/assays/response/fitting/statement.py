"""The model's Gaussian processes, stated in GPyTorch. For one ID, in log2:

    value = level[block] + height(temperature) * shape(dose) + Σ terms + factors + noise

    height ~ GP(0, size² (0.15 + 0.85 RBF))
    term[member] ~ envelope(temperature) GP(0, size[member]² RBF), or a constant of that size

The solver takes each kernel as a few columns B, with B B' the kernel but for its faintest
directions. The levels that are drawn take the kernels themselves.
"""

from functools import lru_cache

import numpy as np
import torch

# Not `gpytorch.kernels` by name: that fails while another thread is importing the package.
from gpytorch import kernels

from meltscope.model.assays.response.fitting.design import Term

_CONSTANT_SHARE = 0.15  # Of a height's variance: the same at every temperature, as abundance is.
_FAINTEST = 0.05  # The variance below which a direction of a curve is left to the noise.
_LEAST_SIZE = 1e-8


def height_kernel(lengthscale: float) -> kernels.Kernel:
    smooth, constant = (
        kernels.ScaleKernel(_smooth(lengthscale)).double(),
        kernels.ConstantKernel().double(),
    )
    smooth.outputscale = 1 - _CONSTANT_SHARE
    constant.constant = torch.tensor(_CONSTANT_SHARE, dtype=torch.float64)
    return constant + smooth


def term_covariance(
    term: Term, sizes: np.ndarray, lengthscale: float, envelope: np.ndarray
) -> np.ndarray:
    """(samples, samples)"""
    kernel: kernels.Kernel = kernels.IndexKernel(len(sizes), rank=0, active_dims=[1]).double()
    kernel.var = torch.from_numpy(sizes.clip(_LEAST_SIZE) ** 2)
    if term.positions is None:
        return evaluated(kernel, np.zeros(len(term.members)), term.members)
    scaled = kernels.LinearKernel(active_dims=[2]).double()
    scaled.variance = torch.ones(1, dtype=torch.float64)
    return evaluated(kernel * _smooth(lengthscale) * scaled, term.positions, term.members, envelope)


def term_columns(
    term: Term, sizes: np.ndarray, lengthscale: float, envelope: np.ndarray
) -> np.ndarray:
    """(samples, members, terms of a curve)"""
    scaled = np.diag(sizes)[term.members][:, :, None]
    if term.positions is None:
        return scaled
    distinct, places = np.unique(term.positions, return_inverse=True)
    curves = envelope[:, None] * _basis(tuple(distinct), lengthscale, is_height=False)[places]
    return scaled * curves[:, None]


def height_columns(temperatures: np.ndarray, lengthscale: float) -> np.ndarray:
    """(temperatures, terms of a curve)"""
    return _basis(tuple(np.nan_to_num(temperatures)), lengthscale, is_height=True)


def evaluated(kernel: kernels.Kernel, *inputs: np.ndarray) -> np.ndarray:
    return kernel(torch.tensor(np.column_stack(inputs).astype(float))).to_dense().detach().numpy()


def _smooth(lengthscale: float) -> kernels.Kernel:
    kernel = kernels.RBFKernel(active_dims=[0]).double()
    kernel.lengthscale = lengthscale
    return kernel


@lru_cache(maxsize=64)
def _basis(positions: tuple[float, ...], lengthscale: float, is_height: bool) -> np.ndarray:
    """The strongest direction comes last."""
    kernel = height_kernel(lengthscale) if is_height else _smooth(lengthscale)
    variances, directions = np.linalg.eigh(evaluated(kernel, np.array(positions)))
    kept = variances > _FAINTEST
    return directions[:, kept] * np.sqrt(variances[kept])
