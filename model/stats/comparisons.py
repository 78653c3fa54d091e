"""Test each pair of conditions, by either method, and lay out the table of comparisons."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from meltscope.model.gp.fit import fit_curves
from meltscope.model.gp.search import Freedom
from meltscope.model.gp.trees import Runner
from meltscope.model.options import Options
from meltscope.model.result import COMPARISON_COLUMNS, HIT_Q_VALUE
from meltscope.model.stats import gpmelt
from meltscope.model.stats.effects import effect_sizes
from meltscope.model.stats.views import Pair, drop_each_run, stack_pairs
from meltscope.model.tables.curves import Curves, group_mean, group_sum

FRAGILE_P_VALUE = 0.05
_TABLE_ROWS = 300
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
        statistics = gpmelt.statistics(tests, self.runner)
        null = gpmelt.null_statistics(tests, self.freedom, self.options.null_samples, self.runner)
        p_values = gpmelt.p_values(statistics, null, _pools(tests, self.options.null_pool))
        pooled = gpmelt.p_values(statistics, null, _pools(tests, "dataset"))
        self.learned["null"] = _thinned(statistics, pooled)
        return statistics, p_values

    def without_each_run(self, tests: Curves) -> pd.DataFrame:
        """Per test and run that it can spare: statistic_without and p_value_without."""
        copies, runs = drop_each_run(tests)
        statistics = p_values = np.full(len(runs), np.nan)
        if len(runs):
            copies = fit_curves(copies, self.freedom, self.runner, "Refitting hits")
            statistics = gpmelt.statistics(copies, self.runner, "Checking hits")
        if "null" in self.learned:
            known = self.learned["null"]
            p_values = np.exp(np.interp(statistics, known["statistic"], known["log_p_value"]))
        return runs.assign(statistic_without=statistics, p_value_without=p_values)

    def _fragile(self, tests: Curves, hits: pd.Series) -> pd.Series:
        """A hit is fragile if one side has a single run, or if it is lost without some run."""
        fragile = pd.Series(pd.NA, index=hits.index, dtype="boolean")
        if hits.any():
            runs = self.without_each_run(tests.take(hits.to_numpy()[tests.owners])).groupby("test")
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
    table = pd.concat([every.merge(whole, how="left"), *others], ignore_index=True)
    names = ["id", *labels, "condition", "control"]
    kinds = dict.fromkeys(names, "str") | dict.fromkeys(COMPARISON_COLUMNS, "float")
    kinds |= {"curves_condition": "Int64", "curves_control": "Int64"}
    return table.reindex(columns=list(kinds)).astype(kinds | {"rests_on_one_replicate": "boolean"})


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
