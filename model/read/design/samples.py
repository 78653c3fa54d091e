"""The samples of a sheet, one per quantity column and run, with what the sheet says of them.

In the table of samples a field that nothing has given yet is NaN; one given as empty is "".
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.read.columns.channels import as_channel
from meltscope.model.read.columns.rows import REPEATED_HEADER, Rows
from meltscope.model.read.design.temperatures import parse_temperature
from meltscope.model.read.files.labels import first_rows
from meltscope.model.read.files.limits import InputLimits

FIELDS = ("condition", "replicate", "temperature")
SAMPLE_ROLES = ("run", *FIELDS, "channel")


def samples_of(rows: Rows, limits: InputLimits) -> pd.DataFrame:
    """Run by run. Beside the design's columns: the `sample`, `channel`, `alias` and `spellings` of
    the column; the `name` and `hint` of the run; whether the sheet `has_runs`, which may be
    `fractions`; whether the temperature `is_stated` in the rows; and whether a label `is_blank`.
    """
    firsts = first_rows(rows.groups(*SAMPLE_ROLES))
    runs = rows.labels.take(firsts).drop(columns="id").astype("str").reset_index(drop=True)
    runs.loc[dict(rows.flagged)[REPEATED_HEADER][firsts]] = ""
    quantities = rows.family.quantities
    limits.check("samples", len(runs) * len(quantities), rows.file)
    table = runs.filter(FIELDS)
    if "temperature" in runs:
        table["temperature"] = parsed(runs["temperature"], lambda at: rows.place(firsts[at]))
    table["name"] = runs.get("run", "")
    table["hint"] = _joined(runs.filter(regex=r"^hint \d+$"), " ")
    is_named = "run" in runs and not runs.filter(["run", "channel"]).duplicated().any()
    table["run"] = runs["run"] if is_named else _joined(runs.filter(["run", *FIELDS]), " / ")
    table["is_blank"] = (runs.filter(SAMPLE_ROLES) == "").any(axis=1)

    twins: dict[tuple[str, str], list[str]] = {}
    for each in (each for family in rows.layout.families for each in family.quantities):
        twins.setdefault((each.sample, each.channel), []).append(each.column)
    columns = pd.DataFrame(
        {"column": each.column, "sample": each.sample, "channel": each.channel, "alias": each.alias}
        | {"spellings": (each.column, *twins[each.sample, each.channel]), **each.stated}
        for each in quantities
    )
    if "temperature" in columns:
        columns["temperature"] = parsed(columns["temperature"], lambda _: f"{rows.file}, header")
    table = table.merge(columns, how="cross")
    if "channel" in runs:
        table["column"] = np.repeat(runs["channel"].to_numpy(), len(quantities))
        table["channel"] = table["column"].map(
            {c: as_channel(c) or c for c in set(runs["channel"])}
        )
    table["file"] = rows.file
    table["fractions"] = rows.layout.rows_are_spectra
    table["has_runs"] = "run" in runs
    table["is_stated"] = "temperature" in runs
    lacking = {field: pd.Series(dtype="str") for field in FIELDS if field not in table}
    return table.assign(**lacking)


def parsed(temperatures: pd.Series, place: Callable[[int], str]) -> pd.Series:
    """`place` names the file and row of a position."""
    plain = {}
    for cell in temperatures.unique():
        try:
            plain[cell] = parse_temperature(cell)
        except InputError as error:
            raise InputError(f"{place(int((temperatures == cell).argmax()))}: {error}") from None
    return temperatures.map(plain).astype("str")


def _joined(table: pd.DataFrame, separator: str) -> pd.Series | str:
    first, *others = [table[name] for name in table] or [""]
    for column in others:
        first = first + separator + column
    return first


def describe(sample: pd.Series) -> str:
    run = f" of {sample['run']}" if sample["run"] else ""
    return f"“{sample['column']}”{run} in {sample['file']}"
