"""DIA-NN: the main report, and the matrices of protein groups, genes and precursors."""

import re

from meltscope.model.read.columns.layout import Family, Layout, flags, roles, single_columns
from meltscope.model.read.columns.wide import numeric_columns, quantities_of
from meltscope.model.read.files.sheet import Sheet

_NOT_A_SAMPLE = re.compile(r"N\W(Proteotypic\W)?Sequences|Proteotypic|Precursor\WCharge", re.I)


def read(sheet: Sheet) -> Layout | None:
    if not (sheet.find("proteingroup") and sheet.find("proteinnames", "proteinids", "precursorid")):
        return None
    found = roles(
        sheet,
        id="proteingroup",
        gene="genes",
        description="firstproteindescription proteinnames",
        peptide="modifiedsequence strippedsequence precursorid",
        peptides="nproteotypicsequences nsequences",
        run="run filename",
    )
    if "run" in found:
        # DIA-NN's normalisation assumes equal amounts in all samples, so raw values come first.
        families = [
            *single_columns(sheet, "precursorquantity", False),
            *single_columns(sheet, "pgquantity pgmaxlfq pgnormalised", True),
            *single_columns(sheet, "precursornormalised ms1area", False),
        ]
    else:
        others = [name for name in sheet.header if name not in found.values()]
        samples = [name for name in numeric_columns(sheet, others) if not _NOT_A_SAMPLE.match(name)]
        families = [Family("Quantity", quantities_of(samples), per_protein=False)]
    return Layout("DIA-NN", sheet, found, families, flags(sheet, ("decoy", "1", "Decoy")))
