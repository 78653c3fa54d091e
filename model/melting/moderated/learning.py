"""Learn the prior by expectation maximisation, with moved and unmoved IDs in one mixture."""

from collections import deque
from dataclasses import replace

import numpy as np

from meltscope.model.compute.batches import Arrays
from meltscope.model.melting.moderated.contrasts import BANDS, STRAYS
from meltscope.model.melting.moderated.directions import Projections
from meltscope.model.melting.moderated.prior import GRID, SHAPES, SHIFTS, Likelihoods, Prior

IDS_PER_CLASS, MOST_CLASSES = 150, 6
NARROWEST = 0.45  # A class must span several points of the grid.
GROUP_CURVES = 1500
STEPS = 60
_STRAY_ODDS = 1 / STRAYS**1.3
# The broad prior, which rules where IDs are few: it counts as this many IDs.
_BROAD_IDS = 4
_BROAD_SPREAD = 1.5  # The SD of the log variances.


def learn_prior(
    data: Projections, typical: np.ndarray, day_ratios: np.ndarray, may_stray: bool
) -> Prior:
    """A step renews the counts of one group of tests. Early steps use the latest groups alone,
    which gets far with little work; the last passes use them all."""
    prior = _first_guess(len(data.index), typical, day_ratios, may_stray)
    count = min(len(data.index), len(data.values) // GROUP_CURVES + 1)
    numbers = np.arange(len(data.index))
    groups = [Likelihoods(data.take(numbers[first::count]), prior) for first in range(count)]
    step = 0
    for kept, steps in ((min(count, 3), STEPS // 2), (count, max(STEPS // 2, 2 * count))):
        latest: deque[Arrays] = deque(maxlen=kept)
        for _ in range(steps):
            latest.append(_counts(prior, groups[step % count]))
            step += 1
            if len(latest) >= min(kept, 3):
                prior = _fitted(
                    prior, {name: np.sum([x[name] for x in latest], axis=0) for name in latest[0]}
                )
    return prior


def _first_guess(tests: int, typical: np.ndarray, day_ratios: np.ndarray, may_stray: bool) -> Prior:
    classes = int(np.clip(tests // IDS_PER_CLASS, 1, MOST_CLASSES))
    return Prior(
        typical=typical,
        day_ratios=day_ratios,
        classes=_shares(np.zeros(classes)),
        centres=np.tile(np.linspace(-2.5, 2, classes + 2)[1:-1], (BANDS, 1)),
        spreads=np.ones((BANDS, classes)),
        strays=_STRAY_ODDS if may_stray else _STRAY_ODDS[:1],
        excess=np.tile([0.65, 0.05, 0.3], (BANDS, 1)),
        moved=np.array(0.02),
        shifts=_shares(np.zeros(len(SHIFTS))),
        shapes=_shares(np.zeros((BANDS - 1, len(SHAPES)))),
    )


def _counts(prior: Prior, group: Likelihoods) -> Arrays:
    """How many tests are expected in each class, variance, case and kind of stray."""
    tests = group.index.tests
    by_class, joint = group.joint(prior)
    joint *= np.array([1 - prior.moved, prior.moved])[:, None, None, None]
    joint /= np.bincount(tests, joint.sum(axis=(0, 2, 3)))[tests, None, None]
    shares = joint.reshape(2, -1, len(prior.classes))

    def by_case(kind: int, band: int) -> np.ndarray:
        """(cases, GRID, classes)."""
        weights = (shares[kind] / by_class[kind][band]).clip(1e-9).astype(np.float32)
        expected = group.cases[kind][band].mT @ weights
        return expected * prior.cases[kind][band][:, None, None] * prior.variances[band]

    unmoved = np.array([by_case(0, band) for band in range(BANDS)], dtype=float)
    shifts, *shapes = (by_case(1, band).sum(axis=(1, 2), dtype=float) for band in range(BANDS))
    return {
        "variances": unmoved.sum(axis=1),
        "excess": unmoved.sum(axis=(2, 3)),
        "strays": joint[0].sum(axis=(0, 2)),
        "sizes": np.array([len(group.index), len(tests)]),
        "shifts": shifts,
        "shapes": np.array(shapes),
    }


def _fitted(prior: Prior, counts: Arrays) -> Prior:
    """Every count gets a little from a broad guess, so that nothing becomes impossible."""
    on_grid, (tests, curves) = counts["variances"], counts["sizes"]
    members = on_grid.sum(axis=1) + _BROAD_IDS / len(prior.classes)
    centres = GRID @ on_grid / members
    squares = ((GRID[:, None] - centres[:, None]) ** 2 * on_grid).sum(axis=1)
    squares += _BROAD_IDS / len(prior.classes) * _BROAD_SPREAD**2
    strays = counts["strays"] + 10 * _STRAY_ODDS[: len(prior.strays)]
    return replace(
        prior,
        classes=_shares(on_grid[0].sum(axis=0)),
        centres=centres,
        spreads=np.sqrt(squares / members).clip(NARROWEST),
        strays=strays / strays[0] * tests / curves,
        excess=_shares(counts["excess"] + [20, 0, 10]),
        moved=(counts["shifts"].sum() + 1) / (tests + 20),
        shifts=_shares(counts["shifts"]),
        shapes=_shares(counts["shapes"]),
    )


def _shares(counts: np.ndarray) -> np.ndarray:
    return (counts + 1) / (counts + 1).sum(axis=-1, keepdims=True)
