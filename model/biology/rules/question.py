"""Learn a tree for each question, and put it into tables and words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from meltscope.model.annotation.matching import Annotation
from meltscope.model.assays.registry import assay_of
from meltscope.model.biology.coverage import NO_SETS
from meltscope.model.biology.hits import NO_COMPARISON, SIGNS
from meltscope.model.biology.protein_numbers import control_numbers
from meltscope.model.biology.rules import wording
from meltscope.model.biology.rules.boosting import Rule
from meltscope.model.biology.rules.features import Features, features_of
from meltscope.model.biology.rules.scoring import FOLDS, ScoredTree, scored_tree
from meltscope.model.core.conditions import Pair
from meltscope.model.core.names import listed
from meltscope.model.core.result import Result

RULE_COLUMNS = [
    *("question", "number", "parent", "rule", "step", "weight", "stability"),
    *("held_out_auc", "shuffled_auc", "proteins", "agreeing", "genes", "set", "source"),
]
PROTEIN_COLUMNS = ["id", "gene", "condition", "control", "direction", "p_value", "q_value"]
_NAMED_GENES = 12
_CLEAR_WEIGHT = np.log(4) / 2  # Four times the odds.


@dataclass(frozen=True)
class Rules:
    """The fields of `Biology` that have these names, and the sentences."""

    rules: pd.DataFrame
    rule_proteins: pd.DataFrame
    rule_scores: pd.DataFrame
    unexplained_hits: pd.DataFrame
    near_misses: pd.DataFrame
    notes: list[str]


@dataclass(frozen=True)
class _Answer:
    """The rows of `labels` are `ids`, and its columns are `pairs`."""

    ids: pd.Index
    pairs: list[Pair]
    labels: np.ndarray
    features: Features
    tree: ScoredTree

    @property
    def rules(self) -> list[Rule]:
        return self.tree.rules if self.tree.has_learned else []

    def path(self, rule: Rule) -> list[Rule]:
        return [*([] if rule.parent is None else self.path(self.rules[rule.parent])), rule]

    def step(self, rule: Rule) -> str:
        words = self.features.table["words"][rule.feature]
        if rule.comparison is None:
            return words
        condition, control = self.pairs[rule.comparison]
        return f"{words} and is compared in {condition} against {control}"

    def in_words(self, rule: Rule) -> str:
        return " and ".join(dict.fromkeys(map(self.step, self.path(rule))))

    def agrees(self, rule: Rule) -> np.ndarray:
        """For each protein, whether the rule is right about it."""
        return (rule.applies & (self.labels * rule.weight > 0)).any(axis=1)

    def covers(self, rule: Rule) -> np.ndarray:
        return (rule.applies & (self.labels != 0)).any(axis=1)


def rules(result: Result, tests: Mapping[Pair, pd.DataFrame], annotation: Annotation) -> Rules:
    answers, notes = {}, [] if tests else [NO_COMPARISON]
    classes = wording.classes_of(result.assay)
    if tests:
        control = _untreated(list(tests))
        numbers = control_numbers(result, control)
    for question, labels in _labels(tests).items():
        counts = (labels > 0).any(axis=1).sum(), (labels < 0).any(axis=1).sum()
        if min(counts) < FOLDS:
            notes.append(wording.too_few(classes[question], counts, FOLDS))
            continue
        features = features_of(labels.index, annotation, numbers, control)
        tree = scored_tree(features, labels.to_numpy())
        answers[question] = _Answer(labels.index, list(tests), labels.to_numpy(), features, tree)
        notes.append(_in_words(classes[question], answers[question]))
    if tests and annotation.sets.empty:
        notes.append(NO_SETS)
    proteins = _proteins(tests, annotation, answers.get("hit"))
    directions = dict(zip(SIGNS, assay_of(result).directions, strict=True))
    proteins["direction"] = proteins["direction"].map(directions)
    is_near = ~proteins["hit"] & (proteins["p_value"] <= wording.NEAR_MISS_P_VALUE)
    return Rules(
        _rule_table(answers, annotation),
        _rule_proteins(answers),
        _score_table(answers),
        _unexplained(proteins[proteins["hit"]]),
        proteins.loc[is_near & (proteins["rule"] != ""), [*PROTEIN_COLUMNS, "rule"]],
        notes,
    )


def _unexplained(hits: pd.DataFrame) -> pd.DataFrame:
    """A hit stands out as unexplained only in a comparison whose other hits have a rule."""
    is_explained = hits["rule"] != ""
    has_rule = is_explained.groupby([hits["condition"], hits["control"]]).transform("any")
    return hits.loc[has_rule & ~is_explained, PROTEIN_COLUMNS]


def _untreated(pairs: list[Pair]) -> str:
    """The first control that is not itself compared with another."""
    conditions = {condition for condition, _ in pairs}
    return next((control for _, control in pairs if control not in conditions), pairs[0][1])


def _labels(tests: Mapping[Pair, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    if not tests:
        return {}
    labels = {
        "hit": [2 * own["hit"].astype(int) - 1 for own in tests.values()],
        "direction": [own.loc[own["hit"], "sign"] for own in tests.values()],
    }
    return {
        question: pd.concat(columns, axis=1, ignore_index=True).fillna(0).astype(int)
        for question, columns in labels.items()
    }


def _rule_table(answers: Mapping[str, _Answer], annotation: Annotation) -> pd.DataFrame:
    rows = []
    for question, answer in answers.items():
        names = annotation.names(answer.ids)
        for at, rule in enumerate(answer.rules):
            agrees = answer.agrees(rule)
            rows.append(
                {
                    "question": question,
                    "number": at + 1,
                    "parent": 0 if rule.parent is None else rule.parent + 1,
                    "rule": answer.in_words(rule),
                    "step": answer.step(rule),
                    "weight": rule.weight,
                    "stability": answer.tree.stability[at],
                    "held_out_auc": answer.tree.held_out_auc,
                    "shuffled_auc": np.mean(answer.tree.shuffled_aucs),
                    "proteins": answer.covers(rule).sum(),
                    "agreeing": agrees.sum(),
                    "genes": listed(names[agrees], _NAMED_GENES),
                    **answer.features.table.loc[rule.feature, ["set", "source"]],
                }
            )
    return pd.DataFrame(rows, columns=RULE_COLUMNS)


def _rule_proteins(answers: Mapping[str, _Answer]) -> pd.DataFrame:
    rows = [
        (question, at + 1, id, agrees)
        for question, answer in answers.items()
        for at, rule in enumerate(answer.rules)
        for id, agrees in pd.Series(answer.agrees(rule), answer.ids)[answer.covers(rule)].items()
    ]
    return pd.DataFrame(rows, columns=["question", "number", "id", "agrees"])


def _score_table(answers: Mapping[str, _Answer]) -> pd.DataFrame:
    rows = [
        (question, at > 0, auc)
        for question, answer in answers.items()
        if answer.tree.rules
        for at, auc in enumerate([answer.tree.held_out_auc, *answer.tree.shuffled_aucs])
    ]
    return pd.DataFrame(rows, columns=["question", "shuffled", "auc"])


def _proteins(
    tests: Mapping[Pair, pd.DataFrame], annotation: Annotation, answer: _Answer | None
) -> pd.DataFrame:
    """Every tested protein in every comparison, with the first rule that expects it to be a hit."""
    tables = []
    for column, ((condition, control), own) in enumerate(tests.items()):
        expected = pd.Series("", index=own.index)
        if answer:
            for rule in (each for each in reversed(answer.rules) if each.weight >= _CLEAR_WEIGHT):
                covered = own.index.isin(answer.ids[rule.applies[:, column]])
                expected[covered] = answer.in_words(rule)
        named = {"gene": annotation.names(own.index), "direction": own["sign"]}
        tables.append(own.assign(condition=condition, control=control, rule=expected, **named))
    if not tables:
        return pd.DataFrame(columns=[*PROTEIN_COLUMNS, "rule"]).assign(hit=False)
    return pd.concat(tables).rename_axis("id").reset_index().sort_values("p_value", kind="stable")


def _in_words(classes: wording.Classes, answer: _Answer) -> str:
    if not answer.rules:
        return wording.nothing_to_learn(classes)
    first, tree = answer.in_words(answer.rules[0]), answer.tree
    return wording.learned(classes, first, tree.held_out_auc, float(np.mean(tree.shuffled_aucs)))
