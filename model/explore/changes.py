"""What differs between two analyses: hits, melting points and outlier flags."""

from collections import Counter, defaultdict
from dataclasses import fields, replace

import numpy as np
import pandas as pd

from meltscope.model.assays.registry import assay_of
from meltscope.model.core.conditions import Pair
from meltscope.model.core.errors import InputError
from meltscope.model.core.result import HIT_Q_VALUE, Result, whole_ids
from meltscope.model.explore.counterparts import counterparts
from meltscope.model.explore.listing import signed_effects

LEAST_MOVE = 0.5  # °C
_MELTING = ["tm_condition", "tm_control", "delta_tm"]
_ROLES = ["condition", "control"]
# Each is the condition less the control.
_DIFFERENCES = (
    "signed_effect",
    "delta_tm",
    "abc",
    "log2_change",
    "abundance_change",
    "stability_change",
)
_SIDES = ("first", "second")
_AFTER_ANY_TEST = {"outlier_rule", "outlier_cut", "ignore_findings"}  # No test depends on these.


def hit_changes(
    first: Result, second: Result, pairs: tuple[Pair | None, Pair | None] | None = None
) -> pd.DataFrame:
    """A row for each test of either analysis, the smallest p-value first.

    Tests are matched by ID, condition and control, and by peptide where both have that level.
    `pairs` instead sets one (condition, control) of the first analysis against one of the second.
    An analysis that compares nothing has a row for each ID and condition. A comparison that the
    second makes the other way round is matched too: the first's numbers are then `mirrored`.

    change: "gained" for a hit of the second analysis alone, else "lost", "kept" or "neither".
    tm_changed: whether a melting point or the shift moves by over 0.5 °C, appears or vanishes.
    outliers_gained, outliers_lost: the two conditions' curves that only the second analysis
        flags, or only the first. Like tm_changed, they count only what both analyses measured.
    id_first: what the first analysis calls the ID, which is otherwise matched by its gene.
    Each analysis's p_value, q_value, effects and melting points have the suffix _first or _second.
    So has its signed_effect, which tells the direction whatever the assay.
    """
    levels = first.extra_levels if first.extra_levels == second.extra_levels else []
    keys = ["id", *levels, *([] if pairs and any(pairs) else _ROLES)]
    renamed = counterparts(first, second)
    results = _with_ids(first, renamed), second
    tests = [_tests(x, pair, levels) for x, pair in zip(results, pairs or (None,) * 2, strict=True)]
    tests[0] = _facing(tests[0], tests[1])
    one, other = (
        rows[keys].join(rows[[*_numbers(result), "measured"]].add_suffix(f"_{side}"))
        for result, rows, side in zip(results, tests, _SIDES, strict=True)
    )
    table = one.merge(other, how="outer", on=keys)
    was, now = (table[f"q_value_{side}"] <= HIT_Q_VALUE for side in _SIDES)
    change = np.select([was & now, was, now], ["kept", "lost", "gained"], "neither")
    table.insert(len(keys), "change", change)

    in_both = table.pop("measured_first").eq(True) & table.pop("measured_second").eq(True)
    table["tm_changed"] = in_both & (have_melting_points(first, second) and _have_moved(table))
    flags = [_flags(x, rows, keys, levels) for x, rows in zip(results, tests, strict=True)]
    table["outliers_gained"] = _count(flags[1] - flags[0], table[keys]) * in_both
    table["outliers_lost"] = _count(flags[0] - flags[1], table[keys]) * in_both
    table["id_first"] = _mapped(table["id"], {new: old for old, new in renamed.items()})
    smallest = np.fmin(table["p_value_first"], table["p_value_second"]).to_numpy()
    return table.take(smallest.argsort(kind="stable")).reset_index(drop=True)


def mirrored(rows: pd.DataFrame) -> pd.DataFrame:
    """Comparisons as they are with condition and control exchanged.

    It turns the differences and melting points that `rows` has, and the ends of their intervals.
    """
    ends = ("", "_low", "_high")
    partners = [_ROLES, *([f"tm_condition{end}", f"tm_control{end}"] for end in ends)]
    partners += [[f"{name}_low", f"{name}_high"] for name in _DIFFERENCES]
    exchanged = {one: other for both in partners for one, other in (both, both[::-1])}
    differences = rows.filter([name + end for name in _DIFFERENCES for end in ends])
    return rows.assign(**-differences).rename(columns=exchanged)


