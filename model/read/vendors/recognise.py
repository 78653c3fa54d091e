"""Choose a sheet's reader from its columns."""

from dataclasses import replace

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import listed, quoted
from meltscope.model.read.columns.layout import Layout
from meltscope.model.read.columns.wide import named_as_samples, numeric_columns, quantities_among
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.vendors import (
    alphadia,
    diann,
    fragpipe,
    generic,
    isobarquant,
    maxquant,
    msstats,
    proteome_discoverer,
    responses,
    sage,
    spectronaut,
    stacked,
    tidy,
)

_READERS = (
    stacked.read,
    tidy.read_gpmelt,
    tidy.read_nparc,
    tidy.read_thermal_tracks,
    responses.read_tpp2d,
    responses.read_tpmap,
    responses.read_imprints,
    responses.read_minecetsa,
    responses.read_curvecurator,
    msstats.read_tmt,
    msstats.read_label_free,
    alphadia.read,
    sage.read,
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
    export = None if "value" in pointed else known_source(sheet)
    layout = export if export and export.quantities else generic.read(sheet, pointed)
    if export and not export.quantities and not generic.is_long(layout):
        layout = _with_renamed_samples(layout, export)
    found = {**generic.common_roles(layout.sheet, ["batch"]), **layout.roles}
    if found.get("batch") in pointed.values():  # Some call their plexes or replicates batches.
        del found["batch"]
    found |= pointed
    kept = {
        role: found[role] for role in found if role != "value" and columns.get(role) != NO_COLUMN
    }
    composed = {role: each for role, each in layout.composed.items() if role not in columns}
    return replace(layout, roles=kept, composed=composed)


def known_source(sheet: Sheet) -> Layout | None:
    """A program's export, with no quantities if none has the name that the program gives it."""
    without_values = None
    for read in _READERS:
        if layout := read(sheet):
            layout = replace(layout, quantities=[q for q in layout.quantities if q.columns])
            if layout.quantities:
                return layout
            without_values = without_values or layout
    return without_values


def _with_renamed_samples(table: Layout, export: Layout) -> Layout:
    """An export's other numbers are scores and the like, unless their names say otherwise."""
    others = [name for name in table.sheet.header if name not in table.roles.values()]
    samples = named_as_samples(numeric_columns(table.sheet, others))
    if not samples:
        return export
    return replace(table, quantities=quantities_among(samples), marks=export.marks)


def column_named(sheet: Sheet, name: str) -> str:
    column = sheet.named(name)
    if column is None:
        raise InputError(f"{sheet.name} has no column named {quoted(name)}. {columns_of(sheet)}")
    return column


def columns_of(sheet: Sheet) -> str:
    return f"Its columns are {listed(map(quoted, sheet.header), 8)}."
