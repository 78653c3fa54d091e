"""What levels and curves are called in plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

MOST_LABELS, MOST_REPLICATES = 3, 8  # More outliers, or more replicates, are not named one by one.


def level_name(level: str) -> str:
    return "Protein" if level == "id" else level.replace("_", " ").capitalize()


def curve_name(row: Mapping[Any, Any], levels: Sequence[str]) -> str:
    return " · ".join(str(row[level]) for level in levels if pd.notna(row[level]))
