"""The rows that are not used, each with its reason."""

import numpy as np
import pandas as pd

from meltscope.model.core.curves import extra_levels
from meltscope.model.read.columns.rows import Rows, fits
from meltscope.model.read.files.labels import group_numbers

_UNWANTED_IDS = {
    "Decoy": r"(REV__|rev_|Reverse_|DECOY_|decoy_|##).*",
    "Contaminant": r"(.*[;|] ?)?(CON__|(?i:contam_|contaminant_|cont_)|cRAP[-_|\d]).*",
    "A row of totals": r"(?i:(grand )?total:?)|Sum",
    "No ID": r"(#N/A|NaN|nan|NULL|N/A)?",
}


class Ledger:
    """The first reason that applies to each row."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.reasons = rows, [""]
        self.codes = np.zeros(len(rows.labels), np.int16)

    def add(self, reason: str, which: np.ndarray) -> None:
        """`which` is a mask or positions."""
        if reason not in self.reasons:
            self.reasons.append(reason)
        earlier = self.codes[which]
        self.codes[which] = np.where(earlier, earlier, self.reasons.index(reason))

    def remaining(self) -> np.ndarray:
        return np.flatnonzero(self.codes == 0)

    def table(self) -> pd.DataFrame:
        ids = self.rows.labels["id"][self.codes > 0]
        reasons = pd.Index(self.reasons).take(self.codes[self.codes > 0])
        columns = {"row": ids.index, "id": ids.astype("str").array, "reason": reasons}
        return pd.DataFrame({"file": self.rows.file, **columns})


def screen_ids(rows: Rows, kinds: np.ndarray, ledger: Ledger) -> None:
    """`kinds` numbers the rows by the samples that they are of."""
    ledger.add("A repeat of the header", rows.is_header)
    ids = rows.labels["id"].array
    for reason, mask in rows.marked:
        ledger.add(reason, mask)
    for reason, pattern in _UNWANTED_IDS.items():
        ledger.add(reason, fits(ids, pattern))
    # NA is also a gene, but a gene has one row in a run.
    if (unnamed := ids == "NA").any():
        slots = group_numbers(kinds, rows.groups(*extra_levels(rows.layout.levels)))
        if np.bincount(slots[unnamed]).max() > 1:
            ledger.add("No ID", unnamed)
