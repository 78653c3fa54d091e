"""From the points of all sheets to one value for each ID, sample and any level between them.

Each step takes and gives a table like that of `extraction.Points`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from meltscope.model.core.arrays import group_mean, positive_log
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import COUNT_COLUMNS, sample_name
from meltscope.model.core.names import counted, quoted
from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.design.samples import SAMPLE
from meltscope.model.read.files.labels import first_rows, group_numbers
from meltscope.model.read.points.dropout import completed_sums
from meltscope.model.read.points.targets import Targets


def with_parts_summed(
    points: pd.DataFrame, targets: Targets, sheets: Sequence[Rows]
) -> pd.DataFrame:
    """Over peptides, spectra and fractions. Ratios are averaged. `path` numbers an ID or a part."""
    keys = group_numbers(points["path"].to_numpy(), points["target"].to_numpy())
    first = first_rows(keys)
    if len(first) == len(points) and "ion" not in points:
        return points.assign(value=points["value"] / points["parts"].clip(lower=1))
    in_sheets = first
    if len(sheets) > 1:
        in_sheets = first_rows(group_numbers(keys, points["sheet"].to_numpy()))
        _check_repeats_are_fractions(points.take(in_sheets), keys[in_sheets], targets, sheets)
    summed = points.drop(columns="ion", errors="ignore").take(first).reset_index(drop=True)
    values = points["value"].to_numpy()
    sums = _over_ions(points, keys, targets) if "ion" in points else np.bincount(keys, values)
    summed["value"] = sums / np.bincount(keys, points["parts"]).clip(1)
    if len(in_sheets) > len(first):
        counts = points.filter(COUNT_COLUMNS).take(in_sheets).groupby(keys[in_sheets])
        summed = summed.assign(**_joined_counts(counts))
    return summed


def _joined_counts(counts: pd.api.typing.DataFrameGroupBy) -> dict[str, np.ndarray]:
    """Runs have spectra of their own, but may see the same peptides."""
    joined = {"peptides": counts.max(), "spectra": counts.sum(min_count=1)}
    return {name: table[name].to_numpy() for name, table in joined.items() if name in table}


def _over_ions(points: pd.DataFrame, keys: np.ndarray, targets: Targets) -> np.ndarray:
    blocks = group_numbers(points["path"].to_numpy(), targets.each("block", points))
    ions = group_numbers(blocks, pd.factorize(points["ion"].to_numpy())[0])
    cells = group_numbers(ions, keys)  # An ion may be in several fractions.
    at = first_rows(cells)
    of_keys = points["target"].to_numpy()[first_rows(keys)]
    return completed_sums(np.bincount(cells, points["value"]), ions[at], keys[at], of_keys)


def _check_repeats_are_fractions(
    points: pd.DataFrame, keys: np.ndarray, targets: Targets, sheets: Sequence[Rows]
) -> None:
    """Different runs in several files can be fractions of one sample. Any other repeat is wrong."""
    earlier = first_rows(keys)[keys]
    repeats = np.flatnonzero(earlier != np.arange(len(keys)))
    sheet = points["sheet"].to_numpy()
    pairs = group_numbers(sheet[repeats], sheet[earlier[repeats]])
    for second in repeats[first_rows(pairs)]:
        one, other = points.iloc[earlier[second]], points.iloc[second]
        if _have_other_runs(sheets[one["sheet"]], sheets[other["sheet"]]):
            continue
        sample = targets.table.iloc[other["target"]]
        raise InputError(
            f"{sheets[other['sheet']].file}, row {other['row']}: {quoted(other['id'])} is given "
            f"twice for {sample_name(tuple(sample[list(SAMPLE)]))}; it is a duplicate of "
            f"{sheets[one['sheet']].file}, "
            f"row {one['row']}. Give only one of the files, or give each its own replicate."
        )


def _have_other_runs(one: Rows, other: Rows) -> bool:
    if "run" not in one.labels or "run" not in other.labels:
        return False
    runs = [set(rows.labels["run"].unique()) - {""} for rows in (one, other)]
    return runs[0].isdisjoint(runs[1])


def with_plexes_bridged(points: pd.DataFrame, targets: Targets) -> tuple[pd.DataFrame, list[str]]:
    """Each value over its plex's bridge, times the geometric mean of the bridges of all plexes."""
    is_bridge = targets.each("is_bridge", points)
    if not targets.table["is_bridge"].any():
        return points, []
    paths, values = points["path"].to_numpy(), points["value"].to_numpy()
    plexes = group_numbers(paths, targets.each("plex_number", points))
    bridges = group_mean(positive_log(np.where(is_bridge, values, np.nan)), plexes)
    usual = group_mean(bridges, paths[first_rows(plexes)])
    values = values * np.exp(usual[paths] - bridges[plexes])
    notes = ["The curves span plexes, so each plex was scaled by its bridge channel."]
    if lost := int((np.isnan(values) & ~is_bridge).sum()):
        notes.append(f"Left out for having no value in their bridge: {counted(lost, 'value')}.")
    return points.assign(value=values)[~is_bridge & ~np.isnan(values)], notes


def with_technical_replicates_averaged(
    points: pd.DataFrame, targets: Targets
) -> tuple[pd.DataFrame, list[str]]:
    """They may differ in scale, so a gap in one is made up for as a peptide's is."""
    table = targets.table[~targets.table["is_bridge"]].sort_values("technical_replicate")
    same = table.groupby("point")
    if same.ngroups == len(table):
        return points, []
    curves = table.groupby(["condition", "replicate", same["point"].transform("size")]).ngroup()
    curve, repeat = (
        each.reindex(points["target"]).to_numpy() for each in (curves, same.cumcount())
    )
    paths = points["path"].to_numpy()
    keys, blocks = group_numbers(paths, targets.each("point", points)), group_numbers(paths, curve)
    series, first = group_numbers(blocks, repeat), first_rows(keys)
    sums = completed_sums(points["value"].to_numpy(), series, keys)
    means = sums / np.bincount(blocks[first_rows(series)])[blocks[first]]
    counts = _joined_counts(points.filter(COUNT_COLUMNS).groupby(keys))
    repeated = counted(int((same.size() > 1).sum()), "sample")
    note = f"Technical replicates were averaged, and count as one: {repeated}."
    return points.take(first).assign(value=means, **counts), [note]
