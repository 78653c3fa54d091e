"""The tests of peptides and their proteoforms, as the page and the report list and draw them."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style, volcano
from meltscope.app.figures.biology.peptide_curves import Group, grouped_curves, peptide_map
from meltscope.app.figures.biology.view import View
from meltscope.app.figures.style import Figure
from meltscope.model.biology.answers import Biology
from meltscope.model.biology.peptides.names import CURVE, RESPONSE
from meltscope.model.core.result import Result, is_hit
from meltscope.model.explore.listing import has

_MOST_DOTS = 10_000  # Of more, those that hide each other are drawn once.
_SMALLEST = 1e-300
_LONGEST_NAME, _MOST_PANELS = 32, 3
_EFFECTS = {"abc": "Area (°C)", "difference": "Shift (°C)", "delta_tm": "ΔTm (°C)"}
Row = Mapping[Any, Any]


@dataclass(frozen=True)
class _OfPeptides(View):
    """melting_points: all of `Biology.peptide_melting_points`."""

    melting_points: pd.DataFrame

    def peptides_of(self, row: Row) -> pd.DataFrame:
        return self.melting_points[self.melting_points["id"] == row["id"]]

    def _curves(self, result: Result, row: Row, groups: list[Group]) -> Figure:
        own = self.peptides_of(row)
        names = dict(zip(own["peptide"], own["name"], strict=True))
        return grouped_curves(result, row["id"], names, groups, self.conditions)


class PeptideView(_OfPeptides):
    @property
    def effect(self) -> tuple[str, str]:
        """Its column and its heading."""
        return next((name, title) for name, title in _EFFECTS.items() if name in self.rows)

    def volcano(self) -> Figure:
        rows = self.rows.assign(
            id=self.rows[["id", "peptide"]].to_numpy().tolist(),  # What a click opens.
            name=(self.rows["gene"] + " " + self.rows.get("site", "")).str.strip(),
            hit=is_hit(self.rows),
            fragile=self.rows.filter(["rests_on_one_replicate"]).fillna(False).any(axis=1),
            significance=-np.log10(self.rows["p_value"].astype(float).clip(lower=_SMALLEST)),
        )
        is_ranked = has(rows, "p_value") or "abc_absolute" not in rows
        axes = self.effect[0], "significance" if is_ranked else "abc_absolute"
        if len(rows) <= _MOST_DOTS:
            figure = volcano.complete(rows, axes)
        else:
            figure = volcano.on_screen(rows, axes, np.ones(len(rows), dtype=bool), {})
            figure["layout"].pop("meta", None)  # It would have the proteins' volcano saved.
        return style.titled(figure, "peptides", self.title)

    def curves(self, result: Result, row: Row) -> Figure:
        groups = [
            Group(style.shortened(row["name"], _LONGEST_NAME), [row["peptide"]], style.ACCENT)
        ]
        if row.get("against") in set(self.peptides_of(row)["peptide"]):
            groups.append(Group("unmodified", [row["against"]], style.INK, "dash"))
        return style.titled(self._curves(result, row, groups), row["gene"], row["name"])


@dataclass(frozen=True)
class ProteoformView(_OfPeptides):
    """Its rows are proteins: id, gene, peptides, forms and probability."""

    members: pd.DataFrame

    def forms_of(self, row: Row) -> dict[int, pd.DataFrame]:
        own = self.members[self.members["id"] == row["id"]].groupby("form")
        return {number: peptides for number, (_, peptides) in enumerate(own, start=1)}

    def curves(self, result: Result, row: Row) -> Figure:
        groups = [
            Group(f"form {number}", list(own["peptide"]), colour)
            for (number, own), colour in zip(self.forms_of(row).items(), cycle(style.PALETTE[2:]))
        ]
        return style.titled(self._curves(result, row, groups), row["gene"], "proteoforms")

    def map(self, row: Row) -> Figure:
        return style.titled(peptide_map(self.peptides_of(row), self.conditions), row["gene"], "map")


def peptide_views(biology: Biology) -> list[PeptideView]:
    """Modified peptides come first: whoever measured them asks about them."""
    differences = biology.peptide_differences
    questions = [
        ("Modified against unmodified: ", "modifications", biology.modifications),
        ("Modified peptides’ response: ", "modification_responses", biology.modification_responses),
        ("", "peptides", biology.peptides),
        *(
            (
                f"{verb} unlike its protein: ",
                "peptide_differences",
                differences[differences["test"] == test],
            )
            for verb, test in (("Responds", RESPONSE), ("Melts", CURVE))
        ),
    ]
    views = []
    for question, table, rows in questions:
        for _, own in rows.groupby(list(rows.filter(["condition", "control"])), sort=False):
            names = [name for name in own.filter(["condition", "control"]).iloc[0] if name]
            title = question + style.against(names)
            views.append(
                PeptideView(title, table, own, names[::-1], biology.peptide_melting_points)
            )
    return views


def proteoform_view(biology: Biology) -> ProteoformView | None:
    """Every protein with several peptides is listed, so that its map can be seen."""
    points = biology.peptide_melting_points
    rows = points.groupby(["id", "gene"], as_index=False).agg(peptides=("peptide", "nunique"))
    if (rows := rows[rows["peptides"] > 1]).empty:
        return None
    found = biology.proteoforms.groupby("id")
    rows = rows.assign(
        forms=rows["id"].map(found["form"].nunique()).fillna(1).astype(int),
        probability=rows["id"].map(found["probability"].first()).astype(float),
    ).sort_values(["probability", "peptides"], ascending=False)
    conditions = list(points["condition"].unique())
    title = "Proteoforms, and peptides along the protein"
    return ProteoformView(
        title, "proteoforms", rows, conditions[:_MOST_PANELS], points, biology.proteoforms
    )
