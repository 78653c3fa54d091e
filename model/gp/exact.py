"""The model as GPyTorch states it. The batched solver is tested against this."""

import gpytorch
import torch
from torch import Tensor

from meltscope.model.gp.forest import Forest, Parameters


class LevelKernel(gpytorch.kernels.Kernel):
    """s_v k(t, t') where both inputs lie under the same node v of one level, otherwise zero."""

    def __init__(self, column: int, scales: Tensor, shape: gpytorch.kernels.RBFKernel) -> None:
        super().__init__()
        self.column, self.shape = column, shape
        self.output_scales = torch.nn.Parameter(scales.clone())

    def forward(self, left: Tensor, right: Tensor, diag: bool = False, **_: object) -> Tensor:
        nodes, others = left[..., self.column].long(), right[..., self.column].long()
        scales = self.output_scales[nodes] * (nodes >= 0)
        shape = self.shape.forward(left[..., :1], right[..., :1], diag=diag)
        if diag:
            return scales * (nodes == others) * shape
        return scales[..., None] * (nodes[..., None] == others[..., None, :]) * shape


class HierarchicalGP(gpytorch.models.ExactGP):
    """One fitted ID. An input row is a temperature, then the node's number on each level.

    Give -1 for the levels below a node to get that node's curve: (50, 0, 1, -1) is the second
    condition at 50 °C. Nodes are numbered from zero across their whole level.
    """

    def __init__(self, forest: Forest, parameters: Parameters) -> None:
        leaves, columns = forest.observed.nonzero(as_tuple=True)
        paths = [nodes[leaves].double() for nodes in forest.ancestors]
        inputs = torch.stack([forest.temperatures[0, columns], *paths], dim=1)
        positive = gpytorch.constraints.Positive()
        likelihood = gpytorch.likelihoods.GaussianLikelihood(noise_constraint=positive).double()
        super().__init__(inputs, forest.values[leaves, columns], likelihood)
        likelihood.noise = parameters.noise

        inner, leaf = (gpytorch.kernels.RBFKernel().double() for _ in range(2))
        inner.lengthscale, leaf.lengthscale = parameters.lengthscales[0]
        shapes = [inner] * (forest.depth - 1) + [leaf]
        levels = enumerate(zip(parameters.scales, shapes, strict=True))
        self.covar_module = gpytorch.kernels.AdditiveKernel(
            *(LevelKernel(level + 1, scales, shape) for level, (scales, shape) in levels)
        )

    def forward(self, inputs: Tensor) -> gpytorch.distributions.MultivariateNormal:
        mean = torch.zeros_like(inputs[..., 0])
        return gpytorch.distributions.MultivariateNormal(mean, self.covar_module(inputs))
