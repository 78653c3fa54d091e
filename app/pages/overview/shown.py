"""The comparison that the Overview is about."""

from dataclasses import dataclass

import pandas as pd

from meltscope.app.store.analysis import Analysis
from meltscope.app.ui.navigation import analysis_url, result_of
from meltscope.app.ui.selection import comparison_name
from meltscope.model.core.conditions import Pair
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import listing, pair_at


@dataclass(frozen=True)
class Shown:
    analysis: Analysis
    comparison: int

    @property
    def result(self) -> Result:
        return result_of(self.analysis)

    @property
    def rows(self) -> pd.DataFrame:
        return listing(self.result, self.comparison)

    @property
    def pair(self) -> Pair | None:
        return pair_at(self.result, self.comparison)

    def url(self, page: str, **query: str | None) -> str:
        """Another page, on the same comparison."""
        comparison = comparison_name(self.analysis, self.comparison)
        analysis = self.analysis
        return analysis_url(analysis.dataset_id, analysis.id, page, comparison=comparison, **query)
