"""What the tables of peptides call a peptide, and the ways in which it can stand out."""

import pandas as pd

RESPONSE = "response"  # It changes between conditions unlike the rest of its protein.
CURVE = "curve"  # It melts unlike the rest, within a condition.


def peptide_names(labels: pd.DataFrame, levels: list[str]) -> pd.Series:
    """One name from the labels of all levels that make up a part, such as sequence and charge."""
    first, *others = (labels[level].astype("str") for level in levels)
    return first.str.cat(others, sep=" · ") if others else first
