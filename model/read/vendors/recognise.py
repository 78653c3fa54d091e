"""Choose a sheet's reader from its columns."""

from dataclasses import replace

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import listed, quoted
from meltscope.model.read.columns.layout import Layout
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.vendors import (
    diann,
    fragpipe,
    generic,
    isobarquant,
    maxquant,
    msstats,
    proteome_discoverer,
    spectronaut,
    stacked,
    tidy,
)

_READERS = (
    stacked.read,
    tidy.read_gpmelt,
    tidy.read_nparc,
    tidy.read_thermal_tracks,
    msstats.read,
    spectronaut.read,
    diann.read,
    fragpipe.read_tmt_integrator,
    fragpipe.read,
    maxquant.read,
    isobarquant.read,
    proteome_discoverer.read,
)
NO_COLUMN = "(none)"


def recognise(sheet: Sheet, columns: dict[str, str]) -> Layout:
    """`columns` are those that the user points at, by role. NO_COLUMN takes a role away."""
    pointed = {
        role: column_named(sheet, name) for role, name in columns.items() if name != NO_COLUMN
    }
    layout = None if "value" in pointed else known_source(sheet)
    layout = layout or generic.read(sheet, pointed)
    found = {**layout.roles, **pointed}
    kept = {
        role: found[role] for role in found if role != "value" and columns.get(role) != NO_COLUMN
    }
    return replace(layout, roles=kept)


def known_source(sheet: Sheet) -> Layout | None:
    for read in _READERS:
        layout = read(sheet)
        if layout and (families := [family for family in layout.families if family.quantities]):
            return replace(layout, families=families)
    return None


def column_named(sheet: Sheet, name: str) -> str:
    column = sheet.named(name)
    if column is None:
        raise InputError(f"{sheet.name} has no column named {quoted(name)}. {columns_of(sheet)}")
    return column


def columns_of(sheet: Sheet) -> str:
    return f"Its columns are {listed(map(quoted, sheet.header), 8)}."
