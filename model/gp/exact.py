"""One fitted ID as a GPyTorch ExactGP. The batched solver is tested against it."""

from typing import Any

import gpytorch
import torch
from torch import Tensor

from meltscope.model.gp.forest import Parameters
from meltscope.model.gp.posterior import Posterior
from meltscope.model.gp.statement import NodeKernel, SigmoidMean, StudentTPrior, prior_table


class LevelKernel(gpytorch.kernels.Kernel):
    """A node's covariance where both inputs lie under that node of one level, otherwise zero."""

    def __init__(self, column: int, nodes: NodeKernel) -> None:
        super().__init__()
        self.column, self.nodes = column, nodes

    def forward(self, left: Tensor, right: Tensor, diag: bool = False, **_: Any) -> Tensor:
        nodes, others = left[:, self.column].long(), right[:, self.column].long()
        (t, at_t), (u, at_u) = (x[:, 0].unique(return_inverse=True) for x in (left, right))
        covariances = self.nodes.forward(t[None, :, None], u[None, :, None])
        if not diag:
            nodes, at_t = nodes[:, None], at_t[:, None]
        return covariances[nodes, at_t, at_u] * ((nodes == others) & (nodes >= 0))


class HierarchicalGP(gpytorch.models.ExactGP):
    """An input row is a temperature, then the node's number on each level.

    Give -1 for the levels below a node to get that node's curve: (50, 0, 1, -1) is the second
    condition at 50 °C. Nodes are numbered from zero across their whole level.
    """

    def __init__(self, posterior: Posterior) -> None:
        forest, fitted, shapes = posterior.forest, posterior.parameters, posterior.shapes
        leaves, columns = forest.observed.nonzero(as_tuple=True)
        paths = [nodes[leaves].double() for nodes in forest.ancestors]
        inputs = torch.stack([forest.temperatures[0, columns], *paths], dim=1)
        noises = posterior.blocks.noise(fitted.noise[forest.trees[-1]])[leaves, columns, columns]
        with gpytorch.settings.min_fixed_noise(double_value=0.0):
            likelihood = gpytorch.likelihoods.FixedNoiseGaussianLikelihood(noises)
        super().__init__(inputs, forest.values[leaves, columns], likelihood)

        self.lengthscales = torch.nn.Parameter(fitted.lengthscales.clone())
        self.output_scales = torch.nn.ParameterList(scales.clone() for scales in fitted.scales)
        self.register_buffer("noise_variance", fitted.noise)
        self._forest, self._shapes = forest, shapes
        self.mean_module = SigmoidMean(shapes.trees) if shapes else gpytorch.means.ZeroMean()
        if shapes and posterior.priors:
            self._register_priors(prior_table(posterior.priors, forest.depth), shapes.trees.units)

    @property
    def covar_module(self) -> gpytorch.kernels.Kernel:
        """Made anew from the parameters, so that it follows them if they are trained further."""
        parameters = Parameters(self.lengthscales, self.noise_variance, list(self.output_scales))
        return gpytorch.kernels.AdditiveKernel(
            *(
                LevelKernel(level + 1, NodeKernel(self._forest, parameters, self._shapes, level))
                for level in range(self._forest.depth)
            )
        )

    def forward(self, inputs: Tensor) -> gpytorch.distributions.MultivariateNormal:
        mean = self.mean_module(inputs[None, :, :1])[0]
        return gpytorch.distributions.MultivariateNormal(mean, self.covar_module(inputs))

    def _register_priors(self, table: Tensor, unit: Tensor) -> None:
        """Each is on the log of a value, as `prior_table` has it."""
        lengthscale, noise, *levels = (StudentTPrior(*row) for row in table)
        self.register_prior("lengthscale_prior", lengthscale, lambda m: m.lengthscales.log())
        self.register_prior("noise_prior", noise, lambda m: (m.noise_variance / unit**2).log())
        for level, prior in enumerate(levels):
            over = self.noise_variance if level else unit**2

            def logs(model: HierarchicalGP, level: int = level, over: Tensor = over) -> Tensor:
                scales = model.output_scales[level]
                return (scales[scales > 0] / over).log()

            self.register_prior(f"output_scale_prior_{level}", prior, logs)
