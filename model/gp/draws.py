"""Values drawn from a fitted model, to see what chance alone gives."""

import numpy as np
import torch
from torch import Tensor

from meltscope.model.gp.blocks import FullBlocks, ShapeTerms
from meltscope.model.gp.forest import Forest, Parameters

_JITTER = 1e-10  # Of a node's largest variance.


def draw(
    forest: Forest,
    parameters: Parameters,
    generators: list[np.random.Generator],
    count: int,
    terms: ShapeTerms | None = None,
) -> Tensor:
    """(count, leaves, T), with each tree's own gaps and generator."""
    sizes, blocks = forest.trees[-1].bincount().tolist(), FullBlocks(forest, parameters, terms)
    shape = (forest.depth + 1, forest.values.shape[1])
    pairs = zip(generators, sizes, strict=True)
    numbers = np.hstack([random.standard_normal((count, size, *shape)) for random, size in pairs])
    normal = torch.tensor(numbers, device=forest.values.device).transpose(0, 1)
    values = normal[:, :, -1] @ blocks.noise(parameters.noise[forest.trees[-1]]).sqrt()
    for level, scales in enumerate(parameters.scales):
        covariances = blocks.add_kernel(scales.new_zeros(()), scales, level)
        variances = covariances.diagonal(dim1=1, dim2=2)
        variances += _JITTER * variances.amax(1, keepdim=True) + torch.finfo(scales.dtype).tiny
        own = normal[forest.first_leaves[level], :, level] @ torch.linalg.cholesky(covariances).mT
        values += own[forest.ancestors[level]]
    return (values.transpose(0, 1) + (terms.mean if terms else 0)) * forest.observed
