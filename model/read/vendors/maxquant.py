"""MaxQuant: proteinGroups.txt, evidence.txt, and its tables of peptides, sites and spectra."""

import re
from dataclasses import replace

from meltscope.model.read.columns.channels import usual_channels
from meltscope.model.read.columns.layout import (
    IonColumns,
    Layout,
    Quantity,
    ValueColumn,
    by_sample,
    columns_named,
    marks,
    matching,
    roles,
    single_columns,
)
from meltscope.model.read.files.sheet import Sheet

_REPORTERS = (
    "Reporter intensity corrected",
    "Reporter intensity",
    "Reporter intensity not corrected",
)
_PROTEINS = "leadingrazorprotein protein leadingproteins proteins"
_NOT_BY_MULTIPLICITY = r"(?!.*___\d$)"  # A site's intensity is also given in three parts.
_ADVICE = "Give proteinGroups.txt, peptides.txt or evidence.txt with all its columns."
_RAW = "Give proteinGroups.txt or evidence.txt with Intensity or Reporter intensity, not LFQ."


def read(sheet: Sheet) -> Layout | None:
    if sheet.find("majorityproteinids", "proteinids") and not sheet.find("proteingroup"):
        table = "protein groups"
        found = roles(
            sheet,
            id="proteinids majorityproteinids",
            peptides="uniquepeptides",
            spectra="msmscount",
        )
    elif sheet.find("leadingrazorprotein", "proteingroupids") and sheet.find(*_PROTEINS.split()):
        peptide = "modifiedsequence sequence sequencewindow"
        found = roles(sheet, id=_PROTEINS, peptide=peptide, run="rawfile")
        table = _table(sheet)
    else:
        return None
    found |= roles(sheet, gene="genenames", description="proteinnames fastaheaders")
    has_runs = "run" in found
    quantities = [each for name in _REPORTERS if (each := _reporters(sheet, name)).columns]
    quantities = quantities or [each for each in _label_free(sheet, has_runs) if each.columns]
    if "peptide" in found:
        quantities = [replace(each, measures="row") for each in quantities]
    if not quantities and not sheet.find("majorityproteinids", "leadingrazorprotein"):
        return None  # Anyone may call a column Protein IDs.
    unwanted = marks(
        sheet,
        ("reverse|decoy", r"\+", "Decoy"),
        ("(potential)?contaminant", r"\+", "Contaminant"),
        ("onlyidentifiedbysite", r"\+", "Only identified by a modified site"),
    )
    modifications = None if sheet.find("modifiedsequence") else sheet.find("modifications")
    return Layout(
        "MaxQuant",
        sheet,
        found,
        quantities,
        unwanted,
        table,
        hints=columns_named(sheet, "experiment") if has_runs else [],
        fraction=sheet.find("fraction") if has_runs else None,
        ions=IonColumns(None, modifications, columns_named(sheet, "charge")),
        rows_are_spectra=has_runs,
        advice="" if quantities else _ADVICE,
        raw_export=_RAW,
    )


def _table(sheet: Sheet) -> str:
    if sheet.find("rawfile"):
        return "spectra" if sheet.find("evidenceid") else "evidence"
    if sheet.find("sequencewindow"):
        return "sites"
    return "modified peptides" if sheet.find("modifications") else "peptides"


def _label_free(sheet: Sheet, has_runs: bool) -> list[Quantity]:
    """LFQ comes second: it assumes equal amounts in all samples, and so flattens the melting."""
    labels = [match[1] for match in matching(sheet, "Intensity ([LMH])")]
    if has_runs and len(labels) > 1:
        return [Quantity("Intensity", by_sample(sheet, "Intensity ([LMH])"))]
    if has_runs:
        return single_columns(sheet, "intensity")
    # With SILAC, a column without a label is the sum of those with one.
    sample = "([LMH] .+)" if len(labels) > 1 else "(?!(?:peptides|correlation)$)(.+)"
    counts = {"peptides": "Unique peptides (.+)", "spectra": "MS MS count (.+)"}
    return [
        Quantity(name, by_sample(sheet, f"{_NOT_BY_MULTIPLICITY}{name} {sample}", **counts))
        for name in ("Intensity", "LFQ intensity", "iBAQ")
    ]


def _reporters(sheet: Sheet, name: str) -> Quantity:
    """Reporters are numbered from 0 or from 1. Those without an experiment are totals."""
    matches = list(matching(sheet, rf"{_NOT_BY_MULTIPLICITY}{name} (\d{{1,2}})(?: (.+))?"))
    matches = [match for match in matches if match[2]] or matches
    numbers = sorted({int(match[1]) for match in matches})
    is_whole_plex = numbers[:1] in ([0], [1]) and numbers[-1] - numbers[0] + 1 == len(numbers)
    channels = dict(zip(numbers, usual_channels(len(numbers)) * is_whole_plex, strict=False))
    peptides = {each[1]: each.string for each in matching(sheet, "Unique peptides (.+)")}

    def column(match: re.Match[str]) -> ValueColumn:
        number, experiment = match[1], match[2] or ""
        counts = {"peptides": peptides[experiment]} if experiment in peptides else {}
        channel = channels.get(int(number), number)
        return ValueColumn(match.string, experiment, channel, number, experiment, counts=counts)

    columns = list(map(column, matches))
    return Quantity(name, columns, is_multiplexed=True, is_numbered=is_whole_plex)
