"""Test each pair of conditions, by either method, and lay out the table of comparisons."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import Curves, group_mean, group_sum
from meltscope.model.core.options import Options
from meltscope.model.core.result import COMPARISON_COLUMNS, HIT_Q_VALUE, WHOLE_ID
from meltscope.model.gp.fit import fit_curves
from meltscope.model.gp.search import Freedom
from meltscope.model.gp.trees import Runner
from meltscope.model.melting import gpmelt
from meltscope.model.melting.effects import effect_sizes
from meltscope.model.melting.hierarchies import drop_each_run, stack_pairs
from meltscope.model.melting.moderated.method import (
    FEWEST_IDS,
    Learned,
    moderated_tests,
    sides_to_learn_from,
)

FRAGILE_P_VALUE = 0.05
FALLBACK_DRAWS = 3000
_TABLE_ROWS = 300
TOO_FEW_IDS = (
    f"Fewer than {FEWEST_IDS} IDs have replicates to learn priors from, so conditions were "
    "compared by GPMelt's test, which needs none."
)
NO_REPLICATES = (
    "No condition has replicates, so a shift cannot be told from run-to-run variation and there "
    "are no p-values. Rank by the absolute area between the curves."
)


@dataclass(frozen=True)
class Tester:
    """Tests trees that have their conditions on top. `learned` is filled by `compare`; it is what
    later gives any tree its statistic and a rough p-value."""

    options: Options
    freedom: Freedom
    learned: dict[str, Any]
    runner: Runner

    def compare(self, curves: Curves, pairs: list[Pair], labels: list[str]) -> pd.DataFrame:
        """A row per tree and pair. `labels` are the keys that name a tree besides its owner."""
        tests = stack_pairs(curves, pairs)
        if not len(tests):
            return pd.DataFrame(columns=["id", *labels, "condition", "control"])
        names = tests.firsts[["owner", *labels]].astype(str).rename(columns={"owner": "id"})
        names[["condition", "control"]] = np.array(pairs)[tests.firsts["pair"]]
        seeds = pd.util.hash_pandas_object(names.assign(seed=self.options.seed), index=False)
        tests = tests.with_facts(seed=(seeds.to_numpy() >> 1).astype(np.int64)[tests.owners])
        table = names.assign(**effect_sizes(tests, self.options, self.runner), **_tallies(tests))
        if self.options.null_samples and curves.has_siblings.any():
            table["statistic"], table["p_value"] = self._test(tests)
            table["q_value"] = table["p_value"].groupby(tests.firsts["pair"]).transform(_q_values)
            table["rests_on_one_replicate"] = self._fragile(tests, table["q_value"] <= HIT_Q_VALUE)
        elif self.options.null_samples:
            self.learned["notes"] = [NO_REPLICATES]
        return table

    def _test(self, tests: Curves) -> tuple[np.ndarray, np.ndarray]:
        """By the moderated method where it was asked for and can learn, otherwise by GPMelt's."""
        statistics, p_values = np.full((2, len(tests.firsts)), np.nan)
        wanted = _by_pair(tests) if self.options.method == "moderated" else {}
        sides = {name: sides_to_learn_from(_only(tests, own)) for name, own in wanted.items()}
        able = {name: own for name, own in sides.items() if own is not None}
        rest = np.ones(len(statistics), dtype=bool)
        if able:
            options, divided = self.options, self.options.scaling not in ("log", "none")
            found = moderated_tests(
                list(able.values()), divided, options.null_samples, options.seed, self.runner.map
            )
            for name, (own, learned) in zip(able, found, strict=True):
                self.learned.setdefault("pairs", {})[name] = learned
                chosen = wanted[name]
                statistics[chosen], p_values[chosen] = own, _looked_up(own, learned["null"])
                rest[chosen] = False
        if rest.any():
            statistics[rest], p_values[rest] = self._published_test(_only(tests, rest))
        return statistics, p_values

    def _published_test(self, tests: Curves) -> tuple[np.ndarray, np.ndarray]:
        draws, runner = self.options.null_samples, self.runner
        if self.options.method == "moderated":
            self.learned["notes"] = [TOO_FEW_IDS]
            draws = max(draws, FALLBACK_DRAWS // len(tests.firsts))
            runner = replace(runner, suffix=runner.suffix + " (few IDs)")
        statistics = gpmelt.statistics(tests, runner)
        null = gpmelt.null_statistics(tests, self.freedom, draws, runner)
        p_values = gpmelt.p_values(statistics, null, _pools(tests, self.options.null_pool))
        pooled = gpmelt.p_values(statistics, null, _pools(tests, "dataset"))
        self.learned["null"] = _thinned(statistics, pooled)
        return statistics, p_values

    def without_each_run(self, tests: Curves) -> pd.DataFrame:
        """Per test and run that it can spare: statistic_without and p_value_without."""
        copies, runs = drop_each_run(tests)
        statistics, p_values = np.full((2, len(runs)), np.nan)
        rest = np.ones(len(runs), dtype=bool)
        for name, chosen in (_by_pair(copies) if len(runs) else {}).items():
            if learned := self.learned.get("pairs", {}).get(name):
                own = Learned.of(learned["prior"]).statistics(_only(copies, chosen))
                statistics[chosen], p_values[chosen] = own, _looked_up(own, learned["null"])
                rest[chosen] = False
        # Without a null of its kind, GPMelt's statistic would be mistaken for a Bayes factor.
        if rest.any() and ("null" in self.learned or self.options.method == "gpmelt"):
            copies = fit_curves(_only(copies, rest), self.freedom, self.runner, "Refitting hits")
            statistics[rest] = gpmelt.statistics(copies, self.runner, "Checking hits")
            if "null" in self.learned:
                p_values[rest] = _looked_up(statistics[rest], self.learned["null"])
        return runs.assign(statistic_without=statistics, p_value_without=p_values)

    def _fragile(self, tests: Curves, hits: pd.Series) -> pd.Series:
        """A hit is fragile if one side has a single run, or if it is lost without some run."""
        fragile = pd.Series(pd.NA, index=hits.index, dtype="boolean")
        if hits.any():
            runs = self.without_each_run(_only(tests, hits.to_numpy())).groupby("test")
            firm = (runs["p_value_without"].max() <= FRAGILE_P_VALUE) & (
                runs["condition"].nunique() == 2
            )
            fragile[hits] = ~firm.reindex(range(hits.sum()), fill_value=False).to_numpy()
        return fragile


def comparison_table(
    parts: list[pd.DataFrame], ids: pd.Series, pairs: list[Pair], labels: list[str]
) -> pd.DataFrame:
    """Every fitted ID gets a row for every pair, empty where it lacks one of the two."""
    whole, *others = parts
    every = ids.to_frame("id").merge(pd.DataFrame(pairs, columns=["condition", "control"]), "cross")
    tables = [every.merge(whole, how="left").assign(tested=WHOLE_ID)]
    tables += [part.assign(tested=labels[-1]) for part in others]
    table = pd.concat(tables, ignore_index=True)
    names = ["id", *labels, "condition", "control", "tested"]
    kinds = dict.fromkeys(names, "str") | dict.fromkeys(COMPARISON_COLUMNS, "float")
    kinds |= {"curves_condition": "Int64", "curves_control": "Int64"}
    return table.reindex(columns=list(kinds)).astype(kinds | {"rests_on_one_replicate": "boolean"})


def _by_pair(tests: Curves) -> dict[str, np.ndarray]:
    """Which tests compare each pair, under a name that tells the pair in a stored state."""
    found = {}
    for pair, keys in tests.keys[["pair", "side", "condition"]].groupby("pair"):
        names = [str(keys.loc[keys["side"] == side, "condition"].iloc[0]) for side in (1, -1)]
        found[json.dumps(names)] = tests.firsts["pair"].to_numpy() == pair
    return found


def _only(tests: Curves, chosen: np.ndarray) -> Curves:
    return tests.take(chosen[tests.owners])


def _looked_up(statistics: np.ndarray, null: dict[str, list[float]]) -> np.ndarray:
    return np.exp(np.interp(statistics, null["statistic"], null["log_p_value"]))


def _tallies(tests: Curves) -> dict[str, np.ndarray]:
    sides = np.c_[tests.keys["side"] > 0, tests.keys["side"] < 0]
    counts = group_sum(sides, tests.owners)
    lowest = group_mean(np.where(sides, tests.keys[["lowest"]], np.nan), tests.owners)
    return {
        "abundance_ratio": np.exp(lowest[:, 0] - lowest[:, 1]),
        "curves_condition": counts[:, 0],
        "curves_control": counts[:, 1],
    }


def _pools(tests: Curves, pool: str) -> np.ndarray:
    """Like designs have as many curves on each side, to within a factor of two beyond four."""
    if pool != "design":
        return np.arange(len(tests.firsts)) * (pool == "id")
    counts = group_sum(np.equal.outer(tests.keys["side"].to_numpy(), [1, -1, 0]), tests.owners)
    classes = np.where(counts <= 4, counts, 2 + np.ceil(np.log2(counts.clip(1))))
    return np.unique(classes, axis=0, return_inverse=True)[1]


def _q_values(p_values: pd.Series) -> pd.Series:
    known = p_values.dropna()
    return pd.Series(false_discovery_control(known), known.index).reindex(p_values.index)


def _thinned(statistics: np.ndarray, p_values: np.ndarray) -> dict[str, list[float]]:
    """A short table of the p-value of a statistic, densest where p-values are small."""
    order = np.argsort(-statistics)[: np.isfinite(statistics).sum()]
    rows = order[np.unique(np.geomspace(1, len(order), _TABLE_ROWS).round().astype(int) - 1)][::-1]
    return {"statistic": statistics[rows].tolist(), "log_p_value": np.log(p_values[rows]).tolist()}
