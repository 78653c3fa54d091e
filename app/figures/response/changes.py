"""What the plots of one protein are drawn from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from meltscope.app.figures import style
from meltscope.app.figures.names import MOST_REPLICATES
from meltscope.app.figures.sample_axis import SampleAxis, has_doses
from meltscope.model.core.conditions import Pair
from meltscope.model.explore.listing import signed_effects

if TYPE_CHECKING:
    from meltscope.model.assays.response.protein import ResponseProtein

USUAL_RANGE = (-0.5, 0.5)  # Every plot shows this much, so that noise looks like noise.
LEVELS = ("condition", "replicate")
_TABLES = ("points", "curves", "replicates", "before")
_LEAD_IN = 0.72  # A curve starts at this share of the lowest dose.


@dataclass(frozen=True)
class Changes:
    """points, curves: as the protein's `points` and `posteriors`. effects: by condition.
    replicates: its `replicate_curves`. before: the curves of another fit of it.
    A level that is not drawn has no rows.
    """

    points: pd.DataFrame
    curves: pd.DataFrame
    effects: Mapping[str, Mapping[Any, Any]]
    control: str
    replicates: pd.DataFrame
    before: pd.DataFrame

    @classmethod
    def of(
        cls,
        protein: ResponseProtein,
        pair: Pair | None = None,
        before: ResponseProtein | None = None,
    ) -> Changes | None:
        """Of one comparison, or of all that have the first one's control. None if not fitted.
        Only a single comparison has its replicates' curves."""
        points, curves = protein.drawn(pair)
        pairs = curves[["condition", "control"]].drop_duplicates().itertuples(index=False)
        found = [(str(one), str(other)) for one, other in pairs if pair in (None, (one, other))]
        if not found:
            return None
        control = found[0][1]
        effects = {x: dict(protein.effects(x, y)) for x, y in found if y == control}
        points, curves = (compared(x, effects, control) for x in (points, curves))
        replicates = curves.assign(replicate="")[:0]
        if protein.has_levels and len(effects) == 1:
            replicates = protein.replicate_curves(*found[0])
        earlier = compared(before.drawn(pair)[1], effects, control) if before else curves[:0]
        return cls(once_each(points), curves, effects, control, replicates, earlier)

    def _with_each_table(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Changes:
        tables = {name: change(getattr(self, name)) for name in _TABLES}
        return replace(self, **tables)

    def where(self, column: str, *values: Any) -> Changes:
        return self._with_each_table(lambda table: table[table[column].isin(values)])

    def placed(self, across: SampleAxis) -> Changes:
        """Each row with its place `x`."""
        placed = self._with_each_table(lambda table: table.assign(x=across.place(table)))
        if not has_doses(self.points):
            return placed
        lines = placed._with_each_table(lambda table: within_doses(table, self.points["dose"]))
        return replace(lines, points=placed.points)

    def with_levels(self, levels: Collection[str] | None = None) -> Changes:
        """By default those that stay legible."""
        levels = legible_levels(self.points) if levels is None else levels
        kept = self
        if "condition" not in levels:
            kept = replace(kept, curves=self.curves[:0], before=self.before[:0])
        return kept if "replicate" in levels else replace(kept, replicates=self.replicates[:0])

    def as_uploaded(self) -> Changes:
        points = self.points.dropna(subset="uploaded")
        points = points.assign(change=points["uploaded"], measured=points["uploaded"])
        return replace(self.with_levels(()), points=points)

    def strongest(self) -> Changes:
        """Of the condition with the largest change, and its control."""
        sizes = signed_effects(pd.DataFrame(self.effects).T).abs().fillna(0)
        condition = str(sizes.idxmax())
        own = self.where("condition", condition, self.control)
        return replace(own, effects={condition: self.effects[condition]})

    def at_dose(self, dose: float) -> Changes:
        """The curves have a fine grid of doses, whose nearest is taken."""

        def nearest(table: pd.DataFrame) -> pd.DataFrame:
            gaps = np.abs(np.log(table["dose"].where(table["dose"] > 0) / dose))
            return table[gaps == gaps.min()].drop(columns="dose")

        return self._with_each_table(nearest)

    def axis(self, reach: float = 1, **settings: Any) -> dict[str, Any]:
        """It holds every point and mean, and `reach` times the bands if that is near."""
        curves = pd.concat([self.curves, self.replicates])
        held = np.r_[USUAL_RANGE, self.points["change"], curves["mean"], self.before["mean"]]
        low, high = np.nanmin(held), np.nanmax(held)
        room = (high - low) / 4
        mean, bands = curves[["mean"]].to_numpy(), curves[["low", "high"]].to_numpy()
        bands = (mean + reach * (bands - mean)).clip(low - room, high + room)
        ends = np.r_[low, high, bands.ravel()]
        title = f"Change from {style.escape(style.shortened(self.control, 24))} (log₂)"
        zero = {"zeroline": True, "zerolinecolor": style.FAINT}
        frame = style.limited(style.padded(np.nanmin(ends), np.nanmax(ends)))
        return style.axis(title, **zero, **frame, **settings)


def legible_levels(samples: pd.DataFrame) -> list[str]:
    """Many replicates would hide their condition."""
    replicates = samples.groupby("condition", observed=True)["replicate"].nunique()
    return list(LEVELS) if 2 * replicates.max() <= MOST_REPLICATES else ["condition"]


def within_doses(curves: pd.DataFrame, doses: pd.Series) -> pd.DataFrame:
    """No curve crosses the gap to the vehicle, where the axis is broken."""
    return curves[curves["dose"] >= _LEAD_IN * doses[doses > 0].min()]


def compared(table: pd.DataFrame, conditions: Any, control: str) -> pd.DataFrame:
    """The rows of these conditions' comparisons with this control."""
    own = table.get("comparison", table["condition"]).isin(list(conditions))
    return table[own & (table["control"] == control)]


def once_each(points: pd.DataFrame) -> pd.DataFrame:
    """A control's points recur in each comparison."""
    sample = ["id", "condition", "replicate", "temperature", *["dose"] * has_doses(points)]
    return points.dropna(subset="change").drop_duplicates(points.columns.intersection(sample))
