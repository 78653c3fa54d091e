"""Get one protein for a page: its stored fit, or a refit under other options."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar, cast

import pandas as pd

from meltscope.app.figures.traces import within
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui.biology import annotation_of
from meltscope.app.ui.navigation import result_of
from meltscope.app.ui.screen import colours_repeat
from meltscope.model.assays.protein import Protein
from meltscope.model.assays.registry import assay_of
from meltscope.model.biology.peptides.names import described_peptides
from meltscope.model.core.conditions import Pair
from meltscope.model.core.options import Options
from meltscope.model.core.result import FITTED, Result, is_fitted
from meltscope.model.explore.listing import by_comparison

if TYPE_CHECKING:  # It imports torch, which the first page must not wait for.
    from meltscope.model.assays.melting.protein.protein import MeltingProtein
    from meltscope.model.assays.response.protein import ResponseProtein

SomeProtein = TypeVar("SomeProtein", bound=Protein)


@dataclass(frozen=True)
class OpenProtein(Generic[SomeProtein]):
    """The protein on screen.

    row: its row of the analysis's listing. pair: the comparison that the user is looking at.
    node: the labels of the open node of its tree, from the top.
    """

    analysis: Analysis
    protein: SomeProtein
    row: dict[Any, Any]
    pair: Pair | None
    node: dict[str, str]
    colours: dict[str, str]

    @property
    def result(self) -> Result:
        return result_of(self.analysis)

    @property
    def fitted(self) -> bool:
        return self.protein.status == FITTED

    @property
    def has_too_many_to_draw(self) -> bool:
        """Whether conditions would share a colour. A plot then keeps to the open comparison."""
        return colours_repeat(self.colours)

    @property
    def previewed(self) -> bool:
        return self.protein.options != self.result.options

    @property
    def stored(self) -> SomeProtein:
        """As the analysis fitted it, whatever the toggles say."""
        return cast(SomeProtein, open_protein(self.analysis, self.protein.id, self.result.options))

    def outlier_flags(self, protein: Protein) -> pd.Series:
        """Of the open comparison's replicates, in one fit of this protein."""
        rows = protein.replicates
        return rows.loc[rows["condition"].isin(self.pair or rows["condition"]), "outlier"]

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The analysis's rows of `comparisons` for this protein and pair."""
        rows, (condition, control) = self.stored.comparisons, self.pair or (None, None)
        return rows[(rows["condition"] == condition) & (rows["control"] == control)]

    @cached_property
    def all_tests(self) -> pd.DataFrame:
        """The whole protein's, in every comparison. See `by_comparison`."""
        return by_comparison(self.result, self.stored.comparisons)

    @cached_property
    def part_test(self) -> dict[Any, Any] | None:
        """The row of the open peptide, if it was compared on its own."""
        if not self.within:
            return None
        rows = within(self.tests, self.within)
        rows = rows[rows["tested"] == list(self.within)[-1]]
        return rows.iloc[0].to_dict() if len(rows) else None

    @property
    def within(self) -> dict[str, str]:
        """The part of the open node that holds both conditions, such as its peptide."""
        return {key: name for key, name in self.node.items() if key in self.result.extra_levels}

    def readable(self, level: str, label: str) -> str:
        """A peptide as a person reads it. Other labels stay as they are."""
        return self._peptide_names.get(label, label) if level == "peptide" else label

    @property
    def node_names(self) -> list[str]:
        return [self.readable(level, label) for level, label in self.node.items()]

    @cached_property
    def _peptide_names(self) -> dict[str, str]:
        labels, starts = self.protein.replicates, self.result.peptide_starts
        named = described_peptides(
            labels.assign(id=self.protein.id).drop_duplicates("peptide"),
            ["peptide"],
            starts[starts["id"] == self.protein.id],
            annotation_of(self.analysis).sequences,
        )
        return dict(zip(named["peptide"], named["name"], strict=True))

    @property
    def compared(self) -> bool:
        """Whether both conditions of the pair have curves here. A compound holds its vehicle."""
        curves = within(self.protein.replicates, self.within)
        present = set(curves.loc[is_fitted(curves), "condition"])
        if self.pair is None:
            return False
        condition, control = self.pair
        has_control = control in present or assay_of(self.result).holds_own_control
        return condition in present and has_control


OpenMeltingProtein: TypeAlias = "OpenProtein[MeltingProtein]"
OpenResponseProtein: TypeAlias = "OpenProtein[ResponseProtein]"


def open_protein(source: Dataset | Analysis, id: str, options: Options) -> Protein:
    """Remembered, so that switching levels or views computes nothing again."""
    if isinstance(source, Dataset):
        return _opened(source, source.record.experiment, id, options)
    # A stored result changes when its tests arrive and when its outlier cut is moved.
    result = result_of(source)
    return _opened(
        source, (result.comparisons.empty, result.melting_points.empty, result.options), id, options
    )


@lru_cache(maxsize=32)
def _opened(source: Dataset | Analysis, _version: object, id: str, options: Options) -> Protein:

    result = source.result if isinstance(source, Analysis) else None
    if result and result.options == options:
        return Protein.from_result(result, id)
    return Protein.preview(source.experiment, options, id, result)
