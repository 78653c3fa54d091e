"""An alternating decision tree (Freund and Mason 1999), grown by boosting.

An example is a protein in a comparison. `labels` is (proteins, comparisons): +1, -1, or 0 where
there is no example. A rule pairs a feature of the protein with one comparison or with all, and
applies only under its parent. An example's score is the sum of the weights of its rules.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import rel_entr

from meltscope.model.biology.rules.features import Features

MOST_RULES = 12
DEEPEST = 3
_CHANCE = 0.5  # Of the rules that a round may try, how many may pass for evidence by luck.
# Nested sets and neighbouring thresholds are not so many separate tries. That is allowed for only
# once a first rule has shown that there is something to learn, and while the weight lies on
# enough proteins: any small set fits one or two.
_ALIKE_RULES, _ENOUGH_PROTEINS = 100, 10
# A rule that rests on one or two hits would only explain them away.
_FEWEST_PROTEINS = 3
_REWEIGHTINGS = 3
_RIVALS = 25
_NEAR_GAIN = 0.8
_NEAR_OVERLAP = 0.6


@dataclass(frozen=True)
class Rule:
    """parent: its position in the tree, or None. comparison: its column, or None for all.
    applies: (proteins, comparisons), with its ancestors' conditions."""

    parent: int | None
    depth: int
    feature: int
    comparison: int | None
    weight: float
    applies: np.ndarray


@dataclass(frozen=True)
class _Candidates:
    """Every rule under one parent. `gains` is (features, 1 + comparisons); 0 stands for all."""

    parent: int | None
    within: np.ndarray
    gains: np.ndarray


def scores(tree: list[Rule], shape: tuple[int, ...]) -> np.ndarray:
    return sum((rule.weight * rule.applies for rule in tree), np.zeros(shape))


def grow(features: Features, labels: np.ndarray) -> list[Rule]:
    """Add the rule that most lowers the exponential loss, for as long as that is not luck.

    Technical rules take their share of the weight, so that no set passes for a finding because its
    proteins are well measured. They go before a rule that is hardly better, have no rules below
    them, and are left out at the end.
    """
    tree: list[Rule] = []
    is_technical = features.table["is_technical"].to_numpy()
    rarer = min((labels == label).any(axis=1).sum() for label in (1, -1))
    while rarer and len(tree) < MOST_RULES:
        weights = _balanced_weights(labels, scores(tree, labels.shape))
        smoothing = 0.5 / rarer  # Half a protein of the rarer kind.
        may_branch = [rule.depth < DEEPEST and not is_technical[rule.feature] for rule in tree]
        parents = [None, *(at for at, may in enumerate(may_branch) if may)]
        options = [_candidates(features, tree, at, weights, smoothing) for at in parents]
        best = max(options, key=lambda each: each.gains.max())
        feature, column = map(int, np.unravel_index(best.gains.argmax(), best.gains.shape))
        comparison = column - 1 if column else None
        scope = best.within & (np.arange(labels.shape[1]) == comparison if column else True)
        applies = scope & features.proteins([feature]).T
        tried = sum(each.gains.size for each in options)
        if tree and _effective_counts(weights * best.within).min() >= _ENOUGH_PROTEINS:
            tried //= _ALIKE_RULES
        if _evidence(weights * best.within, applies) < np.log(max(tried, 1) / _CHANCE):
            break
        gains = best.gains[:, column]
        feature = int(np.where(is_technical, gains, -np.inf).argmax())
        if gains[feature] < _NEAR_GAIN * gains.max():
            feature = _stabilised(features, gains, (weights * scope).sum(axis=2))
        applies = scope & features.proteins([feature]).T
        if _support(weights * applies) < _FEWEST_PROTEINS:
            break
        depth = 1 if best.parent is None else tree[best.parent].depth + 1
        tree.append(Rule(best.parent, depth, feature, comparison, 0.0, applies))
        tree = _reweighted(tree, labels, smoothing)
    return _without(tree, is_technical)


