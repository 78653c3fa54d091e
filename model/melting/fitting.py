"""Fit one hierarchy of the curves, with what an analysis has learned of it or is about to."""

from dataclasses import dataclass

import numpy as np

from meltscope.model.compute.batches import Work
from meltscope.model.core.curves import Curves
from meltscope.model.core.options import Options
from meltscope.model.core.state import CurvePriors, HierarchyState
from meltscope.model.gp.fitting.fit import fit_curves, learn_fit
from meltscope.model.gp.fitting.objective import FitSettings

_LEARNING = 10_000  # It takes about as long as the fit of this many curves.


@dataclass(frozen=True)
class FittedCurves:
    """Curves that carry their fitted values, with all that is needed to fit them again."""

    curves: Curves
    options: Options
    learned: HierarchyState

    @property
    def settings(self) -> FitSettings:
        return FitSettings.of(self.options, self.curves.levels, self.learned.fit)

    @property
    def priors(self) -> CurvePriors | None:
        return self.learned.fit.priors

    @property
    def logged(self) -> bool:
        return self.options.scaling == "log"

    @property
    def compared(self) -> Curves:
        """The curves under the values with which their conditions are compared."""
        least = self.learned.fit.least_compared_scale * self.curves["unit"] ** 2
        scales = np.maximum(self.curves["output_scale_condition"], least)
        return self.curves.with_attributes(output_scale_condition=scales)


def fit_hierarchy(
    curves: Curves, options: Options, work: Work, learned: HierarchyState | None = None
) -> FittedCurves:
    """Without `learned`, it is learned from these curves first."""
    learning, fitting = work.split(_LEARNING, len(curves))
    learned = learned or HierarchyState(learn_fit(curves, options, learning))
    settings = FitSettings.of(options, curves.levels, learned.fit)
    return FittedCurves(fit_curves(curves, settings, fitting), options, learned)
