"""One test of all complexes or of all peptides, as the page and the report list and draw it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

ROW_NAMES = ("source", "set", "id", "peptide")  # The columns that tell a view's rows apart.


def named_row(
    rows: pd.DataFrame, asked: Mapping[str, Any], names: Sequence[str] = ROW_NAMES
) -> dict[Any, Any]:
    """The first row that has the `asked` values in these columns, or else the very first."""
    found = rows
    for name in names:
        if name in rows and asked.get(name) is not None:
            found = found[found[name] == asked[name]]
    return (found if len(found) else rows).head(1).to_dict("records")[0]


@dataclass(frozen=True)
class View:
    """rows: the strongest first. table: the file that holds them. conditions: the control first.
    asked: what the address says of the open row."""

    title: str
    table: str
    rows: pd.DataFrame
    conditions: list[str]
    asked: Mapping[str, Any] = field(default_factory=dict, kw_only=True)

    @property
    def open_row(self) -> dict[Any, Any]:
        return named_row(self.rows, self.asked)
