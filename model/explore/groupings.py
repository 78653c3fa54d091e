"""Which conditions share one protein's curve?

A grouping is the fitted tree with each group's conditions merged into one node.
"""

import random
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import torch
from scipy.linalg.lapack import dposv

from meltscope.model.assays.melting.fitting import FittedCurves
from meltscope.model.assays.melting.protein.protein import MeltingProtein, Within
from meltscope.model.assays.protein import Protein
from meltscope.model.core.errors import InputError
from meltscope.model.explore.partitions import (
    MOST_ENUMERATED,
    Partition,
    enumerated,
    log_prior,
    members,
    together,
    walk,
)
from meltscope.model.gp.batching import CurveBatch
from meltscope.model.gp.posterior import Posterior

MOST_CONDITIONS = 60
MOVES = 20_000  # In each of two walks.
_TEST = ["condition", "control", "statistic"]
_WARM_UP = 2_000
_TRACE_EVERY = 50


@dataclass(frozen=True)
class Groupings:
    """ranking: groups (a tuple of tuples of conditions), probability, and log_marginal_likelihood
        above that of one curve for all; the most probable first.
    together: conditions by conditions, the probability that the two share a curve.
    trace: walk, move and score (log likelihood plus log prior); empty if all were enumerated.
    walks_differ: the largest gap between the two walks' pair probabilities; else zero.
    """

    ranking: pd.DataFrame
    together: pd.DataFrame
    trace: pd.DataFrame
    walks_differ: float = 0.0

    @property
    def best(self) -> tuple[tuple[str, ...], ...]:
        return tuple(self.ranking["groups"].iloc[0])


def groupings(protein: Protein, within: Within = None, *, search: bool = False) -> Groupings:
    """All groupings up to seven conditions. Beyond, or with `search`, a Monte Carlo estimate."""
    if not isinstance(protein, MeltingProtein):
        raise InputError("Grouping takes one protein of a melting experiment.")
    fitted = protein.compared(within)
    names = fitted.curves.labels["condition"].astype(str).unique().tolist()
    if not 2 <= len(names) <= MOST_CONDITIONS:
        raise InputError(
            f"Grouping takes 2 to {MOST_CONDITIONS} conditions, and {protein.id} has {len(names)}."
        )
    likelihood, count = _Likelihood(fitted), len(names)
    score = cache(lambda partition: likelihood(partition) + log_prior(partition))
    merged = frozenset({2**count - 1})
    trace, differ = pd.DataFrame(columns=["walk", "move", "score"]), 0.0
    if search or count > MOST_ENUMERATED:
        generator = random.Random(protein.options.seed)
        starts = {"all together": merged, "all apart": frozenset(1 << at for at in range(count))}
        walks = {name: walk(score, start, MOVES, generator) for name, start in starts.items()}
        first, second = (Counter(visited[_WARM_UP:]) for visited in walks.values())
        weights: dict[Partition, float] = dict(first + second)
        differ = float(abs(together(first, count) - together(second, count)).max())
        rows = [
            (name, move, score(visited[move]) - likelihood(merged))
            for name, visited in walks.items()
            for move in range(0, MOVES, _TRACE_EVERY)
        ]
        trace = pd.DataFrame(rows, columns=trace.columns)
    else:
        weights = enumerated(score, count)
    for condition, control, statistic in protein.hits(within)[_TEST].to_numpy():
        if learned := fitted.learned.comparison((condition, control)):
            pair = 1 << names.index(condition) | 1 << names.index(control)
            weights = _parted(weights, pair, learned.probability_of_no_effect(statistic))
    ranked = sorted(weights, key=lambda each: (weights[each], score(each)), reverse=True)
    total = sum(weights.values())
    ranking = {
        "groups": [
            tuple(tuple(names[at] for at in own) for own in sorted(map(members, each)))
            for each in ranked
        ],
        "probability": [weights[each] / total for each in ranked],
        "log_marginal_likelihood": [
            score(each) - log_prior(each) - likelihood(merged) for each in ranked
        ],
    }
    shared = pd.DataFrame(together(weights, count), names, names)
    return Groupings(pd.DataFrame(ranking), shared, trace, differ)


def _parted(weights: dict[Partition, float], pair: int, most: float) -> dict[Partition, float]:
    """Two conditions share a curve with at most the probability that their test gives to that.

    The test has learned how large real shifts are, so it sees small ones that the curves' wide
    prior leaves in doubt. The other groupings keep their proportions.
    """
    joining = {each for each in weights if any(group & pair == pair for group in each)}
    joined = sum(weights[each] for each in joining)
    apart = sum(weights.values()) - joined
    if apart == 0 or joined <= most * (joined + apart):
        return weights
    factor = most / (1 - most) * apart / joined
    return weights | {each: weights[each] * factor for each in joining}


class _Likelihood:
    """The log marginal likelihood of a grouping, up to a constant.

    The solver's upward messages say what each condition's data hold about its curve, as a precision
    J and a pull h. A node that adds the covariance R R^T contributes, with M = I + R^T J R,

        (h^T R M^-1 R^T h - log det M) / 2,   and passes on   [J, h] - J R M^-1 R^T [J, h]

    Each group is worked out once, so a grouping costs one small solve, at the root.
    """

    def __init__(self, fitted: FittedCurves) -> None:
        curves = fitted.method.open_to_grouping(fitted.curves)
        posterior = Posterior.of(CurveBatch.of(curves), fitted.priors)
        forest, below = posterior.forest, posterior.messages[2]
        message = torch.cat([below.precision, below.precision @ below.estimate[:, :, None]], dim=2)
        self._conditions = forest.sum_children(message, 2).numpy()
        self._root, self._group = (
            _square_root(posterior.measured_covariance(level).mean(0).numpy()) for level in (0, 1)
        )
        self._groups: dict[int, tuple[float, np.ndarray]] = {}

    def __call__(self, partition: Partition) -> float:
        for group in partition:
            if group not in self._groups:
                self._groups[group] = _node(self._conditions[members(group)].sum(0), self._group)
        terms, messages = zip(*(self._groups[group] for group in partition), strict=True)
        return sum(terms) + _node(np.add.reduce(messages), self._root)[0]


def _node(message: np.ndarray, root: np.ndarray) -> tuple[float, np.ndarray]:
    seen = root.T @ message
    factor, solved, _ = dposv(np.eye(len(root)) + seen[:, :-1] @ root, seen)
    term = seen[:, -1] @ solved[:, -1] / 2 - np.log(factor.diagonal()).sum()
    return float(term), message - seen[:, :-1].T @ solved


def _square_root(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(values.clip(0))
