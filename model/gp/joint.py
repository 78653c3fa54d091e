"""The joint model: the same tree and fitted values, with two conditions merged into one node."""

from dataclasses import replace

from torch import Tensor

from meltscope.model.gp.forest import Forest, Parameters


def joint_model(
    forest: Forest, parameters: Parameters, contrast: Tensor
) -> tuple[Forest, Parameters]:
    """In each tree, the condition (`contrast` 1) hands its children to the control (-1)."""
    kept = contrast <= 0
    targets = kept.cumsum(0) - 1
    targets[~kept] = targets[contrast < 0]
    top, conditions, children, *rest = forest.parents
    scales = [parameters.scales[0], parameters.scales[1][kept], *parameters.scales[2:]]
    return (
        replace(forest, parents=(top, conditions[kept], targets[children], *rest)),
        replace(parameters, scales=scales),
    )
