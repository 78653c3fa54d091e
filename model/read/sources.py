"""Sort the sheets into data and designs, and settle how each sheet of data is to be read."""

import re
from dataclasses import dataclass, replace

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import listed, quoted, squeezed
from meltscope.model.read.choices import Reading
from meltscope.model.read.columns.layout import Family, Layout
from meltscope.model.read.columns.wide import quantities_of
from meltscope.model.read.design.sheets import DesignSheet, is_design, read_design
from meltscope.model.read.files.limits import InputLimits
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.hierarchy import with_hierarchy
from meltscope.model.read.unsupported import refuse_other_assays
from meltscope.model.read.vendors.recognise import columns_of, known_source, recognise


@dataclass(frozen=True)
class Sources:
    """In each layout the chosen family comes first."""

    layouts: list[Layout]
    designs: list[DesignSheet]
    notes: list[str]


def data_sheets(sheets: list[Sheet]) -> list[Sheet]:
    return [sheet for sheet in sheets if known_source(sheet) or not is_design(sheet)]


def sort_sheets(
    sheets: list[Sheet], given: list[DesignSheet], reading: Reading, limits: InputLimits
) -> Sources:
    """A design that is given replaces any among the sheets."""
    data = data_sheets(sheets)
    others = [sheet for sheet in sheets if sheet not in data]
    if not data:
        raise InputError(
            f"{others[0].name} has no column of protein IDs and values. If it is a design, give "
            f"the measurements with it. {columns_of(others[0])}"
        )
    designs = given or [read_design(sheet) for sheet in others]
    notes = [] if given else [f"The design was read from {sheet.name}." for sheet in others]
    layouts, problems = [], []
    for sheet in data:
        try:
            layouts.append(_settled(sheet, designs, reading, limits))
        except InputError as problem:
            if not sheet.optional:
                raise
            problems.append(problem)
            notes.append(f"Passed over: {problem}")
    if not layouts:
        raise problems[0]
    if len({layout.levels for layout in layouts}) > 1:
        names = listed(layout.sheet.name for layout in layouts)
        raise InputError(f"{names} do not have the same levels, so they are not one experiment.")
    return Sources(layouts, designs, [*_what_was_recognised(layouts), *notes])


def _settled(
    sheet: Sheet, designs: list[DesignSheet], reading: Reading, limits: InputLimits
) -> Layout:
    layout = with_hierarchy(recognise(sheet, dict(reading.columns)), reading, limits)
    refuse_other_assays(layout, reading)
    families = _chosen_first(layout, designs, reading.quantity)
    for role, missing in (("id", "id" not in layout.roles), ("value", not families)):
        if missing:
            name = "protein" if role == "id" else role
            raise InputError(
                f"{sheet.name} has no column named {name}, nor another that holds the {name}s. "
                f"{columns_of(sheet)} Point at it under Design (--columns {role},NAME)."
            )
    needed = [layout.roles.get(role) for role in ("id", "temperature", *layout.levels)]
    for column in filter(None, [*needed, *(each.column for each in families[0].quantities[:1])]):
        if column in needed or len(families[0].quantities) == 1:
            sheet.require_single(column)
    return replace(layout, families=families)


def _chosen_first(layout: Layout, designs: list[DesignSheet], name: str | None) -> list[Family]:
    """The family that is asked for, or else the one whose columns the design names."""
    families, sheet = layout.families, layout.sheet
    if name is not None:
        asked = [family for family in families if squeezed(family.name) == squeezed(name)]
        if not asked:
            offered = listed(quoted(family.name) for family in families) or "none"
            raise InputError(f"{sheet.name} has no quantity {quoted(name)}. It has {offered}.")
        return sorted(families, key=lambda family: family is not asked[0])
    cells = {cell for design in designs for cell in design.names_of_columns()}
    named = [column for column in sheet.header if column in cells]
    named = [column for column in named if column not in layout.roles.values()]

    def unmet(family: Family) -> int:
        return len(set(named) - {each.column for each in family.quantities})

    families = sorted(families, key=unmet)
    if named and (not families or unmet(families[0])):
        families.insert(0, Family("The design’s columns", quantities_of(named)))
    if "peptide" in layout.levels:
        families.sort(key=lambda family: bool(family.per_protein))
    return families


def _what_was_recognised(layouts: list[Layout]) -> list[str]:
    files: dict[str, list[str]] = {}
    for layout in layouts:
        used, *others = (quoted(family.name) for family in layout.families)
        how = f"{layout.source}, with IDs from {quoted(layout.roles['id'])} and values from {used}"
        how = re.sub(" and values from “Values”$", "", how)
        how += f" rather than {listed(others, 3)}" if others else ""
        files.setdefault(how, []).append(layout.sheet.name)
    return [f"{listed(names, 2)}: read as {how}." for how, names in files.items()]
