"""Dose series, and ratios to a control. They share one model, whose steps are in `analysis`."""

from collections.abc import Callable, Collection

import pandas as pd

from meltscope.model.assays.interface import Assay, Effect
from meltscope.model.assays.protein import Protein
from meltscope.model.compute.batches import Work
from meltscope.model.core.conditions import Pair
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.core.profiles import RunProfiles
from meltscope.model.core.result import Result
from meltscope.model.core.state import LearnedState
from meltscope.model.quality.evidence import Check
from meltscope.model.quality.responses.profiles import ResponseProfiles

_CHANGE = Effect("log2_change", "Change", "log2")
_ITS_PARTS = (
    Effect("abundance_change", "Abundance change", "log2"),
    Effect("stability_change", "Stability change", "log2"),
)
_MELTING_OPTIONS = (
    "scaling",
    "method",
    "per_node_levels",
    "null_pool",
    "outlier_rule",
)


class ResponseAssay(Assay):
    directions = ("increased", "decreased")  # By stability or by abundance.

    def profiles(self, experiment: Experiment, excluded: Collection[Pair] = ()) -> RunProfiles:
        return ResponseProfiles(experiment, excluded)

    def comparisons(self, experiment: Experiment, options: Options) -> tuple[Options, list[Pair]]:
        from meltscope.model.assays.response.analysis import comparisons

        return comparisons(experiment, options)

    def analyse(
        self,
        experiment: Experiment,
        options: Options,
        pairs: list[Pair],
        work: Work,
        on_fits: Callable[[Result], None],
    ) -> Result:
        """There is no early result."""
        from meltscope.model.assays.response.analysis import analyse

        return analyse(experiment, options, pairs, work)

    def state_type(self) -> type[LearnedState]:
        from meltscope.model.assays.response.state import ResponseState

        return ResponseState

    def with_outlier_rule(self, result: Result, rule: str, cut: float | None) -> Result:
        from meltscope.model.assays.response.outliers import with_outlier_cut

        return with_outlier_cut(result, cut)

    def posterior_curves(self, result: Result, ids: Collection[str] | None) -> pd.DataFrame:
        from meltscope.model.assays.response.curves import change_curves

        return change_curves(result, ids)

    def protein_type(self) -> type[Protein]:
        from meltscope.model.assays.response.protein import ResponseProtein

        return ResponseProtein


class DoseAssay(ResponseAssay):
    name = "dose"
    title = "Dose series"
    effects = (_CHANGE, Effect("pec50", "pEC50"), *_ITS_PARTS)
    unused_options = (*_MELTING_OPTIONS, "control", "pairs")
    holds_own_control = True
    chance_check = "Shuffled doses"
    chance_check_method = (
        "The doses are put in an order that no response follows, so that any hit is false."
    )

    def checks(self) -> tuple[Check, ...]:
        from meltscope.model.quality.responses.checks import DOSE_CHECKS

        return DOSE_CHECKS


class RatioAssay(ResponseAssay):
    name = "ratio"
    title = "Ratios to a control"
    effects = (_CHANGE, *_ITS_PARTS)
    unused_options = (*_MELTING_OPTIONS, "min_points")

    def checks(self) -> tuple[Check, ...]:
        from meltscope.model.quality.responses.checks import RATIO_CHECKS

        return RATIO_CHECKS
