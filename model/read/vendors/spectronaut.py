"""Spectronaut's reports: pivoted, with a column per run, or long."""

import re

from meltscope.model.core.names import squeezed, stem
from meltscope.model.read.columns.layout import (
    FALSE,
    FDR,
    TRUE,
    IonColumns,
    Layout,
    Measures,
    Quantity,
    ValueColumn,
    columns_named,
    marks,
    matching,
    roles,
    single_columns,
)
from meltscope.model.read.files.sheet import Sheet

# Raw ones first: cross-run normalisation, which is on by default, flattens the melting.
_QUANTITIES = (
    *("FG.MS2RawQuantity", "F.PeakArea", "FG.MS1RawQuantity"),
    *("PG.Quantity", "PG.MS2Quantity", "PG.MS1Quantity", "PG.Log2Quantity"),
    *("PEP.Quantity", "PEP.MS2Quantity", "PEP.MS1Quantity", "EG.TotalQuantity (Settings)"),
    *("FG.Quantity", "FG.MS2Quantity", "FG.MS1Quantity", "F.NormalizedPeakArea"),
)
_ADVICE = "Export a report with FG.MS2RawQuantity or PG.Quantity."
_RAW = "Export a report with FG.MS2RawQuantity, or switch off Cross-Run Normalization."


def read(sheet: Sheet) -> Layout | None:
    found = roles(
        sheet,
        id="pgproteingroups pgproteinaccessions pguniprotids pggenes pgproteinnames",
        gene="pggenes",
        description="pgproteindescriptions",
        peptide="egmodifiedsequence egmodifiedpeptide pepstrippedsequence egprecursorid "
        "pepgroupingkey",
        peptides="pgnrofstrippedsequences(identified|usedforquantification)(experimentwide)?",
        run="rfilename rlabel rrawfilename",
    )
    if "id" not in found:
        return None
    quantities = []
    for name in _QUANTITIES:
        measures = _measures(sheet, name)
        if "run" in found:
            quantities += single_columns(sheet, squeezed(name), measures)
        else:
            quantities.append(Quantity(name, _pivoted(sheet, name), measures))
    unwanted = marks(
        sheet,
        ("egisdecoy", TRUE, "Decoy"),
        ("egisimputed", TRUE, "Imputed"),
        ("egidentified", FALSE, "Not identified in its run"),
        ("egqvalue", FDR, "Precursor’s q-value above 0.01"),
        ("pgqvalue", FDR, "Protein’s q-value above 0.01"),
        ("fexcludedfromquantification", TRUE, "Not used for quantification"),
    )
    labels = roles(sheet, condition="rcondition", replicate="rreplicate")
    named = "condition" in labels and "Not Defined" not in sheet.sample(labels["condition"])
    return Layout(
        "Spectronaut",
        sheet,
        found,
        quantities,
        unwanted,
        hints=list(labels.values()) if named else [],
        fraction=sheet.find("rfraction"),
        ions=IonColumns(
            precursor=columns_named(sheet, "fgcharge egprecursorid fgid")[:1],
            fragment=columns_named(sheet, "ffrgion ffrgtype ffrgnum ffrglosstype fcharge"),
        ),
        advice="" if any(each.columns for each in quantities) else _ADVICE,
        raw_export=_RAW,
    )


def _measures(sheet: Sheet, quantity: str) -> Measures:
    """A column's prefix says what it is about. It repeats on all rows that are parts of that."""
    has_fragments = any(name.startswith("F.") for name in sheet.header)
    ion: Measures = "precursor" if has_fragments else "row"
    kinds: dict[str, Measures] = {"PG": "protein", "PEP": "peptide", "EG": ion, "FG": ion}
    return kinds.get(quantity.partition(".")[0], "row")


def _pivoted(sheet: Sheet, name: str) -> list[ValueColumn]:
    imputed = {match.groups(): match.string for match in _by_run(sheet, "EG.IsImputed")}
    own = {} if name.startswith(("PG.", "PEP.")) else imputed
    return [
        ValueColumn(m.string, stem(m[2]), alias=m[1] or "", imputed=own.get(m.groups()))
        for m in _by_run(sheet, name)
    ]


def _by_run(sheet: Sheet, name: str) -> list[re.Match[str]]:
    """`[3] run.raw.PG.Quantity`, which R turns into `X.3..run.raw.PG.Quantity`."""
    ending = name.replace(".", " ").replace("(", "").replace(")", "")
    return list(matching(sheet, rf"(?:(?:\[|X\.)(\d+)(?:\]\s*|\.\.))?(.+?)\.{ending}\W*"))
