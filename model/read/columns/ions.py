"""What each row of peptides has measured: a form of a peptide, its charge, one of its fragments."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from meltscope.model.read.columns.layout import IonColumns, Layout
from meltscope.model.read.columns.sequences import NO_MODIFICATION
from meltscope.model.read.files.labels import first_rows, group_numbers, hashes_of, to_labels

# Labels and alkylation are on every peptide that can take them, so they make no form of their own.
_ROUTINE = r"(?:TMT|iTRAQ|Carbamidomethyl|Methylthio)"
_NO_FORM = re.compile(
    rf"\d+x{_ROUTINE}[^\[;]*\[[^\]]*\];? ?"  # 2xTMT6plex [N-Term; K8]
    rf"|[\w-]+\({_ROUTINE}[^)]*\);? ?"  # K8(TMT6plex)
    r"|(?<=\d)\([\d.,]+\)"  # The probability in S3(99.5), which differs from run to run.
    rf"|^{NO_MODIFICATION}$"
)


def needed(layout: Layout) -> list[str]:
    if "peptide" not in layout.roles:
        return []
    ions = layout.ions
    return list(
        filter(None, [ions.unmodified, ions.modifications, *ions.precursor, *ions.fragment])
    )


def peptide_forms(
    peptides: pd.Categorical, ions: IonColumns, cells: dict[str, pa.ChunkedArray]
) -> pd.Categorical:
    """The peptides' names, with a name of its own for each modified form."""
    column = ions.unmodified or ions.modifications
    if column is None:
        return peptides
    other = to_labels(cells[column])
    pairs = group_numbers(peptides.codes, other.codes)
    at = first_rows(pairs)
    names = pd.Series(np.asarray(peptides[at]), dtype="str")
    if ions.unmodified:
        names = names.mask(names.isin(["", "NA"]), np.asarray(other[at]))
    else:
        forms = np.array([_NO_FORM.sub("", each).strip("; ") for each in other.categories], object)
        names = (names + " " + pd.Series(forms[other.codes[at]], dtype="str")).str.strip()
    codes, categories = pd.factorize(names)
    return pd.Categorical.from_codes(codes[pairs], categories)


def hashes(layout: Layout, cells: dict[str, pa.ChunkedArray], height: int) -> list[np.ndarray]:
    """Of each row's precursor and of its fragment; zero where the sheet does not tell them."""
    return [
        hashes_of(*(to_labels(cells[column]) for column in columns))
        if columns and "peptide" in layout.roles
        else np.broadcast_to(np.uint64(0), height)
        for columns in (layout.ions.precursor, layout.ions.fragment)
    ]


def bare_sequences(peptides: pd.Categorical) -> np.ndarray:
    """A code for each row's sequence, whatever its modifications and its charge."""
    bare = peptides.categories.str.replace(r"\[[^\]]*\]|\([^)]*\)|[^A-Z]", "", regex=True)
    return np.asarray(pd.factorize(bare)[0][peptides.codes])
