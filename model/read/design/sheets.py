"""Designs as people write them: the design file, sample sheets and the TPP package's workbook."""

from dataclasses import dataclass

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.read.columns.channels import as_channel
from meltscope.model.read.columns.layout import roles
from meltscope.model.read.design.guess import curves_from_names
from meltscope.model.read.design.samples import FIELDS, parsed
from meltscope.model.read.design.temperatures import SUPPORTED, temperatures_in
from meltscope.model.read.files.labels import to_labels
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.vendors.generic import PATTERNS, VALUES
from meltscope.model.read.vendors.recognise import columns_of

# `name` is a sample sheet's own word for a sample, which may be a file, a column or a run.
KEYS = {
    "file": "file filename path",
    "column": "column(name)?s? (tmt)?channels? (tmt)?(label|tag)",
    "run": "run(name|label|id)?s? rawfiles? spectrumfile",
    "name": "experiments? samples? sample(name|id)s? name id plex mixture",
}
_PROTEINS = "proteins? protein(group|id|accession|name)s? accessions? uniqueid genes? genenames?"


@dataclass(frozen=True)
class DesignSheet:
    """rows: text in some of KEYS and FIELDS, indexed by the row's number in the file."""

    name: str
    rows: pd.DataFrame

    def names_of_columns(self) -> set[str]:
        return set(self.rows.filter(["column", "name"]).to_numpy().ravel())


def is_design(sheet: Sheet) -> bool:
    if sheet.find(*_PROTEINS.split(), *VALUES.split()) or not roles(sheet, **KEYS):
        return False
    if temperatures_in(sheet.header, [""] * len(sheet.header)):
        return False
    has_channels = bool(_channels(sheet) and sheet.find("experiment", "file"))
    return has_channels or bool(roles(sheet, **{field: PATTERNS[field] for field in FIELDS}))


def read_design(sheet: Sheet) -> DesignSheet:
    found = roles(sheet, **KEYS, **{field: PATTERNS[field] for field in FIELDS})
    channels = _channels(sheet)
    if not found.keys() & KEYS.keys() or not (channels or found.keys() & set(FIELDS)):
        raise InputError(
            f"{sheet.name} is not a design, which has the columns file, column, condition, "
            f"replicate and temperature. {columns_of(sheet)}"
        )
    if channels and "temperature" in found:
        raise InputError(f"{sheet.name} gives each channel a dose at one temperature. {SUPPORTED}")
    cells = sheet.load([*found.values(), *channels])
    named = found | {channel: channel for channel in channels}
    rows = pd.DataFrame({key: to_labels(cells[name]) for key, name in named.items()}).astype("str")
    rows.index += sheet.first_row
    # An apostrophe keeps a spreadsheet from taking a label such as -ATP for a formula.
    rows = rows[(rows != "").any(axis=1)].replace(r"^'(?=[=+\-@])", "", regex=True)
    if rows.empty:
        raise InputError(f"{sheet.name} has a header but no rows.")
    if channels:
        rows = _by_channel(rows, channels)
    rows = rows.loc[:, (rows != "").any()]
    if "temperature" in rows:
        numbers = rows.index
        rows["temperature"] = parsed(
            rows["temperature"], lambda at: f"{sheet.name}, row {numbers[at]}"
        )
    return DesignSheet(sheet.name, rows)


def _channels(sheet: Sheet) -> list[str]:
    found = [column for column in sheet.header if as_channel(column)]
    return found if len(found) > 2 else []


def _by_channel(rows: pd.DataFrame, channels: list[str]) -> pd.DataFrame:
    """The TPP package's layout: a row per experiment, and the temperature under each channel."""
    if "name" in rows and "condition" in rows and "replicate" not in rows:
        # Its Condition is only ever Vehicle or Treatment, even if the names tell of two drugs.
        curves = curves_from_names(list(rows["name"]), fractions=False)
        named = rows["name"].map(lambda name: curves[name][0])
        by_condition = named.groupby(rows["condition"])
        are_replicated = named.groupby(named).transform("size") > 1
        split = by_condition.transform("nunique") > 1
        split &= are_replicated.groupby(rows["condition"]).transform("all")
        rows = rows.assign(condition=rows["condition"].mask(split, named))
    kept = [key for key in rows if key not in (*channels, "column")]
    return rows.melt(kept, channels, "column", "temperature", ignore_index=False).sort_index(
        kind="stable"
    )
