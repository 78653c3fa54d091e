"""One test of all complexes or of all peptides, as the page and the report list and draw it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class View:
    """rows: the strongest first. table: the file that holds them. conditions: the control first."""

    title: str
    table: str
    rows: pd.DataFrame
    conditions: list[str]

    @property
    def strongest(self) -> dict[Any, Any]:
        return self.rows.head(1).to_dict("records")[0]
