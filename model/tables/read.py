"""Files or a DataFrame to an Experiment."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from meltscope.model.errors import InputError
from meltscope.model.tables.experiment import COUNT_COLUMNS, Experiment

KEYS = ["id", "condition", "replicate", "temperature"]


def read_experiment(
    files: Sequence[Path],
    *,
    design: Path | pd.DataFrame | None = None,
    levels: Sequence[str] | None = None,
    compare: str | None = None,
    **choices: object,
) -> Experiment:
    """Read a plain long table: protein, condition, replicate, temperature, value."""
    path = Path(files[0])
    labels = dict.fromkeys(("protein", "condition", "replicate"), "category")
    try:
        table = pd.read_csv(path, dtype=labels, keep_default_na=False, na_values=[""])
    except pd.errors.EmptyDataError:
        raise InputError(f"{path.name} is empty.") from None
    return _tidy(table, path.name)


def from_frame(
    table: pd.DataFrame,
    *,
    design: Path | pd.DataFrame | None = None,
    levels: Sequence[str] | None = None,
    compare: str | None = None,
    **choices: object,
) -> Experiment:
    """Check a table that is already in memory as if it came from a file."""
    return _tidy(table, "The table")


def _tidy(table: pd.DataFrame, name: str) -> Experiment:
    for column in ("protein", *KEYS[1:], "value"):
        if column not in table:
            raise InputError(f"{name} has no column named {column}.")
    table = table.rename(columns={"protein": "id"}).set_axis(np.arange(len(table)) + 2)
    for column in ("temperature", "value"):
        numbers = pd.to_numeric(table[column], errors="coerce")
        for row, cell in table[column][numbers.isna() & table[column].notna()].items():
            raise InputError(f"{name}, row {row}: {column} is {cell!r}, which is not a number.")
        table[column] = numbers.astype(float)
    for column in KEYS[:3]:
        labels = table[column].astype("category").cat.rename_categories(str)
        table[column] = labels.cat.reorder_categories(sorted(labels.cat.categories, key=_natural))
    unusable = table[[*KEYS, "value"]].isna().any(axis=1)
    left_out = pd.DataFrame(
        {"file": name, "row": table.index[unusable], "id": table["id"][unusable].astype(str)}
    ).assign(reason="An empty cell")
    kept = table[~unusable]
    for row in kept.index[kept.duplicated(KEYS)]:
        raise InputError(f"{name}, row {row}: this measurement is given twice.")
    columns = [*KEYS, "value", *(column for column in COUNT_COLUMNS if column in table)]
    others = table.drop(columns=columns[1:]).drop_duplicates("id").dropna(subset="id")
    return Experiment(
        measurements=kept[columns].sort_values(KEYS, ignore_index=True),
        annotations=others.astype(str)
        .set_index("id")
        .reindex(table["id"].cat.categories)
        .rename_axis("id"),
        left_out=left_out.reset_index(drop=True),
    )


def _natural(label: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", label))]
