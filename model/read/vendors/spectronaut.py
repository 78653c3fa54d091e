"""Spectronaut's reports: pivoted, with a column per run, or long."""

from meltscope.model.core.names import squeezed, stem
from meltscope.model.read.columns.layout import (
    Family,
    Layout,
    Quantity,
    flags,
    matching,
    roles,
    single_columns,
)
from meltscope.model.read.files.sheet import Sheet

_QUANTITIES = (
    *("PG.Quantity", "PG.MS2Quantity", "PG.MS1Quantity", "PG.Log2Quantity"),
    *("PEP.Quantity", "PEP.MS2Quantity", "PEP.MS1Quantity", "EG.TotalQuantity (Settings)"),
    *("FG.Quantity", "FG.MS2Quantity", "FG.MS2RawQuantity", "F.PeakArea"),
)


def read(sheet: Sheet) -> Layout | None:
    found = roles(
        sheet,
        id="pgproteingroups pgproteinaccessions pguniprotids pggenes pgproteinnames",
        gene="pggenes",
        description="pgproteindescriptions",
        peptide="egmodifiedsequence egmodifiedpeptide pepstrippedsequence egprecursorid "
        "pepgroupingkey",
        peptides="pgnrofstrippedsequences(identified|usedforquantification)(experimentwide)?",
        run="rfilename rlabel",
    )
    if "id" not in found:
        return None
    families = []
    for name in _QUANTITIES:
        per_protein = name.startswith("PG.")
        if "run" in found:
            families += single_columns(sheet, squeezed(name), per_protein)
        else:
            families.append(Family(name, _pivoted(sheet, name), per_protein=per_protein))
    rules = flags(sheet, ("egisdecoy", "true", "Decoy"))
    labels = roles(sheet, condition="rcondition", replicate="rreplicate")
    named = "condition" in labels and "Not Defined" not in sheet.sample(labels["condition"])
    hints = list(labels.values()) if named else []
    return Layout("Spectronaut", sheet, found, families, rules, hints=hints)


def _pivoted(sheet: Sheet, name: str) -> list[Quantity]:
    """`[3] run.raw.PG.Quantity`, which R turns into `X.3..run.raw.PG.Quantity`."""
    ending = name.replace(".", " ").replace("(", "").replace(")", "")
    pattern = rf"(?:(?:\[|X\.)(\d+)(?:\]\s*|\.\.))?(.+?)\.{ending}\W*"
    return [
        Quantity(match.string, stem(match[2]), alias=match[1] or "")
        for match in matching(sheet, pattern)
    ]