def _without(tree: list[Rule], is_technical: np.ndarray) -> list[Rule]:
    kept = [at for at, rule in enumerate(tree) if not is_technical[rule.feature]]
    return [
        rule if rule.parent is None else replace(rule, parent=kept.index(rule.parent))
        for rule in (tree[at] for at in kept)
    ]


def _reweighted(tree: list[Rule], labels: np.ndarray, smoothing: float) -> list[Rule]:
    """Each weight in turn becomes half the log odds ratio that the other rules leave.

    Otherwise later rounds would spend rules on saying more of what an earlier one says.
    """
    tree, total = list(tree), scores(tree, labels.shape)
    for at in [*reversed(range(len(tree)))] * _REWEIGHTINGS:
        rule = tree[at]
        total -= rule.weight * rule.applies
        inside = (_balanced_weights(labels, total) * rule.applies).sum(axis=(1, 2))
        positive, negative = (inside + smoothing) / (1 - inside + smoothing)
        tree[at] = replace(rule, weight=np.log(positive / negative) / 2)
        total += tree[at].weight * rule.applies
    return tree


def overlap(one: np.ndarray, others: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted Jaccard index, along the last axis."""
    return ((one & others) @ weights) / np.maximum((one | others) @ weights, np.finfo(float).tiny)


def _balanced_weights(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(2, proteins, comparisons): of the positive and the negative examples, each summing to one.

    Balancing them is the same as fitting the root's weight anew.
    """
    weights = np.exp(-labels * scores) * np.stack([labels > 0, labels < 0])
    return weights / weights.sum(axis=(1, 2), keepdims=True)


def _candidates(
    features: Features, tree: list[Rule], parent: int | None, weights: np.ndarray, smoothing: float
) -> _Candidates:
    within = np.ones(weights.shape[1:], dtype=bool) if parent is None else tree[parent].applies
    totals = np.stack([features.totals(each) for each in weights * within])
    if totals.shape[2] > 1:
        totals = np.concatenate([totals.sum(axis=2, keepdims=True), totals], axis=2)
    positive, negative = totals
    odds = np.sqrt((positive + smoothing) / (negative + smoothing))
    return _Candidates(parent, within, positive * (1 - 1 / odds) + negative * (1 - odds))


def _evidence(weights: np.ndarray, applies: np.ndarray) -> float:
    """The log likelihood ratio that the rule holds different shares of the two kinds.

    Each kind counts as its effective number of proteins, since a protein's comparisons are not
    independent and boosting gives a few proteins much of the weight.
    """
    totals, counts = weights.sum(axis=(1, 2)), _effective_counts(weights)
    if not totals.all():
        return 0.0
    shares = np.minimum((weights * applies).sum(axis=(1, 2)) / totals, 1)
    pooled = min(counts @ shares / counts.sum(), 1)
    return float(counts @ (rel_entr(shares, pooled) + rel_entr(1 - shares, 1 - pooled)))


def _stabilised(features: Features, gains: np.ndarray, weights: np.ndarray) -> int:
    """Average the rules that are near-equal to the best, and take the one nearest that average.

    Which of them is best is luck, and changes with a subset of the data. Their average does not.
    """
    rivals = np.argsort(-gains, kind="stable")[:_RIVALS]
    rivals = rivals[gains[rivals] >= _NEAR_GAIN * gains[rivals[0]]]
    proteins, weights = features.proteins(rivals), weights.sum(axis=0)
    is_near = overlap(proteins[0], proteins, weights) >= _NEAR_OVERLAP
    rivals, proteins = rivals[is_near], proteins[is_near]
    distances = np.abs(proteins - proteins.mean(axis=0)).sum(axis=1)
    return int(rivals[distances.argmin()])


def _support(weights: np.ndarray) -> int:
    """The effective number of proteins of the kind that has more of these weights."""
    return round(_effective_counts(weights)[weights.sum(axis=(1, 2)).argmax()])


def _effective_counts(weights: np.ndarray) -> np.ndarray:
    by_protein = weights.sum(axis=2)
    squares = (by_protein**2).sum(axis=1)
    return by_protein.sum(axis=1) ** 2 / np.maximum(squares, np.finfo(float).tiny)
