"""Limited-memory BFGS on many independent problems at once, one evaluation of each per round."""

from typing import Protocol, Self

import torch
from torch import Tensor

MEMORY = 8
MAX_ROUNDS = 300
TOLERANCE = 2e-4
LONGEST_STEP = 2.0


class Problems(Protocol):
    """Points are (coordinates, problems), so that arithmetic runs along the long axis."""

    @property
    def curvature(self) -> Tensor:
        """A rough diagonal of the Hessian."""

    def nearest(self, points: Tensor) -> Tensor:
        """The closest points that can be evaluated."""

    def evaluate(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The loss and its gradient."""

    def take(self, chosen: Tensor) -> Self: ...


def minimise(
    problems: Problems, start: Tensor, tolerance: float = TOLERANCE
) -> tuple[Tensor, Tensor]:
    """Each problem's best point and loss. No problem's path depends on any other's.

    A step that fails is not wasted on a line search: it still teaches the curvature, and the
    next step is shorter.
    """
    point = problems.nearest(start)
    loss, gradient = problems.evaluate(point)
    best_point, best_loss = point.clone(), loss.clone()
    positions = torch.arange(len(loss), device=loss.device)
    active, reach = loss.isfinite(), torch.full_like(loss, LONGEST_STEP / 2)
    history: list[tuple[Tensor, Tensor, Tensor]] = []
    for _ in range(MAX_ROUNDS):
        step = _direction(gradient, history, problems.curvature)
        length = step.abs().amax(0)
        active &= (-(step * gradient).sum(0) > tolerance) & (reach > tolerance)
        if active.sum() <= 0.85 * len(active):
            best_point[:, positions], best_loss[positions] = point, loss
            kept = active.nonzero()[:, 0]
            if not len(kept):
                break
            problems = problems.take(kept)
            state = (positions, point, loss, gradient, step, length, reach, active)
            positions, point, loss, gradient, step, length, reach, active = _columns(state, kept)
            history = [(*_columns(pair, kept),) for pair in history]  # type: ignore[misc]

        trial = problems.nearest(point + step * (reach / length).clamp(max=1).nan_to_num())
        trial_loss, trial_gradient = problems.evaluate(trial)
        moved, change = trial - point, (trial_gradient - gradient).nan_to_num(0, 0, 0)
        bend = (moved * change).sum(0)
        history = [*history[1 - MEMORY :], (moved, change, torch.where(bend > 1e-10, 1 / bend, 0))]

        better = active & (trial_loss < loss)
        point, gradient = trial.where(better, point), trial_gradient.where(better, gradient)
        loss = trial_loss.where(better, loss)
        reach = torch.where(better, (2 * reach).clamp(max=LONGEST_STEP), length.minimum(reach) / 3)
    best_point[:, positions], best_loss[positions] = point, loss
    return best_point, best_loss


def _columns(tensors: tuple[Tensor, ...], kept: Tensor) -> list[Tensor]:
    return [x.gather(-1, kept.expand(*x.shape[:-1], -1)) for x in tensors]


def _direction(
    gradient: Tensor, history: list[tuple[Tensor, Tensor, Tensor]], curvature: Tensor
) -> Tensor:
    """The two-loop recursion. A pair whose weight is zero has no effect."""
    direction, shares = -gradient, []
    for moved, change, weight in reversed(history):
        shares.append((moved * direction).sum(0).mul_(weight))
        direction.addcmul_(change, shares[-1], value=-1)
    direction /= curvature
    for moved, change, weight in history:
        direction.addcmul_(moved, shares.pop() - (change * direction).sum(0).mul_(weight))
    return direction
