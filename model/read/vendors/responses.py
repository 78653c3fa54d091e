"""The tables of other tools for dose series and ratio assays."""

import math
import re

import numpy as np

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
from meltscope.model.read.files.numbers import to_scores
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
    doses, molar = to_scores(cells[found["dose"]]), to_scores(cells[logs])
    are_known = (doses > 0) & (molar < 0)
    if not are_known.any():
        return ""
    size = float(np.median(10 ** (molar[are_known] + 6) / doses[are_known]))
    return next((u for u, each in MICROMOLAR.items() if math.isclose(each, size, rel_tol=0.1)), "")


def read_tpmap(sheet: Sheet) -> Layout | None:
    columns = [
        ValueColumn(match.string, stated={"temperature": match[1], "dose": match[2]})
        for match in matching(sheet, rf"Ref (\d\d(?:[.,]\d+)?)[\s_]({_NUMBER})")
    ]
    found = common_roles(sheet, ("id", "gene", "description"))
    if len({each.stated["dose"] for each in columns}) < 2 or "id" not in found:
        return None
    return Layout("TPMAP's table", sheet, found, [Quantity(UNNAMED, columns)])


def read_imprints(sheet: Sheet) -> Layout | None:
    """Either a row for each temperature, which is in `condition`, or a column."""
    found = roles(sheet, id="id", peptides="sumunipeps", spectra="sumpsms")
    named = list(matching(sheet, r"(?:X?(\d\d(?:\.\d)?)C )?(B\d+|rep\d+) (.+)"))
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
