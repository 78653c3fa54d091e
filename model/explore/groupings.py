"""Which conditions share one protein's curve?

A grouping is the fitted tree with each group's conditions merged into one node. An ID's own
output-scale for conditions is zero when nothing differs, and all groupings would then tie. So
the nodes get at least the output-scale of a typical real shift.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.linalg.lapack import dposv
from scipy.special import softmax
from scipy.stats import trim_mean

from meltscope.model.core.curves import Curves
from meltscope.model.core.errors import InputError
from meltscope.model.explore.partitions import Partition, every_partition, log_prior, members, walk
from meltscope.model.explore.protein import Protein, Within
from meltscope.model.gp.batching import CurveBatch
from meltscope.model.gp.blocks import rbf
from meltscope.model.gp.posterior import Posterior
from meltscope.model.melting.effects import TYPICAL_SHIFT

MOST_ENUMERATED = 7
MOST_CONDITIONS = 60
MOVES = 20_000  # In each of two walks.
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
    curves = protein.compared_curves(within)
    names = curves.labels["condition"].astype(str).unique().tolist()
    if not 2 <= len(names) <= MOST_CONDITIONS:
        raise InputError(
            f"Grouping takes 2 to {MOST_CONDITIONS} conditions, and {protein.id} has {len(names)}."
        )
    likelihood, count = _Likelihood(curves), len(names)
    score = cache(lambda partition: likelihood(partition) + log_prior(partition))
    merged = frozenset({2**count - 1})
    trace, differ = pd.DataFrame(columns=["walk", "move", "score"]), 0.0
    if search or count > MOST_ENUMERATED:
        generator = random.Random(protein.options.seed)
        starts = {"all together": merged, "all apart": frozenset(1 << at for at in range(count))}
        walks = {name: walk(score, start, MOVES, generator) for name, start in starts.items()}
        first, second = (Counter(visited[_WARM_UP:]) for visited in walks.values())
        weights: dict[Partition, float] = dict(first + second)
        differ = float(abs(_together(first, count) - _together(second, count)).max())
        rows = [
            (name, move, score(visited[move]) - likelihood(merged))
            for name, visited in walks.items()
            for move in range(0, MOVES, _TRACE_EVERY)
        ]
        trace = pd.DataFrame(rows, columns=trace.columns)
    else:
        every = list(every_partition(count))
        weights = dict(zip(every, softmax([score(each) for each in every]), strict=True))
    ranked, total = sorted(weights, key=score, reverse=True), sum(weights.values())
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
    together = pd.DataFrame(_together(weights, count), names, names)
    return Groupings(pd.DataFrame(ranking), together, trace, differ)


def replicate_scales(curves: Curves) -> pd.Series:
    """The fitted output-scales, kept from two extremes. An outlier's stays large.

    When one of many conditions shifts, the fit may blame each of its replicates instead, so none
    may exceed three times the mean squared gap to its siblings. And a scale fitted to one curve is
    often zero, which would part conditions over any wobble, so each is at least twice the typical.
    """
    values = pd.DataFrame(curves.values)
    by_parent = values.groupby(curves.groups(*curves.levels[:-1]))
    siblings = (by_parent.transform("sum") - values) / (by_parent.transform("count") - 1)
    gaps = ((values - siblings) ** 2).mean(axis=1)
    own = pd.Series(curves["output_scale_replicate"]).clip(upper=3 * gaps)
    return own.clip(lower=2 * trim_mean(own, 0.1))


def _together(weights: Mapping[Partition, float], count: int) -> np.ndarray:
    groups: dict[int, float] = defaultdict(float)
    for partition, weight in weights.items():
        for group in partition:
            groups[group] += weight
    inside = np.array(list(groups))[:, None] >> np.arange(count) & 1
    return (inside.T * list(groups.values())) @ inside / sum(weights.values())


class _Likelihood:
    """The log marginal likelihood of a grouping, up to a constant.

    The solver's upward messages say what each condition's data hold about its curve, as a precision
    J and a pull h. In coordinates where the kernel is the identity, a node of output-scale s adds
    (s h^T M^-1 h - log det M) / 2 with M = I + s J, and passes on M^-1 [J, h]. Each group is
    worked out once, so a grouping costs one small solve, at the root.
    """

    def __init__(self, curves: Curves) -> None:
        batch = CurveBatch.of(
            curves.with_attributes(output_scale_replicate=replicate_scales(curves))
        )
        forest, parameters = batch.forest, batch.parameters
        below = Posterior(forest, parameters).messages[2]
        precision = forest.sum_children(below.precision, 2).numpy()
        pull = forest.sum_children(below.precision @ below.estimate[:, :, None], 2).numpy()
        kernel = rbf(forest.temperatures, forest.temperatures, parameters.lengthscale(0))
        values, vectors = np.linalg.eigh(kernel[0].numpy())
        root = vectors * np.sqrt(values.clip(0))
        self._conditions = root.T @ np.concatenate([precision @ root, pull], axis=2)
        typical = TYPICAL_SHIFT * curves["unit"][0] ** 2
        self._top = float(parameters.scales[0])
        self._shift = max(typical, float(parameters.scales[1].mean()))
        self._identity = np.eye(len(root))
        self._groups: dict[int, tuple[float, np.ndarray]] = {}

    def __call__(self, partition: Partition) -> float:
        for group in partition:
            if group not in self._groups:
                self._groups[group] = self._node(
                    self._conditions[members(group)].sum(0), self._shift
                )
        terms, messages = zip(*(self._groups[group] for group in partition), strict=True)
        return sum(terms) + self._node(np.add.reduce(messages), self._top)[0]

    def _node(self, message: np.ndarray, scale: float) -> tuple[float, np.ndarray]:
        factor, passed, _ = dposv(self._identity + scale * message[:, :-1], message)
        term = scale * message[:, -1] @ passed[:, -1] / 2 - np.log(factor.diagonal()).sum()
        return float(term), passed
