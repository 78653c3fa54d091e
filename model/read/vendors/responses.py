"""The tables of other tools for dose series and ratio assays."""

import math
import re

from meltscope.model.read.columns.doses import MICROMOLAR
from meltscope.model.read.columns.layout import (
    Layout,
    Quantity,
    ValueColumn,
    matching,
    roles,
    single_columns,
)
from meltscope.model.read.columns.wide import UNNAMED
from meltscope.model.read.files.numbers import is_number
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.vendors.generic import common_roles

_NUMBER = r"\d+(?:[.,]\d+)?(?:e[+-]?\d+)?"
_PLEX_OF_A_TEMPERATURE = re.compile(r"\d\d(\.\d)?C(\.\d+)?")


def read_tpp2d(sheet: Sheet) -> Layout | None:
    found = roles(sheet, id="clustername representative", temperature="temperature", dose="conc")
    if len(found) < 3:
        return None
    found |= roles(sheet, peptides="qupm", spectra="qusm qssm", plex="experiment")
    found |= common_roles(sheet, ("condition", "replicate"))
    quantities = single_columns(sheet, "value log2value rawvalue relvalue")
    return Layout("TPP2D's long table", sheet, found, quantities, dose_unit=_unit(sheet, found))


def _unit(sheet: Sheet, found: dict[str, str]) -> str:
    """`log_conc` is that of the molar concentration."""
    logs = sheet.find("logconc")
    if logs is None:
        return ""
    cells = sheet.load([found["dose"], logs])
    pairs = zip(*(map(str, cells[name]) for name in (found["dose"], logs)), strict=True)
    for pair in (pair for pair in pairs if all(map(is_number, pair))):
        dose, log = (float(cell.replace(",", ".")) for cell in pair)
        if dose > 0 and log < 0:
            size = 10 ** (log + 6) / dose
            return next(
                (u for u, s in MICROMOLAR.items() if math.isclose(s, size, rel_tol=0.1)), ""
            )
    return ""


def read_tpmap(sheet: Sheet) -> Layout | None:
    columns = [
        ValueColumn(match.string, stated={"temperature": match[1], "dose": match[2]})
        for match in matching(sheet, rf"Ref_(\d\d(?:[.,]\d+)?)_({_NUMBER})")
    ]
    found = common_roles(sheet, ("id", "gene", "description"))
    if len({each.stated["dose"] for each in columns}) < 2 or "id" not in found:
        return None
    return Layout("TPMAP's table", sheet, found, [Quantity(UNNAMED, columns)])


def read_imprints(sheet: Sheet) -> Layout | None:
    """Either a row for each temperature, which is in `condition`, or a column."""
    found = roles(sheet, id="id", peptides="sumunipeps", spectra="sumpsms")
    named = list(matching(sheet, r"(?:X?(\d\d(?:\.\d)?)C_)?(B\d+|rep\d+)_(.+)"))
    if len(found) < 3 or not named:
        return None
    found |= common_roles(sheet, ["description"])
    columns = [
        ValueColumn(
            match.string,
            match.string,
            stated={"condition": match[3], "replicate": match[2]}
            | ({"temperature": match[1], "plex": f"{match[1]}C"} if match[1] else {}),
        )
        for match in named
    ]
    plexes = sheet.find("condition")
    if plexes and all(map(_PLEX_OF_A_TEMPERATURE.fullmatch, sheet.sample(plexes))):
        found |= {"temperature": plexes, "plex": plexes}
    elif not all(match[1] for match in named):
        return None
    table = "joined plexes" if "temperature" in found else "table by temperature"
    quantity = Quantity(UNNAMED, columns, is_multiplexed=True)
    return Layout("IMPRINTS.CETSA", sheet, found, [quantity], table=table)
