"""The volcano and the panel of proteins, as the dashboard, `meltscope fit` and Python give them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from meltscope.app.assays.registry import presentation_of
from meltscope.app.export.drawing.figure import on_paper
from meltscope.app.export.drawing.sheet import Sheet
from meltscope.app.export.paper import Paper
from meltscope.app.figures import panel, style, volcano
from meltscope.app.figures.panel import Caption
from meltscope.model.assays.protein import Protein
from meltscope.model.core.conditions import Pair
from meltscope.model.core.errors import InputError
from meltscope.model.core.names import listed, quoted
from meltscope.model.core.result import FITTED, Result
from meltscope.model.explore.listing import listing, pair_at

_MOST_NAMES, _LONGEST_SUBJECT = 5, 80  # In a file's name.


@dataclass(frozen=True)
class PaperFigures:
    """Of one comparison, given by its position."""

    result: Result
    comparison: int
    paper: Paper
    simulated: bool = False

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return listing(self.result, self.comparison)

    @cached_property
    def _colours(self) -> dict[str, str]:
        conditions = self.result.measurements["condition"].unique().sort_values()
        return style.condition_colours(conditions, self.result.options.control)

    @property
    def _against(self) -> str:
        return style.against(pair_at(self.result, self.comparison))

    def volcano(self, ids: Sequence[str] | None = None, effect: str | None = None) -> Sheet:
        """Every ID. Labels go to `ids`, or else to the strongest hits."""
        effects = volcano.effects_of(self._rows)
        if effect and effects and effect not in effects:
            raise InputError(f"The effect must be one of {listed(effects)}, not {quoted(effect)}.")
        axes = volcano.axes_of(self._rows, effect)
        selected = None if ids is None else self._rows.index.isin(ids)
        return self._sheet(volcano.complete(self._rows, axes, selected), f"volcano {axes[0]}")

    def panel(
        self, ids: Sequence[str] | None = None, conditions: Sequence[str] | None = None
    ) -> Sheet:
        """The curves of `ids`, or else of the strongest hits, in the two compared `conditions`."""
        ids = strongest_ids(self._rows) if ids is None else ids
        if not 0 < len(ids) <= panel.MOST_PROTEINS:
            raise InputError(
                f"A panel takes 1 to {panel.MOST_PROTEINS} proteins, not {len(ids):,}."
            )
        everywhere = list(self._colours)
        if unknown := [name for name in conditions or () if name not in everywhere]:
            raise InputError(
                f"There is no condition {quoted(unknown[0])}, only {listed(everywhere)}."
            )
        rows, pair = self._rows.loc[list(ids)], pair_at(self.result, self.comparison)
        small = presentation_of(self.result).small_curves(self.result, ids, conditions or pair)
        remarks = small.remarks
        if small.heatmap:  # It shows every temperature, so the remark is only about the change.
            remarks = {id: f"peak {remark}" for id, remark in remarks.items()}
        captions = {row["id"]: self._caption(row, remarks) for row in rows.to_dict("records")}
        figure = panel.panel(small, captions, self._colours, *self.paper.pixels)
        names = " ".join(rows["name"]) if len(ids) <= _MOST_NAMES else f"{len(ids)} proteins"
        return self._sheet(figure, f"panel {names}" if len(ids) > 1 else names)

    def protein_view(self, id: str) -> Sheet:
        """One protein at full size, such as the heatmap and the curves of a 2D experiment."""
        figure = full_plot(self.result, id, self._colours, pair_at(self.result, self.comparison))
        name = self._rows["name"][id]
        return self._sheet(figure, name, heading=name)

    def usual_sheets(self, ids: Sequence[str] | None = None) -> list[Sheet]:
        """A volcano for each effect, and the panel."""
        effects: list[str | None] = [*volcano.effects_of(self._rows)] or [None]
        return [*(self.volcano(ids, effect) for effect in effects), self.panel(ids)]

    def _caption(self, row: Mapping[Any, Any], remarks: Mapping[str, str]) -> Caption:
        if row["status"] != FITTED:
            return Caption(row["name"], ["not fitted"])
        phrases = presentation_of(self.result).phrases(row)
        if self._against and not row["compared"]:
            phrases.append("not compared")
        if pd.notna(row.get("q_value")):
            phrases.append(f"q = {style.scientific(row['q_value'])}")
        cautions = ["rests on one replicate" * bool(row["fragile"]), remarks.get(row["id"], "")]
        return Caption(row["name"], [*phrases, *filter(None, cautions)])

    def _sheet(self, figure: style.Figure, subject: str, heading: str = "") -> Sheet:
        origin = self.result.origin
        simulated = self.simulated or (origin is not None and origin.simulated)
        titled = style.titled(figure, heading, self._against, "simulated data" * simulated)
        sheet = on_paper(titled, self.paper)
        sheet.set_label(f"{subject[:_LONGEST_SUBJECT]} {self._against}")
        return sheet


def full_plot(
    result: Result, id: str, colours: Mapping[str, str], pair: Pair | None = None
) -> style.Figure:
    return presentation_of(result).protein_plot(Protein.from_result(result, id), colours, pair)


def strongest_ids(rows: pd.DataFrame) -> list[str]:
    """The first hits or, without any, the first IDs."""
    return list((rows[rows["hit"]] if rows["hit"].any() else rows).index[: panel.STRONGEST])
