"""The long tables of other thermal profiling tools."""

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import squeezed
from meltscope.model.read.columns.layout import Layout, matching, roles, single_columns
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.vendors.generic import common_roles


def read_nparc(sheet: Sheet) -> Layout | None:
    found = roles(
        sheet, id="uniqueid", condition="compoundconcentration", temperature="temperature"
    )
    if len(found) < 3:
        return None
    found["dose"] = found["condition"]
    found |= roles(sheet, replicate="replicate", peptides="uniquepeptidematches")
    return Layout("NPARC's tidy table", sheet, found, single_columns(sheet, "relabundance"))


def read_thermal_tracks(sheet: Sheet) -> Layout | None:
    found = roles(sheet, id="uniqueid", condition="condition", temperature="x")
    if len(found) < 3:
        return None
    found |= common_roles(sheet, ("replicate", "technical_replicate", "plex"))
    return Layout("Thermal Tracks' table", sheet, found, single_columns(sheet, "y"))


def read_gpmelt(sheet: Sheet) -> Layout | None:
    numbered = {int(match[1]): match.string for match in matching(sheet, r"Level[\W_]*(\d{1,4})")}
    if 1 not in numbered or not sheet.find("x"):
        return None
    if gaps := set(range(1, max(numbered))) - set(numbered):
        raise InputError(f"{sheet.name} has Level_{max(numbered)} but no Level_{min(gaps)}.")
    levels = tuple(numbered[number] for number in sorted(numbered))
    quantities = single_columns(sheet, "y")
    others = [name for name in sheet.header if name not in levels and squeezed(name) != "y"]
    found = {"id": levels[0], **roles(sheet, temperature="x")}
    return Layout("GPMelt's table", sheet, found, quantities, levels=levels, annotations=others)
