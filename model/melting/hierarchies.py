"""Arrange curves so that each thing to be tested is one tree, with its conditions on top."""

from dataclasses import replace

import numpy as np
import pandas as pd

from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import Curves, extra_levels, group_mean, group_sum

PLAIN = ("condition", "replicate")


def is_crossed(curves: Curves) -> bool:
    """Whether the extra levels recur across conditions, as peptides do, or are nested in them."""
    return bool(_in_several_conditions(curves).mean() > 0.2)


def _in_several_conditions(curves: Curves) -> np.ndarray:
    parts = curves.groups("id", *extra_levels(curves.levels))
    return curves.keys["condition"].groupby(parts).transform("nunique").to_numpy() > 1


def whole_ids(curves: Curves, crossed: bool) -> Curves:
    """One curve per ID and run, since the peptides of a run share that run's errors.

    Each peptide is first moved onto its ID's mean curve, so that a peptide that one run lacks
    does not look like a shift. A nested level takes the place of the replicate instead.
    """
    if crossed:
        shared = _in_several_conditions(curves)
        curves = curves.take(shared | (group_sum(shared, curves.owners) == 0)[curves.owners])
        parts = curves.groups("id", *extra_levels(curves.levels))
        shapes = group_mean(curves.values, parts)[parts]
        values = curves.values - shapes + group_mean(shapes, curves.owners)[curves.owners]
        lowest = curves.keys["lowest"].to_numpy()
        curves = curves.with_facts(lowest=lowest - group_mean(lowest, parts)[parts])
    else:
        curves = curves.with_facts(replicate=curves.keys[extra_levels(curves.levels)[0]])
        values = curves.values
    runs = curves.keys.groupby(["id", *PLAIN], observed=True)
    keys = runs.agg(unit=("unit", "first"), lowest=("lowest", "mean"), peptides=("unit", "size"))
    means = group_mean(values, runs.ngroup().to_numpy())
    return Curves(keys.reset_index(), PLAIN, curves.temperatures, means)


def single_parts(curves: Curves) -> Curves:
    """Each peptide, or other node that is in several conditions, as an ID of its own."""
    curves = curves.take(_in_several_conditions(curves))
    parts = pd.Categorical(curves.groups("id", *extra_levels(curves.levels)))
    keys = curves.keys.assign(owner=curves.keys["id"], id=parts)
    return replace(curves, levels=PLAIN).with_keys(keys)


def stack_pairs(curves: Curves, pairs: list[Pair]) -> Curves:
    """A copy of an ID's tree for each pair that it can be tested on.

    `side` is 1 for the condition's curves, -1 for the control's and 0 for the others.
    """
    rows, sides = [], []
    for condition, control in pairs:
        names = curves.keys["condition"]
        side = (names == condition).to_numpy(int) - (names == control).to_numpy(int)
        both = group_sum(np.c_[side > 0, side < 0], curves.owners).min(axis=1) > 0
        rows.append(np.flatnonzero(both[curves.owners]))
        sides.append(side[rows[-1]])
    pair = np.repeat(np.arange(len(pairs)), [len(x) for x in rows])
    return _copies(curves, np.concatenate(rows), pair, side=np.concatenate(sides), pair=pair)


def drop_each_run(tests: Curves) -> tuple[Curves, pd.DataFrame]:
    """A copy of each test without one of its compared runs, and for each copy the `test` and the
    run. The only run of a condition cannot be dropped."""
    keys = tests.keys.assign(test=tests.owners, row=np.arange(len(tests)))
    runs = keys.loc[keys["side"] != 0, ["test", *PLAIN]].drop_duplicates()
    runs = runs[runs.duplicated(["test", "condition"], keep=False)].reset_index(drop=True)
    cells = runs.reset_index().merge(keys[["test", "row", *PLAIN]], on="test", suffixes=("", "_"))
    dropped = (cells["condition"] == cells["condition_"]) & (
        cells["replicate"] == cells["replicate_"]
    )
    kept = cells[~dropped].sort_values(["index", "row"])
    return _copies(tests, kept["row"].to_numpy(), kept["index"].to_numpy()), runs


def _copies(curves: Curves, rows: np.ndarray, copy: np.ndarray, **facts: np.ndarray) -> Curves:
    """These rows, where each copy of an ID becomes an ID. `owner` keeps the real one."""
    taken = curves.take(rows)
    opens = (np.diff(copy, prepend=-1) != 0) | (np.diff(curves.owners[rows], prepend=-1) != 0)
    owner = taken.keys.get("owner", taken.keys["id"])
    keys = taken.keys.assign(owner=owner, id=pd.Categorical(opens.cumsum()), **facts)
    return replace(taken, keys=keys)
