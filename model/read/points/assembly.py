"""Join the points of all sheets into one sorted table."""

import numpy as np
import pandas as pd

from meltscope.model.core.curves import extra_levels
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import COUNT_COLUMNS, Experiment
from meltscope.model.core.names import listed, quoted
from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.design.samples import FIELDS
from meltscope.model.read.files.labels import first_rows, in_natural_order
from meltscope.model.read.points.extraction import to_points


def assemble(sheets: list[Rows], samples: pd.DataFrame, log: str) -> Experiment:
    """Samples without a temperature are left out."""
    used = samples[samples["temperature"] != ""]
    numbers = used.groupby(list(FIELDS), sort=False).ngroup()
    targets = used.iloc[first_rows(numbers.to_numpy())]
    numbers = numbers.reindex(samples.index, fill_value=-1)
    parts = [
        to_points(rows, own.to_numpy(np.int32).reshape(-1, rows.values.shape[1]), log)
        for rows, (_, own) in zip(sheets, numbers.groupby(samples["sheet"]), strict=True)
    ]
    left_out = pd.concat([part.left_out for part in parts], ignore_index=True)
    if not any(len(part.table) for part in parts):
        reasons = listed(f"{why} ({n:,})" for why, n in left_out["reason"].value_counts().items())
        files = listed(rows.file for rows in sheets)
        raise InputError(f"Every row of {files} was left out: {reasons}.")
    annotations = pd.concat([part.annotations for part in parts])
    if len(parts) > 1:
        annotations = annotations.groupby(level=0, sort=False).first()
    annotations = annotations.reindex(in_natural_order(annotations.index)).fillna("").astype("str")
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    tables = [part.table for part in parts]
    del parts
    return Experiment(
        measurements=_measurements(sheets, tables, targets, annotations.index),
        annotations=annotations.rename_axis("id"),
        levels=sheets[0].layout.levels,
        left_out=left_out,
        notes=notes,
    )


def _measurements(
    sheets: list[Rows], tables: list[pd.DataFrame], targets: pd.DataFrame, ids: pd.Index
) -> pd.DataFrame:
    """Empties `tables`, to free their memory."""
    levels = sheets[0].layout.levels
    names = {"id": ids} | {
        level: in_natural_order([name for table in tables for name in table[level].unique()])
        for level in extra_levels(levels)
    }
    for number, table in enumerate(tables):
        for level, categories in names.items():
            table[level] = table[level].cat.set_categories(categories)
        table["sheet"] = np.int16(number)
    points = pd.concat(tables, ignore_index=True)
    tables.clear()
    del table
    at = points.pop("target").to_numpy()
    present = targets[np.bincount(at, minlength=len(targets)) > 0]
    for level in ("condition", "replicate"):
        categories = in_natural_order(present[level].unique())
        codes = categories.get_indexer(targets[level])
        points[level] = pd.Categorical.from_codes(codes, categories)[at]
    steps, temperatures = pd.factorize(targets["temperature"].astype(float), sort=True)
    paths = [points[level].array.codes for level in ("id", *levels)] + [steps.astype(np.int16)[at]]
    order = np.lexsort(paths[::-1])
    del at
    for name in points:  # One at a time, so that the table is never held twice.
        points[name] = points[name].values[order]
    opens = np.r_[True, np.logical_or.reduce([np.diff(path[order]) != 0 for path in paths])]
    sorted_steps = paths[-1][order]
    del order, paths
    points["temperature"] = temperatures.to_numpy()[sorted_steps]
    if not opens.all():
        points = _with_fractions_joined(points, opens, sheets)
    if points["parts"].max() > 1:
        points["value"] /= points["parts"].clip(lower=1)
    counts = {name: float for name in COUNT_COLUMNS if name in points}
    return points[["id", *levels, "temperature", "value", *counts]].astype(counts)


def _with_fractions_joined(
    points: pd.DataFrame, opens: np.ndarray, sheets: list[Rows]
) -> pd.DataFrame:
    """Runs in several files can be fractions of one sample. Any other repeat is a mistake."""
    has_runs = np.array(["run" in rows.labels for rows in sheets])[points["sheet"]]
    for second in np.flatnonzero(~opens & ~(has_runs & np.roll(has_runs, 1)))[:1]:
        one, other = points.iloc[second - 1], points.iloc[second]
        raise InputError(
            f"{sheets[other['sheet']].file}, row {other['row']}: {quoted(other['id'])} is given "
            f"twice for {quoted(other['condition'])}, replicate {other['replicate']}, "
            f"{other['temperature']:g} °C; it is a duplicate of {sheets[one['sheet']].file}, "
            f"row {one['row']}. Give each file its own replicate."
        )
    starts, joined = np.flatnonzero(opens), points[opens].reset_index(drop=True)
    ways = {"value": np.add, "parts": np.add, "spectra": np.add, "peptides": np.fmax}
    return joined.assign(
        **{n: way.reduceat(points[n].to_numpy(), starts) for n, way in ways.items() if n in points}
    )
