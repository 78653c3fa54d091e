"""How well a tree predicts proteins that it has not seen, and how stable its rules are."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from meltscope.model.biology.rules.boosting import Rule, grow, overlap, scores
from meltscope.model.biology.rules.features import Features

FOLDS = 5
SHUFFLES = 19  # A tree that beats them all has p = 0.05.
# With many proteins, a tree beats every shuffle long before it tells a hit from the rest.
_LEAST_GAIN_IN_AUC = 0.1
_REPEATS = 3
_SAME_RULE = 0.6


@dataclass(frozen=True)
class ScoredTree:
    """stability: for each rule, the share of the trees of subsets that have one like it."""

    rules: list[Rule]
    stability: list[float]
    held_out_auc: float
    shuffled_aucs: list[float]

    @property
    def has_learned(self) -> bool:
        if not self.rules:
            return False
        by_chance = max(0.5, float(np.mean(self.shuffled_aucs)))
        return self.held_out_auc > max(by_chance + _LEAST_GAIN_IN_AUC, *self.shuffled_aucs)


def scored_tree(features: Features, labels: np.ndarray, seed: int = 0) -> ScoredTree:
    random = np.random.default_rng(seed)
    if not (rules := grow(features, labels)):
        return ScoredTree([], [], np.nan, [])
    folds = [fold for _ in range(_REPEATS) for fold in _folds(features, labels, random)]
    # A protein keeps its labels together, so that knowing the comparison is no achievement.
    shuffled = [
        float(np.mean([auc for _, auc in _folds(features, random.permutation(labels), random)]))
        for _ in range(SHUFFLES)
    ]
    stability = [float(np.mean([_has(tree, rule, labels) for tree, _ in folds])) for rule in rules]
    return ScoredTree(rules, stability, float(np.mean([auc for _, auc in folds])), shuffled)


def _folds(
    features: Features, labels: np.ndarray, random: np.random.Generator
) -> Iterator[tuple[list[Rule], float]]:
    """Each fold's tree and its held-out AUC. Proteins are dealt out whole, each kind in turn."""
    order = np.lexsort([random.random(len(labels)), (labels < 0).any(1), (labels > 0).any(1)])
    folds = (order.argsort() % FOLDS)[:, None]
    for fold in range(FOLDS):
        tree = grow(features, labels * (folds != fold))
        held_out = labels * (folds == fold)
        yield tree, _auc(scores(tree, labels.shape), held_out) if tree else 0.5


def _auc(scores: np.ndarray, labels: np.ndarray) -> float:
    ranks, is_positive = rankdata(scores[labels != 0]), labels[labels != 0] > 0
    positives, negatives = is_positive.sum(), (~is_positive).sum()
    if not positives or not negatives:
        return 0.5
    return float((ranks[is_positive].mean() - (positives + 1) / 2) / negatives)


def _has(tree: list[Rule], rule: Rule, labels: np.ndarray) -> bool:
    """Whether a rule of the tree pulls the same way on much the same examples."""
    weights = sum((labels == label) / (labels == label).sum() for label in (1, -1))
    return any(
        overlap(rule.applies.ravel(), other.applies.ravel(), np.ravel(weights)) >= _SAME_RULE
        for other in tree
        if other.weight * rule.weight > 0
    )
