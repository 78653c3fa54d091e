"""The tests of complexes, as the page and the report list and draw them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from meltscope.app.figures import style
from meltscope.app.figures.biology import overlays
from meltscope.app.figures.biology.view import View
from meltscope.app.figures.style import Figure
from meltscope.model.biology.answers import Biology
from meltscope.model.core.result import Result


@dataclass(frozen=True)
class ComplexView(View):
    members: pd.DataFrame

    @property
    def numbers(self) -> dict[str, str]:
        """The columns in °C, with their headings."""
        if "change" in self.rows:
            return {"distance_control": "Control", "change": "Change"}
        return {"distance": "Distance", "expected": "Expected"}

    def members_of(self, row: Mapping[Any, Any]) -> pd.DataFrame:
        members = self.members
        own = (members["set"] == row["set"]) & (members["source"] == row["source"])
        return members[own & members["condition"].isin(self.conditions)]

    def overlay(self, result: Result, row: Mapping[Any, Any], colours: Mapping[str, str]) -> Figure:
        figure = overlays.subunits(result, self.members_of(row), self.conditions, colours)
        return style.titled(figure, row["name"], self.title)


def complex_views(biology: Biology) -> list[ComplexView]:
    members = biology.complex_members
    within = [
        ComplexView(f"Co-aggregation in {name}", "complexes", rows, [str(name)], members)
        for name, rows in biology.complexes.groupby("condition", sort=False)
    ]
    between = [
        ComplexView(
            f"Change in {a} against {b}", "complex_changes", rows, [str(b), str(a)], members
        )
        for (a, b), rows in biology.complex_changes.groupby(["condition", "control"], sort=False)
    ]
    return within + between
