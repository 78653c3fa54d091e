"""Sage's lfq.tsv: a row per peptide or precursor, and a column per run."""

from meltscope.model.read.columns.layout import (
    IonColumns,
    Layout,
    Quantity,
    columns_named,
    marks,
    roles,
)
from meltscope.model.read.columns.wide import UNNAMED, numeric_columns, value_columns
from meltscope.model.read.files.sheet import Sheet

_PEAK_FDR = 0.05  # At which Sage itself counts the peaks that it has quantified.


def read(sheet: Sheet) -> Layout | None:
    found = roles(sheet, id="proteins", peptide="peptide")
    scores = columns_named(sheet, "qvalue score spectralangle")
    if len(found) < 2 or len(scores) < 3:
        return None
    charge = columns_named(sheet, "charge")
    others = [name for name in sheet.header if name not in (*found.values(), *scores, *charge)]
    quantity = Quantity(UNNAMED, value_columns(numeric_columns(sheet, others)), "row")
    unwanted = marks(sheet, ("qvalue", _PEAK_FDR, "Peak’s q-value above 0.05"))
    ions = IonColumns(precursor=charge)
    return Layout("Sage", sheet, found, [quantity], unwanted, "label-free table", ions=ions)
