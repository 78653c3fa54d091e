"""DIA-NN: the main report, and the matrices of protein groups, genes and precursors."""

import re

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import stem
from meltscope.model.read.columns.layout import (
    FDR,
    TRUE,
    IonColumns,
    Layout,
    Quantity,
    columns_named,
    marks,
    roles,
    single_columns,
)
from meltscope.model.read.columns.wide import numeric_columns, value_columns
from meltscope.model.read.files.sheet import Sheet

_NOT_A_SAMPLE = re.compile(
    r"N\W(Proteotypic\W)?Sequences|Proteotypic|Precursor\WCharge|.*Q\WValue", re.IGNORECASE
)
_LABELLED = re.compile(r"\((mTRAQ|SILAC|Dimethyl)-[nKR]-\w+\)", re.IGNORECASE)
_RUN_FDR = 0.05  # Within a run, of what is already known to be in the experiment.
_RAW = "Give DIA-NN’s main report (report.parquet or report.tsv), with Precursor.Quantity."


def read(sheet: Sheet) -> Layout | None:
    is_of_genes = sheet.find("genes") and sheet.find("nsequences")
    beside = sheet.find("proteinnames", "proteinids", "precursorid", "precursorquantity")
    if not (sheet.find("proteingroup") and beside) and not is_of_genes:
        return None
    found = roles(
        sheet,
        id="proteingroup genes",
        gene="genes",
        description="firstproteindescription proteinnames",
        peptide="modifiedsequence strippedsequence precursorid",
        peptides="nproteotypicsequences nsequences",
        run="run filename",
    )
    if "run" in found:
        found |= _channel(sheet, found.get("peptide"))
        table, quantities = "report", _reported(sheet)
    else:
        of_proteins = "protein matrix" if sheet.find("proteingroup") else "gene matrix"
        table = "precursor matrix" if "peptide" in found else of_proteins
        quantities = [Quantity("Quantity", value_columns(_runs(sheet, found)), "row")]
    unwanted = marks(
        sheet,
        ("decoy", TRUE, "Decoy"),
        (_first(sheet, "globalqvalue", "libqvalue"), FDR, "Precursor’s global q-value above 0.01"),
        (
            _first(sheet, "globalpgqvalue", "libpgqvalue"),
            FDR,
            "Protein’s global q-value above 0.01",
        ),
        ("qvalue", _RUN_FDR, "Q-value in its run above 0.05"),
        *[("channelqvalue", _RUN_FDR, "Q-value in its channel above 0.05")] * ("channel" in found),
    )
    ions = IonColumns(precursor=columns_named(sheet, "precursorcharge precursorid")[:1])
    return Layout("DIA-NN", sheet, found, quantities, unwanted, table, ions=ions, raw_export=_RAW)


def _first(sheet: Sheet, *patterns: str) -> str:
    return next(filter(sheet.find, patterns), patterns[0])


def _reported(sheet: Sheet) -> list[Quantity]:
    """DIA-NN's normalisation assumes equal amounts in all samples, so raw values come first."""
    return [
        *single_columns(sheet, "precursorquantity", "row"),
        *single_columns(sheet, "pgquantity", "protein"),
        *single_columns(sheet, "ms1area", "row"),
        *single_columns(sheet, "pgmaxlfq pgnormalised", "protein"),
        *single_columns(sheet, "precursornormalised", "row"),
    ]


def _runs(sheet: Sheet, found: dict[str, str]) -> list[str]:
    """A matrix names its runs by their paths, unless they have been renamed since."""
    others = [name for name in sheet.header if name not in found.values()]
    numeric = [name for name in numeric_columns(sheet, others) if not _NOT_A_SAMPLE.match(name)]
    paths = [name for name in numeric if stem(name) != name]
    return paths if 2 * len(paths) > len(numeric) else numeric


def _channel(sheet: Sheet, peptide: str | None) -> dict[str, str]:
    """In plexDIA each channel of a run is a sample."""
    column = sheet.find("channel")
    if column and sheet.sample(column):
        return {"channel": column}
    if (
        peptide
        and len({m[0] for cell in sheet.sample(peptide) if (m := _LABELLED.search(cell))}) > 1
    ):
        raise InputError(
            f"{sheet.name} holds several channels in each run, but no column named Channel to tell "
            "them apart. Export the report with DIA-NN 1.9 or later."
        )
    return {}
