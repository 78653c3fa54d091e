"""SDRF-Proteomics, the sample sheet of public repositories: a row per data file and label."""

from dataclasses import replace

import pandas as pd

from meltscope.model.core.experiment import BRIDGE, NO_TEMPERATURE
from meltscope.model.read.columns.layout import matching, roles
from meltscope.model.read.columns.units import with_symbol
from meltscope.model.read.files.labels import to_labels
from meltscope.model.read.files.sheet import Sheet, to_columns

_KEYS = {"file": "commentdatafile", "name": "sourcename", "column": "commentlabel"}
_FIELDS = {
    "replicate": "(characteristics|factorvalue|comment)biologicalreplicate",
    "technical_replicate": "commenttechnicalreplicate",
    "temperature": "factorvalue.*temperature characteristics.*temperature",
    "dose": "factorvalue.*(dose|concentration).* characteristics(dose|concentrationof.*)",
    "condition": "characteristics(compound|treatment)",
}
_NO_VALUE = r"(?i)^(not (available|applicable)|anonymized|label.free.*)$"


def as_design(sheet: Sheet) -> Sheet:
    """An SDRF under the headers of the design file. Any other sheet stays as it is."""
    found = roles(sheet, **_KEYS, **_FIELDS)
    if not {"file", "name"} <= found.keys():
        return sheet
    factors = [match.string for match in matching(sheet, r"factor\W*value.+")]
    cells = pd.DataFrame(
        {name: to_labels(each) for name, each in sheet.load([*found.values(), *factors]).items()}
    ).astype("str")
    # A term of an ontology is written as NT=name;AC=accession.
    cells = cells.replace(r"^(?:.*;)?\s*NT=([^;]*).*$", r"\1", regex=True)
    cells = cells.replace(_NO_VALUE, "", regex=True)
    # What all samples share is no part of the design: 37 °C may be where the cells were grown.
    varying = [name for name in cells if cells[name][cells[found["file"]] != ""].nunique() > 1]
    used = {*varying, *factors, *(found.get(key) for key in (*_KEYS, "replicate"))}
    design = pd.DataFrame({role: cells[name] for role, name in found.items() if name in used})
    if others := [name for name in factors if name not in found.values()]:
        named = cells[[name for name in others if name in varying] or others[:1]].to_numpy()
        design["condition"] = [" ".join(filter(None, row)) for row in named]
    rows = _in_usual_words(design)
    head = [*sheet.head[: sheet.header_at], list(rows), *rows.to_numpy().tolist()]
    return replace(sheet, head=head, fetch=lambda skip, columns: to_columns(head[skip:], columns))


def _in_usual_words(design: pd.DataFrame) -> pd.DataFrame:
    design = design.replace({"temperature": r"(?i)\s*degrees? celsius$"}, "", regex=True)
    is_pool = design.filter(_FIELDS).map(str.casefold).eq("pooled").any(axis=1)
    if is_pool.any():
        degrees = design.get("temperature", NO_TEMPERATURE)
        design = design.assign(temperature=degrees)
        design.loc[is_pool, "temperature"] = BRIDGE
    return design.assign(dose=design["dose"].map(with_symbol)) if "dose" in design else design