def have_melting_points(*results: Result) -> bool:
    """Whether their assays give any."""
    return all(set(_MELTING) <= set(_numbers(result)) for result in results)


def options_beside_the_test(first: Result, second: Result) -> list[str] | None:
    """If two analyses share their p-values by construction, the labels of the options in which
    they differ, none of which their test depends on. Otherwise None."""
    one, other = (result.comparisons["p_value"] for result in (first, second))
    if not one.count() or not one.equals(other):
        return None
    differing = {
        option.name: option.metadata["label"]
        for option in fields(first.options)
        if getattr(first.options, option.name) != getattr(second.options, option.name)
    }
    return list(differing.values()) if differing.keys() <= _AFTER_ANY_TEST else None


def _numbers(result: Result) -> list[str]:
    effects = [each.column for each in assay_of(result).effects]
    melting = _MELTING[:2] if "delta_tm" in effects else []
    return ["p_value", "q_value", "signed_effect", *effects, *melting]


def _facing(tests: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """With each comparison mirrored that `others` has only the other way round."""
    own, theirs = (pd.MultiIndex.from_frame(rows[_ROLES].fillna("")) for rows in (tests, others))
    reversed_ = own.swaplevel()
    is_opposite = reversed_.isin(theirs) & ~own.isin(theirs) & ~reversed_.isin(own)
    return pd.concat([tests[~is_opposite], mirrored(tests[is_opposite])]).sort_index()


def _have_moved(table: pd.DataFrame) -> np.ndarray:
    before, after = (table[[f"{x}_{side}" for x in _MELTING]].to_numpy() for side in _SIDES)
    return ~np.isclose(before, after, rtol=0, atol=LEAST_MOVE, equal_nan=True).all(axis=1)


def _with_ids(result: Result, renamed: dict[str, str]) -> Result:
    tables = {x: getattr(result, x) for x in ("comparisons", "replicates", "melting_points")}
    tables = {x: rows.assign(id=_mapped(rows["id"], renamed)) for x, rows in tables.items()}
    return replace(result, **tables)


def _mapped(ids: pd.Series, renamed: dict[str, str]) -> pd.Series:
    ids = ids.astype("str")
    return ids.map(renamed).astype("str").fillna(ids) if renamed else ids


def _tests(result: Result, pair: Pair | None, levels: list[str]) -> pd.DataFrame:
    rows = result.comparisons if levels == result.extra_levels else whole_ids(result.comparisons)
    effects = signed_effects(rows)
    rows = rows.assign(signed_effect=effects, measured=effects.notna())
    if pair:
        rows = rows[(rows["condition"] == pair[0]) & (rows["control"] == pair[1])]
        if rows.empty:
            raise InputError(f"That analysis did not compare {pair[0]} against {pair[1]}.")
    elif rows.empty:
        rows = result.melting_points.rename(columns={"tm": "tm_condition"}).assign(measured=True)
    kinds = dict.fromkeys(["id", *levels, *_ROLES], "str")
    kinds |= dict.fromkeys(_numbers(result), "float") | {"measured": "bool"}
    return rows.reindex(columns=list(kinds)).astype(kinds)


def _flags(result: Result, tests: pd.DataFrame, keys: list[str], levels: list[str]) -> set[tuple]:
    """Each flagged curve of each test, as (the test's keys, the curve's name).

    A curve is named by its role, since the two analyses may call their conditions otherwise.
    """
    flagged = result.replicates[result.replicates["outlier"].fillna(False).astype(bool)]
    curves = defaultdict(list)
    for id, condition, *name in flagged[["id", "condition", *levels, "replicate"]].to_numpy():
        curves[id, condition].append(tuple(name))
    has_flags = tests["id"].astype(object).isin(flagged["id"])
    tests = tests.loc[has_flags, ["id", *levels, *_ROLES]].fillna("")
    return {
        (tuple(test[key] for key in keys), (role, *name))
        for test in tests.to_dict("records")
        for role in _ROLES
        for name in curves[test["id"], test[role]]
        if all(test[level] in ("", own) for level, own in zip(levels, name, strict=False))
    }


def _count(flags: set[tuple], keys: pd.DataFrame) -> list[int]:
    counts = Counter(test for test, _ in flags)
    return [counts[tuple(test)] for test in keys.fillna("").to_numpy().tolist()]
