"""Each ID's prior mean: one sigmoid, of which each of its conditions is a shifted, resized copy.

    m(t) = bottom + (top - bottom) / (1 + exp((t - midpoint) / width))

It says how a curve goes on where nothing was measured, where a shift would show, and where the
signal is faint. Whatever else the curves do is left to the Gaussian processes.
"""

import math

import torch
from torch import Tensor

from meltscope.model.gp.forest import Forest

SIGMOID_COLUMNS = ("sigmoid_top", "sigmoid_bottom", "sigmoid_midpoint", "sigmoid_log_width")
SHIFT_COLUMN = "sigmoid_shift"
_USUAL_LOG_WIDTH = math.log(2.3)  # °C
_SPREADS = (0.6, 0.3, 6.0, 0.3)  # Of an ID's four values about the typical ones.
_NODE_SPREADS = (4.0, 0.2)  # Of a condition's shift and of its growth.
_LONGEST_STEPS = (1.0, 1.0, 3.0, 0.3, 3.0, 0.3)  # Of all six.
_MISFIT = 0.08  # The SD of a curve about its sigmoid, where the signal is faint.
_ROUNDS = 12


def sigmoid(values: Tensor, temperatures: Tensor) -> Tensor:
    """values: (..., 4) as in SIGMOID_COLUMNS. temperatures: (..., M)."""
    top, bottom, midpoint, log_width = values[..., None].unbind(-2)
    soluble = (midpoint - temperatures).div_(log_width.exp()).sigmoid_()
    return torch.addcmul(bottom, top - bottom, soluble)


def shifted(values: Tensor, shifts: Tensor) -> Tensor:
    return values + shifts[..., None] * values.new_tensor([0, 0, 1, 0])


def first_guess(forest: Forest) -> Tensor:
    """(trees, 4): from the extremes of the median curve, and where it is halfway between."""
    median, seen, temperatures = forest.median_curves(0), forest.seen[0], forest.temperatures
    top, bottom = median.where(seen, -torch.inf).amax(1), median.where(seen, torch.inf).amin(1)
    height = ((median - bottom[:, None]) / (top - bottom)[:, None]).nan_to_num()
    halfway = ((height * (1 - height)).square() + 1e-4) * seen
    midpoint = (halfway * temperatures).sum(1) / halfway.sum(1)
    return torch.stack([top, bottom, midpoint, torch.full_like(top, _USUAL_LOG_WIDTH)], dim=1)


def fit_sigmoids(forest: Forest, typical: Tensor, logged: bool) -> tuple[Tensor, Tensor]:
    """Each tree's sigmoid (trees, 4) and each condition's shift, at their posterior mode.

    Gauss-Newton steps, in which each condition's own two values are eliminated first (a Schur
    complement). The conditions are the nodes below the root; the values are of order one.
    """
    medians, trees = forest.median_curves(1).nan_to_num(), forest.trees[1]
    precision, node_precision = (typical.new_tensor(x) ** -2 for x in (_SPREADS, _NODE_SPREADS))
    longest = typical.new_tensor(_LONGEST_STEPS)
    values, own = first_guess(forest), medians.new_zeros(len(trees), 2)
    for _ in range(_ROUNDS):
        curves, slopes = _curves_and_slopes(values[trees], own, forest.temperatures[trees], logged)
        variances = _MISFIT**2 * (1.0 if logged else 1 + curves.square())
        weighted = (slopes * (forest.seen[1] / variances)[:, :, None]).mT
        # The normal equations, with their right-hand side as a seventh column.
        normal = weighted @ torch.cat([slopes, (medians - curves)[:, :, None]], dim=2)
        normal[:, 4:, 6] -= node_precision * own
        solved = torch.linalg.solve_ex(normal[:, 4:, 4:6] + node_precision.diag(), normal[:, 4:])[0]
        shared = forest.sum_children(normal[:, :4] - normal[:, :4, 4:6] @ solved, 1)
        pull = shared[:, :, 6] + precision * (typical - values)
        step = torch.linalg.solve_ex(shared[:, :, :4] + precision.diag(), pull)[0]
        own_step = solved[:, :, 6] - (solved[:, :, :4] @ step[trees, :, None])[:, :, 0]
        values, own = values + _at_most(step, longest[:4]), own + _at_most(own_step, longest[4:])
    return values, own[:, 0]


def _curves_and_slopes(
    values: Tensor, own: Tensor, temperatures: Tensor, logged: bool
) -> tuple[Tensor, Tensor]:
    """(nodes, T), and (nodes, T, 6) by the sigmoid's values, the shift and the growth."""
    top, bottom, midpoint, log_width, shift, growth = torch.cat([values, own], 1)[..., None].unbind(
        1
    )
    ahead = (midpoint + shift - temperatures) / log_width.exp()
    soluble = torch.sigmoid(ahead)
    curves = bottom + (top - bottom) * soluble
    steepness = (top - bottom) * soluble * (1 - soluble)
    by_shift = steepness / log_width.exp()
    slopes = torch.stack([soluble, 1 - soluble, by_shift, -steepness * ahead, by_shift], 2)
    if logged:
        return curves + growth, torch.cat([slopes, torch.ones_like(curves)[:, :, None]], 2)
    return curves * growth.exp(), torch.cat([slopes, curves[:, :, None]], 2) * growth.exp()[:, None]


def _at_most(steps: Tensor, longest: Tensor) -> Tensor:
    return steps / (steps / longest).abs().amax(1, keepdim=True).clamp(min=1)
