"""Fit one hierarchy of the curves, with what an analysis has learned of it or is about to."""

from dataclasses import dataclass

from meltscope.model.compute.batches import Work
from meltscope.model.core.curves import Curves
from meltscope.model.core.options import Options
from meltscope.model.core.state import HierarchyState
from meltscope.model.gp.fit import fit_curves, learn_fit
from meltscope.model.gp.objective import FitSettings

_LEARNING = 0.1  # The time that it takes, relative to the fit.


@dataclass(frozen=True)
class FittedCurves:
    """Curves that carry their fitted values, with all that is needed to fit them again."""

    curves: Curves
    options: Options
    learned: HierarchyState

    @property
    def settings(self) -> FitSettings:
        return FitSettings.of(self.options, self.curves.levels, self.learned.fit)


def fit_hierarchy(
    curves: Curves, options: Options, work: Work, learned: HierarchyState | None = None
) -> FittedCurves:
    """Without `learned`, it is learned from these curves first."""
    learning, fitting = work.split(_LEARNING, 1)
    learned = learned or HierarchyState(learn_fit(curves, options, learning))
    settings = FitSettings.of(options, curves.levels, learned.fit)
    return FittedCurves(fit_curves(curves, settings, fitting), options, learned)
