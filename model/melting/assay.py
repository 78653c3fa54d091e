"""The melting assay: how curves over a range of temperatures are fitted and compared."""

from dataclasses import replace

import pandas as pd

from meltscope.model.compute.batches import Work
from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import PLAIN_LEVELS, Curves
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result, is_fitted
from meltscope.model.core.state import LearnedState
from meltscope.model.gp.fit import check_levels
from meltscope.model.melting.comparisons import compare, comparison_table, duration_of_comparing
from meltscope.model.melting.effects import melting_points
from meltscope.model.melting.fitting import FittedCurves, fit_hierarchy
from meltscope.model.melting.hierarchies import Hierarchy, arranged, hierarchy_of_ids, is_crossed
from meltscope.model.melting.outliers import with_outlier_rule
from meltscope.model.melting.summary import summarise
from meltscope.model.prepare.preparation import Prepared

UNTESTED = (
    "{} against {} has no p-values: that takes replicates of one of the two, and three "
    "temperatures that both have."
)
NO_REPLICATES = (
    "No condition has replicates, so a shift cannot be told from run-to-run variation and there "
    "are no p-values. Rank by the absolute area between the curves."
)
_MELTING_POINTS = 0.05  # The time to find them; the fit takes 1.


class MeltingAssay:
    def check_options(self, levels: tuple[str, ...], options: Options) -> None:
        check_levels(levels, options)

    def durations(self, curves: Curves, options: Options) -> tuple[float, float]:
        return len(curves), sum(_durations(curves, options))

    def fit(
        self, prepared: Prepared, annotations: pd.DataFrame, options: Options, work: Work
    ) -> tuple[Result, Curves]:
        fitted = fit_hierarchy(prepared.curves, options, work)
        state = LearnedState(
            options, {Hierarchy.DESIGNED: fitted.learned}, is_crossed(fitted.curves)
        )
        result = replace(summarise(prepared, fitted.curves, annotations, options), state=state)
        return result, fitted.curves.take(is_fitted(result.replicates)[prepared.usable])

    def flag_outliers(self, result: Result) -> Result:
        return with_outlier_rule(result, result.options.outlier_rule, result.options.outlier_cut)

    def compare(self, result: Result, curves: Curves, pairs: list[Pair], work: Work) -> Result:
        """Whole IDs first, then each of their parts that is in several conditions."""
        fit_ids, melt, compare_ids, fit_parts, compare_parts = work.split(
            *_durations(curves, result.options)
        )
        hierarchy = hierarchy_of_ids(curves.levels, result.options)
        ids = fitted_as(hierarchy, curves, result, fit_ids)
        result = replace(
            result,
            melting_points=melting_points(ids.curves, result.options, melt),
            state=result.state.with_hierarchy(hierarchy, ids.learned),
        )
        if not pairs:
            return result

        of_ids, learned = compare(ids, pairs, curves.labels[["id"]], compare_ids)
        state, of_parts = result.state.with_hierarchy(hierarchy, learned), None
        if state.crossed:
            parts = fitted_as(Hierarchy.PARTS, curves, result, fit_parts)
            names = curves.labels[["id", *result.extra_levels]]
            of_parts, learned = compare(parts, pairs, names, compare_parts)
            state = state.with_hierarchy(Hierarchy.PARTS, learned)
        table = comparison_table(of_ids, of_parts, curves.ids, pairs, result.extra_levels)
        notes = (*result.notes, *_notes(ids, table))
        return replace(result, comparisons=table, state=state, notes=notes)


def fitted_as(hierarchy: Hierarchy, curves: Curves, result: Result, work: Work) -> FittedCurves:
    """Fitted curves of a result in any hierarchy. What the result has learned of it is reused."""
    curves = arranged(curves, hierarchy, result.state.crossed)
    if hierarchy is Hierarchy.DESIGNED:
        return FittedCurves(curves, result.options, result.state.hierarchies[hierarchy])
    return fit_hierarchy(curves, result.options, work, result.state.hierarchies.get(hierarchy))


def _durations(curves: Curves, options: Options) -> tuple[float, ...]:
    """Of the steps of `compare`, in fits of one curve."""
    comparing, parts = duration_of_comparing(options), len(curves) * (curves.levels != PLAIN_LEVELS)
    is_refitted = hierarchy_of_ids(curves.levels, options) is not Hierarchy.DESIGNED
    ids = curves.groups("id", *PLAIN_LEVELS).max() + 1 if is_refitted else len(curves)
    return ids * is_refitted, ids * _MELTING_POINTS, ids * comparing, parts, parts * comparing


def _notes(ids: FittedCurves, table: pd.DataFrame) -> list[str]:
    if not ids.options.null_samples:
        return []
    if not ids.curves.has_siblings.any():
        return [NO_REPLICATES]
    tested = table.groupby(["condition", "control"], sort=False)["p_value"].count()
    return [UNTESTED.format(*pair) for pair in tested.index[tested == 0]]
