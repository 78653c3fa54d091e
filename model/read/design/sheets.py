"""Designs as people write them: the design file, sample sheets and the TPP package's workbook."""

import re
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import BRIDGE
from meltscope.model.read.columns.channels import as_channel
from meltscope.model.read.columns.doses import dose_parser, holds_doses, is_dilution, unit_in
from meltscope.model.read.columns.layout import FALSE, columns_named, roles
from meltscope.model.read.columns.temperatures import (
    BRIDGE_NAME,
    NO_SAMPLE,
    temperatures_in,
)
from meltscope.model.read.columns.units import unit_column, with_unit
from meltscope.model.read.design.edits import LEFT_OUT
from meltscope.model.read.design.fill import ONE_CONDITION
from meltscope.model.read.design.samples import OPTIONAL_FIELDS, SAMPLE, parsed
from meltscope.model.read.files.labels import to_labels
from meltscope.model.read.files.numbers import MISSING, is_number
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.names.infer import conditions_in
from meltscope.model.read.names.parts import TOKEN
from meltscope.model.read.vendors.generic import VALUES, common_roles
from meltscope.model.read.vendors.recognise import columns_of
from meltscope.model.read.vendors.sdrf import as_design

# `name` is a sample sheet's own word for a sample, which may be a file, a column or a run.
KEYS = {
    "file": "file filename path",
    "column": "column(name)?s? (tmt)?channels? (tmt)?(label|tag)",
    "run": "run(name|label|id)?s? rawfiles? spectrumfile",
    "name": "experiments? samples? sample(name|id)s? name id",
}
_PROTEINS = "proteins? protein(group|id|accession|name)s? accessions? uniqueid genes? genenames?"
_CONFIG_COLUMNS = re.compile(r"comparison.*|refcol|compound")
_FEWEST_CHANNELS = 3


@dataclass(frozen=True)
class DesignSheet:
    """rows: text in some of KEYS and the design's fields, indexed by the row's number in the file.
    A `hint` names a curve whose replicate is not given.
    log: the logarithm, if the design states it.
    """

    name: str
    rows: pd.DataFrame
    log: str | None = None

    def with_files(self, files: dict[str, str]) -> "DesignSheet":
        """`files` has the file of some of its experiments."""
        if not files or "name" not in self.rows:
            return self
        tied = self.rows["name"].map(files).astype("str").fillna(self.rows.get("file", ""))
        return replace(self, rows=self.rows.assign(file=tied))

    def names_of_columns(self) -> set[str]:
        return set(self.rows.filter(["column", "name"]).to_numpy().ravel())


def is_design(sheet: Sheet) -> bool:
    sheet = as_design(sheet)
    found = _roles(sheet)
    # A design may number its runs' fractions, while a table of data may hold the soluble fraction.
    values = set(columns_named(sheet, VALUES)) - {sheet.find("fraction")}
    has_ids = sheet.find(*_PROTEINS.split()) or (sheet.find("id") and sheet.find("fraction"))
    if has_ids or values or not found.keys() & {*KEYS, "plex"}:
        return False
    if temperatures_in(sheet.header, [""] * len(sheet.header)):
        return False
    has_channels = bool(_channels(sheet, found) and sheet.find("experiment", "file"))
    return has_channels or bool(found.keys() & set(SAMPLE))


def read_design(sheet: Sheet) -> DesignSheet:
    sheet = as_design(sheet)
    found = _roles(sheet)
    channels = _channels(sheet, found)
    fields = {*SAMPLE, *OPTIONAL_FIELDS, "left_out"}
    if not found.keys() & {*KEYS, "plex"} or not (channels or found.keys() & fields):
        raise InputError(
            f"{sheet.name} is not a design, which has the columns file, column, condition, "
            f"replicate, and temperature or dose. {columns_of(sheet)}"
        )
    if "dose" in found and (units := unit_column(sheet, found["dose"])):
        found["unit"] = units
    cells = sheet.load([*found.values(), *channels])
    named = found | {channel: channel for channel in channels}
    rows = pd.DataFrame({key: to_labels(cells[name]) for key, name in named.items()}).astype("str")
    rows.index += sheet.first_row
    # An apostrophe keeps a spreadsheet from taking a label such as -ATP for a formula.
    rows = rows[(rows != "").any(axis=1)].replace(r"^'(?=[=+\-@])", "", regex=True)
    if rows.empty:
        raise InputError(f"{sheet.name} has a header but no rows.")
    log = next(filter(None, rows.pop("log")), None) if "log" in rows else None
    if "unit" in rows:
        rows["dose"] = list(map(with_unit, rows["dose"], rows.pop("unit")))
    if channels:
        rows = _by_channel(rows, channels)
    elif "dose" in rows and not _gives_doses(rows, found["dose"]):
        del rows["dose"]
    if "dose" in rows:
        parse = dose_parser(rows["dose"], unit_in(found.get("dose", "")))
        rows["dose"] = parsed(rows["dose"], partial(_where, sheet, rows), parse)
    return DesignSheet(sheet.name, _in_usual_words(rows.loc[:, (rows != "").any()], sheet), log)


