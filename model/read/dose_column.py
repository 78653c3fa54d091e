"""Whether a table's column of doses tells its samples apart, or only describes them."""

from dataclasses import replace

import pandas as pd

from meltscope.model.read.choices import Reading
from meltscope.model.read.columns.doses import holds_doses, unit_in
from meltscope.model.read.columns.layout import Composed, Layout
from meltscope.model.read.columns.units import unit_column, with_unit
from meltscope.model.read.files.labels import to_labels
from meltscope.model.read.files.numbers import MISSING


def with_dose_column(layout: Layout, reading: Reading) -> Layout:
    """One that only describes them is an annotation."""
    column = layout.roles.get("dose")
    if column is None or "id" not in layout.roles:
        return layout
    if reading.assay == "dose" or "dose" in dict(reading.columns) or _varies(layout, column):
        return _with_units(replace(layout, dose_unit=layout.dose_unit or unit_in(column)), column)
    roles = {role: name for role, name in layout.roles.items() if role != "dose"}
    return replace(layout, roles=roles, annotations=[*layout.annotations, column])


def _with_units(layout: Layout, doses: str) -> Layout:
    units = unit_column(layout.sheet, doses)
    if units is None:
        return layout
    # Doses that stand in for the conditions need their units too, to tell 1 nM from 1 µM.
    cells = to_labels(layout.sheet.load([units])[units]).unique()
    are_mixed = len(set(cells) - set(MISSING)) > 1 and layout.roles.get("condition") == doses
    roles = ["dose", "condition"] if are_mixed else ["dose"]
    composed = dict.fromkeys(roles, Composed([doses, units], with_unit))
    annotations = [name for name in layout.annotations if name != units]
    return replace(layout, composed=layout.composed | composed, annotations=annotations)


def _varies(layout: Layout, column: str) -> bool:
    """Whether an ID has several doses: in a table of melting curves, within one condition."""
    roles = layout.roles
    within = [roles["id"]]
    if "temperature" in roles and roles.get("condition", column) != column:
        within.append(roles["condition"])
    cells = layout.sheet.load([*within, column])
    table = pd.DataFrame({name: to_labels(each) for name, each in cells.items()})
    table = table[table[column] != column].drop_duplicates()
    are_words = roles.get("condition") == column and not holds_doses(table[column].unique())
    return not are_words and bool(table.duplicated(within).any())
