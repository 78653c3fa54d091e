"""The samples of a sheet, one per value column and run, with what the sheet says of them.

In the table of samples a field that nothing has given yet is NaN; one given as empty is "".
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import BRIDGE, NO_TEMPERATURE
from meltscope.model.read.columns.channels import as_channel
from meltscope.model.read.columns.doses import dose_parser, parse_dose
from meltscope.model.read.columns.layout import Layout
from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.columns.temperatures import parse_temperature
from meltscope.model.read.files.labels import first_rows
from meltscope.model.read.files.limits import InputLimits
from meltscope.model.read.names import steps

FIELDS = ("condition", "replicate", "temperature")
SAMPLE = (*FIELDS, "dose")
_MEASURING_FIELDS = ("plex", "technical_replicate")
OPTIONAL_FIELDS = (*_MEASURING_FIELDS, "batch")
_NAMING_ROLES = ("run", *FIELDS, "channel")
SAMPLE_ROLES = (*_NAMING_ROLES, "dose", *OPTIONAL_FIELDS)
FEWEST_TEMPERATURES = steps.FEWEST_TEMPERATURES


def samples_of(rows: Rows, limits: InputLimits) -> pd.DataFrame:
    """In order of the rows, and then of the columns. Beside the design's own columns:

    sample, channel, alias, spellings, column_plex: what the header says of the column.
    kind, position: the number of its rows' labels, and of its value column.
    place: its place in the kit, from zero, if the source numbers its channels; otherwise -1.
    name, hint, fraction: what the rows say of their run.
    has_runs, are_spectra, is_multiplexed: of the sheet.
    is_stated: whether the rows say what it is. is_blank: whether they lack a label.
    hint_is_whole: whether runs with different hints are sure to be different samples.
    """
    at = first_rows(rows.groups(*SAMPLE_ROLES))
    labels = rows.labels.take(at).drop(columns="id").astype("str").reset_index(drop=True)
    labels.loc[rows.is_header[at]] = ""
    columns = _of_columns(rows.layout)
    limits.check("samples", len(labels) * len(columns), rows.file)
    table = _of_rows(labels, rows.layout, lambda position: rows.where(at[position]))
    table = table.merge(columns, how="cross")
    if "channel" in labels:
        table["column"] = np.repeat(labels["channel"].to_numpy(), len(columns))
        spelled = {cell: as_channel(cell) for cell in set(labels["channel"])}
        table["channel"] = table["column"].map({c: spelled[c] or c for c in spelled})
        if not rows.quantity.is_multiplexed:  # A label of plexDIA or SILAC is part of the name.
            table["sample"] = table["column"].where(table["column"].map(spelled) == "", "")
    table = table.assign(
        file=rows.file,
        left_out="",
        has_runs="run" in labels,
        are_spectra=rows.layout.rows_are_spectra,
        is_multiplexed=rows.quantity.is_multiplexed,
        is_stated="temperature" in labels or "dose" in labels or _has_conditions_in_rows(rows),
        hint_is_whole=rows.layout.fraction is not None,
    )
    lacking = [field for field in (*SAMPLE, *OPTIONAL_FIELDS) if field not in table]
    return table.assign(**{field: pd.Series(dtype="str") for field in lacking})


def _has_conditions_in_rows(rows: Rows) -> bool:
    return "condition" in rows.labels and "run" not in rows.labels and rows.values.shape[1] == 1


def _of_rows(labels: pd.DataFrame, layout: Layout, where: Callable[[int], str]) -> pd.DataFrame:
    table = labels.filter([*FIELDS, *OPTIONAL_FIELDS])
    table["is_blank"] = (labels.filter(_NAMING_ROLES) == "").any(axis=1)
    if "temperature" in labels:
        table["temperature"] = parsed(labels["temperature"], where)
        table["is_blank"] &= table["temperature"] != BRIDGE  # It belongs to no condition.
    if "dose" in labels:
        table["dose"] = parsed(labels["dose"], where, dose_parser(labels["dose"], layout.dose_unit))
    table["kind"] = np.arange(len(table))
    table["name"] = labels.get("run", "")
    table["hint"] = _joined(labels.filter(regex=r"^hint \d+$"), " ")
    table["fraction"] = labels.get("fraction number", "")
    # A design names these rows by as few of their labels as tell them apart.
    for fields in ((), FIELDS, SAMPLE, (*SAMPLE, *_MEASURING_FIELDS), (*SAMPLE, *OPTIONAL_FIELDS)):
        named = labels.filter(["run", *fields])
        if not named.assign(channel=labels.get("channel", "")).duplicated().any() and named.size:
            break
    table["run"] = _joined(named, " / ")
    return table


def _of_columns(layout: Layout) -> pd.DataFrame:
    quantity = layout.quantities[0]
    spellings: dict[tuple[str, str, str], list[str]] = {}
    for each in (each for other in layout.quantities for each in other.columns):
        spellings.setdefault((each.sample, each.channel, each.plex), []).append(each.column)
    columns = pd.DataFrame(
        {"column": each.column, "sample": each.sample, "channel": each.channel, "alias": each.alias}
        | {"spellings": (each.column, *spellings[each.sample, each.channel, each.plex])}
        | {"column_plex": each.plex, **each.stated}
        for each in quantity.columns
    )
    columns["position"], columns["place"] = np.arange(len(columns)), -1
    if quantity.is_numbered:
        columns["place"] = pd.factorize(columns["alias"].astype(int), sort=True)[0]
    for field, parse in (("temperature", parse_temperature), ("dose", parse_dose)):
        if field in columns:
            columns[field] = parsed(columns[field], lambda _: f"{layout.sheet.name}, header", parse)
    return columns


def parsed(
    cells: pd.Series, where: Callable[[int], str], parse: Callable[[str], str] = parse_temperature
) -> pd.Series:
    """`where` names the file and row of a position."""
    plain = {}
    for cell in cells.unique():
        try:
            plain[cell] = parse(cell)
        except InputError as error:
            raise InputError(f"{where(int((cells == cell).argmax()))}: {error}") from None
    return cells.map(plain).astype("str")


def has_degrees(samples: pd.DataFrame) -> pd.Series:
    return ~samples["temperature"].fillna("").isin(["", BRIDGE, NO_TEMPERATURE])


def spans_a_range(samples: pd.DataFrame) -> bool:
    return bool(samples.loc[has_degrees(samples), "temperature"].nunique() >= FEWEST_TEMPERATURES)


def _joined(table: pd.DataFrame, separator: str) -> pd.Series | str:
    first, *others = [table[name] for name in table] or [""]
    for column in others:
        first = first + separator + column
    return first


def describe(sample: pd.Series) -> str:
    run = f" of {sample['run']}" if sample["run"] else ""
    return f"“{sample['column']}”{run} in {sample['file']}"
