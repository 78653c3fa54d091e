"""The input of MSstats and MSstatsTMT, a row per ion and sample, and their protein summaries."""

from dataclasses import replace

from meltscope.model.read.columns.layout import (
    IonColumns,
    Layout,
    columns_named,
    roles,
    single_columns,
)
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.vendors.generic import common_roles

_RAW = "Give the input of MSstats, or summarise again with its normalisation switched off."


def read_tmt(sheet: Sheet) -> Layout | None:
    found = roles(sheet, id="proteinname protein", run="run", channel="channel", plex="mixture")
    if len(found) < 4:
        return None
    found |= roles(sheet, peptide="peptidesequence", condition="treatment")
    found |= common_roles(sheet, ("temperature", "technical_replicate"))
    summaries = [replace(each, log="log2") for each in single_columns(sheet, "abundance")]
    quantities = [*single_columns(sheet, "intensity", "row"), *summaries]
    return Layout(
        "MSstatsTMT",
        sheet,
        found,
        [replace(each, is_multiplexed=True) for each in quantities],
        # MSstatsTMT has one Condition per channel, so it holds the temperature as well.
        hints=columns_named(sheet, "condition mixture"),
        ions=IonColumns(precursor=columns_named(sheet, "charge psm")),
        rows_are_spectra="peptide" in found,
        raw_export=_RAW,
    )


def read_label_free(sheet: Sheet) -> Layout | None:
    found = roles(sheet, id="proteinname protein", run="originalrun run")
    stated = roles(sheet, condition="condition group", replicate="bioreplicate subject")
    if len(found) < 2 or len(stated) < 2 or not sheet.find("peptidesequence", "logintensities"):
        return None
    found |= roles(sheet, peptide="peptidesequence peptidemodifiedsequence")
    found |= common_roles(sheet, ("temperature", "technical_replicate"))
    label = sheet.find("isotopelabeltype")
    if label and len(set(sheet.sample(label))) > 1:
        found["channel"] = label
    summaries = [replace(each, log="log2") for each in single_columns(sheet, "logintensities")]
    is_stated = "temperature" in found  # Otherwise the condition holds the temperature as well.
    return Layout(
        "MSstats",
        sheet,
        found | stated if is_stated else found,
        [*single_columns(sheet, "intensity", "row"), *summaries],
        hints=[] if is_stated else list(stated.values()),
        fraction=sheet.find("fraction"),
        ions=IonColumns(
            precursor=columns_named(sheet, "precursorcharge"),
            fragment=columns_named(sheet, "fragmention productcharge"),
        ),
        raw_export=_RAW,
    )