def _roles(sheet: Sheet) -> dict[str, str]:
    others = roles(sheet, left_out="leftout leaveout excluded?", log="log(arithm)?")
    return roles(sheet, **KEYS) | common_roles(sheet, (*SAMPLE, *OPTIONAL_FIELDS)) | others


def _where(sheet: Sheet, rows: pd.DataFrame, position: int) -> str:
    return f"{sheet.name}, row {rows.index[position]}"


def _gives_doses(rows: pd.DataFrame, header: str) -> bool:
    """Beside temperatures, a dose may be a mere remark, and a concentration that of the protein."""
    if "temperature" not in rows or (rows["temperature"] == "").all():
        return True
    is_named = "dose" in header.casefold() or bool(unit_in(header))
    return holds_doses(set(rows["dose"])) and (is_named or is_dilution(set(rows["dose"])))


def _in_usual_words(rows: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    if "temperature" in rows:
        degrees = parsed(rows["temperature"], partial(_where, sheet, rows))
        if "condition" in rows:  # As MSstatsTMT's annotation marks it.
            is_bridge = rows["condition"].map(lambda name: bool(BRIDGE_NAME.fullmatch(name)))
            degrees = degrees.mask(is_bridge & (degrees == ""), BRIDGE)
            rows = rows.assign(condition=_without_temperature(rows["condition"], degrees))
        rows = rows.assign(temperature=degrees)
    if "left_out" in rows:
        is_in = rows["left_out"].str.fullmatch(f"|NA|{FALSE}", case=False)
        rows = rows.assign(left_out=is_in.map({True: "", False: LEFT_OUT}))
    return rows


def _without_temperature(conditions: pd.Series, degrees: pd.Series) -> pd.Series:
    """To a tool that knows no curves, DMSO_37 and DMSO_41 are two conditions."""
    found = temperatures_in(list(conditions), [""] * len(conditions))
    if not found or [each for each, _ in found] != list(degrees.replace(BRIDGE, "")):
        return conditions
    rests = ["_".join(TOKEN.findall(rest)) or ONE_CONDITION for _, rest in found]
    return pd.Series(rests, conditions.index, dtype="str")


def _channels(sheet: Sheet, found: dict[str, str]) -> list[str]:
    """In the TPP package's config, any column that is none of its own is a channel's label."""
    others = [name for name in sheet.header if name not in found.values() and sheet.has_name(name)]
    channels = [name for name in others if as_channel(name)]
    is_config = not found.keys() & {"temperature", "dose"} or sheet.find("refcol")
    if len(channels) < _FEWEST_CHANNELS and sheet.find("experiment") and is_config:
        labels = (name for name in others if not _CONFIG_COLUMNS.fullmatch(name.casefold()))
        channels = [name for name in labels if _holds_temperatures(sheet.sample(name))]
    return channels if len(channels) >= _FEWEST_CHANNELS else []


def _holds_temperatures(cells: list[str]) -> bool:
    words = [cell for cell in cells if not is_number(cell)]
    return len(words) < len(cells) and all(w in MISSING or NO_SAMPLE.search(w) for w in words)


def _by_channel(rows: pd.DataFrame, channels: list[str]) -> pd.DataFrame:
    """The TPP package's layout: a row per experiment, and under each channel its temperature.

    A dose series has the doses there. 2D-TPP does too, in a row for each temperature.
    """
    are_doses = "temperature" in rows or is_dilution(list(rows[channels].to_numpy().ravel()))
    step = "dose" if are_doses else "temperature"
    if "temperature" in rows and "replicate" not in rows:
        earlier = rows.groupby(list(rows.filter(["condition", "temperature"]))).cumcount()
        rows = rows.assign(replicate=(earlier + 1).astype("str"))
    if "name" in rows and "replicate" not in rows:
        rows = rows.assign(hint=rows["name"])
    if "hint" in rows and "condition" in rows:
        # Its Condition is only ever Vehicle or Treatment, even if the names tell of two drugs.
        named = rows["name"].map(conditions_in(list(rows["name"])))
        are_replicated = named.groupby(named).transform("size") > 1
        split = named.groupby(rows["condition"]).transform("nunique") > 1
        split &= are_replicated.groupby(rows["condition"]).transform("all")
        rows = rows.assign(condition=rows["condition"].mask(split, named))
    kept = [key for key in rows if key not in (*channels, "column", step)]
    melted = rows[[*kept, *channels]].melt(kept, channels, "column", step, ignore_index=False)
    # Two experiments may share a plex, each with the other's channels left blank.
    return melted[~melted[step].isin(MISSING)].sort_index(kind="stable")
