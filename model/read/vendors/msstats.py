"""MSstatsTMT's input, a row per spectrum and channel, and its summaries of proteins."""

from dataclasses import replace

from meltscope.model.read.columns.layout import Layout, roles, single_columns
from meltscope.model.read.files.sheet import Sheet


def read(sheet: Sheet) -> Layout | None:
    found = roles(sheet, id="proteinname protein", run="run", channel="channel")
    if len(found) < 3 or not sheet.find("mixture"):
        return None
    found |= roles(sheet, peptide="peptidesequence", temperature="temperature temp")
    found |= roles(sheet, condition="treatment")
    summaries = [replace(family, log="log2") for family in single_columns(sheet, "abundance")]
    families = [*single_columns(sheet, "intensity", False), *summaries]
    # MSstatsTMT has one Condition per channel, so it holds the temperature as well.
    hints = roles(sheet, condition="condition", mixture="mixture", repeat="techrepmixture")
    return Layout(
        "MSstatsTMT",
        sheet,
        found,
        families,
        hints=list(hints.values()),
        rows_are_spectra="peptide" in found,
    )
