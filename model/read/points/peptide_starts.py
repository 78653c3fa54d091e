"""Where each peptide begins in its protein, if the files say so."""

from collections.abc import Sequence

import pandas as pd

from meltscope.model.core.experiment import no_peptide_starts
from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.columns.sequences import sequence_of

# 67, 67;301 or Proteome Discoverer's P04406 [67-80]. Of several places, the first counts.
_START = r"(?:^|\[)(\d{1,6})(?:\.0)?(?:$|[-;,\s])"


def peptide_starts(sheets: Sequence[Rows]) -> pd.DataFrame:
    """id, sequence and start, counting from 1."""
    tables = [rows.labels[["id", "peptide", "start"]] for rows in sheets if "start" in rows.labels]
    if not tables:
        return no_peptide_starts()
    table = pd.concat([each.drop_duplicates().astype("str") for each in tables])
    table = table.assign(
        sequence=table["peptide"].map(sequence_of),
        start=pd.to_numeric(table["start"].str.extract(_START)[0]).to_numpy(float),
    )
    table = table[(table["sequence"] != "") & (table["start"] > 0)]
    return table[["id", "sequence", "start"]].drop_duplicates(["id", "sequence"], ignore_index=True)
